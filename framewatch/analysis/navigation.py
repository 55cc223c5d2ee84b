"""Where a debugger's commands lead in a trace, forward or back.

A step's place is that of the instruction that runs next, as in gdb. A search reads the outline of each
segment, and opens only those that may hold its answer.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from framewatch.abi import PC
from framewatch.binary.dwarf import Line
from framewatch.trace.chunks import Summary
from framewatch.trace.outline import Turn
from framewatch.trace.reader import Reader
from framewatch.trace.state import State, mark_of

FORWARD, BACK = 1, -1
Worth = Callable[[Summary], bool]
"""Whether a segment may hold the answer."""


def instruction(reader: Reader, step: int, direction: int) -> int:
    """gdb's `stepi`. Like the other moves, it stops at either end of the trace."""
    return _within(reader, step + direction)


def over(reader: Reader, step: int, direction: int) -> int:
    """gdb's `nexti`: one instruction, where a whole call counts as one."""
    depth = depth_at(reader, step)

    def worth(summary: Summary) -> bool:
        outline = summary.outline
        return outline.kept < depth or (outline.kept == depth and outline.low < outline.high)

    found = (steps[0] for steps, level in _stretches(reader, step, direction, worth) if level <= depth)
    return _within(reader, next(found, direction * reader.steps))


def out(reader: Reader, step: int, direction: int) -> int:
    """gdb's `finish`: to the step that ends the innermost frame, or to the one before it began."""
    return _within(reader, _frame_limit(reader, step, direction))


def line_into(reader: Reader, step: int, direction: int) -> int:
    """gdb's `step`. Where there is no source line, it moves by an instruction."""
    return _by_line(reader, step, direction, into=True)


def line_over(reader: Reader, step: int, direction: int) -> int:
    """gdb's `next`."""
    return _by_line(reader, step, direction, into=False)


def nearest(steps: Sequence[int], step: int, direction: int) -> int | None:
    """The next of some sorted steps, such as those with a finding."""
    n = bisect_right(steps, step) if direction == FORWARD else bisect_left(steps, step) - 1
    return steps[n] if 0 <= n < len(steps) else None


def last_write(state: State, address: int, size: int) -> int | None:
    """The latest step, up to the state's own, that wrote any of these stack bytes."""
    mark = mark_of(state.newest(address, size)[0])
    return mark.step if mark else None


def depth_at(reader: Reader, step: int) -> int:
    """How many frames are live after a step."""
    number = reader.segment_of(step)
    found = reader.turns(number)
    n = bisect_right(found, step, key=lambda turn: turn.step)
    return found[n - 1].depth if n else reader.segments[number].summary.outline.depth


def turns(reader: Reader, step: int, direction: int, worth: Worth) -> Iterator[Turn]:
    """The calls and returns from a step on, its own included."""
    for number in _segments(reader, step, direction, worth):
        yield from (turn for turn in reader.turns(number)[::direction] if (turn.step - step) * direction >= 0)


def _within(reader: Reader, step: int) -> int:
    return max(0, min(step, reader.steps - 1))


def _segments(reader: Reader, step: int, direction: int, worth: Worth) -> Iterator[int]:
    numbers = range(reader.segment_of(step), len(reader.segments) if direction == FORWARD else -1, direction)
    return (number for number in numbers if worth(reader.segments[number].summary))


def _stretches(reader: Reader, step: int, direction: int, worth: Worth) -> Iterator[tuple[range, int]]:
    """The steps beyond one, in the order met, in runs of one depth within one segment."""
    for number in _segments(reader, step, direction, worth):
        first, summary, _ = reader.segments[number]
        starts = [(first, summary.outline.depth), *((turn.step, turn.depth) for turn in reader.turns(number))]
        ends = [*(start for start, _ in starts[1:]), first + summary.steps]
        for (start, depth), end in list(zip(starts, ends, strict=True))[::direction]:
            steps = range(max(start, step + 1), end) if direction == FORWARD else range(start, min(end, step))
            if steps:
                yield steps[::direction], depth


def _frame_limit(reader: Reader, step: int, direction: int) -> int:
    """The nearest step at which the innermost frame is not live, which may lie outside the trace."""
    depth = depth_at(reader, step)
    for turn in turns(reader, step, direction, lambda summary: summary.outline.kept < depth):
        if turn.kept < depth and (direction == BACK or turn.step > step):
            return turn.step - (direction == BACK)
    return reader.steps if direction == FORWARD else -1


def _by_line(reader: Reader, step: int, direction: int, into: bool) -> int:
    if direction == FORWARD:
        return _within(reader, _off_line(reader, step, FORWARD, into))
    # Going back ends where going forward would have stopped: at the start of a line.
    inside = (instruction if into else over)(reader, step, BACK)
    outside = _off_line(reader, inside, BACK, into)
    if into or outside < 0 or depth_at(reader, outside) < depth_at(reader, inside):
        return outside + 1
    return min(over(reader, outside, FORWARD), inside)


def _off_line(reader: Reader, step: int, direction: int, into: bool) -> int:
    """The nearest step on another line or in another frame, which may lie outside the trace."""
    line_at: Callable[[int], Line | None] = cache(reader.run.program.line_at)
    line, depth = line_at(_pc(reader, step)), depth_at(reader, step)
    limit = _frame_limit(reader, step, direction)

    @cache
    def strays(low: int, high: int) -> bool:
        return line is None or any(line_at(address) != line for address in range(low, high))

    def worth(summary: Summary) -> bool:
        outline = summary.outline
        if outline.kept < depth or (into and (bool(summary.functions) or outline.depth > depth)):
            return True
        return outline.kept == depth and strays(outline.low, outline.high)

    for steps, level in _stretches(reader, step, direction, worth):
        if (steps[0] - limit) * direction >= 0:
            break
        if level == depth:
            number = reader.segment_of(steps[0])
            records, first = reader.records(number), reader.segments[number].first
            for n in steps:
                if line is None or line_at(records[n - first].registers[PC]) != line:
                    return n
        elif into:
            return steps[0]
    return limit


def _pc(reader: Reader, step: int) -> int:
    return next(reader.records_from(step)).registers[PC]
