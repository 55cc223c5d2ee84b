// Which step of which run is shown, and how it moves on by itself.

const STEP_TIME = 1400;
const FASTEST_ANIMATED = 5;
// Browsers refuse a page that rewrites its address at every step of a fast run.
const LINK_DELAY = 120;

class Player {
  constructor(runs) {
    this.runs = runs;
    this.diagram = new Diagram();
    this.timer = null;
  }

  /** `#bits=32&step=13`. What it leaves out, or gets wrong, is the first. */
  followLink() {
    const asked = new URLSearchParams(location.hash.slice(1));
    this.use(this.runs.find((run) => run.bits === Number(asked.get("bits"))) ?? this.runs[0]);
    this.n = undefined;
    this.show(Number(asked.get("step")));
  }

  get link() {
    return new URL(`#bits=${this.run.bits}&step=${this.n}`, location.href).href;
  }

  use(run) {
    this.run = run;
    for (const button of byId("widths").children) {
      button.setAttribute("aria-pressed", Number(button.dataset.bits) === run.bits);
    }
    for (const id of ["scrub", "step"]) Object.assign(byId(id), { min: run.first, max: run.last });
    const digits = run.rows.reduce((most, row) => Math.max(most, row.address?.length ?? 0), 10);
    for (const id of ["picture", "registers"]) byId(id).style.setProperty("--digits", digits);
    byId("step").style.setProperty("--digits", `${run.last}`.length);
    byId("total").textContent = `/ ${run.last}`;
    byId("finding").hidden = !run.findings.length;
    byId("code").classList.toggle("no-source", run.sources.every(([, lines]) => !lines.length));
    byId("output-card").hidden = !run.output.length;
    byId("built").hidden = !run.commands.length;
    byId("commands").textContent = run.commands.join("\n");
    drawTimeline(run);
  }

  show(wanted) {
    const { run } = this;
    const n = clamp(Math.trunc(wanted) || 0, run.first, run.last);
    const fast = this.timer && byId("speed").value > FASTEST_ANIMATED;
    document.body.classList.toggle("still", Math.abs(n - this.n) !== 1 || Boolean(fast));
    this.n = byId("scrub").value = byId("step").value = n;
    const step = run.at(n);
    showStory(step);
    this.diagram.show(run, step);
    showSource(run, step);
    showInstructions(run, step);
    showRegisters(step);
    showOutput(run, step);
    byId("story").scrollTop = 0;
    for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", n === run.first);
    for (const id of ["last", "forward"]) byId(id).setAttribute("aria-disabled", n === run.last);
  }

  /** As the reader asks for it: it stops the playing, and the address follows. */
  go(n) {
    this.show(n);
    this.setTimer(null);
  }

  switchTo(run) {
    if (run === this.run) return;
    const n = run.counterpart(this.run, this.n);
    this.use(run);
    this.n = undefined;
    this.go(n);
  }

  nextFinding() {
    const { findings } = this.run;
    this.go(findings.find((n) => n > this.n) ?? findings[0] ?? this.n);
  }

  togglePlay() {
    if (this.timer) return this.setTimer(null);
    this.advance(this.n === this.run.last ? this.run.first : this.n + 1);
  }

  /** Playing stops at the end, and at a finding, which takes longer to read than a step lasts. */
  advance(n) {
    this.show(n);
    const stops = n >= this.run.last || this.run.outline[n - this.run.first].found;
    this.setTimer(stops ? null : setTimeout(() => this.advance(this.n + 1), STEP_TIME / byId("speed").value));
  }

  setTimer(timer) {
    clearTimeout(this.timer);
    this.timer = timer;
    const [shown, other] = timer ? [byId("pause"), byId("play")] : [byId("play"), byId("pause")];
    const focused = document.activeElement === other;
    [shown.hidden, other.hidden] = [false, true];
    if (focused) shown.focus();
    byId("said").setAttribute("aria-live", timer ? "off" : "polite");
    clearTimeout(this.linking);
    if (!timer) this.linking = setTimeout(() => history.replaceState(null, "", this.link), LINK_DELAY);
  }
}

