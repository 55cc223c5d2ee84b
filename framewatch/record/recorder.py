"""Turn a stepper's moves into the steps of a trace."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.abi import FLAGS, PC, SP, Registers
from framewatch.binary.instruction import Flow, Instruction
from framewatch.record.callers import callers
from framewatch.record.chain import Chain
from framewatch.record.code import Code
from framewatch.record.library import Bytes, Libraries, system_call
from framewatch.record.mirror import Mirror
from framewatch.record.process import Caught, Process
from framewatch.record.stepper import Move
from framewatch.trace import facts
from framewatch.trace.facts import Entry, LibraryCall, Record, Site, Write
from framewatch.trace.state import PAGE_BITS

_TRACING_FLAGS = 0x10100
"""The trap and resume flags, which tell how we stepped and nothing of the program."""
_EVERYWHERE = 1 << 64
_NEXT, _CALL, _RETURN = Flow.NEXT, Flow.CALL, Flow.RETURN


class _Outside(NamedTuple):
    """A step that has left the program's own code, and is finished when that next runs."""

    site: int
    left: Registers
    writes: list[Write]
    call: LibraryCall


class Recorder:
    def __init__(self, process: Process, code: Code) -> None:
        self._process, self._code, self._program = process, code, code.program
        self._mirror = Mirror(PAGE_BITS)
        self._libraries = Libraries(code.program, self._mirror, process.probe)
        self.chain = Chain(
            code.program, self._mirror, lambda at: callers(at, code.loader, process.probe, None)
        )
        self.outer = 0
        """How many frames lie above the traced call."""
        self.fetched = 0
        """Bytes that the process has read from standard input, and no step has accounted for."""
        self._registers: Registers = ()
        self._floats: bytes | None = None
        self._outside: _Outside | None = None
        self._sites: dict[Instruction, int] = {}
        self._callees: dict[tuple[Instruction, int], str] = {}
        self._numbers: dict[Site, int] = {}
        self._stack = 0, 0

    @property
    def library(self) -> str | None:
        """The library function that the process is in."""
        return self.chain.entries[-1].name if self.chain.in_library else None

    def first(self, move: Move, outer: Sequence[Entry], entry: Entry | None) -> Record:
        """Step 0. `entry` is given for the entry point, which nothing called."""
        registers, _, seen, self._floats, away = move
        assert away is not None
        self._registers = registers = _without_tracing(registers)
        self._stack = self._process.probe.bottom, self._process.probe.top
        writes = self._mirror.take_in(seen, _EVERYWHERE, _EVERYWHERE, facts.FOUND)
        self._libraries.consumed("", self.fetched, away.unread)
        self.fetched = 0
        self.outer = len(outer)
        for caller in outer:
            self.chain.enter(caller)
        if entry:
            self.chain.enter(entry)
        else:
            self.chain.begin(facts.CALLED, registers)
        return Record(0, registers, tuple(writes), *self.chain.take(), self._floats, mappings=away.mappings)

    def records(self, moves: Sequence[Move]) -> Iterator[Record]:
        known, sites, chain = self._code.known, self._sites, self.chain
        for move in moves:
            after, stores, seen, floats, away = move
            if after[FLAGS] & _TRACING_FLAGS:
                after = _without_tracing(after)
            before, self._registers = self._registers, after
            if away is not None:
                yield self._after_absence(before, after, move)
                continue
            it = known[before[PC]]
            record = Record(sites.get(it) or self._number(it), after)
            if stores or seen:
                record.writes = self._writes(stores, seen)
            if floats is not None and floats != self._floats:
                record.floats = self._floats = floats
            flow = it.flow
            if flow is _NEXT and after[PC] in known:
                yield record
                continue
            library = (
                self._library_name(it, after)
                if after[PC] not in known and self._code.is_foreign(after[PC])
                else None
            )
            if flow is _CALL:
                chain.begin(facts.IN_LIBRARY if library else facts.CALLED, after, library)
            elif flow is _RETURN:
                chain.returned(before, after, library)
            elif library or (
                after[PC] != it.end and chain.entries and after[SP] >= chain.entries[-1].return_slot
            ):
                chain.jumped(after, library)
            else:
                yield record
                continue
            if library and chain.in_library and len(chain.entries) > self.outer:
                fresh = chain.entries[-1].return_slot == after[SP]
                call = LibraryCall(self.library or library, self._libraries.arguments(after) if fresh else ())
                self._outside = _Outside(record.site, after, list(record.writes), call)
                continue
            record.dropped, record.entered = chain.take()
            yield record

    def unfinished(self) -> Record | None:
        """The step that the process's end cut short: the state as it left for a library or the kernel."""
        outside, self._outside = self._outside, None
        if outside is None:
            return None
        call = replace(outside.call, returned=False)
        return Record(outside.site, outside.left, tuple(outside.writes), *self.chain.take(), library=call)

    def last_syscall(self) -> Record | None:
        """The step of a system call of the program's own from which it never came back."""
        it = self._code.known.get(self._registers[PC])
        if it is None or it.flow is not Flow.SYSCALL:
            return None
        call = LibraryCall(*system_call(it, self._registers, self._program.abi), returned=False)
        return Record(self._number(it), self._registers, library=call)

    def _writes(self, stores: Bytes, seen: Bytes) -> tuple[Write, ...]:
        writes, probe = [], self._process.probe
        for address, data in stores:
            if self._stack[0] <= address < self._stack[1] or probe.low <= address < probe.top:
                self._mirror.write(address, data)
                writes.append((address, data, facts.STORED))
            else:
                writes.append((address, data, facts.ELSEWHERE))
        if seen:
            writes += self._mirror.take_in(seen, _EVERYWHERE, _EVERYWHERE, facts.FOUND)
        return tuple(writes)

    def _after_absence(self, before: Registers, after: Registers, move: Move) -> Record:
        """After a library, a system call, or the kernel's entry into a signal handler."""
        _, _, seen, floats, away = move
        assert away is not None
        chain, outside, self._outside = self.chain, self._outside, None
        own = None if self._code.is_foreign(before[PC]) else self._code.known[before[PC]]
        site, call = (outside.site, outside.call) if outside else (0, LibraryCall(""))
        if own and (not away.caught or away.caught.interrupted[PC] != before[PC]):
            site = self._number(own)
            if own.flow is Flow.SYSCALL:
                call = LibraryCall(*system_call(own, before, self._program.abi))
        live = before[SP] - self._program.abi.red_zone if own else before[SP]
        writes = self._libraries.take_in(call, live, seen, away.samples)
        call = replace(call, returned=self._regain_chain(own, after, away.caught))
        wrote, writes = self._libraries.finish(call, after, live, writes)
        consumed, self.fetched = self._libraries.consumed(call.name, self.fetched, away.unread), 0
        self._floats = floats
        dropped, entered = chain.take()
        # The PLT may only have led to a library of the user's own.
        only_linked = entered and entered[-1].kind == facts.CALLED and entered[-1].registers is None
        return Record(
            site,
            after,
            (*(outside.writes if outside else ()), *writes),
            dropped,
            entered,
            floats,
            replace(call, wrote=wrote, consumed=consumed) if call.name and not only_linked else None,
            away.samples,
            away.mappings,
        )

    def _regain_chain(self, own: Instruction | None, after: Registers, caught: Caught | None) -> bool:
        """Say whether the call returned. `own` is the program's instruction at which it left, if any."""
        chain, foreign = self.chain, self._code.is_foreign(after[PC])
        if caught is None:
            return bool(own and after[PC] == own.end) or (not foreign and chain.came_back(after))
        sp, pc = caught.interrupted[SP], caught.interrupted[PC]
        if own:
            chain.enter(Entry(facts.IN_LIBRARY, pc, sp - 1, None, caught.name))
        if not foreign:
            chain.begin(facts.CALLED_BACK, after, caught.name, sp)
        return False

    def _library_name(self, it: Instruction, after: Registers) -> str:
        if it.flow is _RETURN and self.chain.goes_back(after[PC]):
            return "?"  # back to the library that called, which has its frame and its name already
        if (it, after[PC]) not in self._callees:
            name = self._program.callee_name(it) if it.flow is not _RETURN else None
            self._callees[it, after[PC]] = (name or self._code.loader.name_of(after[PC])).removesuffix("@plt")
        return self._callees[it, after[PC]]

    def _number(self, it: Instruction) -> int:
        site = Site(it.address, it.code, it.restores_sp)
        if site not in self._numbers:
            self._numbers[site] = len(self._numbers) + 1
            self._code.loader.learn_site(site)
        if not self._code.is_volatile(it.address):
            self._sites[it] = self._numbers[site]
        return self._numbers[site]

    @property
    def site_count(self) -> int:
        return len(self._numbers)


def _without_tracing(registers: Registers) -> Registers:
    return (*registers[:FLAGS], registers[FLAGS] & ~_TRACING_FLAGS, registers[SP])
