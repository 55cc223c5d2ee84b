"""A recorded run, as a sequence of steps."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import overload

from framewatch.stack.ending import Ending, ending
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.step import Event, Step
from framewatch.trace.facts import End, Note, Output
from framewatch.trace.reader import Reader


class Trace(Sequence[Step]):
    """`trace[13]` is step 13. It holds a file open, so close it or use it in a `with` block."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.start = reader.run.start
        self.bits = self.start.bits
        self.notes = reader.notes
        self.findings = [*reader.findings, *((reader.steps - 1, each) for each in reader.end.findings)]
        """Each with the number of its step."""
        self._memo = Memo()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Trace of {self.start.program}, {self.bits}-bit, {len(self)} steps>"

    def close(self) -> None:
        self.reader.close()

    def __len__(self) -> int:
        return self.reader.steps

    def __iter__(self) -> Iterator[Step]:
        return self.steps()

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, int):
            return next(self.steps(index + len(self) if -len(self) <= index < 0 else index))
        numbers = range(len(self))[index]
        if numbers and numbers.step == 1:
            return list(islice(self.steps(numbers.start), len(numbers)))
        return [self[n] for n in numbers]

    def steps(self, first: int = 0) -> Iterator[Step]:
        """From this one on. Going forward like this is much faster than asking for each by its number."""
        reader = self.reader
        state = reader.state_before(first)
        stack = Stack(state.copy(), self._memo) if first else None
        for record in reader.records_from(first):
            reader.apply(state, record)
            before, stack = stack, Stack(state.copy(), self._memo)
            yield Step(before, stack)

    @cached_property
    def end(self) -> Ending:
        return ending(self.reader.end, self[-1].frames)

    def outputs(self) -> Iterator[Output]:
        """What the program wrote, in order, each part with the step that wrote it."""
        for segment in range(len(self.reader.segments)):
            yield from self.reader.output(segment)

    def output(self, stream: str = "stdout") -> bytes:
        return b"".join(each.data for each in self.outputs() if each.stream == stream)

    def events(self, last: int | None = None) -> Iterator[Event]:
        """As `watch` gives them, up to the step `last`."""
        yield self.start
        notes, outputs = deque[Note](self.notes), self.outputs()
        output = next(outputs, None)
        for step in self:
            while notes and notes[0].step <= step.n:
                yield notes.popleft()
            yield step
            while output and (output.step <= step.n or step.n == len(self) - 1):
                yield output
                output = next(outputs, None)
            if step.n == last and last < len(self) - 1:
                yield ending(End("limit", last + 1), step.frames)
                return
        yield from notes
        yield self.end
