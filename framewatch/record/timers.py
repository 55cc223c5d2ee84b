"""Keep timers' signals from a program that only tracing has made slow, until it waits."""

import os

from framewatch.gdb.mi import Gdb, console
from framewatch.record import signals

_INTERVAL_TIMERS = {0: "SIGALRM", 1: "SIGVTALRM", 2: "SIGPROF"}
_A_WAIT = 0.1
"""Seconds asleep, at once or in all, that count as waiting."""


class Timers:
    def __init__(self, gdb: Gdb) -> None:
        self._gdb = gdb
        self.held: dict[str, int | None] = {}
        """Each with the number of its timer, if that is a POSIX timer."""
        self._asleep = 0.0
        self.ever_held: list[str] = []
        self._released: set[str] = set()

    def hold(self, name: str, timer: int | None) -> None:
        """The signal at which the process stands. Its `siginfo_t` is kept in a variable of gdb's."""
        self._gdb.attempt(console(f"set $held_{name} = $_siginfo"))
        if not self.held:
            self._asleep = 0.0
        self.held[name] = timer
        self.ever_held += [name] * (name not in self.ever_held)

    def slept(self, seconds: float) -> None:
        self._asleep += seconds
        if self.held and self._asleep >= _A_WAIT:
            self.release()

    def release(self) -> None:
        name, self._asleep = next(iter(self.held)), 0.0
        del self.held[name]
        self._released.add(name)
        os.kill(self._gdb.pid, signals.number(name))

    def restore(self, name: str) -> bool:
        """If the process stands at a signal that `release` sent, make it the timer's again, and say so."""
        if name not in self._released:
            return False
        self._released.remove(name)
        self._gdb.attempt(console(f"set $_siginfo = $held_{name}"))
        return True

    def after_call(self, function: str, first_argument: int) -> None:
        """A library function or system call that sets a timer anew cancels what that had raised."""
        if function in ("timer_settime", "timer_delete"):
            self.held = {name: timer for name, timer in self.held.items() if timer != first_argument}
        elif function in ("alarm", "ualarm", "setitimer"):
            name = _INTERVAL_TIMERS.get(first_argument if function == "setitimer" else 0)
            self.held = {each: timer for each, timer in self.held.items() if (each, timer) != (name, None)}
