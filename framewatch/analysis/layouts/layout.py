"""Lay out one function's frame: as the run had it, or from the file if the run never called it."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.abi import STACK_ALIGNMENT
from framewatch.analysis import format_strings
from framewatch.analysis.format_strings import FormatCall
from framewatch.analysis.layouts.buffers import Buffer, buffers, lent_in_code
from framewatch.analysis.layouts.evidence import corrected
from framewatch.analysis.layouts.full_frame import Outline, empty_slot, outline
from framewatch.analysis.layouts.overview import Overview
from framewatch.analysis.layouts.protections import canary_meaning
from framewatch.analysis.layouts.sightings import Sighting
from framewatch.analysis.notation import notation
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import slots
from framewatch.stack.slots import Frame, Slot
from framewatch.trace.state import Run


class Layout(NamedTuple):
    program: Overview
    function: str
    address: int
    observed: bool
    """Whether the run called it. If not, its slots have no addresses."""
    frame: Frame
    """Its slots hold no values."""
    positions: tuple[int, ...]
    """Of each slot, from the return address."""
    stack_pointer: int
    """Its position once the prologue is done."""
    unplaced: tuple[Slot, ...]
    """The variables that have no fixed place in the frame."""
    buffers: tuple[Buffer, ...]
    notation: str
    canary: Phrase
    """What a canary, or the lack of one, means here."""
    remarks: tuple[Phrase, ...]
    format_calls: tuple[FormatCall, ...]

    @property
    def bits(self) -> int:
        return self.program.bits

    @property
    def slots(self) -> tuple[Slot, ...]:
        """From high addresses to low."""
        return self.frame.slots


def layout(
    run: Run, overview: Overview, function: Function, sighting: Sighting | None, with_formats: bool
) -> Layout:
    found = outline(run, function, sighting)
    in_code, observed = list(lent_in_code(run.program, found)), sighting.lent if sighting else []
    found = corrected(found, in_code, observed)
    arrays = buffers(run.program, found, [*in_code, *observed])
    placed = found.placed[::-1]
    note = phrase("frame.main") if function.entry == run.start.main and function.name != "main" else None
    frame = Frame(function.name, tuple(map(empty_slot, placed)), convention=function.convention, note=note)
    calls = tuple(_format_calls(run, found, frame, sighting)) if with_formats else ()
    if sighting is None:
        frame = replace(frame, slots=tuple(replace(each, address=None) for each in frame.slots))
        calls = tuple(_without_addresses(each) for each in calls)
    positions = tuple(each.start - found.return_slot for each in placed)
    lowest = [
        slot for slot, at in zip(frame.slots, positions, strict=True) if arrays and at <= arrays[0].position
    ]
    return Layout(
        overview,
        function.name,
        function.entry,
        sighting is not None,
        frame,
        positions,
        found.floor - found.return_slot,
        tuple(map(empty_slot, found.unplaced)),
        tuple(arrays),
        notation(frame, lowest[0] if lowest else None),
        canary_meaning(overview.protections, found, arrays),
        (*_realignment(found, arrays, sighting is not None), *_variables(found, sighting)),
        calls,
    )


def _format_calls(run: Run, found: Outline, frame: Frame, sighting: Sighting | None) -> Iterator[FormatCall]:
    survey = found.function.survey
    for address, it in sorted(survey.instructions.items()):
        if sighting and address in sighting.format_calls:
            yield sighting.format_calls[address]
        elif it.flow is Flow.CALL and (sp := survey.sp_before[address]) is not None:
            call = format_strings.unobserved_call(
                run.program, it, survey.address(sp, found.return_slot), frame
            )
            yield from [call] if call else []


def _without_addresses(call: FormatCall) -> FormatCall:
    reaches = (each._replace(slot=replace(each.slot, address=None)) for each in call.reaches)
    return call._replace(reaches=tuple(reaches))


def _realignment(found: Outline, arrays: list[Buffer], observed: bool) -> Iterator[Phrase]:
    survey, name = found.function.survey, found.function.name
    if survey.realignment is None:
        return
    before, alignment = survey.realignment
    keeper = next((each for each in found.placed if each.note == phrase("note.argument_pointer")), None)
    if keeper:
        yield phrase("layout.two_returns", name, keeper.name or "")
        for each in (each for each in arrays[-1:] if each.to_canary is None):
            first = keeper.start - found.return_slot - each.position
            yield phrase("layout.hit_first", each.name, keeper.name or "", first)
    if alignment <= STACK_ALIGNMENT and arrays and arrays[0].position < before:
        yield phrase("layout.realigned", name, alignment)
    elif alignment > STACK_ALIGNMENT:
        skipped = (found.return_slot + before) % alignment
        least = skipped % STACK_ALIGNMENT
        key = "layout.varies" if observed else "layout.varies_unobserved"
        yield phrase(key, name, alignment, skipped, least, least + alignment - STACK_ALIGNMENT)


def _variables(found: Outline, sighting: Sighting | None) -> Iterator[Phrase]:
    for each in found.sharing:
        rivals = (other for other in found.placed if other.start < each.end and each.start < other.end)
        names: list[Words] = [other.name or phrase("kind." + other.kind) for other in rivals]
        declared = empty_slot(each).declaration or ""
        yield phrase("layout.shares", declared, found.return_slot - each.start, listed(names))
    if sighting and sighting.grown:
        yield phrase("layout.allocated")
    elif found.function.survey.allocates:
        yield phrase("layout.allocates")
    loose: list[Words] = [each.name or "" for each in found.unplaced if not (each.buffer and not each.size)]
    if loose:
        yield phrase("layout.unplaced", listed(list(dict.fromkeys(loose))))
    if any(each.buffer and each.origin == slots.INFERRED for each in found.placed):
        yield phrase("layout.inferred")
