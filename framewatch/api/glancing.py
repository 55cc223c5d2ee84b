"""Run targets just far enough to see their frames, with no waiting for input that nobody offered."""

import os
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from select import select
from typing import NamedTuple

from framewatch.api import saving
from framewatch.api.request import Given, Request
from framewatch.api.watchdog import Watchdog
from framewatch.record import streams, target
lazy from framewatch.api.trace import Trace

_LONGEST_SILENCE = 0.6
"""Seconds. A pipe that stays silent for so long is taken to have been left open by accident."""


class Job(NamedTuple):
    target: target.Targets
    options: Given
    default_bits: Sequence[int]


class Glance(NamedTuple):
    trace: Trace
    input_cut: bool
    """Whether we ended its input, because the pipe had fallen silent."""


@contextmanager
def glances(jobs: Sequence[Job], wait: bool) -> Iterator[list[Glance]]:
    """For each width of each job. All get the first one's input. With `wait`, they run as for any command."""
    given, cut = jobs[0].options, threading.Event()
    runs = [job for job in jobs if target.find(job.target).kind != target.TRACE]
    with ExitStack() as cleanup:
        shared = None
        if runs and given.get("cyclic") is None:
            source = given.get("stdin")
            source = _offered(cut, cleanup) if source is None and not wait else source
            shared = cleanup.enter_context(closing(streams.Input(source, len(runs))))
        found = []
        for job in jobs:
            with ExitStack() as running:
                options = job.options.copy()
                if shared and job in runs:
                    options["stdin"] = descriptor = shared.descriptor()
                    running.callback(os.close, descriptor)
                    shared.begin()
                request = running.enter_context(closing(Request(job.target, job.default_bits, options)))
                traces = [cleanup.enter_context(saving.opened(request))] if request.saved else []
                for launch in request.launches():
                    trace = saving.recorded(
                        launch, None, False, None if wait else Watchdog(armed=True).events
                    )
                    traces.append(cleanup.enter_context(trace))
                found += [Glance(each, cut.is_set() and not request.saved) for each in traces]
        yield found


def _offered(cut: threading.Event, cleanup: ExitStack) -> int | bytes:
    """Our own standard input if it is a file, what it brings if it is a pipe, and nothing from a terminal."""
    mode = os.fstat(0).st_mode if sys.__stdin__ else 0
    if stat.S_ISREG(mode):
        return 0
    if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        return b""
    (theirs, ours), (over, ending) = os.pipe(), os.pipe()
    cleanup.callback(os.close, theirs)
    cleanup.callback(os.close, ending)
    threading.Thread(target=_relay, args=(ours, over, cut), daemon=True).start()
    return theirs


def _relay(pipe: int, over: int, cut: threading.Event) -> None:
    with suppress(OSError), open(pipe, "wb") as file, open(over, "rb"):
        while (ready := select([0, over], [], [], _LONGEST_SILENCE)[0]) == [0] and (
            data := os.read(0, 1 << 16)
        ):
            file.write(data)
            file.flush()
        if not ready:
            cut.set()
