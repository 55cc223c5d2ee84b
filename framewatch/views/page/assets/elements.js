// Making elements. Whatever comes from the run goes in as text, and never as markup.

const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);
const worded = (key, value) => words[key].replace("{}", value);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const classes = (...names) => names.filter(Boolean).join(" ");

/** Children that are empty or false are left out. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** A span, or nothing where there is no text. */
function span(className, text) {
  return text ? element("span", className, text) : null;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("arrows").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Scroll as little as shows a stretch of a pane's content. If it is too long, its start wins. */
function reveal(pane, top, bottom) {
  pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, bottom - pane.clientHeight));
}

