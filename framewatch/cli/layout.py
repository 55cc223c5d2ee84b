"""Map frames, with the distance from each buffer to every slot above it.

No crash and no input is needed. The program runs once, without waiting for a terminal or a silent pipe, and
is stopped if it only sleeps or repeats itself. A function that it never called is read from the file.
"""

import sys
from argparse import ArgumentParser, Namespace

import framewatch
from framewatch.cli import options
lazy from framewatch.views.json_lines import line
lazy from framewatch.views.layout_objects import layout_object
lazy from framewatch.views.layouts import layout_lines
lazy from framewatch.views.lines import painted

EXAMPLES = (
    "buffer_to_ret --bits 32 --function vuln",
    "./challenge --function 0x401136 --json",
    "format_string --formats",
    "./challenge --strings -- first second",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "both, 32 first")
    add = parser.add_argument_group("what to show").add_argument
    add("--function", metavar="F", help="only this one, by name or address (default: each)")
    add("--formats", action="store_true", help="for each printf-family call, which %%N$ reaches each slot")
    add("--strings", action="store_true", help="the addresses of the arguments and environment strings")
    add_wait(parser)
    options.add_look(parser)


def add_wait(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--wait", action="store_true", help="wait for typed or slow input, and let the program run to its end"
    )


def main(args: Namespace) -> int:
    given = options.given(args)
    found = framewatch.layouts(args.target, args.function, formats=args.formats, wait=args.wait, **given)
    look = options.look(args)
    if args.json:
        sys.stdout.writelines(
            line(layout_object(each, look.lang, args.strings, args.formats)) for each in found
        )
    else:
        sys.stdout.write(painted(layout_lines(found, look, args.strings), look.colour))
    return 0
