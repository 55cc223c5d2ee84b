"""Hold a prediction (.toml) or an emulator's trace (.jsonl) against the real run, or write one from it.

The exit status is 0 where all holds, 1 for a difference and 2 for an error.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import framewatch
from framewatch import errors
from framewatch.api import files
from framewatch.cli import options
from framewatch.cli.progress import progress
lazy from framewatch.views.checks import report_json, report_text
lazy from framewatch.views.json_lines import line
lazy from framewatch.views.lines import painted, printable, wrapped
lazy from framewatch.views.wording import word

EXAMPLES = (
    "cdecl_sum --against cdecl_sum",
    "call_chain --against wrong_frame_erased",
    "mine.c --bits 32 --write mine.toml",
    "mine.c --against mine.toml",
    "mine.c --bits 32 --against emulator.jsonl --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "the file's own, or else 64")
    shipped = ", ".join(framewatch.predictions())
    jobs = parser.add_argument_group("what to do")
    add = jobs.add_mutually_exclusive_group(required=True).add_argument
    add("--against", metavar="FILE", help=f"a prediction, an emulator's trace, or one of: {shipped}")
    add(
        "--write",
        metavar="FILE",
        help="write the real run as a prediction (.toml) or as test vectors (.jsonl)",
    )
    add = jobs.add_argument
    add("--strict", action="store_true", help="a model's frames also fail where the compiler chose otherwise")
    add("--function", action="append", default=[], metavar="F", help="write a prediction about this one only")
    add("--frames", action="store_true", help="write frames at calls and returns, not instructions")
    options.add_look(parser)


def main(args: Namespace) -> int:
    look, extension = options.look(args), Path(args.write or "").suffix.lower()
    for name, given, fits, use in (
        ("--function", args.function, extension == ".toml", "it goes with --write FILE.toml"),
        ("--frames", args.frames, extension == ".jsonl", "it goes with --write FILE.jsonl"),
        ("--strict", args.strict, args.write is None, "it goes with --against"),
        ("--write", args.write is not None, extension in (".toml", ".jsonl"), "name a .toml or .jsonl file"),
    ):
        if given and not fits:
            raise errors.BadOption(name, use)
    if args.write:
        _write(args, extension)
        return 0
    with progress(look.lang) as listener:
        report = framewatch.check(
            args.target, args.against, strict=args.strict, listener=listener, **options.given(args)
        )
    sys.stdout.writelines(report_json(report, look.lang) if args.json else [report_text(report, look)])
    return 0 if report.holds else 1


def _write(args: Namespace, extension: str) -> None:
    look = options.look(args)
    files.check_output(args.write, [*args.target, args.stdin])
    with progress(look.lang) as listener:
        trace = framewatch.open(args.target, listener=listener, **options.given(args))
    with trace, files.replacing(args.write) as file:
        if extension == ".toml":
            file.write(framewatch.predict(trace, args.function).encode())
        else:
            file.writelines(line(each).encode() for each in framewatch.vectors(trace, args.frames))
    if args.json:
        sys.stdout.write(line({"type": "saved", "path": printable(args.write), "bits": trace.bits}))
    else:
        sys.stdout.write(
            painted(wrapped([(word("check.written", look.lang, args.write), "")], look.width), look.colour)
        )
