"""The traced process as gdb holds it: its registers, breakpoints, signals and streams."""

import os
import re
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from framewatch import errors
from framewatch.abi import AX, PC, Registers
from framewatch.gdb.mi import PATIENCE, Payload, console, quoted, readable
from framewatch.phrase import Phrase, phrase
from framewatch.record import procfs, signals
from framewatch.record.launch import Launch
from framewatch.record.probe import Probe, drained
from framewatch.record.timers import Timers

STEP, CONTINUE = "-exec-step-instruction", "-exec-continue"
_TICK = 0.1
_BULK = 1 << 20
_HOLDING_TICK = 0.002
"""While a timer's signal is held, so that a short sleep is seen too."""
_LONGEST_HOLD = 1.0
"""Seconds within one library call, which runs at its true speed."""
_DYING_SECONDS = 1.0
"""A killed process keeps its memory until its last thread has run."""
_LAST_STATUS = re.compile(r"wait returned unexpected status (0x[0-9a-f]+)")
"""gdb 13 aborts with these words at times, when a process with threads is killed."""
_EINTR, _RESTART = -4, (-512, -513, -514, -516)
"""The kernel's own codes for a call that it will make again once a signal is dealt with."""
_SET_SIGNAL_MASK = (
    "python import ctypes as c; "
    "c.CDLL(None).ptrace(0x420B, {thread}, c.c_long(8), c.byref(c.c_uint64({mask})))"
)
"""PTRACE_SETSIGMASK, for which gdb has no command."""


class Ended(Exception):
    """The process is over, or about to be."""

    def __init__(self, reason: str, note: Phrase | None = None, **details: Any) -> None:
        """`reason` and `details` are fields of `End`."""
        super().__init__(reason)
        self.reason, self.note, self.details = reason, note, details

    @classmethod
    def with_status(cls, status: int) -> Ended:
        """As `waitpid` gives it."""
        if os.WIFEXITED(status):
            return cls("exit", exit_code=os.WEXITSTATUS(status))
        return cls("signal", signal=signals.name_of(os.WTERMSIG(status)))


class Caught(NamedTuple):
    """A signal that the followed thread has just been moved into its handler for."""

    name: str
    interrupted: Registers


Waiting = Generator[tuple[()], None, Caught | None]
"""Yields whenever the program keeps us waiting, so that its prompts can be shown."""


class Process:
    def __init__(self, launch: Launch) -> None:
        self.launch, self.gdb, self.abi = launch, launch.gdb, launch.abi
        launch.wait_for_start()
        # An array is quicker to parse than MI's list of registers. gdb casts the flags only to their size.
        values = (f"(long long){'(int)' * (name == 'eflags')}${name}" for name in self.abi.registers)
        self._registers = _array(values)
        first = self.abi.syscall_registers[0]
        catching = self.gdb.ask(
            self._registers,
            console("handle all stop print nopass"),
            console("catch exec"),
            console(f"catch syscall {self.abi.syscalls['read']}"),
            console(f"condition $bpnum (int)${first} == 0"),
            console("catch syscall {exit_group} {execve}".format_map(self.abi.syscalls)),
        )
        self.gdb.stopped()
        self.registers = self._parse(catching[0])
        self.pid = self.gdb.pid
        self.thread, self.tid = "1", self.pid
        """The followed thread, by gdb's number and by the kernel's."""
        self.following = False
        self._executable = procfs.executable(self.pid)
        try:
            self.memory_map = procfs.MemoryMap(self.pid)
            self.probe = Probe(os.open(f"/proc/{self.pid}/mem", os.O_RDONLY), self.abi.word)
        except FileNotFoundError, ProcessLookupError:
            self._check_gdb()
            raise errors.CannotStart(launch.target.typed, "it was killed") from None
        self.planted: dict[int, str] = {}
        self.output: list[tuple[str, bytes]] = []
        self.input: list[bytes] = []
        self.has_read = False
        self.timers = Timers(self.gdb)
        self._seccomp = procfs.seccomp(self.pid)
        self._passing: list[str] = []
        self._st0: int | None = None

    def close(self) -> None:
        os.close(self.probe.memory)
        self.memory_map.close()

    def proc(self, name: str) -> bytes:
        """A file of the followed thread's in /proc."""
        data = procfs.read(self.tid, name)
        self.probe.read(0, 1)  # raises if the process has gone, whose files read as empty
        return data

    @property
    def confined(self) -> bool:
        """Whether the program has put itself under seccomp."""
        return procfs.seccomp(self.tid) != self._seccomp

    @property
    def restarts(self) -> bool:
        return self.abi.signed(self.registers[AX]) in _RESTART

    @contextmanager
    def mortal(self) -> Iterator[None]:
        """Another thread or another process may end it while it stands still, and then anything can fail."""
        try:
            yield
        except errors.GdbDied:
            if found := _LAST_STATUS.search(" ".join(self.gdb.log)):
                raise Ended.with_status(int(found[1], 16)) from None
            raise
        except errors.GdbRefused, errors.BurstUnavailable, ProcessLookupError:
            self._check_exec()
            deadline = time.monotonic() + _DYING_SECONDS
            while self.memory_map.exists and time.monotonic() < deadline:
                time.sleep(0.005)
            if self.memory_map.exists:
                raise
            self._check_gdb()
            if status := procfs.stat_field(self.pid, procfs.EXIT_CODE):
                raise Ended.with_status(int(status)) from None
            self._check_alive(self.gdb.stopped() or {})  # gdb has reaped it, and has told us or will
            with suppress(errors.GdbRefused, errors.GdbDied):  # beside threads it may lose the news, or crash
                for _ in self._go(CONTINUE):
                    pass
            raise Ended("signal", phrase("note.vanished"), signal="SIGKILL") from None

    def refresh(self) -> None:
        """Read the registers again, after something other than gdb has moved the process."""
        flush = console("maint flush register-cache"), console("maint flush dcache")
        self.registers = self._parse(self.gdb.attempt(*flush, self._registers)[-1])

    def floats(self) -> bytes:
        if self._st0 is None:
            self._st0 = self.gdb.ask("-data-list-register-names")[0]["register-names"].index("st0")
        halves = _array(f"$xmm{n}.v2_int64[0]" for n in range(self.abi.float_registers))
        top, vectors = self.gdb.ask(f"-data-list-register-values r {self._st0}", halves)
        st0 = int(top["register-values"][0]["value"], 16).to_bytes(10, "little")
        return st0 + b"".join(n.to_bytes(8, "little", signed=True) for n in _numbers(vectors))

    def plant(self, addresses: Iterable[int], skip: int = 0) -> None:
        """Breakpoints, for the followed thread alone once there is one. `skip` lets that many hits pass."""
        new = sorted(address for address in addresses if address not in self.planted)
        options = f"-p {self.thread}" if self.following else f"-i {skip}"
        replies = self.gdb.attempt(*(f"-break-insert {options} *{address:#x}" for address in new))
        self.planted |= {
            at: reply["bkpt"]["number"] for at, reply in zip(new, replies, strict=True) if "bkpt" in reply
        }

    def lift(self, addresses: Iterable[int]) -> None:
        numbers = [self.planted.pop(address) for address in list(addresses) if address in self.planted]
        self.gdb.attempt(*(f"-break-delete {number}" for number in numbers))

    def follow(self) -> None:
        """From now on, trace only the thread that has just stopped."""
        if self.thread != "1":
            about = self.gdb.ask(f"-thread-info {self.thread}")[0]["threads"][0]["target-id"]
            self.tid = int(re.findall(r"(?:LWP|process) (\d+)", about)[0])
            with suppress(OSError):  # the first thread may end before this one
                first, self.memory_map = self.memory_map, procfs.MemoryMap(self.tid)
                first.close()
        self.following = True

    def resume(self, command: str, met: str | None = None) -> Waiting:
        """Step or continue until that is done or a handler of the followed thread is entered.

        `met` is a signal at which the process already stands. Raises `Ended` if there is no next stop.
        """
        before = self.registers
        while True:
            if met and self._deliver(met, self.thread):
                caught = Caught(met, self.registers)
                stop = yield from self._go(STEP if self.following else command)
                if self.following and "signal-name" not in stop:
                    self._spare_trap_handler()
                    return caught
            else:
                stop = yield from self._go(command)
            met, thread = stop.get("signal-name"), stop.get("thread-id", self.thread)
            if "syscall-number" in stop:
                self._at_syscall(int(stop["syscall-number"]))
            elif not self.following or thread == self.thread:
                self.thread = thread
                if met is None:
                    return None
            elif met:
                self._deliver(met, thread)
            if self.following and thread != self.thread and self.thread in self.gdb.threads:
                replies = self.gdb.ask(f"-thread-select {self.thread}", self._registers)
                met, self.registers = None, self._parse(replies[1])
                if command == STEP and self.registers[PC] != before[PC]:
                    return None

    def note_read(self, buffer: int) -> None:
        """Keep what a finished `read` from standard input brought."""
        count, self.has_read = self.abi.signed(self.registers[AX]), True
        if count > 0:  # as the call starts, the kernel puts -ENOSYS there
            self.input.append(self.probe.read(buffer, count))

    def skip_to(self, pc: int) -> None:
        self.gdb.ask(f"-data-evaluate-expression $pc={pc:#x}")
        self.refresh()

    def drain(self) -> None:
        self.output += [(name, data) for end, name in self.launch.terminals.items() if (data := drained(end))]

    def _at_syscall(self, number: int) -> None:
        """gdb may hang or crash when one thread ends the others, so the trace ends just before that."""
        first, second = (self.registers[self.abi.index(name)] for name in self.abi.syscall_registers[:2])
        if number == self.abi.syscalls["exit_group"]:
            if len(self.gdb.threads) > 1 or not self.confined:  # seccomp has yet to allow it
                raise Ended("exit", exit_code=first & 0xFF)
        elif number == self.abi.syscalls["read"]:
            self.note_read(second)
        elif len(self.gdb.threads) > 1:
            name = self.probe.read(first, 4096).partition(b"\0")[0]
            if path := procfs.runnable(self.tid, name):
                raise Ended("exec", path=path)

    def _deliver(self, name: str, thread: str) -> bool:
        """Decide a signal's fate, and say whether the next resumption enters a handler."""
        code = self._signal_field("si_code")
        waiting = self.restarts or self.abi.signed(self.registers[AX]) == _EINTR
        if not self.timers.restore(name) and self.following and signals.is_timer(name, code) and not waiting:
            timer = self._signal_field("_sifields._timer.si_tid") if code == signals.SI_TIMER else None
            self.timers.hold(name, timer)
            return False
        fate = signals.fate(name, self.proc("status"))
        if fate == "dies":
            address = (
                self._signal_field("_sifields._sigfault.si_addr") if signals.is_fault(name, code) else None
            )
            fault = None if address is None else address & self.abi.mask
            ours = thread == self.thread
            raise Ended("signal", signal=name, pc=self.registers[PC] if ours else None, fault_address=fault)
        if fate == "handled":
            self.gdb.ask(console(f"handle {name} pass"), console(f"queue-signal {name}"))
            self._passing.append(name)
        return fate == "handled"

    def _spare_trap_handler(self) -> None:
        if (mask := signals.mask_that_spares_trap_handler(self.proc("status"))) is not None:
            self.gdb.attempt(console(_SET_SIGNAL_MASK.format(thread=self.tid, mask=mask)))

    def _signal_field(self, name: str) -> int | None:
        reply = self.gdb.attempt("-data-evaluate-expression " + quoted(f"(long long)$_siginfo.{name}"))[0]
        return int(reply["value"]) if "value" in reply else None

    def _go(self, command: str) -> Generator[tuple[()], None, Payload]:
        running, asking = self.gdb.post(command, self._registers)
        descriptors, quiet = [self.gdb.fileno(), *self.launch.terminals], 0.0
        overdue = time.monotonic() + _LONGEST_HOLD
        while not self.gdb.has_result(asking):
            tick = _HOLDING_TICK if self.timers.held else _TICK
            ready = readable(descriptors, tick)
            quiet = 0.0 if ready else self.idle(quiet, tick)
            if self.timers.held and command == CONTINUE and time.monotonic() > overdue:
                self.timers.release()
            if descriptors[0] in ready:
                self.gdb.receive()
            elif ready:
                self.drain()
                if sum(len(data) for _, data in self.output) > _BULK or len(self.output) > 1000:
                    yield ()
            else:
                yield ()
        started, registers, stop = self.gdb.result(running), self.gdb.result(asking), self.gdb.stopped()
        self.drain()
        if stop is None:
            raise errors.GdbRefused(command, started.get("msg") or self.gdb.last_words())
        self._check_alive(stop)
        self.gdb.ask(*(console(f"handle {name} nopass") for name in self._passing))
        self._passing.clear()
        self.registers = self._parse(registers)
        return stop

    def idle(self, owed: float, seconds: float) -> float:
        """Act on some more seconds without news, and give for how long gdb has now owed us an answer."""
        quiet = owed + seconds
        state = procfs.stat_field(self.tid, procfs.STATE)  # S is asleep, t stopped for its tracer, Z dead
        if state == "S":
            self.timers.slept(seconds)
        if quiet > PATIENCE:
            raise errors.GdbHung(PATIENCE)
        return quiet if state == "t" or (state in ("Z", "") and self.gdb.threads == {self.thread}) else 0.0

    def _check_alive(self, stop: Payload) -> None:
        match stop.get("reason"):
            case "exited-normally" | "exited":
                raise Ended("exit", exit_code=int(stop.get("exit-code", "0"), 8))
            case "exited-signalled":
                raise Ended("signal", signal=stop["signal-name"])
            case "exec":
                raise Ended("exec", path=procfs.executable(self.pid))

    def _check_gdb(self) -> None:
        """The kernel kills the program when gdb dies, and that is no ending of the program's own."""
        if procfs.executable(self.gdb.own_pid) is None:
            raise errors.GdbDied from None

    def _check_exec(self) -> None:
        if (path := procfs.executable(self.pid)) not in (self._executable, None):
            raise Ended("exec", path=path)

    def _parse(self, reply: Payload) -> Registers:
        if "msg" in reply:
            raise errors.GdbRefused("read the registers", reply.get("msg", ""))
        return tuple(number & self.abi.mask for number in _numbers(reply))


def _array(values: Iterable[str]) -> str:
    return "-data-evaluate-expression " + quoted("{" + ",".join(values) + "}")


def _numbers(reply: Payload) -> list[int]:
    return [int(number) for number in reply["value"].strip("{}").split(",")]
