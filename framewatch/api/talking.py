"""Talk to a traced program through one of pwntools' tubes."""

import os
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from select import select
from typing import Unpack

from framewatch import errors
from framewatch.api import saving
from framewatch.api.request import Given, Request
from framewatch.api.trace import Trace
from framewatch.api.watchdog import TICK, Watchdog, is_asleep
from framewatch.binary.pwntools import quiet_import
from framewatch.record import signals
from framewatch.record.launch import Launch
from framewatch.record.options import StrPath
from framewatch.record.target import TRACE, Targets, find
from framewatch.trace.facts import Event, Output

with quiet_import():
    from pwnlib.tubes.tube import tube as Tube


def tube(target: Targets, path: StrPath | None = None, **options: Unpack[Given]) -> TracedProcess:
    """Start a program, as pwntools' `process` does, and record it. With `path`, the trace is saved there.

    The tube carries the program's standard output and standard error. Afterwards its `trace` is the run.
    """
    if options.get("stdin") is not None or options.get("cyclic") is not None:
        raise errors.BadOption("stdin", "the tube is the program's input, so send the bytes through it")
    if find(target).kind == TRACE:
        raise errors.BadOption("tube", "a saved trace cannot answer, so give source or a program")
    return TracedProcess(target, path, options)


class TracedProcess(Tube):  # type: ignore[misc]
    """Another thread records, so the program runs on while the script does something else."""

    def __init__(self, target: Targets, path: StrPath | None, options: Given) -> None:
        theirs, ours = os.pipe()
        os.set_blocking(ours, False)
        self._input = open(ours, "wb", buffering=0)  # noqa: SIM115  # `shutdown_raw` closes it
        try:
            request = Request(target, (64,), {**options, "stdin": theirs})
        except BaseException:
            self._input.close()
            raise
        finally:
            os.close(theirs)
        self._heard, self._news = bytearray(), threading.Condition()
        self._begun = self._deaf = False
        self._outcome: Trace | Exception | None = None
        self._watchdog, self._launch = Watchdog(armed=False), next(request.launches())
        self._recording = threading.Thread(target=self._record, args=(request, path), daemon=True)
        self._recording.start()
        super().__init__()
        # On its way to the function that `start` names, a program may want input before it has begun.
        while (
            self._outcome is None
            and not self._begun
            and not (options.get("start") and is_asleep(self._launch))
        ):
            self._recording.join(TICK)
        if isinstance(self._outcome, Exception):
            self.close()
            raise self._outcome

    @property
    def trace(self) -> Trace:
        """The recorded run. Asking for it closes the tube."""
        self.close()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        assert self._outcome is not None
        return self._outcome

    @property
    def pid(self) -> int:
        return self._launch.gdb.pid

    def poll(self, block: bool = False) -> int | None:
        """The exit status, or minus the number of the fatal signal; None while the program runs."""
        self._recording.join(None if block else 0)
        if self._outcome is None:
            return None
        end = self.trace.end
        return end.exit_code if end.exit_code is not None else -signals.number(end.signal or "SIGKILL")

    def close(self) -> None:
        """End its input and let it finish. If it then only sleeps or repeats itself, it is stopped."""
        self._input.close()
        self._watchdog.armed = True
        self._recording.join()

    # What pwntools asks of a tube

    def recv_raw(self, size: int) -> bytes | None:
        with self._news:
            self._news.wait_for(self._is_readable, self.timeout)
            if self._deaf or (not self._heard and self._outcome is not None):
                raise EOFError
            data, self._heard[:size] = bytes(self._heard[:size]), b""
        return data or None

    def send_raw(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            if not self.connected_raw("send"):
                raise EOFError
            with suppress(BrokenPipeError):  # the recording is about to end
                if select([], [self._input], [], TICK)[1]:
                    rest = rest[self._input.write(rest) or 0 :]

    def can_recv_raw(self, timeout: float | None) -> bool:
        with self._news:
            self._news.wait_for(self._is_readable, timeout)
            return bool(self._heard) and not self._deaf

    def connected_raw(self, direction: str) -> bool:
        running = self._outcome is None
        ways = {"send": running and not self._input.closed, "recv": running and not self._deaf}
        return ways.get(direction, any(ways.values()))

    def shutdown_raw(self, direction: str) -> None:
        if direction == "send":
            self._input.close()
        else:
            self._deaf = True

    def _is_readable(self) -> bool:
        return bool(self._heard) or self._deaf or self._outcome is not None

    def _record(self, request: Request, path: StrPath | None) -> None:
        outcome: Trace | Exception
        try:
            with closing(request):
                if path is None:
                    outcome = saving.recorded(self._launch, None, True, self._overheard)
                else:
                    outcome = saving.saved(self._launch, path, None, self._overheard)
        except Exception as error:  # the script's thread raises it
            outcome = error
        with self._news:
            self._outcome = outcome
            self._news.notify_all()

    def _overheard(self, launch: Launch) -> Generator[Event]:
        with closing(self._watchdog.events(launch)) as events:
            for event in events:
                self._begun = True
                if isinstance(event, Output):
                    with self._news:
                        self._heard += event.data
                        self._news.notify_all()
                yield event
