"""Print the live frames after each instruction."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator

import framewatch
from framewatch import errors
from framewatch.cli import options
from framewatch.record.target import TRACE, find
lazy from framewatch.stack.step import Event
lazy from framewatch.views.json_lines import JsonLines
lazy from framewatch.views.text import Text

EXAMPLES = (
    "cdecl_sum --bits 32",
    "sum64 --bits 64 --syntax att --at 9",
    "mine.c --calls --stdin input.txt -- first second",
    "./challenge --from vuln --json",
)
_MAX_STEPS = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    options.add_target(parser, "both, 32 first", _MAX_STEPS)
    add = parser.add_argument_group("what to show").add_argument
    add("--at", type=int, metavar="N", help="only step N")
    add("--calls", action="store_true", help="only calls, returns and steps with a finding")
    add("--maps", action="store_true", help="the memory map, at the start and whenever it changes")
    add("--formats", action="store_true", help="at a printf-family call, which %%N$ reaches each slot")
    add("--no-fold", action="store_true", help="every frame of a deep stack, and every slot of a large frame")
    options.add_look(parser)


def main(args: Namespace) -> int:
    given = options.given(args)
    if args.at is not None and args.at < 0:
        raise errors.BadOption("--at", "steps are numbered from 0")
    if find(args.target).kind != TRACE:
        given.setdefault("max_steps", _MAX_STEPS if args.at is None else args.at)
    if args.at is not None:
        with framewatch.traces(args.target, withhold=False, **given) as traces:
            show = _view(args)
            if all(args.at >= len(trace) for trace in traces):
                raise errors.NoSuchStep(args.at, max(map(len, traces)) - 1)
            for trace in traces:
                sys.stdout.write("".join(map(show, _one_step(trace, args.at, args.json))))
        return 0
    with framewatch.watch(args.target, default_bits=(32, 64), **given) as run:
        show = _view(args)
        for event in _calls(run) if args.calls else run:
            sys.stdout.write(show(event))
            sys.stdout.flush()
    return 0


def _view(args: Namespace) -> Callable[[Event], str]:
    look = options.look(args)._replace(fold=not args.no_fold)
    if args.json:
        return JsonLines(look, args.maps, args.formats)
    return Text(look, args.maps, args.formats)


def _one_step(trace: framewatch.Trace, n: int, with_end: bool) -> Iterator[Event]:
    """Where a width has no such step, its ending says why."""
    yield trace.start
    yield from trace[n : n + 1]
    over = n >= len(trace) - 1 and trace.reader.end.reason != "limit"
    if with_end or over or trace.reader.end.reason == "unfinished":
        yield trace.end


def _calls(run: Iterator[Event]) -> Iterator[Event]:
    """The last step is kept too where the run ends badly, since its frames are the ones that matter."""
    step_type, skipped = framewatch.Step, None
    for event in run:
        if isinstance(event, step_type):
            skipped = None if event.changes_frames or event.findings else event
            if skipped:
                continue
        elif isinstance(event, framewatch.Ending) and skipped:
            yield skipped
        yield event
