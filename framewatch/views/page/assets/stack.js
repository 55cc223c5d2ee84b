// Painting a step's box diagram. What is in it, and where, was decided by rows.py and scene.py.

const LOW_ON_TOP = document.body.classList.contains("low-on-top");
const WORDS_ALONE = ["heading", "fold", "caption", "alarm"];
const ADDRESS_TAIL = 4;
const CONTEXT = 48;

const hueOf = (row) => `hue${row.hue ?? 0}`;
const isBox = (row) => !WORDS_ALONE.includes(row.style);
const painted = new WeakMap();

function boxOf(row, written) {
  const address = row.address ?? "";
  const place = element(
    "span",
    "place",
    span("offset", row.offset),
    address &&
      element(
        "span",
        "address",
        span("address-head", address.slice(0, -ADDRESS_TAIL)),
        span("address-tail", address.slice(-ADDRESS_TAIL)),
      ),
  );
  const remarks = [span("target", row.target && `→ ${row.target}`), span("", row.remark)];
  const box = element(
    "span",
    "box",
    span("label", row.label),
    span("value", row.value),
    span("absent", row.absent),
    element("span", "remark", ...remarks),
  );
  return [place, box, span("spoken", written && words.written)];
}

/** Most rows are as they were at the step before, and are left alone. */
function fill(node, key, row, written, exits) {
  const flags = Object.entries({ written, exits, damaged: row.damaged, stacked: row.stacked });
  const className = classes("row", row.style, hueOf(row), ...flags.map(([name, holds]) => holds && name));
  if (painted.get(node) === row && node.className === className) return;
  painted.set(node, row);
  node.className = className;
  node.dataset.key = key;
  node.style.height = `${row.height}px`;
  const parts = isBox(row) ? boxOf(row, written) : [span("label", row.label), span("remark", row.remark)];
  node.replaceChildren(...parts.filter(Boolean));
}

/** A row keeps its key, and so its element and the selection, for as long as its slot lives. */
function keysOf(rows) {
  const seen = new Map();
  return rows.map((row) => {
    const name = isBox(row) && row.address ? row.address : `${row.style} ${hueOf(row)} ${row.label}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return `${name} ${seen.get(name)}`;
  });
}

class Diagram {
  constructor() {
    this.elements = new Map();
    this.lines = new Set();
    this.height = 0;
    this.selected = null;
  }

  show(run, step) {
    this.run = run;
    this.step = step;
    this.keys = keysOf(step.rows);
    this.tops = [0];
    for (const row of step.rows) this.tops.push(this.tops.at(-1) + row.height);
    this.resize(this.tops.at(-1));
    this.paintChain();
    this.paintRows();
    this.paintArrows();
    ["bp", "sp"].forEach((id, n) => {
      const [name, y] = step.pointers[n];
      byId(id).textContent = name;
      byId(id).hidden = y === null;
      if (y !== null) this.put(byId(id), y, 0);
    });
    this.select(this.selected);
    this.follow();
  }

  /** With low addresses on top, the picture grows upwards, and the view moves with the rows that it showed. */
  resize(height) {
    const scrolled = LOW_ON_TOP && byId("viewport").scrollTop + height - this.height;
    this.height = height;
    byId("canvas").style.height = `${height}px`;
    if (LOW_ON_TOP) byId("viewport").scrollTop = scrolled;
  }

  put(node, top, height) {
    node.style.setProperty("--at", `${LOW_ON_TOP ? this.height - top - height : top}px`);
  }

  /** The calls, outermost first: of a tall picture, most of their frames are out of sight. */
  paintChain() {
    const links = this.step.rows.flatMap((row, n) => {
      if (row.kind === "frames") return [span("", row.label)];
      if (row.style !== "heading") return [];
      const link = element("button", hueOf(row), row.label);
      link.dataset.top = this.tops[n];
      return [link];
    });
    byId("chain").replaceChildren(...(LOW_ON_TOP ? links.reverse() : links));
  }

  paintRows() {
    const { rows, written, arrows } = this.step;
    const kept = new Set(this.keys);
    for (const [key, node] of this.elements) {
      if (!kept.has(key)) {
        node.remove();
        this.elements.delete(key);
      }
    }
    const leaving = new Set(arrows.filter(([, style]) => style === "exit").map(([from]) => from));
    let cursor = byId("rows").firstChild;
    rows.forEach((row, n) => {
      const node = this.elements.get(this.keys[n]) ?? element(isBox(row) ? "button" : "div");
      this.elements.set(this.keys[n], node);
      fill(node, this.keys[n], row, written.includes(n), leaving.has(n));
      this.put(node, this.tops[n], row.height);
      // Moving an element that is already in its place would cut its animation short and drop the focus.
      if (node === cursor) cursor = cursor.nextSibling;
      else byId("rows").insertBefore(node, cursor);
    });
  }

  paintArrows() {
    const { rows, arrows } = this.step;
    const [drawn, chips] = [[], []];
    for (const [from, style, line, ends] of arrows) {
      const row = rows[from];
      const look = classes(hueOf(row), row.damaged && "damaged", !this.lines.has(line) && "moved");
      const attributes = { class: `arrow ${style} ${look}`, "data-key": this.keys[from] };
      drawn.push(shape("g", attributes, shape("path", { d: line }), shape("path", { d: ends })));
      if (style === "exit") {
        chips.push(element("div", `chip ${look}`, span("", row.target)));
        this.put(chips.at(-1), this.tops[from] + Math.floor(row.height / 2), 0);
      }
    }
    this.lines = new Set(arrows.map(([, , line]) => line));
    byId("arrows").style.height = `${this.height}px`;
    byId("arrows").setAttribute("viewBox", `0 0 ${byId("arrows").dataset.width} ${this.height}`);
    byId("arrows").replaceChildren(...drawn);
    byId("exits").replaceChildren(...chips);
  }

  /** Scroll to show as many of `places` as fit. A later one matters more. */
  follow() {
    const { rows, written, pointers } = this.step;
    const headings = rows.flatMap((row, n) => (row.style === "heading" ? [n] : []));
    const middle = (n) => (this.tops[n] + this.tops[n + 1]) / 2;
    const places = [
      LOW_ON_TOP ? 0 : this.height,
      middle(headings.at(LOW_ON_TOP ? 0 : -1)),
      pointers[1][1],
      ...(LOW_ON_TOP ? written.toReversed() : written).map(middle),
      middle(this.keys.indexOf(this.selected)),
    ];
    const [pane, above] = [byId("viewport"), byId("picture").offsetTop + byId("canvas").offsetTop];
    const reveal = (from, y) => revealing(pane, above + y - CONTEXT, above + y + CONTEXT, from);
    this.scroll(places.filter(Number.isFinite).reduce(reveal, pane.scrollTop));
  }

  scroll(top) {
    const still = document.body.classList.contains("still") || matchMedia("(prefers-reduced-motion)").matches;
    byId("viewport").scrollTo({ top, behavior: still ? "instant" : "smooth" });
  }

  get chosen() {
    return this.step.rows[this.keys.indexOf(this.selected)];
  }

  select(key) {
    this.selected = key;
    for (const node of byId("rows").querySelectorAll("button")) {
      const pressed = `${node.dataset.key === key}`;
      if (node.ariaPressed !== pressed) node.ariaPressed = pressed;
    }
    for (const arrow of byId("arrows").children) arrow.classList.toggle("selected", arrow.dataset.key === key);
    const row = this.chosen;
    byId("details").hidden = !row;
    if (!row) return;
    byId("facts").replaceChildren(...factsOf(row, this.run).filter(Boolean));
    byId("go").hidden = !(row.writer && this.run.holds(row.writer[0]) && row.writer[0] !== this.step.n);
  }
}

function factsOf(row, run) {
  const where = [row.offset, row.address, row.size && worded("size", row.size)].filter(Boolean).join(" · ");
  const remarks = [row.absent, row.target && `→ ${row.target}`, row.remark].filter(Boolean).join(" · ");
  const bytes = (row.data?.match(/../g) ?? []).map((byte) => element("code", "", byte));
  const [step, site] = row.writer ?? [];
  return [
    element("h3", "", row.label, row.value && `: ${row.value}`, element("small", "", where)),
    remarks && element("p", "", remarks),
    row.finding && element("p", "finding", highlighted(row.finding, NUMBERS)),
    row.data && element("p", "bytes", ...bytes, bytes.length < row.size && " …", element("small", "", words.bytes)),
    row.writer &&
      element(
        "p",
        "writer",
        element("b", "", worded("writer", step)),
        run.sites[site] && element("code", "", ` · ${run.sites[site].join(" · ")}`),
        !run.holds(step) && element("small", "", words.outside),
      ),
    !row.writer && row.address && element("p", "writer", words.noWriter),
  ];
}

