"""Walk a run, and tell where each call is entered, is ready, is about to end and has returned."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from framewatch.abi import PC, Registers
from framewatch.analysis.check.reading import Mistake, near, shown
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow
from framewatch.binary.program import Program
from framewatch.trace import facts
from framewatch.trace.reader import Reader
from framewatch.trace.state import Run, State

ENTRY, READY, EXIT, RETURN = MOMENTS = "entry", "ready", "exit", "return"


@dataclass(eq=False)
class Visit:
    """One call of a function."""

    function: Function | None
    """None for a library's."""
    registers: dict[str, Registers] = field(default_factory=dict)
    """At each moment that it has passed."""
    replaced: dict[int, Visit] = field(default_factory=dict)
    """The calls that handed it their frame by a jump, and so return with it."""


Passed = list[tuple[str, Visit]]


def walk(reader: Reader) -> Iterator[tuple[State, Visit | None, Passed]]:
    """For each step: the one state, which the next step changes, the innermost call, and its moments."""
    state, visits = reader.state_before(0), list[Visit]()
    for record in reader.records_from(0):
        reader.apply(state, record)
        passed = _change(state, visits) if record.dropped or record.entered else []
        visit = visits[-1] if visits else None
        if visit and visit.function and EXIT not in visit.registers:
            phase = visit.function.phases.get(state.registers[PC])
            if phase != "prologue" and READY not in visit.registers:
                passed.append((READY, visit))
            if phase == "epilogue":
                passed.append((EXIT, visit))
        for moment, each in passed:
            each.registers[moment] = state.registers
        yield state, visit, passed


def functions_named(program: Program, name: str) -> list[Function]:
    if found := program.functions_named(name):
        return found
    names = (
        module.plain(symbol.name)
        for module in program.modules
        for symbol in module.elf.symbols
        if module.is_own(symbol.address + module.bias)
    )
    what = f"{program.modules[0].name} has no function named {shown(name)}{near(name, names)}"
    raise Mistake(what, "Give the name or address of one of the program's own functions", name)


def functions_run(run: Run) -> list[Function]:
    """In the order of their first instruction."""
    found = (run.program.function_at(site.address) for site in run.sites[1:])
    return [each for each in dict.fromkeys(found) if each and not run.program.is_thunk(each.entry)]


def _change(state: State, visits: list[Visit]) -> Passed:
    record, program, passed = state.record, state.run.program, Passed()
    replaced: dict[int, Visit] = {}
    if record.dropped:
        ended, flow = visits[-1], state.run.instruction(record.site).flow
        del visits[-record.dropped :]
        together = ended.replaced | {ended.function.entry: ended} if ended.function else {}
        if record.entered and record.entered[0].kind == facts.JUMPED:
            replaced = together
        elif flow is Flow.RETURN or (flow is Flow.JUMP and record.library):
            passed += [(RETURN, each) for each in reversed(together.values())]
    for entry in record.entered:
        foreign = entry.kind == facts.IN_LIBRARY or program.is_thunk(entry.function)
        visits.append(Visit(None if foreign else program.function(entry.function), replaced=replaced))
    if record.entered and visits[-1].function:
        passed.append((ENTRY, visits[-1]))
    return passed
