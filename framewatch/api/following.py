"""Keep the state of a run up to date while it is recorded."""

from collections.abc import Generator, Iterator

from framewatch.analysis.inspector import Inspector
from framewatch.trace.facts import End, Event, Input, Learned, Record, Start
from framewatch.trace.state import Run, State
from framewatch.views import wording  # noqa: F401  # lets a phrase print itself


def followed(events: Iterator[Event]) -> Generator[tuple[Event, State], None, None]:
    """Each event, with its findings, and the one state, which the next event changes."""
    start = next(events)
    assert isinstance(start, Start)
    state = State(Run(start))
    inspector = Inspector(state)
    yield start, state
    for event in events:
        if type(event) is Record:
            inspector.advance(event)
        elif isinstance(event, Learned):
            state.run.learn(event)
        elif isinstance(event, Input):
            state.run.input += event.data
        elif isinstance(event, End):
            event = inspector.finish(event)
        yield event, state
