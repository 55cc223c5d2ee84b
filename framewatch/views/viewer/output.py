"""What the program has written so far. Only as much is read as the window shows."""

from collections.abc import Iterator
from itertools import groupby

from rich.cells import chop_cells

from framewatch.stack.step import Step
from framewatch.trace.facts import Output
from framewatch.trace.reader import Reader
from framewatch.views.lines import Line, Span, cells, printable
from framewatch.views.viewer.pane import Pane, width_of

_LONGEST_LETTER = 4


def latest(reader: Reader, step: int, back_to: int = 0) -> Iterator[Output]:
    """The output of the steps from `back_to` to `step`, the latest first."""
    last = len(reader.segments) - 1 if step == reader.steps - 1 else reader.segment_of(step + 1)
    for number in range(last, reader.segment_of(back_to) - 1, -1):
        yield from (each for each in reversed(reader.output(number)) if back_to <= each.step <= step)


class Printed(Pane):
    """Its lines are counted from the last, so `_top` is how far back the user has scrolled."""

    def move(self, rows: int) -> None:
        super().move(-rows)

    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        wanted = height + (0 if self.following else max(self._top, 0))
        lines = _rows(self._tail(step.n, wanted, width), step.n, max(width - 1, 2))
        if not lines:
            return self._nothing("view.no_output", width)
        shown = self._scrolled(lines[::-1], height, [0])
        self.hidden = (0, self.hidden[0])
        return [[(" ", ""), *line] for line in reversed(shown)]

    def _tail(self, step: int, rows: int, width: int) -> list[Output]:
        """Enough to fill more than these rows, so that the one cut short is not among them."""
        parts, room = list[Output](), (rows + 1) * width * _LONGEST_LETTER
        for each in latest(self.trace.reader, step):
            data = b"\n".join(each.data[-room:].split(b"\n")[-rows - 2 :])
            parts.append(Output(each.step, each.stream, data))
            rows, room = rows - data.count(b"\n"), room - len(data)
            if rows < 0 or room <= 0:
                break
        return parts[::-1]


def _rows(parts: list[Output], step: int, width: int) -> list[Line]:
    def style_of(output: Output) -> str:
        return "changed" if output.step == step else "stderr" if output.stream == "stderr" else ""

    rows: list[list[Span]] = [[]]
    for style, same in groupby(parts, style_of):
        text = b"".join(each.data for each in same).decode(errors="surrogateescape")
        for n, line in enumerate(map(printable, text.split("\n"))):
            rows += [[]] if n else []
            if cells(line) > (room := width - width_of(rows[-1])):
                head = chop_cells(line, room)[0] if room > 1 else ""
                rows[-1].append((head, style))
                rows += [[(each, style)] for each in chop_cells(line[len(head) :], width)]
            elif line:
                rows[-1].append((line, style))
    return list(rows if rows[-1] else rows[:-1])
