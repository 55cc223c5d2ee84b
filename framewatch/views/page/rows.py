"""The rows of a step's diagram: what each one says, how it is styled and how tall it is."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

from framewatch.abi import ABIS, SP
from framewatch.phrase import Phrase, phrase
from framewatch.stack import slots
from framewatch.stack.slots import Frame, Leftover, Slot
from framewatch.stack.step import Step
from framewatch.trace.facts import Finding
from framewatch.trace.state import Mark
from framewatch.views import labels
from framewatch.views.lines import Look, cells, printable
from framewatch.views.page.excerpt import text
from framewatch.views.page.palette import HUES
from framewatch.views.page.writers import Writers
from framewatch.views.wording import word

LINE = 38
"""The height of a slot of one word, in pixels."""
_OUTER_FRAMES, _INNER_FRAMES = 2, 6
_HEADING, _THIN, _STACKED, _TALLEST = 32, 28, 56, 104
_MOST_SLOTS, _MOST_BYTES = 48, 32
_ONE_LINE = 30
"""A label and its value share a line up to this many characters, which is what a phone holds."""
_FILLERS = (slots.PADDING, slots.OPAQUE)


class Row(Struct, frozen=True, omit_defaults=True, gc=False):
    """A box, or a line of words between boxes. The page's script reads these fields by name."""

    style: str
    """Boxes: control, variable, filler, register, leftover. Words: heading, fold, caption, alarm."""
    height: int
    label: str
    remark: str = ""
    hue: int = 0
    address: str = ""
    size: int = 0
    offset: str = ""
    value: str = ""
    absent: str = ""
    """Stands in place of a value."""
    target: str = ""
    pointee: str = ""
    """The address that `target` describes."""
    kind: str = ""
    """A slot's own; a fold stands for `frames` or `slots`."""
    data: str = ""
    """Its first bytes, in hexadecimal."""
    stacked: bool = False
    """Whether there is room for the value on a line of its own, should the box be too narrow for both."""
    damaged: bool = False
    finding: str = ""
    """How it came to be damaged."""
    writer: tuple[int, int] | None = None
    """The step and the site that last wrote it."""


Section = tuple[Row | None, Sequence[Row]]
"""A heading, and the rows under it from high addresses to low."""


class Rows:
    """Give it the steps of one run in order. It remembers the frames that a step leaves as they were."""

    def __init__(self, look: Look, bits: int, findings: Iterable[tuple[int, Finding]]) -> None:
        self._look, self._abi, self._writers = look, ABIS[bits], Writers(findings)
        self._sections: dict[object, Section] = {}
        self._slot_row = lru_cache(maxsize=4096)(self._draw_slot)

    def __call__(self, step: Step) -> list[Row]:
        """From the top of the picture down."""
        self._writers.follow(step.state)
        lang, order = self._look.lang, -1 if self._look.low_on_top else 1
        sections = list(self._frames(step)) or [(Row("caption", _STACKED, word("label.no_frames", lang)), ())]
        if leftovers := step.leftovers:
            released = [self._leftover(each, step) for each in leftovers]
            sections.append((Row("caption", _THIN, word("label.released", lang)), released))
        if step.sp_astray:
            astray = phrase("label.astray", self._abi.registers[SP], self._abi.hex(step.sp))
            sections.append((Row("alarm", LINE, text(astray, lang)), ()))
        return [row for heading, rows in sections[::order] for row in (heading, *rows[::order]) if row]

    def _frames(self, step: Step) -> Iterator[Section]:
        state, known, self._sections = step.state, self._sections, {}
        before = -1
        for depth in _shown_depths(step):
            if depth > before + 1:
                low, high = step.frames.activation(depth).top, step.frames.activation(before).bottom
                yield None, [self._fold("frames", depth - before - 1, low, high)]
            frame, before = step.frames[depth], depth
            key = frame, depth, state.outer_change, state.outer_change == step.n
            self._sections[key] = known.get(key) or self._frame(frame, depth, step)
            yield self._sections[key]

    def _frame(self, frame: Frame, depth: int, step: Step) -> Section:
        lang, hue = self._look.lang, depth % HUES
        remarks = printable(", ".join(labels.frame_remarks(frame, lang)))
        rows = [self._slot(slot, depth, step) for slot in frame.slots if slot.address is None]
        placed = [slot for slot in frame.slots if slot.address is not None]
        in_red_zone = False
        for shown, members in _runs(placed, step):
            if not shown:
                low, high = members[-1].address or 0, (members[0].address or 0) + members[0].size
                rows.append(self._fold("slots", len(members), low, high))
            for slot in members if shown else ():
                if not in_red_zone and self._is_below_sp(slot, depth, step):
                    in_red_zone = True
                    said = word("page.red_zone", lang, self._abi.registers[SP])
                    rows.append(Row("caption", _THIN, ("↑ " if self._look.low_on_top else "↓ ") + said))
                rows.append(self._slot(slot, depth, step))
        return Row("heading", _HEADING, printable(frame.function), remarks, hue), rows

    def _is_below_sp(self, slot: Slot, depth: int, step: Step) -> bool:
        innermost = depth == len(step.frames) - 1 and not step.sp_astray
        return innermost and (slot.address or 0) + slot.size <= step.sp

    def _slot(self, slot: Slot, depth: int, step: Step) -> Row:
        start, state = slot.address or 0, step.state
        mark = self._writers.last(state, start, slot.size) if start and slot.kind != slots.OPAQUE else None
        # Damage from before this call began was done to another call's slot.
        found = self._writers.damage(state, start, slot.size, state.calls[depth].step) if mark else None
        draw = self._draw_slot if slot.memory else self._slot_row
        return draw(slot, depth % HUES, mark, found.text if found else None)

    def _draw_slot(self, slot: Slot, hue: int, mark: Mark | None, finding: Phrase | None) -> Row:
        look, abi, lang = self._look, self._abi, self._look.lang
        label = printable(labels.label(slot, lang))
        value = "".join(said for said, style in labels.contents(slot, lang, abi) if style == "value").strip()
        absent, remarks = text(slot.absent, lang), labels.remarks(slot, lang, abi)
        if slot.kind in _FILLERS:
            absent = word("bytes", lang, slot.size)
            remarks = [absent] * bool(value) + [each for each in remarks if each != absent]
        if slot.expected is not None:
            remarks.insert(0, word("label.expected", lang, abi.hex(slot.expected)))
        elif finding:
            remarks.insert(0, word("page.damaged", lang))
        stacked = cells(label + (value or absent)) > _ONE_LINE
        return Row(
            style=_style(slot),
            height=max(self._height(slot), _STACKED * stacked),
            label=label,
            remark=printable("; ".join(remarks)),
            hue=hue,
            address="" if slot.address is None else abi.hex(slot.address),
            size=slot.size,
            offset=labels.offset(slot, lang, look.syntax),
            value=printable(value),
            absent="" if value else absent,
            target=text(slot.points_to, lang),
            pointee="" if slot.points_to is None else hex(int.from_bytes(slot.head, "little")),
            kind=slot.kind,
            data=slot.head[:_MOST_BYTES].hex() if value else "",
            stacked=stacked,
            damaged=bool(finding) or slot.expected is not None,
            finding=text(finding, lang),
            writer=mark and (mark.step, mark.site),
        )

    def _height(self, slot: Slot) -> int:
        """A little more for each doubling of its size: drawn to scale, one buffer would fill the screen."""
        if slot.kind == slots.PADDING or slot.address is None:
            return LINE
        return min(LINE + 11 * (max(slot.size // self._abi.word, 1).bit_length() - 1), _TALLEST)

    def _leftover(self, leftover: Leftover, step: Step) -> Row:
        lang, mark = self._look.lang, step.state.mark(leftover.address)
        return Row(
            "leftover",
            _THIN,
            printable(word("label.written_at", lang, leftover.writer)),
            address=self._abi.hex(leftover.address),
            size=leftover.size,
            value=printable(leftover.value),
            data=leftover.bytes[:_MOST_BYTES].hex(),
            writer=mark and (mark.step, mark.site),
        )

    def _fold(self, kind: str, count: int, low: int, high: int) -> Row:
        said = word("label.folded" if kind == "frames" else "label.folded_slots", self._look.lang, count)
        return Row("fold", LINE, said, address=self._abi.hex(low), size=max(high - low, 0), kind=kind)


def _style(slot: Slot) -> str:
    if slot.address is None:
        return "register"
    return "control" if slot.kind in slots.CONTROL else "filler" if slot.kind in _FILLERS else "variable"


def _shown_depths(step: Step) -> Sequence[int]:
    """Both ends of a deep stack, and between them the first few frames that this step wrote to."""
    count = len(step.frames)
    if count <= _OUTER_FRAMES + _INNER_FRAMES + 1:
        return range(count)
    written = [found[0] for at, _ in step.writes[:_INNER_FRAMES] if (found := step.frames.find(at))]
    return sorted({*range(_OUTER_FRAMES), *written, *range(count - _INNER_FRAMES, count)})


def _runs(placed: Sequence[Slot], step: Step) -> list[tuple[bool, Sequence[Slot]]]:
    """Of slots that are shown or not: a large frame's middle is folded, except what matters at this step."""
    if len(placed) <= _MOST_SLOTS:
        return [(True, placed)]
    head, tail = _MOST_SLOTS // 2, len(placed) - _MOST_SLOTS // 4
    middle = groupby(placed[head:tail], lambda slot: slot.kind in slots.CONTROL or step.wrote(slot))
    return [(True, placed[:head]), *((shown, list(run)) for shown, run in middle), (True, placed[tail:])]
