"""Go through a run once, and keep what a layout needs of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from framewatch.abi import PC, SP
from framewatch.analysis import format_strings
from framewatch.analysis.layouts import allowances
from framewatch.analysis.layouts.allowances import Allowance, Loan
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow
from framewatch.binary.survey import Purpose
from framewatch.stack.frames import Stack
from framewatch.trace import facts
from framewatch.trace.facts import LibraryCall, Piece, Record
from framewatch.trace.reader import Reader
from framewatch.trace.state import Call, State

_MOST_LOANS = 256
_LONGEST_KEPT = 1 << 14


@dataclass
class Sighting:
    """A function as the run met it. Addresses are those of its first call."""

    call: Call
    grown: State | None = None
    """Of a function that allocates at run time: the first moment at which that call had allocated most."""
    allocated: int = 0
    loans: dict[Loan, Piece | None] = field(default_factory=dict)
    """In order, each once, with the room that it was in if that was allocated at run time."""
    format_calls: dict[int, format_strings.FormatCall] = field(default_factory=dict)
    """By their addresses."""

    @property
    def lent(self) -> list[Loan]:
        """Those that fit the frame as it is drawn: an array in a loop may have another size each time."""
        drawn = [None, *(self.grown.pieces if self.grown else ())]
        return [loan for loan, room in self.loans.items() if room in drawn]


def sightings(reader: Reader, with_formats: bool) -> dict[int, Sighting]:
    """By each function's address, in the order of their first calls."""
    walk = _Walk(reader.state_before(0), with_formats)
    state, growing = walk.state, walk.growing
    for record in reader.records_from(0):
        if record.library and state.calls:
            walk.before_library(record, record.library)
        reader.apply(state, record)
        if record.entered:
            walk.entered(len(record.entered))
        if growing and state.calls and (found := growing.get(state.calls[-1].step)):
            walk.grow(found)
    return walk.found


def _allocated(function: Function, pieces: Sequence[Piece]) -> list[Piece]:
    roles = function.survey.roles
    return [each for each in pieces if each.pc in roles and roles[each.pc].purpose is Purpose.ALLOCATE]


class _Walk:
    def __init__(self, state: State, with_formats: bool) -> None:
        self.state, self.program, self.with_formats = state, state.run.program, with_formats
        self.found: dict[int, Sighting] = {}
        self.growing: dict[int, Sighting] = {}
        """The first calls of the functions that allocate, by the step at which each began."""

    def entered(self, count: int) -> None:
        for call in self.state.calls[-count:]:
            address = call.entry.function
            if address not in self.found and call.entry.kind not in (facts.IN_LIBRARY, facts.RETURNED_INTO):
                self.found[address] = Sighting(call)
                if call.step >= 0 and self.program.function(address).survey.allocates:
                    self.growing[call.step] = self.found[address]

    def grow(self, found: Sighting) -> None:
        """A new array's address and length are stored by the time of the next call, branch or release."""
        state, function = self.state, self.program.function(found.call.entry.function)
        it, roles = self.program.instruction(state.registers[PC]), function.survey.roles
        releases = state.run.abi.registers[SP] in it.written and it.address not in roles
        if state.calls[-1] is found.call and (releases or it.flow is Flow.CALL):
            allocated = sum(each.size for each in _allocated(function, state.pieces))
            if allocated > found.allocated:
                found.grown, found.allocated = state.copy(), allocated

    def before_library(self, record: Record, library: LibraryCall) -> None:
        state, name = self.state, library.name.removeprefix(facts.SYSCALL)
        it, caller = state.run.instruction(record.site), self.found.get(state.calls[-1].entry.function)
        if library.arguments and allowances.writes(name):
            for each in allowances.allowances(name, library.arguments, self.program):
                self.lend(it.address, name, self.past_text(each) if allowances.appends(name) else each)
        wanted = self.with_formats and format_strings.format_position(name) is not None
        if wanted and caller and it.address not in caller.format_calls:
            found = format_strings.observed_call(Stack(state.copy()), it, library)
            caller.format_calls |= {it.address: found} if found else {}

    def past_text(self, allowance: Allowance) -> Allowance:
        kept = self.state.memory.read(allowance.destination, _LONGEST_KEPT).partition(b"\0")[0]
        return allowance._replace(destination=allowance.destination + len(kept))

    def lend(self, address: int, name: str, allowance: Allowance) -> None:
        state, depth = self.state, self.state.depth_of(allowance.destination)
        if depth < 0 or allowance.destination < state.floor - state.run.abi.red_zone:
            return
        call = state.calls[depth]
        owner, function = self.found.get(call.entry.function), self.program.function(call.entry.function)
        if owner is None or len(owner.loans) >= _MOST_LOANS:
            return
        shift = owner.call.entry.return_slot - call.entry.return_slot
        reshaped = function.survey.allocates or (shift and function.survey.realignment)
        if call is owner.call or not reshaped:
            site = (
                state.run.sites[state.calls[depth + 1].site].address
                if call is not state.calls[-1]
                else address
            )
            moved = allowance._replace(destination=allowance.destination + shift)
            pieces = state.calls[depth + 1].callers_pieces if call is not state.calls[-1] else state.pieces
            rooms = (each for each in _allocated(function, pieces) if each.address <= moved.destination)
            room = next((each for each in rooms if moved.destination < each.address + each.size), None)
            owner.loans.setdefault(Loan(site, address, name, moved), room)
