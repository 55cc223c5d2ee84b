"""Record a program in this process, below the command and its views."""

from contextlib import closing

from framewatch.record import session, streams, target
from framewatch.record.launch import Launch
from framewatch.record.options import Options
from framewatch.trace.facts import Learned, Record, Start
from framewatch.trace.state import Run, State


def events_of(path, bits, stdin=b"", **options):
    with closing(streams.Input(stdin, 1)) as given:
        launch = Launch(target.find(path), Options(**options), bits, given.descriptor())
        with closing(launch):
            given.begin()
            return list(session.events(launch))


def replayed(events):
    """Each event with the state that it leaves, which the next event changes."""
    for event in events:
        if isinstance(event, Start):
            state = State(Run(event))
        elif isinstance(event, Learned):
            state.run.learn(event)
        elif isinstance(event, Record):
            state.apply(event)
        yield event, state
