// The strip behind the slider: how deep the calls go at each step, and where something goes wrong.

const [STRIP_WIDTH, STRIP_HEIGHT] = [1000, 100];
const MOST_LAYERS = 8;

/** Each column's greatest depth. A long run has several steps to a column. */
function columnsOf(run) {
  const columns = new Array(Math.min(run.outline.length, STRIP_WIDTH)).fill(0);
  run.outline.forEach(({ depth }, index) => {
    const column = Math.floor((index * columns.length) / run.outline.length);
    columns[column] = Math.max(columns[column], depth);
  });
  return columns;
}

/** It grows the way that the stack does. A shallow run has a layer for each frame, in that frame's colour. */
function drawTimeline(run) {
  const columns = columnsOf(run);
  const deepest = Math.max(...columns, 2);
  const x = (column) => clamp((column - 0.5) / Math.max(columns.length - 1, 1), 0, 1) * STRIP_WIDTH;
  const y = (depth) => (LOW_ON_TOP ? 1 - depth / deepest : depth / deepest) * STRIP_HEIGHT;
  const layer = (low, high, hue) => {
    const edge = columns.map((depth, column) => `V${y(clamp(depth, low, high))}H${x(column + 1)}`).join("");
    return shape("path", { class: `hue${hue}`, d: `M0 ${y(low)}${edge}V${y(low)}z` });
  };
  const hues = Number(byId("depths").dataset.hues);
  const layers =
    deepest > MOST_LAYERS
      ? [layer(0, deepest, 0)]
      : Array.from({ length: deepest }, (_, depth) => layer(depth, depth + 1, depth % hues));
  const share = (n) => (n - run.first) / (run.last - run.first || 1);
  const ticks = new Set(run.findings.map((n) => Math.round(STRIP_WIDTH * share(n))));
  byId("depths").replaceChildren(
    ...layers,
    shape("path", { class: "ground", d: `M0 ${y(0)}H${STRIP_WIDTH}` }),
    shape("path", { class: "found", d: [...ticks].map((at) => `M${at} -12V${STRIP_HEIGHT + 12}`).join("") }),
  );
}

