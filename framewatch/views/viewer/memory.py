"""A window onto memory, as bytes, words, decimal numbers or text."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from framewatch.abi import SP
from framewatch.stack.recorded import recorded
from framewatch.stack.step import Step
from framewatch.trace import facts
from framewatch.views.lines import Line, Look, Span
from framewatch.views.viewer.frames import Frames
from framewatch.views.viewer.pane import Pane, Recording, width_of
from framewatch.views.wording import word

_UNKNOWN = "░"
_POINTERS = len(" ← ebp,esp")
_PLACE = re.compile(r"[$%]?(\w+)\s*(?:([+-])\s*(0x[0-9a-f]+|\d{1,20}))?", re.ASCII | re.IGNORECASE)


class Format(NamedTuple):
    name: str
    size: int
    """Of one item, in bytes."""
    width: int
    gap: str
    text: Callable[[bytes], str]


_TEXT = Format("text", 1, 1, "", lambda data: chr(data[0]) if 32 <= data[0] < 127 else "·")


def _formats(word_size: int) -> list[Format]:
    return [
        Format("bytes", 1, 2, " ", bytes.hex),
        Format("words", word_size, 2 + 2 * word_size, " ", lambda data: "0x" + data[::-1].hex()),
        Format("decimal", 4, 11, " ", lambda data: str(int.from_bytes(data, "little", signed=True))),
        _TEXT,
    ]


class Memory(Pane):
    """It stands at the address asked for, or else at the selected slot, or else at the stack pointer."""

    def __init__(self, trace: Recording, look: Look, frames: Frames) -> None:
        super().__init__(trace, look)
        self._frames, self._formats = frames, _formats(trace.reader.run.abi.word)
        self._address: int | None = None
        self._first = self._row_size = 0

    def next_format(self) -> None:
        self._formats.append(self._formats.pop(0))

    def show(self, step: Step, place: str) -> bool:
        """Stay at `0x804c010`, `ebp-16` or `buf`; with no place, follow the stack. False if it is unknown."""
        address = _address_of(step, place)
        if address is not None or not place:
            self._address, self.following = address, True
        return address is not None or not place

    def move(self, rows: int) -> None:
        self._first, self.following = self._first + rows * self._row_size, False

    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        abi, shape, selection = step.state.run.abi, self._formats[0], self._frames.selection
        margin = 10 if abi.bits == 32 else 14
        room, unrecorded = (
            width - margin - 3 - _POINTERS,
            f"{_UNKNOWN} {word('view.unrecorded', self.look.lang)}",
        )
        most = room // (shape.width + len(shape.gap)) * shape.size
        self._row_size = size = next((each for each in (32, 16, 8) if each <= most), abi.word)
        if self.following:
            anchor = self._address if self._address is not None else selection.start or step.sp
            self._first = anchor - size * (height // 4) * (self._address is None)
        self._first = first = max(0, min(self._first - self._first % size, abi.mask + 1 - size * height))
        values = recorded(step.state, first, size * height)
        self.remark = word("view.format." + shape.name, self.look.lang) + f"  {unrecorded}" * (None in values)
        lines: list[Line] = []
        for start in range(first, first + size * height, size):
            row = values[start - first :][:size]
            if any(value is not None for value in row):
                items = self._items(step, start, row, shape)
                if shape is not _TEXT and width_of(items) + size + 2 <= room:
                    items += [("  ", ""), *self._items(step, start, row, _TEXT)]
            else:
                items = [(unrecorded, "faint")]
            pointers = {abi.registers[abi.bp]: step.bp, abi.registers[SP]: step.sp}
            here = ",".join(name for name, value in pointers.items() if 0 <= value - start < size)
            marker = f" ← {here}" if here else ""
            lines.append([(f" {abi.hex(start):>{margin}}  ", "faint"), *items, (marker, "pointer")])
        return lines

    def _items(self, step: Step, start: int, values: Sequence[int | None], shape: Format) -> list[Span]:
        spans: list[Span] = []
        writes = [
            range(at, at + len(data))
            for at, data, kind in step.state.record.writes
            if kind not in (facts.FOUND, facts.LENT) and -len(data) < at - start < len(values)
        ]
        for n in range(0, len(values), shape.size):
            data = bytes(value for value in values[n : n + shape.size] if value is not None)
            if len(data) < shape.size:
                text, style = _UNKNOWN * shape.width, "faint"
            else:
                text, style = shape.text(data), "" if any(data) else "faint"
                if any(each.start < start + n + shape.size and start + n < each.stop for each in writes):
                    style = "changed"
                if start + n in self._frames.selection:
                    style = "selected_change" if style == "changed" else "selected"
            gap = shape.gap * bool(n)
            if spans and spans[-1][1] == style:  # fewer spans are quicker to paint
                spans[-1] = (spans[-1][0] + gap + text.rjust(shape.width), style)
            else:
                spans += [(gap, ""), (text.rjust(shape.width), style)]
        return spans


def _address_of(step: Step, place: str) -> int | None:
    """A register or a variable comes before a hexadecimal number that is spelt alike, such as `a`."""
    if not (match := _PLACE.fullmatch(place)):
        return None
    name, sign, digits = match.groups("")
    slots = (slot for frame in step.frames[-8:] for slot in frame.slots if slot.address)
    known = {slot.name: slot.address for slot in slots} | step.registers
    try:
        base = known.get(name)
        address = int(name, 16) if base is None else base
    except ValueError:
        return None
    address += int(sign + digits, 16 if "x" in digits.lower() else 10) if digits else 0
    return address if 0 <= address <= step.state.run.abi.mask else None
