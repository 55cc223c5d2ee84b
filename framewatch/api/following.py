"""Keep the state of a run up to date while it is recorded."""

from collections.abc import Generator, Iterator

from framewatch.analysis.overwrites.inspector import Inspector
from framewatch.analysis.secrets import Secrets, without_secrets
from framewatch.trace.facts import End, Event, Input, Learned, Output, Record, Start
from framewatch.trace.state import Run, State
from framewatch.views import wording  # noqa: F401  # lets a phrase print itself


def followed(events: Iterator[Event], withhold: bool = False) -> Generator[tuple[Event, State]]:
    """Each event, with its findings, and the one state, which the next event changes."""
    start = next(events)
    assert isinstance(start, Start)
    run = Run(without_secrets(start) if withhold else start)
    state, secrets = State(run), Secrets(start.environment, run) if withhold else None
    inspector = Inspector(state)
    yield run.start, state
    for event in events:
        if secrets:
            if type(event) is Record:
                secrets.scrub(event)
            elif isinstance(event, Output):
                event = secrets.output(event)
            elif isinstance(event, Input):
                secrets.took_input()
            while secrets.news:
                if isinstance(news := secrets.news.pop(0), Learned):
                    run.learn(news)
                yield news, state
        if type(event) is Record:
            inspector.advance(event)
        elif isinstance(event, Learned):
            run.learn(event)
        elif isinstance(event, Input):
            run.input += event.data
        elif isinstance(event, End):
            event = inspector.finish(event)
        yield event, state
