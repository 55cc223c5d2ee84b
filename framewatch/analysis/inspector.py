"""Follow a run as it is recorded, and add the findings to its steps."""

from msgspec.structs import replace

from framewatch.abi import PC
from framewatch.analysis import returns
from framewatch.binary.instruction import Flow
from framewatch.trace.facts import End, Record
from framewatch.trace.state import State


class Inspector:
    """`advance` runs once for every step of a recording, so its usual path must stay short."""

    def __init__(self, state: State) -> None:
        self._state, self._instruction = state, state.run.instruction

    def advance(self, record: Record) -> None:
        """Apply a record to the state, and fill in its findings."""
        state = self._state
        if self._instruction(record.site).flow is Flow.RETURN:
            record.findings = returns.at_return(state)
        was_astray = state.astray
        state.apply(record)
        if state.astray and not was_astray and not record.findings:
            record.findings = (returns.at_leap(state),)

    def finish(self, end: End) -> End:
        """A `ret` that faults makes no step, so its findings belong to the end."""
        state = self._state
        on_return = (
            end.pc == state.registers[PC] and state.run.program.instruction(end.pc).flow is Flow.RETURN
        )
        return replace(end, findings=returns.at_return(state)) if on_return else end
