"""Keep timers' signals from a program that only tracing has made slow, until it waits."""

import os

from framewatch.gdb.mi import Gdb, console
from framewatch.record import signals

_SET_ANY_TIMER = ("setitimer", "timer_settime", "timer_delete")


class Timers:
    def __init__(self, gdb: Gdb) -> None:
        self._gdb = gdb
        self.held: list[str] = []
        self.ever_held: list[str] = []
        self._released: set[str] = set()

    def hold(self, name: str) -> None:
        """The signal at which the process stands. Its `siginfo_t` is kept in a variable of gdb's."""
        self._gdb.attempt(console(f"set $held_{name} = $_siginfo"))
        self.held += [name] * (name not in self.held)
        self.ever_held += [name] * (name not in self.ever_held)

    def release(self) -> None:
        self._released.add(name := self.held.pop(0))
        os.kill(self._gdb.pid, signals.number(name))

    def restore(self, name: str) -> bool:
        """If the process stands at a signal that `release` sent, make it the timer's again, and say so."""
        if name not in self._released:
            return False
        self._released.remove(name)
        self._gdb.attempt(console(f"set $_siginfo = $held_{name}"))
        return True

    def after_call(self, function: str) -> None:
        """A library function or system call that sets a timer anew cancels what that had raised."""
        if function in _SET_ANY_TIMER:
            self.held.clear()
        elif function in ("alarm", "ualarm") and "SIGALRM" in self.held:
            self.held.remove("SIGALRM")
