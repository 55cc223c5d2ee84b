"""The buffers of a frame: how far each is from the slots above it, and what calls may write into it."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.analysis.layouts.allowances import Loan, allowances
from framewatch.analysis.layouts.arguments import FRAME, NUMBER, Value, handings
from framewatch.analysis.layouts.full_frame import Outline, empty_slot
from framewatch.analysis.notation import short_name
from framewatch.binary import libc
from framewatch.binary.dwarf import Line
from framewatch.binary.program import Program
from framewatch.stack import slots
from framewatch.stack.blueprint import blueprint
from framewatch.stack.slots import Place

_CLEARING = ("memset", "bzero", "explicit_bzero")
_FILLERS = (slots.PADDING, slots.ARGUMENT, slots.OPAQUE)


class Distance(NamedTuple):
    kind: str
    name: str | None
    bytes: int
    """From the buffer's first byte."""


class Writer(NamedTuple):
    """A library call that is given the buffer."""

    callee: str
    location: str
    line: Line | None
    through: str | None
    """Where the buffer's own function calls the helper that makes this call."""
    allows: int | None
    """None where it is `unlimited`, or where only a run can tell."""
    unlimited: bool
    room: int
    """From the address that it is given to the buffer's end."""
    checked: bool
    """Whether _FORTIFY_SOURCE stops it at that end."""
    reaches: Distance | None
    """The last slot of the frame that it can write to, if that is beyond the buffer."""

    @property
    def too_much(self) -> bool:
        return self.unlimited or (self.allows or 0) > self.room


class Buffer(NamedTuple):
    name: str
    size: int
    inferred: bool
    """Found without debug information, so that `size` is the most that it can be."""
    position: int
    """Of its first byte, from the return address."""
    distances: tuple[Distance, ...]
    """To every slot above it but padding, nearest first."""
    writers: tuple[Writer, ...]

    def to(self, kind: str) -> int | None:
        return next((each.bytes for each in self.distances if each.kind == kind), None)

    @property
    def to_canary(self) -> int | None:
        return self.to(slots.CANARY)

    @property
    def to_saved_frame_pointer(self) -> int | None:
        return self.to(slots.SAVED_FRAME_POINTER)

    @property
    def to_return_address(self) -> int | None:
        return self.to(slots.RETURN_ADDRESS)


def lent_in_code(program: Program, frame: Outline) -> Iterator[Loan]:
    """What the code hands to the library, whether or not the run came there."""
    survey = frame.function.survey

    def number(value: Value | None) -> int | None:
        if value and value.base == FRAME:
            return survey.address(value.amount, frame.return_slot)
        return value.amount & program.abi.mask if value and value.base == NUMBER else None

    if any(use.taken for use in survey.uses.values()):
        for site, call, callee, values in handings(program, frame.function):
            for each in allowances(callee, [number(value) for value in values], program):
                yield Loan(site, call, callee, each)


def buffers(program: Program, frame: Outline, lent: list[Loan]) -> list[Buffer]:
    """From low addresses to high. A variable that is no array counts if a call may write beyond it."""
    found = []
    drawn = [part for place in frame.placed if place.kind not in _FILLERS for part in _parts(place)]
    for whole in (*frame.placed, *frame.sharing):
        for part in _parts(whole) if whole.kind in (slots.LOCAL, slots.PARAMETER) else ():
            above = tuple(
                Distance(each.kind, each.name, each.start - part.start)
                for each in drawn
                if each.start >= part.end
            )
            meant = [each for each in lent if _meant(each, whole, frame)] if frame.sharing else lent
            writers = _writers(program, part, whole, above, meant)
            if part.buffer and not _is_opaque(part) or any(each.too_much for each in writers):
                name, inferred = short_name(empty_slot(part)), part.origin != slots.DWARF
                found.append(
                    Buffer(name, part.size, inferred, part.start - frame.return_slot, above, writers)
                )
    return sorted(found, key=lambda each: each.position)


def _meant(loan: Loan, place: Place, frame: Outline) -> bool:
    """Of the variables that share their bytes, a call is given the one that is in scope."""
    function, plan = frame.function, blueprint(frame.function)
    live = (each for each in plan.in_scope(loan.site) if each in plan.fixed)
    starts = ((each, function.survey.address(plan.fixed[each], frame.return_slot)) for each in live)
    there = [each.name for each, start in starts if 0 <= loan.allowance.destination - start < each.type.size]
    return not there or place.name in there


def _parts(place: Place) -> list[Place]:
    """The members of a struct that holds a buffer; otherwise the place itself."""
    members = place.type.members if place.type else []
    parts = [
        part
        for each in members
        if each.type.size
        for part in _parts(
            replace(
                place,
                address=place.start + each.offset,
                size=1 if each.bits else each.type.size,
                name=f"{place.name}.{each.name}" if each.name else place.name,
                type=each.type,
                buffer=each.type.kind == "array",
            )
        )
    ]
    return parts if any(each.buffer and not _is_opaque(each) for each in parts) else [place]


def _is_opaque(place: Place) -> bool:
    """An array that is a library's own affair: a reserved member, a `va_list` or a `jmp_buf`."""
    kind = place.type
    wrapped = kind and kind.count == 1 and kind.element and kind.element.kind == "struct"
    return bool(wrapped) or "._" in (place.name or "")


def _fills_struct(
    callee: str, start: int, limit: int, part: Place, whole: Place, above: tuple[Distance, ...]
) -> bool:
    """Whether a call that goes beyond `part` is meant for a struct that begins with it."""
    end, clears = start + limit, libc.usual_name(callee) in _CLEARING
    if part.origin != slots.DWARF:
        return clears and {each.kind for each in above if part.start + each.bytes < end} == {slots.LOCAL}
    all_of_it = start == whole.start and (end == whole.end or not part.buffer)
    return part.end < end <= whole.end and (clears or all_of_it)


def _writers(
    program: Program, part: Place, whole: Place, above: tuple[Distance, ...], lent: list[Loan]
) -> tuple[Writer, ...]:
    """One for each call: the furthest that it was allowed to go."""
    found: dict[int, tuple[float, Writer]] = {}
    for site, call, callee, (start, limit, unlimited, _) in lent:
        if not part.start <= start < part.end or _fills_struct(callee, start, limit or 0, part, whole, above):
            continue
        end = float("inf") if unlimited else start - part.start + (limit or 0)
        if call not in found or found[call][0] < end:
            hit = [each for each in above if each.bytes < end]
            location, through = (program.name_at(each) or hex(each) for each in (call, site))
            where = location, program.line_at(call), None if site == call else through
            checked, last = callee.endswith("_chk"), hit[-1] if hit else None
            writer = Writer(
                libc.usual_name(callee), *where, limit, unlimited, part.end - start, checked, last
            )
            found[call] = end, writer
    return tuple(found[call][1] for call in sorted(found))
