"""Account for a step in which code that we did not watch ran: where the input went, and what was damaged."""

from framewatch.abi import AX
from framewatch.analysis.overwrites.bounds import Overwrites
from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.matching import Matcher
from framewatch.analysis.overwrites.provenance import Provenance
from framewatch.analysis.overwrites.reports import Write
from framewatch.analysis.overwrites.shadow import STDIN
from framewatch.analysis.overwrites.transfers import Transfer, Visit, after
from framewatch.binary import libc
from framewatch.trace import facts
from framewatch.trace.facts import LibraryCall, Record
from framewatch.trace.state import State

_UNNAMED = LibraryCall("?")
_POINTER_ARGUMENTS = 3
_CHANGES = (facts.LIBRARY, facts.SCRATCH, facts.STORED, facts.WITHHELD)


class Libraries:
    def __init__(
        self, state: State, follower: Follower, provenance: Provenance, overwrites: Overwrites
    ) -> None:
        self._state, self._follower = state, follower
        self._provenance, self._overwrites = provenance, overwrites
        self._matcher = Matcher(follower.sources)
        self._lost = False
        """Whether some input has gone where we could not follow."""
        self._start = state.run.start

    def account(self, record: Record) -> None:
        state, call = self._state, record.library or _UNNAMED
        self._wake(record, call)
        self._follower.has_case_table |= call.name.startswith("__ctype_to")
        visit = Visit(state, record, call, self._follower)
        transfers = visit.transfers()
        known = transfers or []
        changed = [
            Write(record, address, address + len(data), visit.name)
            for address, data, kind in record.writes
            if kind == facts.LIBRARY
            and not any(0 <= address - each.address <= each.size - len(data) for each in known)
        ]
        if self._follower.awake:
            self._follow(record, call, visit, transfers, changed)
        origin_of, arguments = self._provenance.of_argument, call.arguments
        for each in known:
            if visit.on_stack(each.address):
                n = each.argument
                origin = None if n is None else origin_of(visit.passed(n), arguments[n])
                self._overwrites.library(record, visit.name, each, origin)
        for write in changed:
            # What it writes into the frames that it ends, as an exception does, is its own affair.
            self._overwrites.changed(write, len(state.calls) - record.dropped)
        lent = origin_of(visit.passed(0), arguments[0]) if arguments else None
        self._provenance.came_back(state.registers, record.registers, lent)

    def _wake(self, record: Record, call: LibraryCall) -> None:
        follower, start = self._follower, self._state.run.start
        if follower.awake and start is self._start:
            return
        dealt_with = (*call.arguments[:6], record.registers[AX])
        if follower.awake or call.consumed or any(each in follower.strings for each in dealt_with):
            self._start = start
            follower.wake()

    def _follow(
        self,
        record: Record,
        call: LibraryCall,
        visit: Visit,
        transfers: list[Transfer] | None,
        changed: list[Write],
    ) -> None:
        follower, matcher, result = self._follower, self._matcher, visit.result()
        unknown = transfers is None and visit.name not in libc.ONLY_READ and not result
        unsure = unknown or any(each.labels is None for each in transfers or ())
        if call.consumed:
            matcher.consumed(*call.consumed)
        pointers = (*call.arguments[:_POINTER_ARGUMENTS], record.registers[AX])
        for pointer in pointers if unsure or visit.name == "getenv" else ():
            if pointer in follower.strings and (label := follower.shadow.get(pointer, 1)) >= STDIN:
                matcher.handled(label)
                self._lost |= unknown
        self._lost |= unknown and call.consumed is not None
        for address, data, kind in record.writes:
            if kind in _CHANGES:
                follower.shadow.put(address, len(data), 0)
        guessed = [Transfer(each.start, each.end - each.start, None, None) for each in changed if unknown]
        for each in (*(transfers or ()), *guessed):
            labels, on_stack = each.labels, visit.on_stack(each.address)
            copies = visit.name in libc.EFFECTS and libc.EFFECTS[visit.name].source is not None
            if labels is None and on_stack and (self._lost or not copies):
                labels = matcher.labels(after(self._state, record, each.address, each.size))
            follower.store(record, each.address, each.size, labels or 0, on_stack)
        follower.came_back(result)
