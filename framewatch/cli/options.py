"""The options that several commands share."""

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace

from framewatch import errors
from framewatch.api.request import STEPPERS, Given
from framewatch.record.options import DEFAULT_MAX_STEPS
lazy from framewatch.views.lines import Look


def add_target(parser: ArgumentParser, default_bits: str, max_steps: int = DEFAULT_MAX_STEPS) -> None:
    """The target, and how to build and run it."""
    parser.usage = f"{parser.prog} TARGET [OPTIONS] [-- the program's arguments]"
    parser.add_argument(
        "target",
        nargs="+",
        metavar="TARGET",
        help="source files, an ELF program, a saved trace or a sample's name",
    )
    add = parser.add_argument_group("building and running").add_argument
    add("--bits", type=int, choices=(32, 64), help=f"for source (default: {default_bits})")
    add("--cc", default="gcc", help="the compiler (default: gcc)")
    add("--cflags", default="", metavar="'FLAGS'", help="follow our flags, and so override them")
    add("--stdin", metavar="FILE", help="the program's input (default: our own)")
    add("--cyclic", type=int, metavar="N", help="the input is N bytes of pwntools' pattern, and a newline")
    add("--env", action="append", default=[], metavar="K=V", help="add to the program's environment")
    add("--clean-env", action="store_true", help="start from an empty environment, for addresses that repeat")
    add(
        "--from", dest="start", metavar="F", help="run at full speed to a function, and trace that call alone"
    )
    add("--hit", type=int, default=1, metavar="N", help="with --from, the Nth call (default: 1)")
    add("--max-steps", type=int, metavar="N", help=f"stop there (default: {max_steps:,})")
    add("--stepper", choices=STEPPERS, default="auto", help="how to step (default: auto)")


def add_look(parser: ArgumentParser, json: bool = True) -> None:
    add = parser.add_argument_group("presentation").add_argument
    add("--lang", choices=("en", "ko"), help="English or Korean (default: by the locale)")
    add("--syntax", choices=("intel", "att"), default="intel", help="of instructions (default: intel)")
    add("--top", choices=("high", "low"), default="high", help="which addresses are on top (default: high)")
    add(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="default: on a terminal, unless NO_COLOR is set",
    )
    if json:
        add("--json", action="store_true", help="write JSON Lines and nothing else")


def given(args: Namespace) -> Given:
    """The keywords for the API."""
    if any("=" not in each for each in args.env):
        raise errors.BadOption("--env", "give NAME=VALUE")
    options = Given(
        bits=args.bits,
        cc=args.cc,
        cflags=args.cflags,
        arguments=args.arguments,
        stdin=args.stdin,
        cyclic=args.cyclic,
        env=dict(each.split("=", 1) for each in args.env),
        clean_env=args.clean_env,
        start=args.start,
        hit=args.hit,
        stepper=args.stepper,
    )
    if args.max_steps is not None:
        options["max_steps"] = args.max_steps
    return options


def look(args: Namespace) -> Look:
    terminal = sys.stdout.isatty()
    capable = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Look(
        lang=args.lang or locale_language(),
        syntax=args.syntax,
        width=max(min(shutil.get_terminal_size().columns, 120), 60) if terminal else 80,
        colour=capable if args.color == "auto" else args.color == "always",
        low_on_top=args.top == "low",
    )


def locale_language() -> str:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "ko" if name.startswith(("ko_", "ko.")) or name == "ko" else "en"
