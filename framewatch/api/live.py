"""Watch a run step by step while it happens."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Unpack

from framewatch.api.request import Given, Request
from framewatch.record.launch import Launch
from framewatch.record.target import Targets
lazy from framewatch.api.following import followed
lazy from framewatch.api.saving import opened
lazy from framewatch.record import session
lazy from framewatch.stack.ending import ending
lazy from framewatch.stack.frames import Memo, Stack
lazy from framewatch.stack.step import Event, Step
lazy from framewatch.trace.facts import End, Note, Output, Record, Start


@contextmanager
def watch(
    target: Targets, *, default_bits: Sequence[int] = (64,), **options: Unpack[Given]
) -> Iterator[Iterator[Event]]:
    """The events of a run as they come: `with watch("prog.c") as events: for event in events: ...`.

    Source runs at each of `default_bits` in turn, unless `bits` is given. Leaving the block ends the program.
    """
    with (
        closing(Request(target, default_bits, options)) as request,
        closing(_events(request, options)) as events,
    ):
        yield events


def _events(request: Request, given: Given) -> Generator[Event]:
    if request.saved:
        with opened(request) as trace:
            yield from trace.events(given.get("max_steps"))
    for launch in request.launches():
        yield from _steps(launch)


def _steps(launch: Launch) -> Iterator[Event]:
    memo, stack = Memo(), None
    with closing(session.events(launch)) as events:
        for event, state in followed(events):
            if type(event) is Record:
                before, stack = stack, Stack(state.copy(), memo)
                yield Step(before, stack)
            elif isinstance(event, End):
                yield ending(event, Stack(state, memo))
            elif isinstance(event, Start | Output | Note):
                yield event
