"""Hand the process to the agent for as long as it can step it, and to gdb for the rest."""

import contextlib
import marshal
import os
import socket
import time
from pathlib import Path
from typing import Any

from framewatch import errors
from framewatch.abi import PC, SP
from framewatch.binary.instruction import Flow
from framewatch.gdb.mi import console, readable
from framewatch.record import signals
from framewatch.record.code import needs_sweep, plan_for
from framewatch.record.process import Ended
from framewatch.record.stepper import Away, Move, Moves, Stepper

_HARMLESS = (
    "open close stat fstat lseek rt_sigaction rt_sigprocmask access getpid getuid time getdents64"
    " clock_gettime openat newfstatat getrandom statx"
)
_WITH_THREADS = 200
"""Steps after which the other threads, which stand still in a burst, get their turn."""
_LOAD = (
    "import gdb, runpy, types; "
    "framewatch = runpy.run_path({agent})['Agent']({channel}, types.SimpleNamespace(**runpy.run_path({probe})), "
    "lambda address, size: bytes(gdb.selected_inferior().read_memory(address, size)))"
)


class Burst:
    def __init__(self, stepper: Stepper) -> None:
        """Raises `BurstUnavailable`, having changed nothing, where this gdb cannot run the agent."""
        self._stepper, self._process, self._code = stepper, stepper.process, stepper.code
        process, abi, launch = stepper.process, stepper.process.abi, stepper.process.launch
        self._channel = launch.agent
        probing = "python import ctypes, sys; assert sys.maxsize > 2**32 and sys.version_info >= (3, 8)"
        if "msg" in (reply := process.gdb.attempt(console(probing))[0]):
            raise errors.BurstUnavailable(" ".join(reply["msg"].split()))
        self._send(
            thread=process.tid,
            word=abi.word,
            layout=abi.ptrace_layout,
            floats=abi.float_registers,
            terminals=list(launch.terminals),
            syscalls=abi.syscalls,
            syscall_arguments=[abi.index(abi.syscall_registers[n]) for n in (0, 2)],
            harmless={abi.syscalls[name] for name in _HARMLESS.split()},
        )
        files = {name: ascii(str(Path(__file__).with_name(name + ".py"))) for name in ("agent", "probe")}
        process.gdb.ask(console("python " + _LOAD.format(channel=launch.agents_end, **files)))
        stepper.every_instruction = False
        self._code.fresh = [it for pc, it in self._code.known.items() if not self._code.is_volatile(pc)]
        self._code.traps |= set(process.planted)
        self._planned: set[int] = set()
        self._foreign: set[int] = set()
        self._traps: set[int] = set()
        self._claim, self._core = _claim_core()

    def close(self) -> None:
        self._claim.close()

    def move(self, budget: int, ceiling: int | None) -> Moves:
        """At least one move, at most `budget`, and none after the stack pointer has risen above `ceiling`."""
        process, code, probe = self._process, self._code, self._process.probe
        pc, alone = process.registers[PC], len(process.gdb.threads) == 1
        if not code.is_foreign(pc):
            code.at(pc)
        plain = (it for it in code.fresh if it.flow not in (Flow.TRAP, Flow.HALT) and not needs_sweep(it))
        plans = {it.address: tuple(plan_for(it)) for it in plain}
        if not probe.bottom <= process.registers[SP] <= probe.top or not (
            pc in plans or pc in self._planned or (alone and pc in self._foreign)
        ):
            # The first stay at each library address is gdb's, which learns the way back from it.
            self._foreign |= {pc} if code.is_foreign(pc) else set()
            yield from self._stepper.move()
            return
        code.fresh = []
        self._planned |= set(plans)
        traps, self._traps = (
            (code.traps | set(process.planted)) - self._traps,
            code.traps | self._traps | set(process.planted),
        )
        self._send(
            plans=plans,
            foreign=self._foreign,
            traps=list(traps),
            probe={name: getattr(probe, name) for name in probe.SHARED},
            core=self._core if alone else None,
            budget=budget if alone else min(budget, _WITH_THREADS),
            ceiling=min(ceiling or probe.top, probe.top),
            libraries=alone,
        )
        yield from self._burst(alone)

    def _burst(self, alone: bool) -> Moves:
        process, stepper = self._process, self._stepper
        (token,) = process.gdb.post(console("python framewatch.burst()"))
        left, report = process.registers, None
        while report is None:
            moves, report = self._receive(token)
            left = moves[-1][0] if moves else left
            if report is not None:
                vars(process.probe).update(report["probe"], blocks={})
                if moves and not process.probe.bottom <= left[SP] <= process.probe.top:
                    moves[-1] = (*moves[-1][:2], [*moves[-1][2], *stepper.seen(left[SP])], *moves[-1][3:])
            yield from self._with_output(moves)
        process.gdb.result(token)
        self._keep(report["output"])
        status = report["status"]
        if status and not os.WIFSTOPPED(status):
            raise Ended("signal", signal=signals.name_of(os.WTERMSIG(status)))
        process.refresh()
        stepper.moved_behind_gdb = True
        if status or process.registers[PC] != left[PC]:
            yield from stepper.move(left, signals.name_of(os.WSTOPSIG(status)) if status else None)
        elif not alone and process.registers[SP] <= process.probe.top:
            yield from stepper.move()

    def _with_output(self, moves: list[Any]) -> Moves:
        """Give the moves in lots, so that the program's output is at hand with the move that wrote it."""
        start = 0
        for n, move in enumerate(moves):
            if move[4] is not None:
                samples, unread, output = move[4]
                whole: Move = (move[0], move[1], move[2], move[3], Away(samples, unread))
                moves[n] = whole
                if output:
                    yield from [moves[start:n]] * (n > start)
                    self._keep(output)
                    start = n
        yield from [moves[start:]] * (len(moves) > start)

    def _keep(self, output: list[tuple[int, bytes]]) -> None:
        self._process.output += [(self._process.launch.terminals[end], data) for end, data in output]

    def _send(self, **message: Any) -> None:
        data = memoryview(marshal.dumps(message, 2))
        self._unsent = data[os.write(self._channel, data[: 1 << 16]) :]

    def _receive(self, token: int) -> Any:
        return marshal.loads(self._read(int.from_bytes(self._read(4, token), "little"), token))

    def _read(self, size: int, token: int) -> bytes:
        gdb, parts, stalled = self._process.gdb, [], time.monotonic()
        while self._unsent:  # what the socket could not hold before the agent began to read
            self._unsent = self._unsent[os.write(self._channel, self._unsent) :]
        while size:
            ready = readable([self._channel, gdb.fileno()], 1)
            if self._channel in ready:
                parts.append(os.read(self._channel, size))
                size -= len(parts[-1])
                if not parts[-1]:
                    raise errors.GdbDied
            elif gdb.has_result(token):
                raise errors.GdbRefused(
                    "python framewatch.burst()", " ".join(" ".join(gdb.log).split())[-200:]
                )
            elif ready:
                gdb.receive()
            else:
                stalled = self._process.idle(stalled)
        return b"".join(parts)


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
