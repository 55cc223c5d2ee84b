"""Which key does what, and the page of help that says so."""

from collections.abc import Callable
from typing import NamedTuple

from framewatch.analysis import navigation
from framewatch.analysis.navigation import BACK, FORWARD
from framewatch.stack.step import Step
from framewatch.trace.reader import Reader
from framewatch.views.lines import Line, padded
from framewatch.views.viewer.pane import Pane
from framewatch.views.wording import word

Move = Callable[[Reader, int, int], int]


class Pair(NamedTuple):
    """A command that goes either way. Keys have Textual's names, and are divided by spaces."""

    name: str
    forward: str
    back: str
    move: Move | None = None


# The letters are those of gdb's SingleKey mode, and the function keys Visual Studio's.
PAIRS = (
    Pair("instruction", "right i space f11", "left I", navigation.instruction),
    Pair("over", "o f10", "O", navigation.over),
    Pair("line_into", "s", "S", navigation.line_into),
    Pair("line_over", "n", "N", navigation.line_over),
    Pair("out", "f shift+f11", "F", navigation.out),
    Pair("end", "end", "home", lambda reader, _, direction: (reader.steps - 1) * (direction == FORWARD)),
    Pair("finding", "c", "C"),
    Pair("row", "down", "up"),
    Pair("page", "pagedown", "pageup"),
    Pair("frame", "d", "u"),
    Pair("pane", "tab", "shift+tab"),
)
SINGLES = {
    "go": "g",
    "choose": "enter w",
    "return": "b backspace",
    "address": "m",
    "format": "x",
    "zoom": "z",
    "cancel": "escape",
    "help": "? h f1",
    "quit": "q",
}
DIRECTED = {
    key: (pair, direction)
    for pair in PAIRS
    for keys, direction in ((pair.forward, FORWARD), (pair.back, BACK))
    for key in keys.split()
}
COMMANDS = {key: name for name, keys in SINGLES.items() for key in keys.split()}
_SHOWN = {
    "right": "→",
    "left": "←",
    "up": "↑",
    "down": "↓",
    "pagedown": "PgDn",
    "pageup": "PgUp",
    "escape": "Esc",
}


class Help(Pane):
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        lang = self.look.lang

        def line(forward: str, back: str, name: str) -> Line:
            keys = padded(" " + _spelt(forward), 18) + padded(_spelt(back), 11)
            return [(keys, "pointer"), (word("view.help." + name, lang), "")]

        titles = padded(" " + word("view.forward", lang), 18) + word("view.back", lang)
        lines: list[Line] = [
            [(titles, "faint")],
            *(line(pair.forward, pair.back, pair.name) for pair in PAIRS),
        ]
        lines += [line(keys, "", name) for name, keys in SINGLES.items()]
        return self._scrolled(lines, height, [0])


def _spelt(keys: str) -> str:
    return " ".join(_SHOWN.get(key) or (key.title() if len(key) > 1 else key) for key in keys.split())
