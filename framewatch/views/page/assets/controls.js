// Buttons and keys.

const TOAST_TIME = 2000;

function toggleTheme() {
  const root = document.documentElement;
  root.dataset.theme = getComputedStyle(root).colorScheme === "dark" ? "light" : "dark";
}

async function copyLink(player) {
  let said = words.copied;
  try {
    await navigator.clipboard.writeText(player.link);
  } catch {
    said = words.notCopied; // a page served without https has no clipboard
  }
  byId("toast").textContent = said;
  setTimeout(() => (byId("toast").textContent = ""), TOAST_TIME);
}

/** By the id of the button, where there is one. */
function actionsOf(player) {
  const { runs, diagram } = player;
  const toChange = (direction, field) => () => player.go(player.run.change(player.n, direction, field));
  return {
    first: () => player.go(player.run.first),
    back: () => player.go(player.n - 1),
    forward: () => player.go(player.n + 1),
    last: () => player.go(player.run.last),
    play: () => player.togglePlay(),
    pause: () => player.togglePlay(),
    lineBack: toChange(-1, "line"),
    lineForward: toChange(1, "line"),
    callBack: toChange(-1, "depth"),
    callForward: toChange(1, "depth"),
    finding: () => player.nextFinding(),
    otherWidth: () => player.switchTo(runs.find((run) => run !== player.run) ?? player.run),
    go: () => player.go(diagram.chosen.writer[0]),
    deselect: () => diagram.select(null),
    link: () => {
      player.go(player.n);
      copyLink(player);
    },
    theme: toggleTheme,
    help: () => byId("guide").showModal(),
    close: () => byId("guide").close(),
  };
}

// By a key's place and not its letter, so that they work under a Korean input method too.
const KEYS = {
  ArrowLeft: "back",
  ArrowRight: "forward",
  "Shift+ArrowLeft": "lineBack",
  "Shift+ArrowRight": "lineForward",
  BracketLeft: "callBack",
  BracketRight: "callForward",
  Home: "first",
  End: "last",
  Space: "play",
  KeyF: "finding",
  KeyB: "otherWidth",
  KeyT: "theme",
  "Shift+Slash": "help",
  Escape: "deselect",
};

function actionForKey(event) {
  const { target, code } = event;
  const taken = target.matches("#step, select") || (code === "Space" && target.matches("button"));
  if (taken || event.ctrlKey || event.metaKey || event.altKey || byId("guide").open) return undefined;
  return KEYS[event.shiftKey ? `Shift+${code}` : code];
}

function listen(player) {
  const actions = actionsOf(player);
  document.addEventListener("keydown", (event) => {
    const action = actions[actionForKey(event)];
    if (!action) return;
    event.preventDefault();
    action();
  });
  document.addEventListener("click", (event) => {
    if (event.target === byId("guide")) return actions.close();
    const button = event.target.closest("button");
    if (!button) return;
    const { key, top, bits, panel } = button.dataset;
    if (key) player.diagram.select(key === player.diagram.selected ? null : key);
    if (key) player.diagram.follow();
    if (top) player.diagram.scroll(Number(top));
    if (bits) player.switchTo(player.runs.find((run) => run.bits === Number(bits)));
    if (panel) showPanel(player, button);
    actions[button.id]?.();
    // After a click with the mouse, Space should play, and not press that button again.
    if (event.detail) document.activeElement.blur();
  });
  byId("scrub").addEventListener("input", ({ target }) => player.go(target.valueAsNumber));
  byId("step").addEventListener("change", ({ target }) => player.go(target.value ? target.valueAsNumber : player.n));
  window.addEventListener("hashchange", () => {
    player.followLink();
    player.setTimer(null);
  });
}

function showPanel(player, chosen) {
  document.body.dataset.panel = chosen.dataset.panel;
  for (const button of byId("panels").children) button.setAttribute("aria-pressed", button === chosen);
  player.show(player.n); // a hidden pane could not scroll to its place
}

function start(runs) {
  const player = new Player(runs);
  byId("pause").hidden = true;
  player.followLink();
  listen(player);
  document.body.classList.add("ready");
}

recordings().then(start);
