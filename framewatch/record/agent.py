"""Step the program with ptrace from inside gdb, between two of gdb's stops.

It runs in gdb's Python, which may be old and has the standard library alone. It reads raw facts and decides
nothing: at whatever it has no plan for, it leaves the process to gdb.
"""

from __future__ import annotations

import contextlib
import ctypes
import marshal
import os
import select
import signal
import stat
import struct
import time
from collections.abc import Sequence
from typing import Any

_GETREGS, _SETREGS, _GETFPREGS, _CONT, _SINGLESTEP, _SYSCALL = 12, 13, 14, 7, 9, 24
_RAX, _ORIG_RAX, _RIP = 10, 15, 16
_TKILL = 200
_ALL_THREADS = 0x40000000
_TRAPPED, _IN_SYSCALL, _STOPPED = 0x057F, 0x857F, 0x137F
_INT3 = b"\xcc"
_BATCH = 512
_SHORT_WRITE = 1024
"""An empty terminal takes this much without blocking."""
_EAGER_TRIES = 50
AX, PC, SP = -8, -3, -1


class _HandBack(Exception):
    """gdb must go on from here. The argument is the wait status of a signal met, or 0."""


class Agent:
    """The traps are gdb's breakpoints. It lifts those that it steps onto, and replaces them for libraries."""

    def __init__(self, channel: int, probes: Any) -> None:
        """`probes` is the probe module."""
        self.channel = open(channel, "rb", closefd=False), open(channel, "wb", closefd=False)  # noqa: SIM115
        self.drained = probes.drained
        self.libc = ctypes.CDLL(None)
        self.ptrace = self.libc.ptrace
        self.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
        self.raw, self.raw_floats = (ctypes.c_ulong * 27)(), ctypes.create_string_buffer(512)
        setup = marshal.load(self.channel[0])
        self.thread, self.terminals, self.harmless = setup["thread"], setup["terminals"], setup["harmless"]
        self.syscalls, self.syscall_arguments = setup["syscalls"], setup["syscall_arguments"]
        self.stdin = setup["stdin"]
        self.unpack = struct.Struct(setup["layout"]).unpack_from
        self.pick_floats = struct.Struct("32x 10s 118x" + " 8s 8x" * setup["floats"]).unpack_from
        self.memory = os.open(f"/proc/{self.thread}/mem", os.O_RDWR)
        self.probe = probes.Probe(self.memory, setup["word"])
        self.plans: dict[int, tuple[Any, bool, int, int, Any]] = {}
        self.first_bytes: dict[int, bytes] = {}
        self.own_code: list[tuple[int, int]] = []
        self.text: list[tuple[int, int]] = []
        self.foreign: dict[int, Sequence[int]] = {}
        """The library functions that it may run, each with the positions of its pointer arguments."""
        self.traps: set[int] = set()
        self.lifted: dict[int, bytes] = {}
        """What was there before."""
        self.moves: list[Any] = []
        self.passed: list[tuple[int, bytes]] = []
        """What went through the program's streams in the library call under way, by descriptor."""

    def burst(self) -> None:
        """Take orders, send batches of moves, and end with a report."""
        orders = marshal.load(self.channel[0])
        if orders["forget"]:
            self.plans.clear()
        for address, (first_byte, plan) in orders["plans"].items():
            self.first_bytes[address], self.plans[address] = first_byte, plan
        self.own_code, self.text = orders["own_code"], orders["text"]
        self.foreign, self.traps = orders["foreign"], orders["traps"]
        self.probe.take_over(orders["probe"])
        status = 0
        with contextlib.ExitStack() as undo:
            # gdb's handler would run at every step.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
            undo.enter_context(contextlib.suppress(OSError))  # the process may be killed at any moment
            undo.callback(self.replace_traps)
            with contextlib.suppress(PermissionError):  # it may have changed its user
                for each in (self.thread, 0) if orders["core"] else ():
                    cores = os.sched_getaffinity(each)
                    os.sched_setaffinity(each, orders["core"])
                    undo.callback(os.sched_setaffinity, each, cores)
            try:
                self.run(orders["budget"], orders["ceiling"], orders["alone"])
            except _HandBack as stop:
                status = stop.args[0]
        if status == _STOPPED:  # gdb sent it to halt all threads, and waits for ever unless it sees it arrive
            self.libc.syscall(_TKILL, self.thread, int(signal.SIGSTOP))
        self.send((self.moves, {"status": status, "probe": self.probe.hand_over(), "passed": self.passed}))
        self.moves, self.passed = [], []

    def run(self, budget: int, ceiling: int, alone: bool) -> None:
        ptrace, thread, wait, unpack = self.ptrace, self.thread, os.waitpid, self.unpack
        probe, plans, traps, moves, raw = self.probe, self.plans, self.traps, self.moves, self.raw
        place, bottom, lifted = ctypes.addressof(raw), probe.bottom, self.lifted
        after = self.registers()
        for _ in range(budget):
            before = after
            plan = plans.get(before[PC])
            if len(moves) >= _BATCH:
                self.send((moves, None))
                moves.clear()
            if plan is None:
                if before[PC] not in self.foreign:
                    return
                after = self.run_library(before)
            else:
                stores, floats, element, end, reaches = plan
                if reaches and probe.covered(reaches, before, traps, end):
                    return
                # Beside other threads, gdb may be in the middle of moving one past a breakpoint of its own.
                if (before[PC] in traps or not alone) and before[PC] not in lifted:
                    self.lift(before[PC])
                if end:
                    after = self.run_to(end)
                    stores = (
                        probe.repeated(element, before, after) if element else probe.stored(stores, before)
                    )
                else:
                    ptrace(_SINGLESTEP, thread, None, None)
                    status = wait(thread, _ALL_THREADS)[1]
                    if status != _TRAPPED:
                        raise _HandBack(status)
                    ptrace(_GETREGS, thread, None, place)
                    after = unpack(raw)
                    if stores:
                        stores = probe.stored(stores, before)
                seen = probe.exposed(after[SP]) if after[SP] < before[SP] else ()
                moves.append((after, stores, seen, self.floats() if floats else None, None))
            if not bottom <= after[SP] <= ceiling:
                return

    def run_to(self, end: int) -> Sequence[int]:
        """Let one instruction finish at full speed."""
        kept = os.pread(self.memory, 1, end)
        os.pwrite(self.memory, _INT3, end)
        status = self.resume(_CONT)
        if os.WIFSTOPPED(status):
            os.pwrite(self.memory, kept, end)
        if status != _TRAPPED:
            raise _HandBack(status)
        return self.back_onto_trap()

    def run_library(self, before: Sequence[int]) -> Sequence[int]:
        probe = self.probe
        self.replace_traps()
        back = probe.word_at(before[SP])
        if back not in self.traps and any(start <= back < end for start, end in self.own_code):
            raise _HandBack(0)
        for pointer in [probe.argument(before, n) for n in self.foreign[before[PC]]]:
            if any(start <= pointer < end for start, end in self.text):
                raise _HandBack(0)
        while (status := self.resume(_SYSCALL)) == _IN_SYSCALL:
            self.pass_syscall()
        if status != _TRAPPED or self.registers()[PC] - 1 not in self.traps:
            raise _HandBack(status)
        after = self.back_onto_trap()
        away = probe.sampled(before, after), probe.unread(), self.passed
        self.moves.append((after, (), probe.swept(after[SP]), self.floats(), away))
        self.passed = []
        return after

    def pass_syscall(self) -> None:
        """Let a system call through if it cannot block, fork or change the memory map; else undo it."""
        registers, number = self.registers(), self.raw[_ORIG_RAX]
        descriptor, buffer, size = (registers[position] for position in self.syscall_arguments)
        reads, writes = number == self.syscalls["read"], number == self.syscalls["write"]
        prints = writes and descriptor in (1, 2) and size <= _SHORT_WRITE
        takes = reads and descriptor == 0 and self.has_input()
        allowed = (
            prints or takes or number in self.harmless or ((reads or writes) and self.is_plain(descriptor))
        )
        if not allowed:
            self.raw[_ORIG_RAX] = -1
            self.ptrace(_SETREGS, self.thread, None, self.raw)
        if (status := self.finish_printing() if prints else self.resume(_SYSCALL)) != _IN_SYSCALL:
            raise _HandBack(status)
        if not allowed:
            self.raw[_RAX], self.raw[_RIP] = number, self.raw[_RIP] - 2  # as the kernel restarts a call
            self.ptrace(_SETREGS, self.thread, None, self.raw)
            raise _HandBack(0)
        if takes and 0 < (count := self.registers()[AX]) <= size:
            self.passed.append((self.stdin, self.probe.read(buffer, count)))

    def finish_printing(self) -> int:
        """Keep the terminals empty meanwhile, since a child may fill them. Give the wait status."""
        self.ptrace(_SYSCALL, self.thread, None, None)
        tries = 0
        while True:
            if tries < _EAGER_TRIES:
                os.sched_yield()
            else:
                time.sleep(0.001)
            done, status = os.waitpid(self.thread, _ALL_THREADS | os.WNOHANG)
            self.passed += [(each, data) for each in self.terminals if (data := self.drained(each))]
            if done:
                return status
            tries += 1

    def has_input(self) -> bool:
        """Whether standard input is ready. The first read is gdb's, after which stdio's buffer is known."""
        found, waiting = self.file(0), select.poll()
        waiting.register(self.stdin, select.POLLIN)
        ours = found is not None and os.path.samestat(found, os.fstat(self.stdin))
        return ours and self.probe.stdin is not None and bool(waiting.poll(0))

    def is_plain(self, descriptor: int) -> bool:
        """The files of /proc have no size, and could tell the program that it is pinned to a core."""
        found = self.file(descriptor) if descriptor > 2 else None
        return bool(found and stat.S_ISREG(found.st_mode) and found.st_size)

    def file(self, descriptor: int) -> os.stat_result | None:
        try:
            return os.stat(f"/proc/{self.thread}/fd/{descriptor}")
        except OSError:
            return None

    def resume(self, request: int) -> int:
        self.ptrace(request, self.thread, None, None)
        return os.waitpid(self.thread, _ALL_THREADS)[1]

    def registers(self) -> Sequence[int]:
        self.ptrace(_GETREGS, self.thread, None, self.raw)
        return self.unpack(self.raw)

    def back_onto_trap(self) -> Sequence[int]:
        self.registers()
        self.raw[_RIP] -= 1
        self.ptrace(_SETREGS, self.thread, None, self.raw)
        return self.unpack(self.raw)

    def floats(self) -> bytes:
        self.ptrace(_GETFPREGS, self.thread, None, self.raw_floats)
        return b"".join(self.pick_floats(self.raw_floats))

    def lift(self, address: int) -> None:
        self.lifted[address] = os.pread(self.memory, 1, address)
        os.pwrite(self.memory, self.first_bytes[address], address)

    def replace_traps(self) -> None:
        for address, byte in self.lifted.items():
            os.pwrite(self.memory, byte, address)
        self.lifted.clear()

    def send(self, message: Any) -> None:
        data = marshal.dumps(message, 2)
        self.channel[1].write(len(data).to_bytes(4, "little") + data)
        self.channel[1].flush()
