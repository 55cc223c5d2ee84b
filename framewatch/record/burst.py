"""Hand the process to the agent for as long as it can step it, and to gdb for the rest."""

import contextlib
import os
import socket
from typing import Any

from framewatch.abi import PC, SP
from framewatch.binary.instruction import Flow
from framewatch.record import signals
from framewatch.record.channel import Channel
from framewatch.record.code import needs_sweep, plan_for
from framewatch.record.process import Ended
from framewatch.record.stepper import Away, Moves, Stepper

_HARMLESS = (
    "open close stat fstat lseek rt_sigaction rt_sigprocmask access getpid getuid time getdents64"
    " clock_gettime openat newfstatat getrandom statx"
)
_WITH_THREADS = 200
"""Steps after which the other threads, which stand still in a burst, get their turn."""


class Burst:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._process, self._code = stepper, stepper.process, stepper.code
        process, abi, launch = stepper.process, stepper.process.abi, stepper.process.launch
        setup = {
            "thread": process.tid,
            "word": abi.word,
            "layout": abi.ptrace_layout,
            "floats": abi.float_registers,
            "stdin": launch.stdin,
            "terminals": list(launch.terminals),
            "syscalls": abi.syscalls,
            "syscall_arguments": [abi.index(name) for name in abi.syscall_registers[:3]],
            "harmless": {abi.syscalls[name] for name in _HARMLESS.split()},
        }
        self._channel = Channel(process, setup)
        stepper.every_instruction = False
        process.lift(process.planted.keys() - self._code.traps)
        self._steppable: set[int] = set()
        self._foreign: dict[int, tuple[int, ...]] = {}
        self._changes = -1
        """Those of the code when the agent's plans were made."""
        self._claim, self._core = _claim_core()

    def close(self) -> None:
        self._claim.close()

    def move(self, budget: int, ceiling: int | None) -> Moves:
        """At least one move, at most `budget`, and none after the stack pointer has risen above `ceiling`."""
        process, code, probe = self._process, self._code, self._process.probe
        pc, alone = process.registers[PC], len(process.gdb.threads) == 1
        if forget := self._changes != code.changes:
            self._steppable.clear()
            code.fresh = [it for at, it in code.known.items() if not code.is_volatile(at)]
        if code.is_foreign(pc):
            self._foreign[pc] = code.pointer_arguments(pc)
            self._stepper.expect_return(process.registers)
        else:
            code.at(pc)
        plans = self._plans()
        watched = probe.bottom <= process.registers[SP] <= probe.top
        # The agent undoes a system call by giving it the number -1, which a seccomp filter would judge.
        foreign = self._foreign if alone and not process.confined else {}
        if not (pc in plans or pc in self._steppable or (watched and pc in foreign)):
            yield from self._stepper.move()
            return
        process.plant(code.traps)
        orders = {
            "plans": plans,
            "own_code": code.own_spans(),
            "forget": forget,
            "text": [tuple(each.text) for each in code.program.modules],
            "foreign": foreign,
            "traps": set(process.planted),
            "probe": probe.hand_over(),
            "core": self._core if alone else None,
            "budget": budget if alone else min(budget, _WITH_THREADS),
            "ceiling": min(ceiling or probe.top, probe.top),
            "alone": alone,
        }
        code.fresh = []
        self._steppable |= plans.keys()
        self._changes = code.changes
        yield from self._burst(orders)

    def _plans(self) -> dict[int, Any]:
        return {
            it.address: (it.code[:1], tuple(plan_for(it, self._process.abi)))
            for it in self._code.fresh
            if it.flow not in (Flow.TRAP, Flow.HALT) and not needs_sweep(it)
        }

    def _burst(self, orders: dict[str, Any]) -> Moves:
        process, stepper = self._process, self._stepper
        left, moved = process.registers, False
        for moves, report in self._channel.burst(orders):
            left, moved = (moves[-1][0], True) if moves else (left, moved)
            if report is not None:
                process.probe.take_over(report["probe"])
                if moves and not process.probe.bottom <= left[SP] <= process.probe.top:
                    *earlier, last = moves
                    yield from self._in_lots(earlier)
                    moves = [(*last[:2], [*last[2], *stepper.seen(left[SP])], *last[3:])]
            yield from self._in_lots(moves)
        assert report is not None
        self._keep(report["passed"])
        status = report["status"]
        if status and not os.WIFSTOPPED(status):
            raise Ended.with_status(status)
        process.refresh()
        stepper.moved_behind_gdb = True
        if status or not moved or process.registers[PC] != left[PC]:
            yield from stepper.move(left, signals.name_of(os.WSTOPSIG(status)) if status else None)
        elif not orders["alone"] and process.registers[SP] <= process.probe.top:
            yield from stepper.move()

    def _in_lots(self, moves: list[Any]) -> Moves:
        """Start a lot at each move with input or output, so that those are at hand with it and no sooner."""
        start = 0
        for n, move in enumerate(moves):
            if move[4] is not None:
                samples, unread, passed = move[4]
                moves[n] = (*move[:4], Away(samples, unread))
                if passed:
                    yield from [moves[start:n]] * (n > start)
                    self._keep(passed)
                    start = n
        yield from [moves[start:]] * (len(moves) > start)

    def _keep(self, passed: list[tuple[int, bytes]]) -> None:
        process, terminals = self._process, self._process.launch.terminals
        process.output += [(terminals[end], data) for end, data in passed if end in terminals]
        process.input += [data for end, data in passed if end not in terminals]


def _claim_core() -> tuple[socket.socket, list[int] | None]:
    """A core that no other run has: tracer and tracee switch much faster on one.

    The claim is a name in the abstract socket namespace, which leaves no file and ends with us.
    """
    claim = socket.socket(socket.AF_UNIX)
    for core in sorted(os.sched_getaffinity(0), reverse=True):
        with contextlib.suppress(OSError):
            claim.bind(f"\0framewatch-core-{core}")
            return claim, [core]
    return claim, None
