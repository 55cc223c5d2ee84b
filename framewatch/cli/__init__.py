"""The `framewatch` command: pick the module for a command, run it, and turn an error into a message."""

import argparse
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import framewatch
from framewatch import errors
from framewatch.cli.stopping import stoppable
lazy from framewatch.record.target import TRACE, find, suggestion
lazy from framewatch.views.lines import printable

COMMANDS = {
    "run": "print the frames after each instruction",
    "record": "save a trace",
    "view": "step forward and back in the terminal",
    "export": "write a page (.html) or one step's diagram (.svg)",
    "layout": "map frames, with the distances from each buffer",
    "why": "tell who wrote a slot",
    "check": "hold a prediction or an emulator's trace against the real run",
    "compare": "show one function's frame under several builds, side by side",
    "samples": "list the samples",
    "doctor": "test this machine, and name the remedy for what fails",
}
_TAKE_FLAGS = ("--cflags", "--build")
"""Options whose value may start with a dash, which argparse would take for another option."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise errors.BadUsage(message, self.prog)


def main(words: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000, 20, 100)  # steps make many small objects and next to no cycles
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:  # closed, so that the next file to be opened would take its place
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            setattr(sys, name, open(number, "w" if number else "r"))  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with stoppable():
            status = _dispatch(list(sys.argv[1:] if words is None else words))
            sys.stdout.flush()
    except errors.FramewatchError as error:
        return _complain(error)
    except KeyboardInterrupt:
        print("\nframewatch: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except OSError as error:
        _abandon(1)
        return 0 if isinstance(error, BrokenPipeError) else _complain(errors.SystemRefused(error))
    gc.freeze()  # or Python would search every object for cycles as it exits
    return status


def _dispatch(words: list[str]) -> int:
    cut = words.index("--") if "--" in words else len(words)
    words, arguments = words[:cut], words[cut + 1 :]
    for n in reversed(range(len(words) - 1)):
        if words[n] in _TAKE_FLAGS:
            words[n : n + 2] = ["=".join(words[n : n + 2])]
    if not words or words[0] not in COMMANDS:
        return _overview(words)
    command = importlib.import_module(f"{__name__}.{words[0]}")
    parser = _Parser(
        prog=f"framewatch {words[0]}",
        description=command.__doc__,
        epilog="examples:\n"
        + "".join(f"  framewatch {words[0]} {each}".rstrip() + "\n" for each in command.EXAMPLES),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    args = parser.parse_intermixed_args(words[1:], argparse.Namespace(arguments=arguments, target=()))
    try:
        return int(command.main(args))
    except errors.FramewatchError:
        raise
    except (LookupError, ArithmeticError, ValueError, RecursionError, MemoryError) as error:
        # The reader checks each value of a trace, but not all the ways in which they can disagree.
        for name in (name for name in args.target if find(name).kind == TRACE):
            raise errors.DamagedTrace(name, f"its facts do not fit together: {error!r:.60}") from error
        raise


def _overview(words: list[str]) -> int:
    listing = "".join(f"  {name:9}{summary}\n" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="framewatch",
        usage="framewatch COMMAND [TARGET] [OPTIONS] [-- the program's arguments]",
        description=f"See the real stack, one instruction at a time.\n\ncommands:\n{listing}",
        epilog="examples:\n  framewatch run cdecl_sum\n  framewatch run --help",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"framewatch {framewatch.__version__}")
    if words and not words[0].startswith("-"):
        parser.error(f"no command named {words[0]!r}{suggestion(words[0], list(COMMANDS))}")
    if late := next((word for word in words if word in COMMANDS), None):
        parser.error(f"the command comes first: framewatch {late} TARGET [OPTIONS]")
    parser.parse_args(words)
    parser.print_help()
    return 0


def _complain(error: errors.FramewatchError) -> int:
    try:
        for line in (*error.detail.splitlines(), f"framewatch: {error}"):
            print(printable(line), file=sys.stderr)
    except OSError:
        _abandon(2)
    return 2


def _abandon(descriptor: int) -> None:
    """Or Python would try to write the rest again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
