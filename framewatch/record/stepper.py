"""Move the process on through gdb, with a breakpoint on each instruction of the call path."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framewatch.abi import DI, PC, SP, Registers
from framewatch.binary.instruction import Flow, Instruction
from framewatch.binary.program import Mapping, mapping_at
from framewatch.phrase import phrase
from framewatch.record import procfs
from framewatch.record.code import Code, needs_sweep, plan_for
from framewatch.record.library import Bytes, system_call
from framewatch.record.process import CONTINUE, STEP, Caught, Ended, Process, Waiting
from framewatch.trace.facts import SYSCALL

MAX_STACK_MB = 16
"""Twice the usual limit."""
_LARGEST_FRAME = 1 << 28
"""A stack pointer that falls further at once has gone astray."""
_ABOVE_FOREIGN_SP = 1 << 14
"""How much of a signal's or a coroutine's stack is watched above where the stack pointer arrives."""
_MOST_BREAKPOINTS = 500
"""gdb's time for a step grows with their number, so past this those of earlier functions are lifted."""


class Away(NamedTuple):
    """What a stretch of code that we did not step left behind."""

    samples: tuple[tuple[int, bytes], ...]
    unread: int
    caught: Caught | None = None
    mappings: tuple[Mapping, ...] | None = None


Move = tuple[Registers, Bytes, Bytes, bytes | None, Away | None]
"""One instruction or one stay in a library: registers, stores, other stack bytes read, float registers."""
Moves = Iterator[Sequence[Move]]
"""An empty lot means that the program keeps us waiting."""


class Stepper:
    def __init__(self, process: Process, code: Code, strings: int) -> None:
        """`strings` is where the arguments start; they and the environment lie above all that is watched."""
        self.process, self.code, self.probe = process, code, process.probe
        self.every_instruction = True
        """Whether each instruction gets a breakpoint, or only the traps."""
        self.moved_behind_gdb = False
        self._strings = strings
        self._tops: dict[int, int] = {}
        self._settled: list[Mapping] = []

    def move(self, left: Registers | None = None, met: str | None = None) -> Moves:
        """One move. `left` is the state at its start and `met` a signal, if the agent got part of the way."""
        process = self.process
        before = left or process.registers
        it = None if self.code.is_foreign(before[PC]) else self.code.at(before[PC])
        try:
            caught = yield from self._run_library(before, met) if it is None else self._run(it, met)
        except Ended as end:
            if it is None and end.details.get("pc") is not None:
                yield [self.away(before, None)]
            elif it and it.repeats and it.stores and process.registers[DI] != before[DI]:  # part of the way
                stores = self.probe.repeated(it.stores[0].size, before, process.registers)
                yield [(process.registers, stores, (), None, None)]
            raise
        finally:
            self.moved_behind_gdb = False
        if caught and it:
            self._expect_return_to(caught.interrupted[PC])
        if caught or it is None or needs_sweep(it):
            yield [self.away(before, caught)]
            return
        after, plan = process.registers, plan_for(it, process.abi)
        stores = self.probe.repeated(plan.element, before, after) if plan.element else []
        stores += self.probe.stored(plan.stores, before)
        yield [(after, stores, self.seen(after[SP]), process.floats() if plan.floats else None, None)]

    def away(self, left: Registers, caught: Caught | None) -> Move:
        after, probe = self.process.registers, self.probe
        mappings = self.refresh_map()
        if self.process.has_read and probe.stdin is None:
            probe.stdin = self.code.loader.stdin_file()
        if probe.top == self._strings:  # the program may have changed its limit
            probe.bottom = min(self._main_bottom(MAX_STACK_MB << 20), probe.low)
        self.watch_stack_of(after[SP])
        away = Away(probe.sampled(left, after), probe.unread(), caught, mappings)
        return after, (), probe.swept(after[SP]), self.process.floats(), away

    def seen(self, sp: int) -> Bytes:
        self.watch_stack_of(sp)
        return self.probe.exposed(sp)

    def refresh_map(self) -> tuple[Mapping, ...] | None:
        """The memory map, if it has changed by more than the stack's growth."""
        mappings, loader = self.process.memory_map.read(), self.code.loader
        settled, self._settled = self._settled, [each for each in mappings if each.path != "[stack]"]
        for module in loader.update(mappings):
            self.code.expect_calls_into(module)
        if settled != self._settled:
            self.code.follow_map()
        self.probe.writable = [
            (each.start, each.end)
            for each in mappings
            if "w" in each.permissions
            and (each.path in ("", "[heap]") or loader.program.module_at(each.start))
        ]
        return None if settled == self._settled else mappings

    def watch_stack_of(self, sp: int, top: int | None = None) -> None:
        """Turn the probe to the stack that holds `sp`, if it watches another."""
        probe, mapping = self.probe, mapping_at(self.code.loader.mappings, sp)
        if probe.bottom <= sp <= probe.top:
            return
        bottom = self._main_bottom(MAX_STACK_MB << 20)
        if bottom <= sp <= self._strings:
            probe.bottom, probe.top = bottom, self._strings
        elif mapping and mapping.path != "[stack]" and "w" in mapping.permissions:
            if not 0 <= self._tops.get(mapping.start, 0) - sp < MAX_STACK_MB << 20:
                self._tops[mapping.start] = min(top or sp + _ABOVE_FOREIGN_SP, mapping.end)
            probe.top = self._tops[mapping.start]
            probe.bottom = max(mapping.start, probe.top - (MAX_STACK_MB << 20))
        elif self._main_bottom(_LARGEST_FRAME) <= sp < bottom:
            raise Ended("limit", phrase("note.stack", MAX_STACK_MB))
        else:
            return
        probe.low = probe.top

    def _main_bottom(self, most: int) -> int:
        """How far the main stack may grow. Our reading further down would grow it past its limit."""
        end = next(each.end for each in self.code.loader.mappings if each.path == "[stack]")
        return end - min(procfs.stack_limit(self.process.tid) or most, most)

    def _run(self, it: Instruction, met: str | None) -> Waiting:
        process, code = self.process, self.code
        if self.every_instruction and code.fresh:
            if len(process.planted) > _MOST_BREAKPOINTS + len(code.traps):
                process.lift(process.planted.keys() - code.traps)
            shared = code.program.is_thunk(it.address)  # libraries call it too
            # To pass a breakpoint gdb stops the other threads, one of which a system call may wait for.
            fresh = (each.address for each in code.fresh[:_MOST_BREAKPOINTS] if each.flow is not Flow.SYSCALL)
            process.plant(() if shared else filter(code.program.is_own, fresh))
            code.fresh = []
        if it.flow is Flow.TRAP and not met:  # gdb would take the trap for the end of its own step
            process.skip_to(it.end)
            return (yield from process.resume(STEP, "SIGTRAP"))
        plan, before = plan_for(it, process.abi), process.registers
        if covered := self.probe.covered(plan.reaches, before, process.planted, it.repeats):
            self._uncover(covered, written=bool(it.stores) and not it.repeats)
        if plan.end:
            had = it.address in process.planted
            process.lift([it.address])
            caught = yield from self._continue_to(it.end, met)
            process.plant([it.address] * had)
            return caught
        caught = yield from process.resume(STEP, met)
        if self.moved_behind_gdb and not caught and process.registers == before:
            caught = yield from process.resume(STEP)  # gdb did not know that it stood on a breakpoint
        if it.flow is not Flow.SYSCALL:
            return caught
        while not caught and process.restarts and process.registers[PC] == it.end:
            caught = yield from process.resume(STEP)
        name, arguments = system_call(it, before, process.abi)
        if name == SYSCALL + "read" and not arguments[0] and not caught:
            process.note_read(arguments[1])
        return caught

    def _uncover(self, addresses: list[int], written: bool) -> None:
        """Let the program see its own code. If that is rewritten, only a function's start will last."""
        self.process.lift(addresses)
        if written:
            self.code.traps -= {each for each in addresses if not self.code.program.starts_function(each)}

    def _run_library(self, left: Registers, met: str | None) -> Waiting:
        back = self.expect_return(left)
        self.process.plant(self.code.traps)
        for pointer in (self.probe.argument(left, n) for n in self.code.pointer_arguments(left[PC])):
            if back is not None and self.code.program.is_own(pointer):
                onward = [each for each in self.process.planted if each >= pointer and each != back]
                function = self.code.program.function_at(pointer)
                inside = [each for each in onward if function and function.holds(each)]
                self._uncover(inside, written=self.code.is_volatile(pointer))
                self.process.lift(onward)
        if back is None:
            return (yield from self.process.resume(CONTINUE, met))
        return (yield from self._continue_to(back, met))

    def expect_return(self, left: Registers) -> int | None:
        """Where the library code entered with these registers goes back to, if that is the program's own."""
        back, code = self.probe.word_at(left[SP]), self.code
        mapping = mapping_at(code.loader.mappings, back)
        if not mapping or "x" not in mapping.permissions or code.is_foreign(back):
            return None
        # What lies on top of the stack is a return address only after a call, or in a forged chain.
        if not (back in code.known or code.program.starts_function(back) or self._follows_call(back)):
            return None
        self._expect_return_to(back)
        return back

    def _follows_call(self, address: int) -> bool:
        nearby = (self.code.known.get(address - length) for length in range(2, 8))
        return any(each and each.end == address and each.flow is Flow.CALL for each in nearby)

    def _continue_to(self, address: int, met: str | None) -> Waiting:
        temporary = [address] * (address not in self.process.planted)
        self.process.plant(temporary)
        caught = yield from self.process.resume(CONTINUE, met)
        self.process.lift(temporary)
        return caught

    def _expect_return_to(self, pc: int) -> None:
        if (module := self.code.program.module_at(pc)) and module.has_code(pc):
            self.code.traps.add(pc)
