"""The calls of a run, read from its index only as far as they are asked for."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from framewatch.analysis.navigation import FORWARD, turns
from framewatch.trace.chunks import Summary
from framewatch.trace.outline import Turn
from framewatch.trace.reader import Reader


class Node(NamedTuple):
    """One call. Nodes sort in the order of the tree, each before the calls that it makes."""

    step: int
    """At which it began."""
    depth: int
    """From 1, for the outermost."""
    name: str
    library: bool


def around(reader: Reader, step: int, depth: int, direction: int) -> Iterator[Node]:
    """The tree on one side of a step, nearest first, with only the `depth` live calls unfolded.

    What begins at the step itself lies behind it.
    """
    deepest = depth + 1

    def worth(summary: Summary) -> bool:
        return summary.outline.kept < deepest and bool(summary.functions or summary.outline.libraries)

    for turn in turns(reader, step, direction, worth):
        if turn.kept < deepest and (turn.step, direction) != (step, FORWARD):
            for node in _begun(reader, turn, deepest)[::direction]:
                if node.depth <= deepest:
                    deepest = node.depth
                    yield node


def has_callees(reader: Reader, node: Node) -> bool:
    for turn in turns(reader, node.step, FORWARD, lambda summary: summary.outline.kept <= node.depth):
        if turn.step > node.step and turn.kept < node.depth:
            return False
        if turn.depth > node.depth or (turn.library and turn.kept == node.depth):
            return True
    return False


def called(reader: Reader) -> list[str]:
    """The names of the functions that the run entered: its own, then the libraries'."""
    program, summaries = reader.run.program, [segment.summary for segment in reader.segments]
    entries = {entry for summary in summaries for entry in summary.functions}
    libraries = {name for summary in summaries for name in summary.outline.libraries}
    return sorted({program.function(each).name for each in entries if program.is_own(each)}) + sorted(
        libraries
    )


def next_entry(reader: Reader, name: str, step: int) -> int | None:
    """The next step that enters a function, going round past the end. An address serves as a name."""
    wanted = {name, *(function.entry for function in reader.run.program.functions_named(name))}

    def worth(summary: Summary) -> bool:
        return not (wanted.isdisjoint(summary.functions) and wanted.isdisjoint(summary.outline.libraries))

    later = (turn for turn in turns(reader, step, FORWARD, worth) if turn.step > step)
    for turn in chain(later, turns(reader, 0, FORWARD, worth)):
        if turn.library == name or not wanted.isdisjoint(turn.entered):
            return turn.step
    return None


def _begun(reader: Reader, turn: Turn, deepest: int) -> list[Node]:
    begun = (turn.library,) if turn.library else turn.entered[: deepest - turn.kept]
    function = reader.run.program.function
    return [
        Node(turn.step, depth, each, True)
        if isinstance(each, str)
        else Node(turn.step, depth, function(each).name, False)
        for depth, each in enumerate(begun, turn.kept + 1)
    ]
