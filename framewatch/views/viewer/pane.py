"""What every pane has: a trace to read, and a window onto more lines than fit."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Protocol

from framewatch.stack.ending import Ending
from framewatch.stack.step import Step
from framewatch.trace.facts import Finding, Note
from framewatch.trace.reader import Reader
from framewatch.views.lines import Line, Look, Span, cells, clipped, printable, wrapped
from framewatch.views.wording import word


class Recording(Protocol):
    """The part of the API's `Trace` that the viewer reads."""

    reader: Reader
    bits: int
    notes: list[Note]
    findings: list[tuple[int, Finding]]

    @property
    def end(self) -> Ending: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Step: ...


class Pane(ABC):
    """It follows the run until the user scrolls it, and again from the next step."""

    def __init__(self, trace: Recording, look: Look) -> None:
        self.trace, self.look = trace, look
        self.remark = ""
        """For its heading. `draw` sets this and `hidden`."""
        self.hidden = (0, 0)
        """How many lines lie above the window, and how many below."""
        self.following = True
        self._top = 0

    @abstractmethod
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        """At most `height` lines. The screen clips those that are too wide."""

    def move(self, rows: int) -> None:
        """Down the screen, or up if negative."""
        self._top, self.following = self._top + rows, False

    def point(self, row: int) -> bool:
        """Select a row of the window, and say whether it was selected already."""
        return False

    def _reveal(self, rows: Iterable[int], height: int) -> None:
        """Scroll as little as shows these lines. Where they do not all fit, the later ones win."""
        for row in rows:
            self._top = min(max(self._top, row - height + 1), row)

    def _window(self, count: int, height: int, wanted: Iterable[int] = ()) -> range:
        """The lines to show, which include the wanted ones while it follows the run."""
        self._reveal(wanted if self.following else (), height)
        self._top = max(min(self._top, count - height), 0)
        shown = range(self._top, min(self._top + height, count))
        self.hidden = (shown.start, count - shown.stop)
        return shown

    def _scrolled(self, lines: list[Line], height: int, wanted: Iterable[int] = ()) -> list[Line]:
        return [lines[n] for n in self._window(len(lines), height, wanted)]

    def _nothing(self, key: str, width: int) -> list[Line]:
        """Say why there is nothing to show."""
        self.remark, self.hidden = "", (0, 0)
        return wrapped([(" " + word(key, self.look.lang), "faint")], width, 1)


def width_of(line: Line) -> int:
    return sum(cells(text) for text, _ in line)


def fitted(line: Line, width: int, fill: Span = (" ", "")) -> list[Span]:
    """Exactly this wide, and harmless to a terminal. Every line passes through here."""
    found, room = list[Span](), width
    for text, style in line:
        text = printable(text)
        if (size := cells(text)) > room:
            text = clipped(text, room) if room > 2 else "…" * min(room, 1)
            return [*found, (text + " " * (room - cells(text)), style)]
        found.append((text, style))
        room -= size
    return [*found, (fill[0] * room, fill[1])]


def selected(line: Line, width: int) -> Line:
    return [(text, "selected") for text, _ in fitted(line, width)]
