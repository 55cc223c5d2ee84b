"""Join a session to a terminal, through Textual."""

import asyncio
import gc
import signal
from collections.abc import Callable
from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App, ComposeResult
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from framewatch import errors
from framewatch.views.lines import STYLES, Line
from framewatch.views.viewer import terminal
from framewatch.views.viewer.screen import Screen
from framewatch.views.viewer.session import Session

_STYLES = STYLES | {
    "": "none",
    "selected": "reverse",
    "selected_change": "reverse yellow",
    "heading": "bold reverse cyan",
    "tab": "bold",
    "rule": "dim",
    "past": "cyan",
    "stderr": "red",
}
_ALIASES = {" ": "space", "f23": "shift+f11"}
_IDLE_SECONDS = 1.0


class Canvas(Widget, can_focus=True):
    """One widget for the whole screen: laying several out anew would cost more than a step does."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._drawn: Screen | None = None

    def render_line(self, y: int) -> Strip:
        lines = self._drawn.lines if self._drawn else []
        line: Line = lines[y] if y < len(lines) else ()
        colour = self._session.look.colour
        segments = [Segment(text, _style(style, colour)) for text, style in line if text]
        return Strip(segments).adjust_cell_length(self.size.width, _style("", colour))

    def on_mount(self) -> None:
        # A collection of cycles takes longer than a key may, so it waits for a pause.
        gc.disable()
        gc.freeze()
        self._idle = self.set_interval(_IDLE_SECONDS, self._collect, pause=True)

    def on_unmount(self) -> None:
        gc.unfreeze()
        gc.enable()

    def on_resize(self) -> None:
        self._after(lambda _: None, whole=True)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        key = event.character if event.is_printable and event.character else event.key
        if key == "ctrl+c":
            self.app.exit(return_code=128 + signal.SIGINT)
        elif key == "ctrl+z":
            self.app.action_suspend_process()
        else:
            self._after(lambda _: self._session.press(_ALIASES.get(key, key)))

    def on_paste(self, event: events.Paste) -> None:
        if self._session.question:
            self._after(lambda _: self._session.paste(event.text))

    def on_click(self, event: events.Click) -> None:
        self._after(lambda screen: screen.click(event.x, event.y))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._after(lambda screen: screen.scroll(event.x, event.y, 1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._after(lambda screen: screen.scroll(event.x, event.y, -1))

    def _collect(self) -> None:
        self._idle.pause()
        gc.collect()

    def _after(self, act: Callable[[Screen], None], whole: bool = False) -> None:
        """Do something, and repaint the lines that it changed."""
        self._idle.reset()
        try:
            old = self._drawn or Screen(self._session, *self.size)
            act(old)
            self._drawn = new = Screen(self._session, *self.size)
        except errors.FramewatchError as error:  # a trace's damage shows only when its segment is read
            self.app.exit(error)
            return
        if self._session.over:
            self.app.exit()
        elif whole or len(old.lines) != len(new.lines):
            self.refresh()
        elif changed := [y for y, line in enumerate(new.lines) if line != old.lines[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))


class Viewer(App[errors.FramewatchError]):
    """An error is its result, so that it is reported once the terminal is restored."""

    CSS = "Screen, Canvas { background: ansi_default; color: ansi_default; overflow: hidden; height: 100%; }"
    ENABLE_COMMAND_PALETTE = ALLOW_SELECT = False

    def __init__(self, session: Session) -> None:
        super().__init__(ansi_color=True)  # the user's own palette, light or dark
        self._session = session

    def compose(self) -> ComposeResult:
        yield Canvas(self._session)


def show(session: Session) -> int:
    """Run the viewer until the user quits, and give the exit status."""
    viewer = Viewer(session)

    async def run() -> errors.FramewatchError | None:
        # An exception from a signal's handler would strike in the middle of one of Textual's tasks.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, viewer.exit, None, 128 + number)
        return await viewer.run_async()

    with terminal.borrowed():
        if error := asyncio.run(run()):
            raise error
    return viewer.return_code or 0


@cache
def _style(name: str, colour: bool) -> Style:
    style = Style.parse(_STYLES[name])
    return style if colour else style.without_color
