// Making elements. Whatever comes from the run goes in as text, and never as markup.

const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);
const worded = (key, value) => words[key].replace("{}", value);
const NUMBERS = /(?<number>\b0x[0-9a-f]+)/g;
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

/** The scroll position, nearest to `from`, that shows a stretch of a pane. If it is too long, its start wins. */
function revealing(pane, top, bottom, from = pane.scrollTop) {
  return Math.min(top, Math.max(from, bottom - pane.clientHeight));
}

/** Text in which each match of a pattern has the class of its named group. */
function highlighted(text, pattern) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(done, match.index), span(kind, match[0]));
    done = match.index + match[0].length;
  }
  return element("span", "", ...parts, text.slice(done));
}

