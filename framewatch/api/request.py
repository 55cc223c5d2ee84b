"""Check what the caller asked for, and start the compiler and gdb on it."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import TypedDict

from framewatch import errors
from framewatch.record import streams, target
from framewatch.record.launch import Launch
from framewatch.record.options import Options, StrPath
lazy from framewatch.stack import cyclic

STEPPERS = ("auto", "breakpoints", "burst")
MOST_STEPS = 50_000_000
_ONLY_FOR_A_RUN = {
    "arguments": "arguments after `--`",
    "stdin": "--stdin",
    "env": "--env",
    "clean_env": "--clean-env",
    "start": "--from",
}


class Given(TypedDict, total=False):
    """The keywords that say how to build and run a target. They are the command line's options."""

    bits: int | None
    cc: str
    cflags: str | Sequence[str]
    arguments: Sequence[str | bytes]
    stdin: StrPath | bytes | int | None
    cyclic: int | None
    env: Mapping[str, str] | Mapping[bytes, bytes]
    clean_env: bool
    start: str | None
    hit: int
    max_steps: int
    stepper: str


class Request:
    """A target at one or two widths. Unless it is a saved trace, the first width's launch is under way."""

    def __init__(self, names: target.Targets, default_bits: Sequence[int], given: Given) -> None:
        self.options = options = _checked(given)
        self.target = found = target.find(names)
        widths = target.widths(found, options, default_bits)
        self.saved = found.kind == target.TRACE
        self._widths, self._ahead = list(widths), list[Launch]()
        with ExitStack() as self._cleanup:
            if self.saved:
                for name in (name for name in _ONLY_FOR_A_RUN if getattr(options, name)):
                    raise errors.NotForThisTarget(_ONLY_FOR_A_RUN[name], found.typed, found.kind)
            else:
                self._input = self._cleanup.enter_context(closing(streams.Input(options.stdin, len(widths))))
                self._launch_next()
            self._cleanup = self._cleanup.pop_all()

    def launches(self) -> Iterator[Launch]:
        """Each gets ready while the one before it runs, and is cleared away when the next is asked for."""
        while self._ahead:
            launch = self._ahead.pop()
            self._launch_next()
            self._input.begin()
            yield launch
            launch.close()

    def close(self) -> None:
        self._cleanup.close()

    def _launch_next(self) -> None:
        if self._widths:
            launch = Launch(self.target, self.options, self._widths.pop(0), self._input.descriptor())
            self._ahead.append(self._cleanup.enter_context(closing(launch)))


def _pattern(given: Given) -> bytes:
    if given.get("stdin") is not None:
        raise errors.BadOption("--cyclic", "it is the program's input, so leave --stdin out")
    if not 0 < (length := given["cyclic"] or 0) <= cyclic.LONGEST:
        raise errors.BadOption("--cyclic", f"give a length from 1 to {cyclic.LONGEST:,}")
    return cyclic.pattern(length) + b"\n"


def _checked(given: Given) -> Options:
    flags = given.get("cflags", ())
    try:
        words = shlex.split(flags) if isinstance(flags, str) else flags
    except ValueError:
        raise errors.BadOption("--cflags", "a quote is not closed") from None
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in given.get("env", {}).items()}
    settings = {**given, "cflags": tuple(words), "env": env}
    if settings.pop("cyclic", None) is not None:
        settings["stdin"] = _pattern(given)
    options = Options(**settings)  # type: ignore[arg-type]
    if isinstance(options.arguments, str | bytes):
        raise errors.BadOption("arguments", "give a list of strings, not one string")
    if options.stepper not in STEPPERS:
        raise errors.BadOption("--stepper", "give " + ", ".join(STEPPERS))
    if not 0 <= options.max_steps <= MOST_STEPS:
        raise errors.BadOption("--max-steps", f"give a number from 0 to {MOST_STEPS:,}")
    if options.hit < 1 or (options.hit > 1 and options.start is None):
        raise errors.BadOption("--hit", "give a number from 1 up, and name the function with --from")
    if any(not name or "=" in name or "\0" in name + value for name, value in options.env.items()):
        raise errors.BadOption("--env", "give NAME=VALUE, with no NUL byte")
    return options
