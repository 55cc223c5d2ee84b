"""Tell who wrote a slot: each write's step, instruction, source line and offset in the input.

For a local that was never set, it names the finished call whose leftovers it holds. Of a function that is
called many times it takes the last call in which the slot was overwritten, or else the last call.
"""

import sys
from argparse import ArgumentParser, Namespace

import framewatch
from framewatch.api.history import MOST_WRITES, parsed
from framewatch.cli import options
from framewatch.cli.progress import progress
lazy from framewatch.views import history

EXAMPLES = (
    "cdecl_sum --slot SUM:c",
    "buffer_to_parameter --bits 32 --cyclic 60 --slot vuln:ret",
    "./challenge --stdin input.txt --slot main:ebp-12",
    "long.trace --slot fib:n --at 5000",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "64")
    add = parser.add_argument_group("what to ask").add_argument
    add(
        "--slot",
        required=True,
        metavar="F:NAME",
        help="a variable, ret, sfp, canary or an offset such as ebp-12, in a function; or an address",
    )
    add("--at", type=int, metavar="N", help="the call that is live at step N, and its writes up to there")
    add(
        "--last",
        type=int,
        default=MOST_WRITES,
        metavar="N",
        help="list the last N writes (default: %(default)s)",
    )
    options.add_look(parser)


def main(args: Namespace) -> int:
    parsed(args.slot)
    with progress(args.lang or options.locale_language(), always=False) as listener:
        trace = framewatch.open(args.target, listener=listener, withhold=False, **options.given(args))
    with trace:
        found = framewatch.why(trace, args.slot, at=args.at, most=args.last)
        show = history.as_json if args.json else history.as_text
        sys.stdout.write(show(found, options.look(args)))
    return 0
