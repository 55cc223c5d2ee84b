"""Draw the frames of one step as lines of a terminal."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from framewatch.abi import ABIS, SP
from framewatch.phrase import phrase
from framewatch.stack import slots
from framewatch.stack.slots import Frame, Leftover, Slot
from framewatch.stack.step import Step
from framewatch.views import labels
from framewatch.views.lines import Line, Look, Span, cells, clipped, padded, painted, printable, wrapped
from framewatch.views.wording import say, word

_MARGIN, _LABEL = 8, 9
_OUTER_FRAMES, _INNER_FRAMES = 2, 3
_MOST_SLOTS = 40
_NARROWEST_VALUE = 20


class Row(NamedTuple):
    """A slot, a leftover or a heading."""

    lines: Sequence[Line]
    text: str
    """The lines, ready to write."""
    slot: Slot | Leftover | None = None


class Drawing:
    """Remembers its rows, since most of them are the same at the next step."""

    def __init__(self, look: Look, bits: int) -> None:
        self._look, self._abi = look, ABIS[bits]
        self._address_width = 10 if bits == 32 else 14
        self._offset_width = 10 if look.syntax == "att" else 8
        self._slot_row = lru_cache(maxsize=2048)(self._draw_slot)
        self._leftover_row = lru_cache(maxsize=256)(self._draw_leftover)
        self._frame_rows = lru_cache(maxsize=64)(self._draw_frame)
        self._rule = lru_cache(maxsize=256)(self._draw_rule)

    def rows(self, step: Step, depths: Sequence[int] = ()) -> list[Row]:
        """From the top of the screen down. Given `depths`, the other frames are folded."""
        look, frames, count = self._look, step.frames, len(step.frames)
        if not count:
            return [self._row([[(" " * _MARGIN + word("label.no_frames", look.lang), "faint")]])]
        hidden = count - _OUTER_FRAMES - _INNER_FRAMES if look.fold else 0
        usual = [*range(_OUTER_FRAMES), *range(count - _INNER_FRAMES, count)] if hidden > 1 else range(count)
        depths = depths or usual
        sections: list[tuple[str, str, Sequence[Row]]] = []
        for above, depth in zip((-1, *depths), depths, strict=False):
            if skipped := depth - above - 1:
                sections.append(("", "⋮ " + word("label.folded", look.lang, skipped), ()))
            sections.append(self._section(frames[depth], step))
        if leftovers := step.leftovers:
            sections.append(
                ("", word("label.released", look.lang), [self._leftover_row(each) for each in leftovers])
            )
        rows: list[Row] = []
        for title, remarks, members in sections[:: -1 if look.low_on_top else 1]:
            rows.append(self._rule("├" if rows else "┌", title, remarks))
            rows += members[:: -1 if look.low_on_top else 1]
        if step.sp_astray:
            said = phrase("label.astray", self._abi.registers[SP], self._abi.hex(step.sp))
            rows.append(
                self._row(wrapped([(" " * _MARGIN + say(said, look.lang), "damage")], look.width, _MARGIN))
            )
        return rows

    def _section(self, frame: Frame, step: Step) -> tuple[str, str, Sequence[Row]]:
        placed = (
            frame.slots
            if frame.slots and frame.slots[-1].address
            else [each for each in frame.slots if each.address]
        )
        low, high = (placed[-1].address or 0, (placed[0].address or 0) + placed[0].size) if placed else (0, 0)
        writes = tuple([(at, at + len(data)) for at, data in step.writes if low - len(data) < at < high])
        return self._frame_rows(
            frame, step.sp * (low <= step.sp < high), step.bp * (low <= step.bp < high), writes
        )

    def _draw_frame(
        self, frame: Frame, sp: int, bp: int, writes: tuple[tuple[int, int], ...]
    ) -> tuple[str, str, Sequence[Row]]:
        look, names = self._look, self._abi.registers
        rows: list[Row] = []
        hidden, foldable = 0, look.fold and len(frame.slots) > _MOST_SLOTS
        for n, slot in enumerate(frame.slots):
            start, end = (slot.address, slot.address + slot.size) if slot.address else (0, 0)
            marker = names[SP] if start <= sp < end else ""
            if bp and start == bp:
                marker = f"{names[self._abi.bp]},{marker}".rstrip(",")
            changed = bool(writes) and any(low < end and start < high for low, high in writes)
            middle = foldable and _MOST_SLOTS // 2 <= n < len(frame.slots) - _MOST_SLOTS // 4
            if middle and not (marker or changed or slot.kind in slots.CONTROL):
                hidden += 1
                continue
            if hidden:
                folded = "⋮ " + word("label.folded_slots", look.lang, hidden)
                rows, hidden = [*rows, self._row([[(" " * _MARGIN + "│ " + folded, "faint")]])], 0
            rows.append((self._draw_slot if slot.memory else self._slot_row)(slot, marker, changed))
        return frame.function, ", ".join(labels.frame_remarks(frame, look.lang)), rows

    def _draw_slot(self, slot: Slot, marker: str, changed: bool) -> Row:
        look = self._look
        emphasis = "damage" if slot.expected is not None else "changed" if changed else ""
        contents = labels.contents(slot, look.lang, self._abi)
        spans = [(text, emphasis if style == "value" else style) for text, style in contents]
        title = labels.label(slot, look.lang), slot.kind
        place = labels.offset(slot, look.lang, look.syntax)
        return self._columns(marker, changed, slot.address, place, title, spans, slot)

    def _draw_leftover(self, leftover: Leftover) -> Row:
        lang = self._look.lang
        said = f"{leftover.value} ({word('label.written_at', lang, leftover.writer)})"
        title = word("label.leftover", lang), "faint"
        return self._columns("", False, leftover.address, "", title, [(said, "faint")], leftover)

    def _columns(
        self,
        marker: str,
        changed: bool,
        address: int | None,
        place: str,
        title: Span,
        spans: list[Span],
        slot: Slot | Leftover,
    ) -> Row:
        shown = "" if address is None else self._abi.hex(address)
        where = f"{shown:{self._address_width}} {padded(place, self._offset_width - 1)} "
        head: list[Span] = [
            ((f"{marker} "[: _MARGIN - 1] + "→").rjust(_MARGIN) if marker else " " * _MARGIN, "pointer"),
            ("│", "faint"),
            ("*" if changed else " ", "changed"),
            (where, "" if isinstance(slot, Slot) else "faint"),
        ]
        left = _MARGIN + 2 + cells(where)
        room = max(self._look.width - left, _NARROWEST_VALUE)
        first, *rest = wrapped(
            [(padded(title[0] + " ", _LABEL) + " ", title[1]), *spans], room, _LABEL + 1 if room > 40 else 2
        )
        under = (" " * _MARGIN + "│").ljust(left), "faint"
        return self._row([[*head, *first], *([under, *line] for line in rest)], slot)

    def _draw_rule(self, corner: str, title: str, remarks: str) -> Row:
        room = self._look.width - _MARGIN - 3
        title = clipped(printable(title), room - 1) + " " * bool(title)
        remarks = f"({remarks})" if title and remarks else remarks
        remarks = (
            clipped(printable(remarks), room - cells(title) - 1) + " "
            if remarks and room - cells(title) > 8
            else ""
        )
        line = "─" * (room - cells(title + remarks))
        return self._row(
            [[(" " * _MARGIN + corner + "─ ", "faint"), (title, "title"), (remarks + line, "faint")]]
        )

    def _row(self, lines: Sequence[Line], slot: Slot | Leftover | None = None) -> Row:
        return Row(lines, painted(lines, self._look.colour), slot)
