"""List the samples. Give a sample's name to any command as its target."""

from argparse import ArgumentParser, Namespace

import framewatch
from framewatch import errors
from framewatch.record.target import suggestion

EXAMPLES = ("", "cdecl_sum")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="print this sample's source")


def main(args: Namespace) -> int:
    samples = framewatch.samples()
    if args.name is not None:
        if args.name not in samples:
            raise errors.NoSuchTarget(args.name, suggestion(args.name, list(samples)))
        print(samples[args.name].read_text(encoding="utf-8"), end="")
        return 0
    texts = {name: path.read_text(encoding="utf-8") for name, path in samples.items()}
    for title, practice in (("Lessons", False), ("Practice", True)):
        print(title)
        for name, text in texts.items():
            if ("// Question:" in text) == practice:
                print(f"  {name:21}{text.splitlines()[0].partition(' ')[2]}")
    return 0
