"""Record a run to a file, and open such a file."""

import builtins
import os
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import BinaryIO, Unpack

from framewatch import errors
from framewatch.api import files
from framewatch.api.request import Given, Request
from framewatch.record.launch import Launch
from framewatch.record.options import StrPath
from framewatch.record.target import Targets
lazy from framewatch.api.following import followed
lazy from framewatch.api.trace import Trace
lazy from framewatch.record import session
lazy from framewatch.trace.facts import Event, Note, Output, Record, Start
lazy from framewatch.trace.reader import Reader
lazy from framewatch.trace.writer import Writer

type Listener = Callable[[int | Output | Note], None]
"""Is told of the program's output and of notes as they come, and now and then of the count of steps."""

type Source = Callable[[Launch], Generator[Event]]
"""Runs a launch in place of the plain session, to overhear it or to end it early."""


_PROGRESS_MASK = 1023


def open(
    target: Targets, *, listener: Listener | None = None, withhold: bool = True, **options: Unpack[Given]
) -> Trace:
    """The trace of a target. A saved one is opened; a program is run, and recorded to a nameless file.

    Unless `withhold` is turned off, it holds no more of the environment than a saved trace does.
    """
    with closing(Request(target, (64,), options)) as request:
        return opened(request) if request.saved else recorded(next(request.launches()), listener, withhold)


@contextmanager
def traces(
    target: Targets,
    *,
    default_bits: Sequence[int] = (32, 64),
    listener: Listener | None = None,
    withhold: bool = True,
    **options: Unpack[Given],
) -> Iterator[list[Trace]]:
    """As `open`, with a trace for each of `default_bits` for source, unless `bits` is given."""
    with ExitStack() as cleanup:
        with closing(Request(target, default_bits, options)) as request:
            found = [cleanup.enter_context(opened(request))] if request.saved else []
            found += [
                cleanup.enter_context(recorded(launch, listener, withhold)) for launch in request.launches()
            ]
        yield found


def save(
    target: Targets, path: StrPath, *, listener: Listener | None = None, **options: Unpack[Given]
) -> Trace:
    """Record a run to a file that is safe to share. One that is cut short stays in `path.partial`."""
    with closing(Request(target, (64,), options)) as request:
        if request.saved:
            raise errors.WrongFormat(request.target.typed, "a saved trace already")
        return saved(next(request.launches()), path, listener)


def saved(launch: Launch, path: StrPath, listener: Listener | None, source: Source | None = None) -> Trace:
    files.check_output(path, [*launch.target.paths, launch.options.stdin])
    with files.replacing(path, keep_partial=True) as file:
        _write(launch, file, listener, True, source)
    return _read(builtins.open(path, "rb"), os.fspath(path))


def opened(request: Request) -> Trace:
    """The saved trace that a request names."""
    trace = _read(request.target.paths[0].open("rb"), request.target.typed)
    if request.options.bits not in (None, trace.bits):
        trace.close()
        raise errors.WrongWidth(request.target.typed, trace.bits, request.options.bits)
    return trace


def recorded(
    launch: Launch, listener: Listener | None, withhold: bool, source: Source | None = None
) -> Trace:
    try:
        with tempfile.TemporaryFile(prefix="framewatch-") as file:
            _write(launch, file, listener, withhold, source)
            return _read(builtins.open(os.dup(file.fileno()), "rb"), launch.target.typed)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise errors.CannotWrite("a temporary trace (see TMPDIR)", error.strerror) from None


def _read(file: BinaryIO, name: str) -> Trace:
    from framewatch.views import wording  # noqa: F401  # lets a phrase print itself

    with ExitStack() as cleanup:
        trace = Trace(Reader(cleanup.enter_context(file), name))
        cleanup.pop_all()
    return trace


def _write(
    launch: Launch, file: BinaryIO, listener: Listener | None, withhold: bool, source: Source | None
) -> None:
    writer, state = Writer(file), None
    try:
        with closing((source or session.events)(launch)) as events:
            for event, state in followed(events, withhold):
                if type(event) is Record:
                    writer.add(event, state)
                    if not state.n & _PROGRESS_MASK:
                        if not state.n:
                            writer.flush(state)  # so that even the shortest partial file opens
                        if listener:
                            listener(state.n)
                    continue
                if isinstance(event, Start):
                    file.truncate(0)
                writer.add(event, state)
                if listener and isinstance(event, Output | Note):
                    listener(event)
    except KeyboardInterrupt, SystemExit, errors.FramewatchError:
        if state is not None:
            with suppress(OSError):
                writer.flush(state)
        raise
