// Reading what packing.py wrote.

const KEYFRAME = 64;

/** One width's run. Steps are known by their own numbers, from `first` to `last`. */
class Recording {
  constructor(data) {
    Object.assign(this, data);
    this.last = this.first + this.steps.length - 1;
    this.keyframes = [];
    this.outline = [];
    const state = { ...this.before, shown: [] };
    this.steps.forEach((delta, index) => {
      if (index % KEYFRAME === 0) this.keyframes.push(structuredClone(state));
      Recording.apply(state, delta);
      const { line } = this.places[state.place];
      const found = state.messages.some(([tone]) => tone === "damage");
      this.outline.push({ depth: state.depth, line: line && line.join(":"), found });
    });
  }

  static apply(state, delta) {
    Object.assign(state, delta);
    if (delta.splice) state.shown.splice(...delta.splice);
  }

  holds(n) {
    return this.first <= n && n <= this.last;
  }

  at(n) {
    const index = n - this.first;
    const state = structuredClone(this.keyframes[Math.floor(index / KEYFRAME)]);
    for (const delta of this.steps.slice(index - (index % KEYFRAME), index)) Recording.apply(state, delta);
    const before = { ...state };
    Recording.apply(state, this.steps[index]);
    return {
      ...state,
      ...this.places[state.place],
      n,
      rows: state.shown.map((row) => this.rows[row]),
      arrows: this.arrows[state.arrows],
      next: `0x${state[this.pc]}`,
      registers: this.registers.map((name) => ({
        name,
        value: `0x${state[name]}`,
        changed: state[name] !== before[name] && this.general.includes(name),
      })),
    };
  }

  /** The nearest step in a direction at which `field` of the outline takes a new value, or else the end. */
  change(n, direction, field) {
    const end = direction > 0 ? this.last : this.first;
    while (n !== end) {
      n += direction;
      if (this.outline[n - this.first][field] !== this.outline[n - this.first - 1]?.[field]) break;
    }
    return n;
  }

  get findings() {
    return this.outline.flatMap(({ found }, index) => (found ? [this.first + index] : []));
  }

  /** The steps at which the run comes to a source line. */
  arrivals(line) {
    const arrives = (step, index) => step.line === line && this.outline[index - 1]?.line !== line;
    return this.outline.flatMap((step, index) => (arrives(step, index) ? [this.first + index] : []));
  }

  /** The step here that matches one of another width's run: the same visit to the same source line. */
  counterpart(other, n) {
    const { line } = other.outline[n - other.first];
    const visit = other.arrivals(line).findLastIndex((arrival) => arrival <= n);
    return (line && this.arrivals(line)[visit]) ?? n;
  }
}

async function recordings() {
  let runs = JSON.parse(byId("runs").textContent);
  if (typeof runs === "string") {
    const packed = atob(runs);
    const bytes = new Uint8Array(packed.length);
    for (let n = 0; n < packed.length; n++) bytes[n] = packed.charCodeAt(n);
    runs = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
  }
  return runs.map((run) => new Recording(run));
}

