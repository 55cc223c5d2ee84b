"""Correct the slots that were inferred from the code, by what the library is allowed to write there."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from framewatch.abi import STACK_ALIGNMENT
from framewatch.analysis.layouts.allowances import Allowance, Loan
from framewatch.analysis.layouts.full_frame import Outline
from framewatch.binary.program import offset_name
from framewatch.binary.survey import Use
from framewatch.phrase import phrase
from framewatch.stack import slots
from framewatch.stack.slots import INFERRED, Place


def corrected(frame: Outline, in_code: Sequence[Loan], observed: Sequence[Loan]) -> Outline:
    allowances = [each.allowance for each in (*in_code, *observed)]
    constant = {each.call for each in in_code}
    computed = [each.allowance for each in observed if each.call not in constant]
    survey = frame.function.survey
    uses = {survey.address(at, frame.return_slot): use for at, use in survey.uses.items()}
    placed: list[Place] = []
    grows = False
    for place in _joined(frame.placed, allowances):
        given = [each for each in allowances if place.start <= each.destination < place.end]
        if grows and place.kind == slots.PADDING and place.origin == INFERRED:
            placed[-1] = _buffer(replace(placed[-1], size=placed[-1].size + place.size))
        elif given and place.note == phrase("note.alloca"):
            placed += _allocated(place, min(each.destination for each in given))
        elif given and place.origin == INFERRED and place.kind == slots.LOCAL:
            placed += _judged(place, uses[place.start], given, any(each in computed for each in given))
        else:
            placed.append(place)
        grows = placed[-1].start == place.start and placed[-1].buffer and not place.buffer
    return frame._replace(placed=placed)


def _joined(placed: list[Place], allowances: Sequence[Allowance]) -> list[Place]:
    """Code that looks at a buffer's first bytes cuts it short. A limit that ends well inside the nameless
    stretch above them shows that all of it is one buffer."""
    for start, limit, *_ in allowances:
        end = start + (limit or 0)
        covered = [each for each in placed if start < each.end and each.start < end]
        if len(covered) < 2 or any(each.origin != INFERRED for each in covered):
            continue
        first, last = covered[0], covered[-1]
        if first.buffer and last.kind == slots.PADDING and last.start + STACK_ALIGNMENT <= end <= last.end:
            whole = _buffer(replace(first, size=last.end - first.start))
            placed = [whole if each is first else each for each in placed if each not in covered[1:]]
    return placed


def _judged(place: Place, use: Use, given: list[Allowance], computed: bool) -> Iterator[Place]:
    """It is a number if every call stores just one there. A `computed` address may be an array's element."""
    fits = (each.scalar or each.limit == use.size for each in given)
    elements = (
        use.indexed or (computed and place.buffer) or any(each.destination > place.start for each in given)
    )
    if elements or not all(fits):
        yield _buffer(place)
        return
    size = min(max(use.size, *(each.limit or 0 for each in given)), place.size)
    yield replace(place, size=size, buffer=False, note=None)
    if size < place.size:
        yield _as_padding(_part(place, place.start + size, place.end))


def _allocated(room: Place, start: int) -> Iterator[Place]:
    """`alloca` gives an aligned address, which may lie above the bottom of the room that it makes."""
    if start > room.start:
        yield _as_padding(_part(room, room.start, start))
    yield _buffer(replace(_part(room, start, room.end), kind=slots.LOCAL, name="alloca", origin=INFERRED))


def _buffer(place: Place) -> Place:
    return replace(place, buffer=True, note=phrase("note.buffer", place.size))


def _as_padding(place: Place) -> Place:
    return replace(place, kind=slots.PADDING, name=None, buffer=False, note=phrase("padding.unused"))


def _part(place: Place, start: int, end: int) -> Place:
    register, _, offset = (place.offset or "").replace("-", "+-").partition("+")
    distance = int(offset or 0) + start - place.start
    return replace(place, address=start, size=end - start, offset=offset_name(register, distance))
