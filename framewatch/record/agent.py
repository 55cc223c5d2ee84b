"""Step the program with ptrace from inside gdb, between two of gdb's stops.

It runs in gdb's Python, which may be old and has the standard library alone. It reads raw facts and decides
nothing: at whatever it has no plan for, it leaves the process to gdb.
"""

from __future__ import annotations

import ctypes
import marshal
import os
import signal
import stat
import struct
from collections.abc import Callable, Sequence
from typing import Any

_GETREGS, _SETREGS, _GETFPREGS, _CONT, _SINGLESTEP, _SYSCALL = 12, 13, 14, 7, 9, 24
_RAX, _ORIG_RAX, _RIP = 10, 15, 16
_ALL_THREADS = 0x40000000
_TRAPPED, _IN_SYSCALL = 0x057F, 0x857F
_BATCH = 512
_SHORT_WRITE = 1024
"""A terminal takes this much without blocking."""
PC, SP = -3, -1


class _HandBack(Exception):
    """gdb must go on from here. The argument is the wait status of a signal met, or 0."""


class Agent:
    def __init__(self, channel: int, probes: Any, read_clean: Callable[[int, int], bytes]) -> None:
        """`probes` is the probe module; `read_clean` reads code without gdb's breakpoints in it."""
        self.channel = open(channel, "rb", closefd=False), open(channel, "wb", closefd=False)  # noqa: SIM115
        self.read_clean, self.drained = read_clean, probes.drained
        self.ptrace = ctypes.CDLL(None).ptrace
        self.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]
        self.raw, self.raw_floats = (ctypes.c_ulong * 27)(), ctypes.create_string_buffer(512)
        setup = marshal.load(self.channel[0])
        self.thread, self.terminals, self.harmless = setup["thread"], setup["terminals"], setup["harmless"]
        self.syscalls, self.syscall_arguments = setup["syscalls"], setup["syscall_arguments"]
        self.unpack = struct.Struct(setup["layout"]).unpack_from
        self.pick_floats = struct.Struct("32x 10s 118x" + " 8s 8x" * setup["floats"]).unpack_from
        self.memory = os.open(f"/proc/{self.thread}/mem", os.O_RDWR)
        self.probe = probes.Probe(self.memory, setup["word"])
        self.plans: dict[int, tuple[Any, bool, int, int]] = {}
        self.foreign: set[int] = set()
        self.traps: set[int] = set()
        self.pages: dict[int, tuple[bytes, bytearray]] = {}
        self.clean: list[tuple[int, bytes]] = []
        self.armed: list[tuple[int, bytes]] = []
        self.moves: list[Any] = []
        self.output: list[tuple[int, bytes]] = []

    def burst(self) -> None:
        """Take orders, send batches of moves, and end with a report."""
        orders = marshal.load(self.channel[0])
        self.plans.update(orders["plans"])
        self.foreign.update(orders["foreign"])
        self.set_traps(orders["traps"])
        vars(self.probe).update(orders["probe"], blocks={})
        with_gdbs = [(start, os.pread(self.memory, len(data), start)) for start, data in self.clean]
        affinities = (
            [(each, os.sched_getaffinity(each)) for each in (0, self.thread)] if orders["core"] else []
        )
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        self.write(self.clean)
        for each, _ in affinities:
            os.sched_setaffinity(each, orders["core"])
        status = 0
        try:
            self.run(orders["budget"], orders["ceiling"], orders["libraries"])
        except _HandBack as stop:
            status = stop.args[0]
        if os.WIFSTOPPED(status) or not status:
            self.write(with_gdbs)
            for each, cores in affinities:
                os.sched_setaffinity(each, cores)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        shared = {name: getattr(self.probe, name) for name in self.probe.SHARED}
        self.send((self.moves, {"status": status, "probe": shared, "output": self.output}))
        self.moves, self.output = [], []

    def run(self, budget: int, ceiling: int, libraries: bool) -> None:
        ptrace, thread, wait, unpack = self.ptrace, self.thread, os.waitpid, self.unpack
        probe, plans, moves, raw = self.probe, self.plans, self.moves, self.raw
        place, bottom = ctypes.addressof(raw), probe.bottom
        after = self.registers()
        for _ in range(budget):
            before = after
            plan = plans.get(before[PC])
            if len(moves) >= _BATCH:
                self.send((moves, None))
                moves.clear()
            if plan is None:
                if not libraries or before[PC] not in self.foreign:
                    return
                after = self.run_library()
                away = probe.sampled(before, after), probe.unread(), self.output
                moves.append((after, (), probe.swept(after[SP]), self.floats(), away))
                self.output = []
            else:
                stores, floats, element, end = plan
                if end:
                    after = self.run_to(end)
                    stores = probe.repeated(element, before, after) if element else ()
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
        """Let a `rep` instruction finish at full speed."""
        kept = os.pread(self.memory, 1, end)
        self.write([(end, b"\xcc")])
        status = self.resume(_CONT)
        self.write([(end, kept)])
        if status != _TRAPPED:
            raise _HandBack(status)
        return self.back_onto_trap()

    def run_library(self) -> Sequence[int]:
        self.write(self.armed)
        while (status := self.resume(_SYSCALL)) == _IN_SYSCALL:
            self.pass_syscall()
        if status != _TRAPPED or self.registers()[PC] - 1 not in self.traps:
            raise _HandBack(status)
        self.write(self.clean)
        return self.back_onto_trap()

    def pass_syscall(self) -> None:
        """Let a system call through if it cannot block, fork, or change the memory map; else undo its start."""
        registers, number = self.registers(), self.raw[_ORIG_RAX]
        descriptor, size = (registers[position] for position in self.syscall_arguments)
        writes = number == self.syscalls["write"] and descriptor in (1, 2) and size <= _SHORT_WRITE
        plain = number in (self.syscalls["read"], self.syscalls["write"]) and self.is_plain_file(descriptor)
        allowed = writes or plain or number in self.harmless
        if not allowed:
            self.raw[_ORIG_RAX] = -1
            self.ptrace(_SETREGS, self.thread, None, self.raw)
        if (status := self.resume(_SYSCALL)) != _IN_SYSCALL:
            raise _HandBack(status)
        if not allowed:
            self.raw[_RAX], self.raw[_RIP] = number, self.raw[_RIP] - 2  # as the kernel restarts a call
            self.ptrace(_SETREGS, self.thread, None, self.raw)
            raise _HandBack(0)
        if writes:
            self.output += [(each, data) for each in self.terminals if (data := self.drained(each))]

    def is_plain_file(self, descriptor: int) -> bool:
        """Those of /proc have no size, and could tell the program that it is pinned to a core."""
        try:
            found = os.stat(f"/proc/{self.thread}/fd/{descriptor}")
        except OSError:
            return False
        return descriptor > 2 and stat.S_ISREG(found.st_mode) and found.st_size > 0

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

    def set_traps(self, addresses: Sequence[int]) -> None:
        """Keep two images of the pages with traps, each as a few long runs that are quick to write."""
        self.traps.update(addresses)
        for address in addresses:
            page = address & -4096
            if page not in self.pages:
                clean = self.read_clean(page, 4096)
                self.pages[page] = clean, bytearray(clean)
            self.pages[page][1][address - page] = 0xCC
        if addresses:
            runs: list[list[int]] = []
            for page in sorted(self.pages):
                if runs and runs[-1][-1] + 4096 == page:
                    runs[-1].append(page)
                else:
                    runs.append([page])
            self.clean, self.armed = (
                [(run[0], b"".join(self.pages[page][image] for page in run)) for run in runs]
                for image in (0, 1)
            )

    def write(self, image: Sequence[tuple[int, bytes]]) -> None:
        for address, data in image:
            os.pwrite(self.memory, data, address)

    def send(self, message: Any) -> None:
        data = marshal.dumps(message, 2)
        self.channel[1].write(len(data).to_bytes(4, "little") + data)
        self.channel[1].flush()
