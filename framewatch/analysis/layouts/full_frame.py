"""One function's frame at no particular moment: fully built, with the variables of every scope."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.abi import PC, SP, STACK_ALIGNMENT
from framewatch.analysis.layouts.sightings import Sighting
from framewatch.binary.dwarf import Variable
from framewatch.binary.function import Function
from framewatch.binary.survey import Purpose
from framewatch.phrase import phrase
from framewatch.stack.activation import Activation
from framewatch.stack.blueprint import blueprint
from framewatch.stack.slots import TEMPORARY, Place, Slot
from framewatch.stack.tiling import tile
from framewatch.stack.variables import Variables
from framewatch.trace import facts
from framewatch.trace.facts import Entry, Piece
from framewatch.trace.rebuilt import pieces_at
from framewatch.trace.state import Call, Run, State

_IMAGINED_TOP = 0x70000000
"""Where the frame of a function that never ran is worked out. It is aligned for any variable."""
_MOST_MOMENTS = 64
_FOR_A_CALL = (Purpose.ARGUMENT, Purpose.ALIGN_CALL)


class Outline(NamedTuple):
    function: Function
    return_slot: int
    floor: int
    """The stack pointer."""
    placed: list[Place]
    """From low addresses to high."""
    sharing: list[Place]
    """The variables whose bytes one of `placed` has too, in another scope."""
    unplaced: list[Place]


class _EveryScope(Activation):
    @property
    def variables(self) -> tuple[Variable, ...]:
        """Where several share their bytes, the largest is drawn."""
        return tuple(sorted(blueprint(self.function).variables, key=lambda each: -each.type.size))


def outline(run: Run, function: Function, sighting: Sighting | None) -> Outline:
    call = _EveryScope(_imagined(run, function, sighting), 0)
    bottom, top = call.bottom, call.top
    placed = tile(call, bottom, top).placed
    drawn, variables = {(each.name, each.address) for each in placed}, Variables(call, bottom, top).places
    sharing = [each for each in variables if each.address and (each.name, each.address) not in drawn]
    unplaced = [each for each in variables if not each.address]
    for each in _stored_for_a_while(call):
        spare = (n for n, place in enumerate(placed) if place.kind == TEMPORARY and place.start == each.start)
        homeless = [other for other in unplaced if other.name == each.name]
        if homeless and (n := next(spare, None)) is not None and placed[n].size == each.size:
            placed[n] = replace(each, offset=placed[n].offset)
            unplaced.remove(homeless[0])
    return Outline(function, call.call.base, call.floor, placed, sharing, unplaced)


def _stored_for_a_while(call: Activation) -> Iterator[Place]:
    """An optimised variable may be in the frame for only a part of the function."""
    function, later = call.function, _EveryScope(call.state, 0)
    spans = (span for each in call.variables for span, _ in each.locations if span)
    body = blueprint(function).body_sp
    for pc in sorted({span.start + function.bias for span in islice(spans, _MOST_MOMENTS)}):
        if function.survey.sp_before.get(pc) == body:
            later.pc = pc
            yield from (each for each in Variables(later, call.bottom, call.top).places if each.address)


def empty_slot(place: Place) -> Slot:
    """With no bytes and no value, since those belong to a step."""
    return Slot(
        place.kind,
        place.name,
        place.address,
        place.size,
        place.origin,
        absent=phrase("absent.layout"),
        declaration=place.type.declare(place.name or "") if place.type else None,
        offset=place.offset,
        register=place.register,
        note=place.note,
        inlined=place.inlined,
    )


def _imagined(run: Run, function: Function, sighting: Sighting | None) -> State:
    """A state with this one frame. It counts as older than the trace, so nothing in it is unset."""
    abi = run.abi
    slot = sighting.call.base if sighting else _IMAGINED_TOP + STACK_ALIGNMENT - abi.word
    if sighting and sighting.grown:
        state = sighting.grown.copy()
        state.pieces = _without_arguments(state.pieces, function)
    else:
        state, registers, pc = State(run), [0] * len(abi.registers), _ready(function)
        state.pieces = pieces_at(function, pc, slot)
        registers[PC], registers[SP] = pc, state.pieces[-1].address if state.pieces else slot
        if (pointer := function.survey.frame_pointer) is not None:
            registers[abi.bp] = function.survey.address(pointer, slot)
        state.registers = tuple(registers)
    entry = Entry(
        facts.CALLED, function.entry, slot + function.ceiling, None if function.is_entry_point else 0
    )
    call = sighting.call if sighting else Call(entry, -1, 0, (*state.registers[:SP], slot), b"", ())
    state.calls = [replace(call, entry=entry, step=-1)]
    return state


def _ready(function: Function) -> int:
    """An instruction that runs with the frame fully built."""
    body = blueprint(function).body_sp
    built = [pc for pc, place in function.survey.sp_before.items() if place == body]
    return min(built, key=lambda pc: function.phases.get(pc) == "prologue", default=function.entry)


def _without_arguments(pieces: tuple[Piece, ...], function: Function) -> tuple[Piece, ...]:
    roles = function.survey.roles
    while pieces and pieces[-1].pc in roles and roles[pieces[-1].pc].purpose in _FOR_A_CALL:
        pieces = pieces[:-1]
    return pieces
