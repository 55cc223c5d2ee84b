"""Read from a function's code what it hands to the C library, directly or through a helper of its own.

This is constant propagation: an argument is known only if every path to the call gives it the same value.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from framewatch.analysis.layouts import allowances
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow, Instruction, Memory, Operand, Register
from framewatch.binary.program import Program
from framewatch.stack.blueprint import blueprint

NUMBER, FRAME, RECEIVED, ALLOCATED = "number", "frame", "received", "allocated"
_ARGUMENTS, _DEEPEST_HELPER = 10, 2
_COPIES = ("mov", "movzx", "movsx", "movsxd")


class Value(NamedTuple):
    """`amount` above a base: zero, the return slot, something received, or room made at run time."""

    base: str
    amount: int = 0
    source: str | int = ""
    """The register or place in which it was received, or the instruction that made the room."""


class Handing(NamedTuple):
    site: int
    """The address of the function's own call that leads there."""
    call: int
    """The address of the library call itself, which may lie in a helper."""
    callee: str
    arguments: tuple[Value | None, ...]


Known = dict[str | Value, Value | None]
"""By a register's name or an address. None hides a parameter that has been overwritten."""


@lru_cache(maxsize=2048)
def handings(program: Program, function: Function, depth: int = 0) -> tuple[Handing, ...]:
    """Its calls of library functions that write through an argument."""
    return tuple(_Reading(program, function, depth).handings())


class _Reading:
    def __init__(self, program: Program, function: Function, depth: int) -> None:
        self.program, self.function, self.depth, self.abi = program, function, depth, program.abi
        self.survey, self.sp = function.survey, program.abi.registers[-1]
        self.joins = {it.target for it in self.survey.instructions.values() if it.flow is not Flow.CALL}
        self.arriving: dict[int, Known] = {}
        self.at_calls: dict[int, Known] = {}
        self.visited: set[int] = set()
        taken = {place for place, use in self.survey.uses.items() if use.taken}
        sizes = {place: each.type.size for each, place in blueprint(function).fixed.items()}
        self.lent = [range(place, place + sizes.get(place, 1)) for place in taken]
        """What a callee or a pointer may change."""

    def handings(self) -> Iterator[Handing]:
        received: Known = {name: Value(RECEIVED, 0, name) for name in self.abi.shown}
        self.spread(self.function.entry, received)
        pointer, bp = self.survey.frame_pointer, self.abi.registers[self.abi.bp]
        for address, it in self.survey.instructions.items():  # switch cases have no direct edge
            if address not in self.visited and it.mnemonic not in ("nop", "xchg"):
                origin = self.survey.instructions.get(self.survey.came_from.get(address, 0))
                switch = self.at_calls.get(origin.address) if origin and origin.flow is Flow.JUMP else None
                self.spread(address, switch or ({} if pointer is None else {bp: Value(FRAME, pointer)}))
        for address, known in self.at_calls.items():
            it = self.survey.instructions[address]
            name = self.program.callee_name(it)
            if name and allowances.writes(name):
                yield Handing(address, address, name, self.arguments(it, known))
            elif it.target and self.depth < _DEEPEST_HELPER and self.program.is_own(it.target):
                yield from self.through_helper(it, self.program.function(it.target), known)

    def arguments(self, call: Instruction, known: Known) -> tuple[Value | None, ...]:
        registers, word = self.abi.argument_registers, self.abi.word
        places = range(word, word * (1 + _ARGUMENTS - len(registers)), word)
        return tuple(self.passed(source, call, known) for source in (*registers, *places))

    def passed(self, source: str | int, call: Instruction, known: Known) -> Value | None:
        """What the callee will find in a register, or at a place above its return slot."""
        if isinstance(source, str):
            return known.get(source)
        pushed = self.abi.word * (call.flow is Flow.CALL)
        return self.load(_moved(known.get(self.sp), source - pushed), known)

    def through_helper(self, call: Instruction, helper: Function, known: Known) -> Iterator[Handing]:
        def ours(value: Value | None) -> Value | None:
            if value and value.base == RECEIVED:
                return _moved(self.passed(value.source, call, known), value.amount)
            return value if value and value.base == NUMBER else None

        offered = (*self.arguments(call, known), *map(known.get, self.abi.optional_argument_registers))
        if any(each and each.base == (RECEIVED if self.depth else FRAME) for each in offered):
            for each in handings(self.program, helper, self.depth + 1):
                yield each._replace(site=call.address, arguments=tuple(map(ours, each.arguments)))

    def spread(self, start: int, known: Known) -> None:
        waiting = [(start, known)]
        while waiting:
            address, known = waiting.pop()
            if (before := self.arriving.get(address)) is not None:
                agreed = {key: value for key, value in known.items() if value == before.get(key)}
                known = dict.fromkeys((*before, *known)) | agreed
                if known == before:
                    continue
            self.arriving[address] = known
            waiting += self.run_block(address, dict(known))

    def run_block(self, address: int, known: Known) -> Iterator[tuple[int, Known]]:
        """Up to the next meeting of paths; gives where control may go, with what is known there."""
        while (it := self.survey.instructions.get(address)) is not None:
            self.visited.add(address)
            if (sp := self.survey.sp_before[address]) is not None:
                known[self.sp] = Value(FRAME, sp)
            elif known.get(self.sp) is None:
                known[self.sp] = Value(ALLOCATED, 0, address)
            if it.flow in (Flow.JUMP, Flow.BRANCH) and it.target in self.survey.instructions:
                yield it.target, dict(known)
            elif it.flow in (Flow.CALL, Flow.JUMP):
                self.at_calls[address] = dict(known)
            if it.flow in (Flow.JUMP, Flow.RETURN, Flow.HALT) or not self.apply(it, known):
                return
            address = it.end
            if address in self.joins:
                yield address, known
                return

    def apply(self, it: Instruction, known: Known) -> bool:
        """Say whether the next instruction follows."""
        if it.flow is Flow.CALL:
            return self.call(it, known)
        if it.mnemonic == "cdqe":  # it widens a value and keeps it
            return True
        result, sp = self.result(it, known), known.get(self.sp)
        for store in it.stores:
            self.store(None if it.repeats else self.address(store, known), store.size, result, known)
        for name in it.written:
            known[name] = None
        if result and it.operands and isinstance(to := it.operands[0], Register) and to.full in it.written:
            known[to.full] = result if to.size >= 4 else None
        if it.sp_change:
            known[self.sp] = _moved(sp, it.sp_change)
        return True

    def result(self, it: Instruction, known: Known) -> Value | None:
        match it.mnemonic, it.operands:
            case ("push", (source,)) | (_, (_, source)) if it.mnemonic in ("push", *_COPIES):
                return self.value(source, known)
            case "call", _:  # of the next instruction, to read its address
                return Value(NUMBER, it.end)
            case "pop", _:
                return self.load(known.get(self.sp), known)
            case "lea", (_, Memory() as source):
                return self.address(source, known)
            case "xor", (first, second) if first == second:
                return Value(NUMBER)
            case "add" | "sub", (first, second):
                by = self.value(second, known)
                sign = 1 if it.mnemonic == "add" else -1
                return (
                    _moved(self.value(first, known), sign * by.amount) if by and by.base == NUMBER else None
                )
        return None

    def call(self, it: Instruction, known: Known) -> bool:
        if self.program.is_thunk(it.target):
            known |= dict.fromkeys(self.program.instruction(it.target or 0).written, Value(NUMBER, it.end))
            return True
        pops = self.program.callee_pops(it)
        self.store(None, 0, None, known)
        sp = _moved(known.get(self.sp), pops or 0)
        known |= {name: None for name in self.abi.shown if name not in self.abi.callee_saved}
        known[self.sp] = sp
        return pops is not None

    def value(self, operand: Operand, known: Known) -> Value | None:
        if isinstance(operand, int):
            return Value(NUMBER, operand)
        if operand.size < 4:
            return None
        if isinstance(operand, Register):
            return known.get(operand.full)
        return self.load(self.address(operand, known), known)

    def address(self, operand: Memory, known: Known) -> Value | None:
        if operand.scaled is not None or operand.thread_local:
            return None
        base = Value(NUMBER) if operand.base is None else known.get(self.abi.registers[operand.base])
        return _moved(base, operand.displacement)

    def load(self, address: Value | None, known: Known) -> Value | None:
        if address is None:
            return None
        parameter = address.base == FRAME and address.amount > 0
        return known.get(address, Value(RECEIVED, 0, address.amount) if parameter else None)

    def store(self, address: Value | None, size: int, value: Value | None, known: Known) -> None:
        on_stack = address if address and address.base in (FRAME, ALLOCATED) else None
        for key in [key for key, held in known.items() if held and isinstance(key, Value)]:
            assert isinstance(key, Value)
            if on_stack:
                hit = key.base == on_stack.base and -4 < key.amount - on_stack.amount < size
            else:
                hit = any(key.amount in span for span in self.lent)
            if hit:
                known[key] = None
        if on_stack:
            known[on_stack] = value if size >= 4 else None


def _moved(value: Value | None, amount: int) -> Value | None:
    return value and value._replace(amount=value.amount + amount)
