"""Save a trace, which every other command takes in place of the program.

The file stands alone: opening it needs no gdb, gcc or source. It holds no environment string, except those
that --env names or the program asks for by name.
"""

import os
import sys
from argparse import ArgumentParser, Namespace

import framewatch
from framewatch.cli import options
from framewatch.cli.progress import progress
lazy from framewatch.views.json_lines import line
lazy from framewatch.views.lines import painted, printable, wrapped
lazy from framewatch.views.wording import say, word

EXAMPLES = ("cdecl_sum --bits 32 -o sum.trace", "./challenge --stdin input.txt -o challenge.trace")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "64")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="where to save the trace")
    options.add_look(parser)


def main(args: Namespace) -> int:
    with progress(args.lang or options.locale_language(), always=not args.json) as listener:
        trace = framewatch.save(args.target, args.output, listener=listener, **options.given(args))
    with trace:
        look, size, end = options.look(args), os.path.getsize(args.output), trace.end
        if args.json:
            found = {"path": printable(args.output), "bits": trace.bits, "steps": len(trace), "size": size}
            sys.stdout.write(line({"type": "saved", **found, "reason": end.reason}))
        else:
            saved = word("saved_trace", look.lang, f"{len(trace):,}", args.output, f"{size:,}")
            lines = (
                each
                for text in (say(end.explanation, look.lang), saved)
                for each in wrapped([(text, "")], look.width)
            )
            sys.stdout.write(painted(lines, look.colour))
    return 0
