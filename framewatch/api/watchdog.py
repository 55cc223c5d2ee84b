"""End a run that has nothing more to show: one that only waits, or only repeats itself."""

import os
import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

from framewatch import errors
from framewatch.record import procfs
from framewatch.record.launch import Launch
lazy from framewatch.phrase import phrase
lazy from framewatch.record import session
lazy from framewatch.trace.facts import End, Event, Learned, Note, Output, Record

TICK = 0.02
_LONGEST_SLEEP = 0.5
"""Seconds, summed since the program last ran an instruction that was new."""
_LONGEST_RUT = 20_000
"""Steps with no new instruction."""
_STEPS_IN_A_LIBRARY_CALL = 40
"""What a call that takes no input counts for, since it takes that much longer."""


def is_asleep(launch: Launch) -> bool:
    return procfs.stat_field(launch.gdb.pid, procfs.STATE) == "S"


class Watchdog:
    """`events` stands in for the session's. Until `armed` is set, the run goes on as it would."""

    def __init__(self, armed: bool) -> None:
        self.armed = armed
        self._slept, self._killed = 0.0, False

    def events(self, launch: Launch) -> Generator[Event]:
        over = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(launch, over), daemon=True)
        watcher.start()
        try:
            with closing(session.events(launch)) as events:
                yield from self._until_rut(events, launch)
        except errors.NeverReached as error:
            if not self._killed:
                raise
            how = "stopped, since it only waited or repeated itself"
            raise errors.NeverReached(how, *error.args[1:]) from None
        finally:
            over.set()
            watcher.join()

    def _until_rut(self, events: Iterator[Event], launch: Launch) -> Iterator[Event]:
        steps = rut = 0
        for event in events:
            if type(event) is Record:
                if rut > _LONGEST_RUT:
                    yield from (Note(steps - 1, phrase("watchdog.rut", steps - 1)), End("limit", steps))
                    return
                steps += 1
                rut += self.armed * (
                    _STEPS_IN_A_LIBRARY_CALL if event.library and not event.library.consumed else 1
                )
            elif isinstance(event, Learned) and event.sites:
                rut, self._slept = 0, 0.0
            elif isinstance(event, Output) and not steps:  # still on its way to the first function
                rut += self.armed * _STEPS_IN_A_LIBRARY_CALL
                if rut > _LONGEST_RUT:
                    self._kill(launch)
            elif isinstance(event, End) and event.signal == "SIGKILL" and self._killed:
                yield Note(steps - 1, phrase("watchdog.asleep", event.library or "?"))
                event = End("limit", event.steps)
            yield event

    def _watch(self, launch: Launch, over: threading.Event) -> None:
        reading_input = f"{launch.abi.syscalls['read']} 0x0 ".encode()
        while not over.wait(TICK):
            with suppress(PermissionError):
                waits = self.armed and is_asleep(launch)
                self._slept += TICK * (
                    waits and not procfs.read(launch.gdb.pid, "syscall").startswith(reading_input)
                )
            if self._slept >= _LONGEST_SLEEP:
                self._kill(launch)
                return

    def _kill(self, launch: Launch) -> None:
        self._killed = True
        with suppress(ProcessLookupError):
            os.kill(launch.gdb.pid, signal.SIGKILL)
