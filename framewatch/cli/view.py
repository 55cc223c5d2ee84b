"""Step forward and back through a run, in the terminal. Press ? there for the keys.

The program runs to its end first, so type or pipe its input before the viewer opens.
"""

from argparse import ArgumentParser, Namespace

import framewatch
from framewatch import errors
from framewatch.cli import options
from framewatch.cli.progress import progress
from framewatch.views.viewer import terminal
lazy from framewatch.views.viewer.app import show
lazy from framewatch.views.viewer.session import Session

EXAMPLES = ("cdecl_sum --bits 32", "./challenge --stdin input.txt --from vuln", "sum.trace --at 13 --lang ko")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "64")
    parser.add_argument("--at", type=int, default=0, metavar="N", help="open at step N (default: 0)")
    options.add_look(parser, json=False)


def main(args: Namespace) -> int:
    given = options.given(args)
    terminal.require()
    with progress(args.lang or options.locale_language()) as listener:
        trace = framewatch.open(args.target, listener=listener, withhold=False, **given)
    with trace:
        if not 0 <= args.at < len(trace):
            raise errors.NoSuchStep(args.at, len(trace) - 1)
        return show(Session(trace, options.look(args), args.at))
