"""Read a place's bytes, and make a slot of them."""

from typing import NamedTuple

from msgspec.structs import astuple

from framewatch.binary.instruction import Flow
from framewatch.phrase import Phrase, phrase
from framewatch.stack import cyclic, pointers, slots, values
from framewatch.stack.slots import Place, Slot
from framewatch.trace.state import LENT, MARK, WITHHELD, State, first_mark, mark_of
lazy from framewatch.stack.frames import Stack

READ_WHOLE = 1024
"""Of a larger slot only this much is looked at, so that a step costs no more beside a large buffer."""
_NO_VALUE = {slots.PADDING: phrase("absent.padding"), slots.OPAQUE: phrase("absent.opaque")}
_ADDRESSES = (slots.RETURN_ADDRESS, slots.RETURN_ADDRESS_COPY, slots.SAVED_FRAME_POINTER)


class Reading(NamedTuple):
    """A slot, with all that it was made from."""

    place: Place
    data: bytes
    marks: bytes
    pointee: object
    slot: Slot


def slot_of(place: Place, stack: Stack) -> Slot:
    state, address = stack.state, place.address
    if address is None:
        return _slot(place, stack, place.data, place.known, place.absent)
    size = min(place.size, READ_WHOLE)
    data, marks = state.memory.read(address, size), state.marks.read(address * MARK, size * MARK)
    last = stack.memo.readings.get(address)
    if last and last.data == data and last.marks == marks:
        same = last.place is place or astuple(last.place) == astuple(place)
        if same and (last.pointee is None or last.pointee == pointers.evidence(stack, data)):
            return last.slot
    slot = _slot(place, stack, data, *set_bytes(place, state, marks))
    if size == place.size:
        # What a pointer points at can change while the pointer does not.
        steady = size != state.run.abi.word or (place.kind in _ADDRESSES and slot.expected is None)
        pointee = None if steady or not any(data[2:]) else pointers.evidence(stack, data)
        stack.memo.readings[address] = Reading(place, data, marks, pointee, slot)
    return slot


def set_bytes(place: Place, state: State, marks: bytes) -> tuple[bytes, Phrase | None]:
    """Which bytes hold this place's own data, and if none does, why."""
    packed = memoryview(marks).cast("Q").tolist()
    verdicts, reason = {}, "absent.unset" if len(packed) == place.size else "absent.unset_start"
    for each in set(packed):
        mark = mark_of(each)
        if mark and mark.owner == WITHHELD:
            verdicts[each], reason = 0, "absent.withheld"
        elif mark is None or each < place.since or not place.since:
            verdicts[each] = int(not place.since)
        elif mark.owner == LENT:
            verdicts[each], reason = 0, "absent.lent"
        elif place.foreign and state.run.sites[mark.owner].address in place.foreign:
            verdicts[each] = 0
        else:
            flow = state.run.instruction(mark.site).flow
            verdicts[each] = 1 if flow is Flow.NEXT else values.BY_LIBRARY
    return bytes(map(verdicts.__getitem__, packed)), None if any(verdicts.values()) else phrase(reason)


def was_lent(place: Place, state: State) -> bool:
    """Whether a library has had it. Bytes that it wrote with the value they had then look unset."""
    marks = (mark_of(each) for each in set(state.packed_marks(place.start, min(place.size, READ_WHOLE))))
    recent = (each for each in marks if each and first_mark(each.step) >= place.since)
    return any(state.run.instruction(each.site).flow is not Flow.NEXT for each in recent)


def _slot(place: Place, stack: Stack, data: bytes, known: bytes, absent: Phrase | None) -> Slot:
    run = stack.state.run
    kind, typed, word = place.kind, place.type, run.abi.word
    value = target = expected = None
    if kind == slots.OPAQUE or (kind == slots.PADDING and absent):
        absent = _NO_VALUE[kind]
    elif absent is None:
        number = int.from_bytes(data, "little") if place.size == word else 0
        may_point = typed.kind == "pointer" if typed else kind not in (slots.CANARY, slots.PADDING)
        if may_point and not place.buffer and (number > 0xFFFF or kind in slots.CONTROL):
            target = pointers.target(stack, number, kind)
        if typed:
            value = values.rendered(typed, data, known)
        elif place.buffer or kind == slots.PADDING:
            value = values.dumped(data, known, place.size)
        else:
            value = values.untyped(data, known, place.size, target is not None or kind in slots.CONTROL)
        if value is None:
            absent, target = phrase("absent.partly"), None
        elif target and (typed.points_to_text if typed else kind not in slots.CONTROL):
            text = pointers.text_at(stack, number, certain=typed is not None)
            value += f" {text}" if text else ""
        if place.saved and place.saved != data and len(place.saved) == len(data):
            expected = int.from_bytes(place.saved, "little")
    return Slot(
        kind,
        place.name,
        place.address,
        place.size,
        place.origin,
        data,
        value,
        absent,
        typed.declare(place.name or "") if typed else None,
        place.offset,
        place.register,
        place.note,
        target,
        expected,
        place.inlined,
        None if value is None else cyclic.offset_of(data, run.input, run.start),
        stack.state.memory if place.address and len(data) < place.size else None,
    )
