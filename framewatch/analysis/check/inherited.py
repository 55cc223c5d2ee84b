"""Follow the values that the program did not make, which an emulator is free to choose.

They are the registers at the start and after a library call, unset stack bytes, the canary, and pointers to
what lies outside the program; and whatever is computed from those, or from the bits of a moved address. The
first claim about one is taken on trust, and every copy must then agree.
"""

from typing import NamedTuple

from framewatch.abi import AX, FLAGS, PC, SP, Registers
from framewatch.analysis.check.addresses import Addresses
from framewatch.binary.instruction import Flow, Instruction, Memory, Register
from framewatch.binary.program import mapping_at
from framewatch.trace import facts
from framewatch.trace.facts import Record
from framewatch.trace.state import State, first_mark, mark_of

_COPIES = ("mov", "push", "pop", "leave", "ret")
_LINEAR = ("mov", "push", "pop", "lea", "add", "sub", "inc", "dec", "cmp", "xchg", "cmov")
"""The starts of the mnemonics that leave an address an address."""
_SMALLEST_ADDRESS = 1 << 16


class Choice:
    """One such value."""

    __slots__ = ("claimed", "made", "real")

    def __init__(self, made: int = 0) -> None:
        self.made = made
        """How many of its low bytes the program has since made itself."""
        self.claimed: dict[int, int] = {}
        """By the size of the part."""
        self.real = False
        """Whether the emulator chose the real value, so that what is computed from it can be checked."""

    def take(self, size: int, model: int, real: int) -> bool | None:
        """Whether the claim agrees with the earlier ones; None for the first."""
        if size in self.claimed:
            return self.claimed[size] == model
        if (model ^ real) & ((1 << 8 * self.made) - 1):
            return False
        self.real, self.claimed[size] = model == real and (self.real or not self.claimed), model
        return True if size <= self.made else None


class _Flow(NamedTuple):
    """Where an instruction takes its data from, and where it puts it."""

    sources: tuple[tuple[int, int], ...]
    """Each register's position and the bytes of it that are read."""
    loads: tuple[Memory, ...]
    targets: tuple[int, ...]
    copies: bool
    scrambles: bool
    """Whether it would make something else of an address."""
    partial: Register | None
    """A target that leaves the rest of its register as it was."""
    pointer: int
    """The register through which it stores, or -1."""


class Inherited:
    def __init__(self, state: State, addresses: Addresses) -> None:
        """For the state at step 0."""
        self._state, self._abi, self._addresses = state, state.run.abi, addresses
        count, self._top = len(self._abi.registers), state.registers[SP]
        self._pc, self._general = count + PC, [n for n in range(count) if n - count not in (SP, PC, FLAGS)]
        self._flows: dict[int, _Flow] = {}
        self.registers: dict[int, Choice] = {}
        self.memory: dict[int, tuple[int, Choice]] = {self._top: (self._abi.word, Choice())}
        """By real address, with the size."""
        self.tainted = False
        """Whether the last instruction computed with a value that the emulator chose differently."""
        self.stored_outside = False
        """Whether it stored through such a pointer."""
        self._arrive(state.registers, self._general, self._arguments())

    def before(self, record: Record) -> tuple[int, ...]:
        """For each step after step 0, before it is applied. Gives the registers that it writes."""
        registers = self.registers
        registers.pop(self._pc, None)
        flow = self._flows.get(record.site) or self._learn(record.site)
        result = self._result(flow, record)
        for position in flow.targets:
            if result:
                registers[position] = result
                continue
            old = registers.pop(position, None)
            if flow.partial and (
                not old.real if old else self._addresses.is_moved(self._state.registers[position])
            ):
                made = 0 if flow.partial.shift else flow.partial.size
                registers[position] = Choice(max(made, old.made if old else 0))
        for address, data, kind in record.writes:
            if result and kind == facts.STORED:
                self.memory[address] = len(data), result
            elif kind in (facts.STORED, facts.LIBRARY):
                for covered in range(address, address + len(data), 4):
                    self.memory.pop(covered, None)
        return flow.targets

    def _result(self, flow: _Flow, record: Record) -> Choice | None:
        registers, found, tainted = self.registers, None, False
        for position, size in flow.sources:
            if each := registers.get(position):
                if size > each.made:
                    found, tainted = each, tainted or not each.real
            elif flow.scrambles and self._addresses.is_moved(self._state.registers[position]):
                tainted = True
        for load in flow.loads:
            if each := self._loaded(load, flow, record):
                found, tainted = each, tainted or not each.real
        pointer = registers.get(flow.pointer)
        self.tainted, self.stored_outside = tainted, pointer is not None and not pointer.real
        return found if flow.copies else Choice() if tainted else None

    def after_absence(self) -> None:
        """Once the state shows a step that ran a library's or the kernel's code."""
        state, abi = self._state, self._abi
        if state.record.entered or state.record.dropped or not state.calls:
            self._arrive(state.registers, self._general, self._arguments())
            self.registers[self._pc] = Choice()
        else:
            clobbered = [n for n in self._general if abi.registers[n] not in abi.callee_saved]
            self._arrive(state.registers, clobbered, {abi.registers[AX]})

    def _arguments(self) -> set[str]:
        state = self._state
        own = state.calls and state.calls[-1].entry.kind != facts.IN_LIBRARY
        return (
            state.run.program.function(state.calls[-1].entry.function).survey.argument_registers
            if own
            else set()
        )

    def _arrive(self, values: Registers, positions: list[int], inputs: set[str]) -> None:
        """Arguments and results are the program's input, which the emulator must get right."""
        for n in positions:
            if self._abi.registers[n] in inputs and not self._is_outside(values[n]):
                self.registers.pop(n, None)
            else:
                self.registers[n] = Choice()

    def _is_outside(self, value: int) -> bool:
        state = self._state
        if (
            value < _SMALLEST_ADDRESS
            or 0 <= self._top - value < 1 << 26
            or state.run.program.module_at(value)
        ):
            return False
        return mapping_at(state.mappings, value) is not None

    def _loaded(self, load: Memory, flow: _Flow, record: Record) -> Choice | None:
        state = self._state
        if load.thread_local:
            return Choice()
        address = load.address(state.registers, self._abi)
        if known := self.memory.get(address):
            return known[1] if known[0] == load.size or known[1].real else Choice()
        if flow.targets == (self._pc,):
            return None if state.run.program.module_at(record.registers[PC]) else Choice()
        if state.calls and state.registers[SP] - self._abi.red_zone <= address < self._top:
            oldest = min(state.packed_marks(address, min(load.size, 16) or 1))
            mark = mark_of(oldest)
            own = mark and state.run.instruction(mark.site).flow is Flow.NEXT
            call = state.calls[-1]
            began = (
                call if address < call.entry.return_slot else state.calls[max(state.depth_of(address), 0)]
            ).step
            if oldest < first_mark(began + 1) and (not own or self._addresses.is_moved(self._top)):
                return Choice()  # leftovers may be pieces of addresses
            if own:
                return None
        if not flow.copies:
            return None
        pushed = record.writes[0][1] if record.writes else b""
        value = record.registers[flow.targets[0]] if flow.targets else int.from_bytes(pushed, "little")
        return Choice() if self._is_outside(value) else None

    def _learn(self, site: int) -> _Flow:
        it, names = self._state.run.instruction(site), self._abi.registers
        targets = [n for n in self._general if names[n] in it.written]
        parts = [each for each in it.operands if isinstance(each, Register | Memory)]
        first = parts[0] if parts else None
        whole = all(each.size in (0, self._abi.word) for each in parts)
        self._flows[site] = flow = _Flow(
            () if it.flow is Flow.CALL else self._sources(it),
            () if it.flow in (Flow.CALL, Flow.JUMP) else it.loads,
            (self._pc,) if it.flow is Flow.RETURN else tuple(targets),
            it.mnemonic in _COPIES and whole,
            not (it.mnemonic.startswith(_LINEAR) and whole),
            first if isinstance(first, Register) and first.size < 4 else None,
            next((each.base for each in it.stores if each.base is not None), -1),
        )
        return flow

    def _sources(self, it: Instruction) -> tuple[tuple[int, int], ...]:
        """What lies behind a pointer is the same wherever the emulator put it, so a pointer is no source."""
        given = it.operands[1:] if it.mnemonic.startswith("mov") else it.operands
        named = {each.position: each.size + each.shift // 8 for each in given if isinstance(each, Register)}
        pointers = {n for each in (*it.loads, *it.stores) for n in (each.base, each.scaled)} - named.keys()
        read = (n for n in self._general if self._abi.registers[n] in it.read and n not in pointers)
        return tuple((n, named.get(n, self._abi.word)) for n in read)
