"""Follow a run as it is recorded, and add the findings to its steps."""

from msgspec.structs import replace

from framewatch.abi import PC
from framewatch.analysis.overwrites.actions import Action
from framewatch.analysis.overwrites.bounds import Overwrites
from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.libraries import Libraries
from framewatch.analysis.overwrites.provenance import Provenance
from framewatch.analysis.overwrites.reports import Reports
from framewatch.analysis.overwrites.returns import Returns
from framewatch.binary.instruction import Flow
from framewatch.trace.facts import End, Record
from framewatch.trace.state import State

_FAULTS = ("SIGSEGV", "SIGBUS")


class Inspector:
    """`advance` runs once for every step of a recording, so all that can be is decided once for each site."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._follower, self._provenance = follower, provenance = Follower(state.run), Provenance(state)
        reports = Reports(state, follower)
        self._overwrites = Overwrites(state, provenance, follower.shadow, reports)
        self._libraries = Libraries(state, follower, provenance, self._overwrites)
        self._returns = Returns(state, follower, reports.harms)
        self._plans: dict[int, tuple[Action, ...]] = {}
        self._awake = self._wary = False

    def advance(self, record: Record) -> None:
        """Apply a record to the state, and fill in its findings and where its writes came from."""
        state = self._state
        if record.samples is None and record.library is None and record.site:
            plan, before = self._plans.get(record.site), state.registers
            for action in self._plan(record.site) if plan is None else plan:
                action(before, record)
        elif state.registers:
            self._libraries.account(record)
            self._returns.outside(record)
        was_astray = state.astray
        state.apply(record)
        if state.astray and not was_astray and not record.findings:
            record.findings = self._returns.leap()
        if self._follower.awake is not self._awake or self._returns.wary is not self._wary:
            self._awake, self._wary = self._follower.awake, self._returns.wary
            self._plans.clear()

    def finish(self, end: End) -> End:
        """A `ret` that faults makes no step, so its findings belong to the end."""
        state = self._state
        pc = state.registers[PC]
        on_return = end.pc == pc and state.run.program.instruction(pc).flow is Flow.RETURN
        return replace(end, findings=self._returns.faulted()) if on_return and end.signal in _FAULTS else end

    def _plan(self, site: int) -> tuple[Action, ...]:
        """The input moves first, since a finding tells where it came from, and pointers last."""
        state, it = self._state, self._state.run.instruction(site)
        objects = self._overwrites.objects(state.calls[-1]) if state.calls else None
        if objects and it.address not in objects.survey.instructions:
            objects = None
        actions = (
            self._follower.plan(it),
            self._overwrites.plan(it, objects, self._wary),
            self._provenance.plan(it, objects),
            self._returns.check if it.flow is Flow.RETURN else None,
        )
        plan = self._plans[site] = tuple(filter(None, actions))
        return plan
