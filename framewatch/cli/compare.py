"""Show one function's frame under several builds, side by side, and say what moved and why.

Source is compared at 32 and 64 bits, or under each --build. Programs and traces are compared as they are.
"""

import sys
from argparse import ArgumentParser, Namespace

import framewatch
from framewatch.cli import options
from framewatch.cli.layout import add_wait
lazy from framewatch.views.comparisons import comparison_lines
lazy from framewatch.views.json_lines import line
lazy from framewatch.views.layout_objects import comparison_object
lazy from framewatch.views.lines import painted

EXAMPLES = (
    "cdecl_sum --function SUM",
    "mine.c --bits 64 --build -O0 --build -O2",
    "mine.c --bits 32 --build gcc --build clang",
    "guard_value --build -fstack-protector-all",
    "./old ./new --function vuln",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "both, 32 first")
    add = parser.add_argument_group("what to compare").add_argument
    add(
        "--function",
        action="append",
        metavar="F",
        help="by name or address, once or once for each build (default: one with a buffer)",
    )
    add(
        "--build",
        action="append",
        default=[],
        metavar="'[CC] FLAGS'",
        help="one column, such as -O2 or 'clang -O1'; a single one is compared with the usual build",
    )
    add_wait(parser)
    options.add_look(parser)


def main(args: Namespace) -> int:
    given = options.given(args)
    found = framewatch.compare(args.target, args.function, builds=args.build, wait=args.wait, **given)
    look = options.look(args)
    if args.json:
        sys.stdout.writelines(line(comparison_object(each, look.lang)) for each in found)
    else:
        sys.stdout.write("\n".join(painted(comparison_lines(each, look), look.colour) for each in found))
    return 0
