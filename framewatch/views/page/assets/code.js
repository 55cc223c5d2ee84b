// The story of a step, and the panes beside the stack: source, instructions, registers and output.

const WINDOW = 120;
const OUTPUT_PARTS = 200;
const KEYWORDS =
  "bool|break|case|char|class|const|continue|default|do|double|else|enum|extern|float|for|goto|if|int|long|" +
  "return|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void|volatile|while";
const tokens = (comment) =>
  new RegExp(
    `(?<comment>${comment})|(?<literal>"(?:\\\\.|[^"\\\\])*"|'(?:\\\\.|[^'\\\\])*'|\\b\\d\\w*)|` +
      `(?<keyword>^\\s*#\\s*\\w+|\\b(?:${KEYWORDS})\\b)`,
    "g",
  );
const C_TOKENS = tokens("//.*|/\\*.*?(?:\\*/|$)");
const NASM_TOKENS = tokens(";.*");

/** A pane of entries, of which only those around the current one are in the document. */
class Listing {
  constructor(pane) {
    this.pane = pane;
  }

  /** `draw` makes an entry's element from it and the entry before. */
  show(entries, current, draw) {
    const start = Math.max(Math.floor(current / WINDOW) - 1, 0) * WINDOW;
    if (entries !== this.entries || start !== this.start) {
      Object.assign(this, { entries, start });
      const nodes = entries.slice(start, start + 3 * WINDOW).map((each, n) => draw(each, entries[start + n - 1]));
      this.pane.replaceChildren(...nodes);
      const margin = Math.max(...nodes.map((node) => node.firstChild.textContent.length));
      this.pane.style.setProperty("--margin", Math.min(margin, 16));
    }
    this.pane.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const node = this.at(current);
    if (!node) return;
    node.setAttribute("aria-current", "step");
    const context = this.pane.clientHeight / 3;
    this.pane.scrollTop = revealing(this.pane, node.offsetTop - context, node.offsetTop + node.offsetHeight + context);
  }

  at(index) {
    return this.pane.children[index - this.start];
  }

  say(text) {
    this.entries = null;
    this.pane.replaceChildren(element("p", "", text));
  }
}

const sourcePane = new Listing(byId("source"));
const instructionPane = new Listing(byId("instructions"));

function showStory(step) {
  const changes = step.registers.filter(({ changed }) => changed).map(({ name, value }) => `${name}=${value}`);
  const texts = {
    number: worded("step", step.n),
    location: step.location,
    phase: step.phase,
    changes: changes.join(" "),
    instruction: step.instruction,
    line: `${step.where}  ${step.source}`.trim(),
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("explanation").replaceChildren(highlighted(step.explanation, NUMBERS));
  const messages = step.messages.map(([tone, text]) => element("li", tone, highlighted(text, NUMBERS)));
  byId("messages").replaceChildren(...messages);
}

function showSource(run, step) {
  const [name, lines] = run.sources[step.line?.[0]] ?? ["", []];
  const pattern = /\.asm$/i.test(name) ? NASM_TOKENS : C_TOKENS;
  byId("file").textContent = name;
  if (!lines.length) return sourcePane.say(words.noSource);
  sourcePane.show(
    lines,
    lines.findIndex(([number]) => number === step.line[1]),
    ([number, text], before) =>
      element(
        "div",
        classes("entry", before && before[0] + 1 !== number && "apart"),
        span("", `${number}`),
        highlighted(text, pattern),
      ),
  );
}

/** Badges mark the next instruction, and the one that each live return address leads to. */
function showInstructions(run, step) {
  const indexOf = (address) => run.code.findIndex(([at]) => at === address);
  const owner = (location) => location.replace(/[+-]\d+$/, "");
  instructionPane.show(run.code, indexOf(step.address), ([address, location, text], before) => {
    const apart = before && owner(before[1]) !== owner(location);
    const node = element("div", classes("entry", apart && "apart"), span("", location), span("", text));
    node.title = `${address} ${location}`;
    return node;
  });
  for (const badge of byId("instructions").querySelectorAll(".badge")) badge.remove();
  const returns = step.rows.filter((row) => row.kind === "return_address");
  const badges = new Map(returns.map((row) => [row.pointee, span(`badge ${hueOf(row)}`, `← ${row.label}`)]));
  badges.set(step.next, span("badge", `← ${words.next}`));
  for (const [address, badge] of badges) instructionPane.at(indexOf(address))?.append(badge);
}

function showRegisters(step) {
  byId("registers").replaceChildren(
    ...step.registers.flatMap(({ name, value, changed }) => [
      element("dt", changed && "changed", name),
      element("dd", changed && "changed", value),
    ]),
  );
  const pane = byId("registers");
  for (const node of [...pane.querySelectorAll("dt.changed")].reverse()) {
    const top = node.offsetTop - pane.firstChild.offsetTop;
    pane.scrollTop = revealing(pane, top, top + 2 * node.offsetHeight);
  }
}

function showOutput(run, step) {
  const end = run.output.findLastIndex(([n]) => n <= step.n) + 1;
  const start = Math.max(end - OUTPUT_PARTS, 0);
  const parts = run.output
    .slice(start, end)
    .map(([n, stream, text]) => element("span", classes(stream, n === step.n && "fresh"), text));
  if (run.outputCut || start) parts.unshift(span("comment", `${words.outputCut}\n`));
  byId("output").replaceChildren(...parts);
  byId("output").scrollTop = byId("output").scrollHeight;
}

