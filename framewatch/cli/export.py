"""Write a page that steps through the run (.html), or a diagram of one step (.svg).

Either is one file that uses no network. Like a saved trace, it holds no environment string, except those that
--env names or the program asks for by name.
"""

import os
import re
import sys
from argparse import ArgumentParser, Namespace

import framewatch
from framewatch import errors
from framewatch.api.exporting import PAGE_STEPS
from framewatch.cli import options
from framewatch.cli.progress import progress
lazy from framewatch.phrase import listed, phrase
lazy from framewatch.views.json_lines import line
lazy from framewatch.views.lines import printable
lazy from framewatch.views.wording import word

EXAMPLES = (
    "cdecl_sum -o sum.html",
    "cdecl_sum --bits 32 --at 13 -o sum.svg",
    "long.trace --steps 20000:25000 --lang ko -o part.html",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "both for a page, 64 for a diagram", PAGE_STEPS)
    add = parser.add_argument_group("what to write").add_argument
    add("-o", "--output", required=True, metavar="FILE", help="a name that ends with .html or .svg")
    add("--at", type=int, metavar="N", help="only step N (a diagram's default: a finding, or a full frame)")
    add("--steps", metavar="FIRST:LAST", help=f"only these; a page holds up to {PAGE_STEPS:,} at each width")
    options.add_look(parser)


def main(args: Namespace) -> int:
    lang = args.lang or options.locale_language()
    with progress(lang) as listener:
        held = framewatch.export(
            args.target,
            args.output,
            at=args.at,
            steps=None if args.steps is None else _range(args.steps),
            lang=lang,
            syntax=args.syntax,
            top=args.top,
            listener=listener,
            **options.given(args),
        )
    path, size = printable(args.output), os.path.getsize(args.output)
    if args.json:
        runs = [{"bits": bits, "first": steps[0], "last": steps[-1]} for bits, steps in held.items()]
        sys.stdout.write(line({"type": "exported", "path": path, "size": size, "runs": runs}))
    else:
        parts = listed(
            [
                phrase("exported.steps" if len(steps) > 1 else "exported.step", bits, steps[0], steps[-1])
                for bits, steps in held.items()
            ],
            "and",
        )
        print(word("exported.page", lang, path, f"{size:,}", parts))
    return 0


def _range(text: str) -> tuple[int, int | None]:
    found = re.fullmatch(r"([0-9]{0,18}):([0-9]{0,18})", text)
    if found is None:
        raise errors.BadOption("--steps", "give FIRST:LAST, such as 100:500; either may be left out")
    return int(found[1] or 0), int(found[2]) if found[2] else None
