"""Turn a write that went where it should not into one finding for each slot that it damaged."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.shadow import runs
from framewatch.analysis.overwrites.transfers import after
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import pointers, slots, values
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Place
from framewatch.trace.facts import Finding, InputPlace, Record
from framewatch.trace.state import State

OVERWRITE = "overwrite"
_BYTES_KEPT, _BYTES_SHOWN = 64, 16
_SCALARS = (1, 2, 4, 8)


class Hit(NamedTuple):
    """The bytes from `start` to `end` of one slot."""

    depth: int | None
    """None outside the traced frames."""
    place: Place
    start: int
    end: int


def hits(stack: Stack, start: int, end: int) -> Iterator[Hit]:
    while start < end:
        if found := stack.find(start):
            depth, place = found
            yield Hit(depth, place, start, min(end, place.end))
        else:
            place = _beyond_frames(stack, start)
            yield Hit(None, place, start, min(end, place.end))
        start = place.end


def _beyond_frames(stack: Stack, address: int) -> Place:
    """All that is below the frames, or else all that is above them, as one slot."""
    lowest = stack.tiling(len(stack) - 1).placed[:1] if len(stack) else []
    floor = lowest[0].start if lowest else stack.state.floor
    if address < floor:
        return Place(slots.OPAQUE, 0, floor, slots.OBSERVED, note=phrase("at.released"))
    return Place(
        slots.OPAQUE, floor, stack.state.run.abi.mask + 1 - floor, slots.OBSERVED, note=phrase("at.stack")
    )


def slot_words(stack: Stack, depth: int, place: Place, offset: int = 0, size: int = 0) -> Words:
    """`vuln's RET`."""
    return phrase("of", stack.activation(depth).name, pointers.part_of(place, place.start + offset, size))


def input_words(place: InputPlace) -> Phrase:
    if not place.others:
        return phrase("input.at", place.source, place.offset)
    return phrase("input.ambiguous", place.source, place.offset, listed(list(place.others)))


def first_input(follower: Follower, address: int, size: int) -> InputPlace | None:
    """Where the first of these bytes that is input stands in the input."""
    return next(
        (follower.sources.place(label) for _, _, label in runs(follower.shadow.get(address, size))), None
    )


def value_words(stack: Stack, place: Place, data: bytes) -> Words:
    if len(data) != place.size or not _is_scalar(stack, place):
        return values.quoted(data[:_BYTES_SHOWN]) + "…" * (len(data) > _BYTES_SHOWN)
    if place.type and place.type.kind == "float":
        return values.real(data)
    number = int.from_bytes(data, "little")
    if place.kind == slots.CANARY:
        return values.address_text(number, place.size)
    text = values.number_text(data)
    if place.size == stack.state.run.abi.word and (text[:2] == "0x" or place.kind in slots.CONTROL):
        return pointers.described(stack, number)
    return phrase("valued", text, hex(number)) if text.isdigit() and number > 0xFF else text


def _is_scalar(stack: Stack, place: Place) -> bool:
    widest = 8 if place.name else stack.state.run.abi.word
    return place.size in _SCALARS and place.size <= widest and not place.buffer


class Writer(NamedTuple):
    name: str
    words: Words

    @staticmethod
    def of(state: State, record: Record, library: str | None) -> Writer:
        program, it = state.run.program, state.run.instruction(record.site)
        function = program.function_at(it.address)
        name = function.name if function else hex(it.address)
        if not function and state.calls:
            name = program.function(state.calls[-1].entry.function).name
        where, line = program.name_at(it.address) or hex(it.address), program.line_at(it.address)
        where = f"{where}, {posixpath.basename(line.path)}:{line.number}" if line else where
        if library is None:
            return Writer(name, phrase("writer.own", it.text(), where))
        return Writer(library, phrase("writer.library", library, where) if record.site else library)


def finding(stack: Stack, record: Record, hit: Hit, writer: Writer, follower: Follower) -> Finding:
    """`stack` is as before the step, and `follower` as after it."""
    depth, place, start, end = hit
    source, state = first_input(follower, start, end - start), stack.state
    partly = end - start < place.size
    whole = _is_scalar(stack, place) and depth is not None
    address, size = (place.start, place.size) if whole else (start, end - start)
    old = state.memory.read(address, min(size, _BYTES_KEPT))
    new = after(state, record, address, len(old))
    victim = place.note or "" if depth is None else slot_words(stack, depth, place, address - place.start)
    victim = phrase("overwrite.part", victim, end - start) if partly or not whole else victim
    shown = [value_words(stack, place, each) for each in (old, new)]
    key = "overwrite.same" if old == new and size <= _BYTES_KEPT else "overwrite"
    text = phrase(key, writer.words, victim, *shown)
    text = phrase("then", text, input_words(source)) if source else text
    function = None if depth is None else stack.activation(depth).name
    return Finding(
        OVERWRITE, function, text, place.kind, place.name, address, size, old, new, writer.name, source
    )
