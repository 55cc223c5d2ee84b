"""List the writes to some bytes of the stack, and say whose leftovers they held before."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from framewatch.abi import Abi
from framewatch.analysis.navigation import last_write
from framewatch.analysis.overwrites import damage
from framewatch.analysis.overwrites.transfers import usual_name
from framewatch.analysis.subject import Subject, end_of
from framewatch.phrase import Phrase, phrase
from framewatch.stack import pointers, slots
from framewatch.stack.slots import Place
from framewatch.stack.step import Step
from framewatch.trace import facts
from framewatch.trace.facts import InputPlace, Record
from framewatch.trace.reader import Reader
from framewatch.trace.state import LENT, mark_of

_WRITES = (facts.STORED, facts.LIBRARY, facts.SCRATCH)
_INHERIT = (slots.LOCAL, slots.PADDING, slots.TEMPORARY)
_MOST_LEFTOVERS, _BYTES_KEPT = 4, 64
_BYTES_SEARCHED = _STEPS_SEARCHED = 4096


class Writing(NamedTuple):
    """What one step wrote to the bytes in question."""

    step: Step
    writer: str | None
    """The library function, or else the program's own."""
    address: int
    size: int
    old: bytes
    new: bytes
    """Of a long write, the start."""
    input: InputPlace | None
    overwrite: bool
    """Whether a finding tells of it."""
    text: Phrase


class Leftover(NamedTuple):
    """A write from before the slot's call began, whose bytes were still there."""

    write: Writing
    function: str | None
    """Whose frame the bytes then belonged to."""
    slot: str | None
    finished: int | None
    """The step at which that call ended."""
    text: Phrase


class History(NamedTuple):
    bits: int
    function: str | None
    kind: str | None
    name: str | None
    address: int
    size: int
    first: int
    last: int
    """The steps that it covers."""
    text: Phrase
    leftovers: tuple[Leftover, ...]
    writes: tuple[Writing, ...]
    """In order."""
    complete: bool
    """False where early writes are left out. Overwrites never are."""
    lent: bool
    """Whether a library had its address and changed nothing, so that it may have stored what was there."""


def history(trace: Sequence[Step], reader: Reader, subject: Subject, most: int) -> History:
    place, first, last, function, call, _ = subject
    steps = list(islice(_writing_steps(trace, reader, subject), most + 1))
    complete = len(steps) <= most
    harmed = {step for step, each in reader.findings if first <= step <= last and _harms(each, place)}
    earlier = _earlier(trace[first - 1], place) if call and first else []
    # What lies above a return slot was there before the call, and so was the slot itself if none was made.
    given = call and place.start >= call.entry.return_slot + (call.entry.kind != facts.RETURNED_INTO)
    passed = [step for step, _, _ in earlier] if given else []
    chosen = sorted({*steps[:most], *sorted(harmed)[-most:], *passed})
    writes = tuple(_writing(trace[n], place, place.start, place.end, call is None) for n in chosen)
    inherits = earlier and place.kind in _INHERIT and not passed and _is_exposed(trace, reader, subject)
    inherited = earlier if inherits else []
    leftovers = tuple(_leftover(trace[n], reader, place, start, end, first) for n, start, end in inherited)
    abi = reader.run.abi
    slot = function, place.kind if call else None, place.name, place.start, place.size
    mark = trace[last].state.mark(place.start)
    lent = mark is not None and mark.owner == LENT and mark.step >= first
    return History(abi.bits, *slot, first, last, _title(subject, abi), leftovers, writes, complete, lent)


def _title(subject: Subject, abi: Abi) -> Phrase:
    place, first, last, function, _, choice = subject
    where = phrase("why.where", place.size, abi.hex(place.start))
    if function is None:
        return phrase("why.address", where, last)
    slot = phrase("of", function, pointers.part_of(place, place.start, 0))
    slot = phrase("valued", slot, place.offset) if place.offset else slot
    return phrase(
        "then", phrase("why.slot", slot, where), phrase("why.call." + choice, function, first, last)
    )


def _harms(finding: facts.Finding, place: Place) -> bool:
    return (
        finding.kind == damage.OVERWRITE and -finding.size < (finding.address or 0) - place.start < place.size
    )


def _spans(record: Record, start: int, end: int) -> list[tuple[int, int]]:
    return [
        (max(address, start), min(address + len(data), end))
        for address, data, kind in record.writes
        if address < end and address + len(data) > start and kind in _WRITES
    ]


def _writing_steps(trace: Sequence[Step], reader: Reader, subject: Subject) -> Iterator[int]:
    """From the latest back. The marks lead from segment to segment, so none is opened in vain."""
    place, state = subject.place, trace[subject.last].state
    while (step := last_write(state, place.start, place.size)) is not None and step >= subject.first:
        number = reader.segment_of(step)
        records, base = reader.records(number), reader.segments[number].first
        for n in range(step, max(base, subject.first) - 1, -1):
            if records[n - base].writes and _spans(records[n - base], place.start, place.end):
                yield n
        state = reader.state_before(base)


def _is_exposed(trace: Sequence[Step], reader: Reader, subject: Subject) -> bool:
    """Whether its leftovers matter: some outlast the call, or are read before the first write."""
    place, first, run = subject.place, subject.first, reader.run
    marks = trace[subject.last].state.packed_marks(place.start, min(place.size, _BYTES_SEARCHED))
    if any(mark is None or mark.step < first or mark.owner == LENT for mark in map(mark_of, set(marks))):
        return True
    for earlier, record in pairwise(islice(reader.records_from(first), _STEPS_SEARCHED)):
        loads = run.instruction(record.site).loads
        if any(
            -each.size < each.address(earlier.registers, run.abi) - place.start < place.size for each in loads
        ):
            return True
        if _spans(record, place.start, place.end):
            return False
    return True


def _earlier(step: Step, place: Place) -> list[tuple[int, int, int]]:
    """The step, start and end of the first few writes that a place still shows."""
    found: dict[int, tuple[int, int, int]] = {}
    marks = step.state.packed_marks(place.start, min(place.size, _BYTES_SEARCHED))
    for address, packed in enumerate(marks, place.start):
        mark = mark_of(packed)
        if mark and mark.owner != LENT and (mark.step in found or len(found) < _MOST_LEFTOVERS):
            found[mark.step] = mark.step, found.get(mark.step, (0, address))[1], address + 1
    return list(found.values())


def _writing(step: Step, place: Place, low: int, high: int, names_slot: bool) -> Writing:
    record, stack = step.state.record, step.frames
    spans = _spans(record, low, high) or [(low, high)]
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    size = min(end - start, _BYTES_KEPT)
    old, new = (
        each.state.memory.read(start, size) for each in (stack if step.before is None else step.before, stack)
    )
    own = any(kind == facts.STORED and 0 <= start - at < len(data) for at, data, kind in record.writes)
    library = None if own or not record.library else usual_name(record.library)
    writer = library or step.function
    value = damage.value_words(stack, place, new)
    found = stack.find(start) if names_slot else None
    if found:
        slot = damage.slot_words(stack, *found, start - found[1].start, end - start)
        text = phrase("why.into", writer or "?", value, slot)
    elif end - start < place.size:
        text = phrase("why.part", writer or "?", value, end - start, start - place.start)
    else:
        text = phrase("why.wrote", writer or "?", value)
    source = _input(record, start, end)
    text = phrase("then", text, damage.input_words(source)) if source else text
    harmed = any(_harms(each, place) for each in step.findings)
    text = phrase("then", text, phrase("why.overwrite")) if harmed else text
    return Writing(step, writer, start, end - start, old, new, source, harmed, text)


def _input(record: Record, start: int, end: int) -> InputPlace | None:
    """Where the first of these bytes that is input stands in the input."""
    for address, size, place in sorted(record.inputs, key=lambda each: each[0]):
        if address < end and address + size > start:
            skip = max(start - address, 0)
            return InputPlace(place.source, place.offset + skip, tuple(each + skip for each in place.others))
    return None


def _leftover(step: Step, reader: Reader, place: Place, start: int, end: int, began: int) -> Leftover:
    write, stack = _writing(step, place, start, end, False), step.frames
    if (found := stack.find(start)) is None:
        return Leftover(
            write, write.writer, None, step.n, phrase("why.left.library", write.writer or "?", step.n)
        )
    depth, held = found
    name, finished = stack.activation(depth).name, end_of(reader, stack.state.calls[depth], depth)
    slot = pointers.part_of(held, held.start, 0)
    if finished is None or finished > began:
        return Leftover(write, name, held.name, None, phrase("why.left.released", name, slot))
    return Leftover(write, name, held.name, finished, phrase("why.left.call", name, slot, finished))
