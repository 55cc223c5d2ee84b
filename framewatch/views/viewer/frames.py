"""The stack, in which one slot can be selected."""

from functools import lru_cache

from framewatch.stack.slots import PADDING, Slot
from framewatch.stack.step import Step
from framewatch.views.drawing import Drawing, Row
from framewatch.views.lines import Line, Look
from framewatch.views.viewer.pane import Pane, Recording, selected
from framewatch.views.wording import word

_ROWS_OF_A_FRAME = 4
"""Seldom fewer, so this tells how many frames a window may show."""
_ROOMY = 20
"""From this height on, the released bytes are worth scrolling the callers away for."""


class Frames(Pane):
    """Only the frames near the innermost, or near the selection, are worked out."""

    def __init__(self, trace: Recording, look: Look) -> None:
        super().__init__(trace, look)
        self.selection = range(0)
        """The selected slot's addresses, which stay selected from step to step."""
        self._drawing = lru_cache(maxsize=2)(
            lambda width: Drawing(look._replace(width=width, fold=False, colour=False), trace.bits)
        )
        self._spans: list[range] = []
        """The addresses of each line as last drawn; none for a heading."""
        self._busiest = 0

    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        rows = self._drawing(width).rows(step, self._depths(step, height))
        lines = [(line, row) for row in rows for line in row.lines]
        self._take_spans([_span(row) for _, row in lines])
        slots = {n: row.slot for n, (_, row) in enumerate(lines) if isinstance(row.slot, Slot)}
        wanted, chosen = self._eventful(step, slots, height), self._chosen()
        if chosen:
            self.selection = self._spans[chosen[0]]
        if not self.following:
            self._reveal(_with_neighbours(chosen) if chosen else wanted, height)
        key = "view.low_on_top" if self.look.low_on_top else "view.high_on_top"
        self.remark = word(key, self.look.lang, f"{len(step.frames):,}")
        shown = self._window(len(lines), height, wanted)
        return [selected(lines[n][0], width) if n in chosen else lines[n][0] for n in shown]

    def move(self, rows: int) -> None:
        """The first move selects the slot that the step dealt with."""
        spans, chosen = list(dict.fromkeys(filter(None, self._spans))), self._chosen()
        if chosen:
            self.select(spans[max(0, min(spans.index(self._spans[chosen[0]]) + rows, len(spans) - 1))])
        elif spans:
            self.select(self._spans[self._busiest] or spans[-1])

    def point(self, row: int) -> bool:
        before, row = self.selection, self._top + row
        if row >= len(self._spans) or not self._spans[row]:
            return False
        self.select(self._spans[row])
        return self.selection == before

    def select(self, addresses: range) -> None:
        self.selection, self.following = addresses, not addresses

    def select_frame(self, step: Step, direction: int) -> None:
        """gdb's `up` (-1) and `down` (1): the return slot of a neighbouring frame."""
        if calls := step.state.calls:
            depth = max(0, min(self._depth(step, bool(self.selection)) + direction, len(calls) - 1))
            address = calls[depth].entry.return_slot
            self.select(range(address, address + 1))

    def _take_spans(self, spans: list[range]) -> None:
        """Frames come and go above the window, which must stay on the slots that it showed."""
        old, self._spans = self._spans, spans
        for span in old[self._top :]:
            if span and span in spans:
                self._top += spans.index(span) - old.index(span)
                return

    def _eventful(self, step: Step, slots: dict[int, Slot], height: int) -> list[int]:
        """The lines worth showing, the worthiest last."""
        last = len(self._spans) - 1
        outermost, innermost = (
            (last, min(slots, default=0)) if self.look.low_on_top else (0, max(slots, default=0))
        )
        written = [n for n, slot in slots.items() if step.wrote(slot)]
        damaged = [n for n in written if slots[n].expected is not None]
        used = [n for n, slot in slots.items() if slot.kind != PADDING]
        self._busiest = min(damaged or written or used or [0], key=lambda n: abs(n - innermost))
        released = [last - outermost] * (height >= _ROOMY)
        pointed = [n for n in slots if step.sp in self._spans[n]] or [last] * step.sp_astray
        return [outermost, *released, innermost, *pointed, *written[::-1], *damaged[::-1]]

    def _chosen(self) -> list[int]:
        return [n for n, span in enumerate(self._spans) if self.selection and self.selection.start in span]

    def _depth(self, step: Step, of_selection: bool) -> int:
        found = step.frames.find(self.selection.start) if of_selection else None
        return found[0] if found else len(step.frames) - 1

    def _depths(self, step: Step, height: int) -> list[int]:
        count, reach = len(step.frames), height // _ROWS_OF_A_FRAME + 1
        middle = self._depth(step, not self.following)
        near = range(max(middle - reach, 0), min(middle + reach + 1, count))
        return sorted({0, *near, count - 1}) if count else []


def _span(row: Row) -> range:
    slot = row.slot
    return range(slot.address, slot.address + slot.size) if slot and slot.address else range(0)


def _with_neighbours(rows: list[int]) -> list[int]:
    """So that a frame's heading comes into view with its first slot."""
    return [rows[-1] + 1, rows[0] - 1, *rows[::-1]]
