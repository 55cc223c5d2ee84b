"""Where everything in a step's diagram lies. Lengths are pixels, from the top of the first row."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from framewatch.abi import SP
from framewatch.stack import slots
from framewatch.stack.step import Step
from framewatch.views.lines import Look
from framewatch.views.page.excerpt import Excerpt
from framewatch.views.page.rows import LINE, Row, Rows

GUTTER = 54
"""The width of the arrows' lanes, to the right of the boxes."""
_LANES, _FIRST_LANE, _LANE = 4, 16, 8
_BEND, _APART = 7, 6
_TAG = 20
"""The height of a pointer's tag, with its margin."""


class Arrow(NamedTuple):
    row: int
    """The index of the row that it leaves."""
    style: str
    """`chain` for a saved frame pointer, `pointer` for any other within the picture, or `exit`."""
    line: str
    """SVG path data, from the right edge of the boxes."""
    ends: str
    """The same for its dot and its head, which are filled."""


class Scene(NamedTuple):
    rows: Sequence[Row]
    arrows: tuple[Arrow, ...]
    pointers: tuple[tuple[str, int | None], ...]
    """The frame pointer and the stack pointer: each one's name, and its place if that is in the picture."""
    written: tuple[int, ...]
    """The indexes of the rows that this step wrote to."""


class _Link(NamedTuple):
    """An arrow before it has a lane."""

    row: int
    is_chain: bool
    start: int
    end: int | None


def tops(rows: Sequence[Row]) -> list[int]:
    """Of each row, and last the height of them all."""
    return list(accumulate([row.height for row in rows], initial=0))


def anchor(row: Row, low_on_top: bool) -> int:
    """Where, from its top, a row's own address lies: in the middle of the line at its low end."""
    half = min(row.height, LINE) // 2
    return half if low_on_top else row.height - half


class Scenes:
    """Give it an excerpt's steps in order."""

    def __init__(self, excerpt: Excerpt, look: Look) -> None:
        self._draw = Rows(look, excerpt.start.bits, excerpt.findings)
        self._layout = _Layout([], look.low_on_top)

    def __call__(self, step: Step) -> Scene:
        if (rows := self._draw(step)) != self._layout.rows:
            self._layout = _Layout(rows, self._layout.low_on_top)
        layout, abi = self._layout, step.state.run.abi
        bp, sp = layout.place(step.bp), layout.place(step.sp)
        if bp is not None and sp is not None and abs(bp - sp) < _TAG:
            middle, apart = (bp + sp) // 2, -_TAG // 2 if layout.low_on_top else _TAG // 2
            bp, sp = middle - apart, middle + apart
        written = {n for at, data in step.writes for n in layout.live_rows(at, len(data))}
        pointers = (abi.registers[abi.bp], bp), (abi.registers[SP], sp)
        return Scene(layout.rows, layout.arrows, pointers, tuple(sorted(written)))


class _Layout:
    """Turns an address into a place among some rows."""

    def __init__(self, rows: Sequence[Row], low_on_top: bool) -> None:
        self.rows, self.low_on_top, self._tops = rows, low_on_top, tops(rows)
        self._starts = sorted([(int(row.address, 16), n) for n, row in enumerate(rows) if row.address])
        self.arrows = _arrows(tuple([self._link(n, row) for n, row in enumerate(rows) if row.pointee]))

    def place(self, address: int) -> int | None:
        index = bisect_right(self._starts, (address, len(self.rows))) - 1
        if index < 0:
            return None
        start, n = self._starts[index]
        row = self.rows[n]
        if address >= start + row.size:
            return None
        rise = max(row.height - LINE, 0) * (address - start) // row.size
        return self._tops[n] + anchor(row, self.low_on_top) + (rise if self.low_on_top else -rise)

    def live_rows(self, address: int, size: int) -> Iterator[int]:
        for start, n in self._starts:
            if -size < address - start < self.rows[n].size and self.rows[n].style != "leftover":
                yield n

    def _link(self, n: int, row: Row) -> _Link:
        is_chain = row.kind == slots.SAVED_FRAME_POINTER
        return _Link(n, is_chain, self._tops[n] + row.height // 2, self.place(int(row.pointee, 16)))


@lru_cache(maxsize=1024)
def _arrows(links: tuple[_Link, ...]) -> tuple[Arrow, ...]:
    """Short arrows take the inner lanes, and those with one target share a lane."""
    arrows, arcs = [], []
    for row, is_chain, start, end in links:
        if end is None:
            arrows.append(Arrow(row, "exit", f"M0 {start}H{GUTTER - 8}", _ends(start, GUTTER - 3, start, -1)))
        else:
            # An arrow arrives beside the one that leaves, so that a chain reads link by link.
            apart = _APART if end > start else -_APART
            arcs.append((row, "chain" if is_chain else "pointer", start + apart, end - apart))
    lanes: list[list[tuple[int, int, int]]] = [[] for _ in range(_LANES)]
    for row, style, start, end in sorted(arcs, key=lambda arc: (arc[1], abs(arc[2] - arc[3]))):
        low, high = sorted((start, end))
        crowds = [sum(low <= b and a <= high and goal != end for a, b, goal in lane) for lane in lanes]
        lane = crowds.index(min(crowds))
        lanes[lane].append((low, high, end))
        arrows.append(
            Arrow(row, style, _arc(start, end, _FIRST_LANE + lane * _LANE), _ends(start, 2, end, 1))
        )
    return tuple(arrows)


def _arc(start: int, end: int, x: int) -> str:
    """Drawn from its head, so that the dashes of arrows that share a lane fall together."""
    bend = min(_BEND, abs(end - start) // 2)
    turn = bend if end > start else -bend
    return f"M7 {end}H{x - bend}q{bend} 0 {bend} {-turn}V{start + turn}q0 {-turn} {-bend} {-turn}H0"


def _ends(start: int, x: int, y: int, back: int) -> str:
    """A dot at the start, and a head whose tip is at x and y. `back` is 1 if it points left, or -1."""
    return f"M-2 {start}a2 2 0 0 0 4 0a2 2 0 0 0-4 0M{x} {y}l{5 * back} -3v6z"
