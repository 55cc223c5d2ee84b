"""Where everything in a step's diagram lies. Lengths are pixels, from the top of the first row."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from framewatch.abi import SP
from framewatch.stack import slots
from framewatch.stack.step import Step
from framewatch.views.page.rows import LINE, Row

GUTTER = 54
"""The width of the arrows' lanes, to the right of the boxes."""
_LANES, _FIRST_LANE, _LANE = 4, 17, 9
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


def tops(rows: Sequence[Row]) -> list[int]:
    """Of each row, and last the height of them all."""
    return list(accumulate([row.height for row in rows], initial=0))


def anchor(row: Row, low_on_top: bool) -> int:
    """Where, from its top, a row's own address lies: in the middle of the line at its low end."""
    half = min(row.height, LINE) // 2
    return half if low_on_top else row.height - half


def scene(step: Step, rows: Sequence[Row], low_on_top: bool) -> Scene:
    ruler, abi = _Ruler(rows, low_on_top), step.state.run.abi
    bp, sp = ruler.place(step.bp), ruler.place(step.sp)
    if bp is not None and sp is not None and abs(bp - sp) < _TAG:
        middle, apart = (bp + sp) // 2, -_TAG // 2 if low_on_top else _TAG // 2
        bp, sp = middle - apart, middle + apart
    written = {n for at, data in step.writes for n, low, high in ruler.spans if low - len(data) < at < high}
    pointers = (abi.registers[abi.bp], bp), (abi.registers[SP], sp)
    return Scene(rows, _arrows(rows, ruler), pointers, tuple(sorted(written)))


class _Ruler:
    """Turns an address into a place in the picture."""

    def __init__(self, rows: Sequence[Row], low_on_top: bool) -> None:
        self._rows, self._tops, self._low_on_top = rows, tops(rows), low_on_top
        starts = ((n, int(row.address, 16)) for n, row in enumerate(rows) if row.address)
        self.spans = [(n, start, start + rows[n].size) for n, start in starts]

    def middle(self, n: int) -> int:
        return self._tops[n] + self._rows[n].height // 2

    def place(self, address: int) -> int | None:
        for n, low, high in self.spans:
            if low <= address < high:
                row = self._rows[n]
                rise = max(row.height - LINE, 0) * (address - low) // row.size
                return self._tops[n] + anchor(row, self._low_on_top) + (rise if self._low_on_top else -rise)
        return None


def _arrows(rows: Sequence[Row], ruler: _Ruler) -> tuple[Arrow, ...]:
    arrows, arcs = [], []
    for n, row in enumerate(rows):
        if row.pointee:
            start, end = ruler.middle(n), ruler.place(int(row.pointee, 16))
            if end is None:
                arrows.append(
                    Arrow(n, "exit", f"M0 {start}H{GUTTER - 8}", _ends(start, GUTTER - 3, start, -1))
                )
            else:
                # An arrow arrives beside the one that leaves, so that a chain reads link by link.
                apart = _APART if end > start else -_APART
                arcs.append((n, start + apart, end - apart))
    lanes: list[list[tuple[int, int]]] = [[] for _ in range(_LANES)]
    for n, start, end in sorted(arcs, key=lambda arc: abs(arc[1] - arc[2])):
        low, high = sorted((start, end))
        crowds = [sum(low <= b and a <= high for a, b in lane) for lane in lanes]
        lane = crowds.index(min(crowds))
        lanes[lane].append((low, high))
        style = "chain" if rows[n].kind == slots.SAVED_FRAME_POINTER else "pointer"
        arrows.append(Arrow(n, style, _arc(start, end, _FIRST_LANE + lane * _LANE), _ends(start, 2, end, 1)))
    return tuple(arrows)


def _arc(start: int, end: int, x: int) -> str:
    bend = min(_BEND, abs(end - start) // 2)
    turn = bend if end > start else -bend
    return f"M0 {start}H{x - bend}q{bend} 0 {bend} {turn}V{end - turn}q0 {turn} {-bend} {turn}H7"


def _ends(start: int, x: int, y: int, back: int) -> str:
    """A dot at the start, and a head whose tip is at x and y. `back` is 1 if it points left, or -1."""
    return f"M-2 {start}a2 2 0 0 0 4 0a2 2 0 0 0-4 0M{x} {y}l{5 * back} -3v6z"
