"""Share a terminal among the panes. Those that have no room of their own take turns, as tabs."""

from collections.abc import Sequence
from typing import NamedTuple

PANES = ("story", "stack", "source", "code", "registers", "memory", "map", "output", "calls")
"""Each one's index is its key."""

Column = Sequence[tuple[str, int]]
"""From the top down: the panes that share a box, and the box's weight."""

_WIDE = 124
# The least width and height, and the columns. The story heads the first column.
_LAYOUTS: Sequence[tuple[int, int, Sequence[Column]]] = (
    (
        _WIDE,
        40,
        (
            (("stack", 7), ("memory map", 3)),
            (("source", 12), ("code", 11), ("registers", 7), ("output", 7), ("calls", 11)),
        ),
    ),
    (_WIDE, 0, ((("stack", 1),), (("source code", 1), ("registers memory map output calls", 1)))),
    (0, 36, ((("stack", 2), ("source code", 1), ("registers memory map output calls", 1)),)),
    (0, 0, ((("stack", 2), ("source code registers memory map output calls", 1)),)),
)
_STACK_WIDTHS = 80, 104
_IN_FOCUS = {"memory": 9, "map": 9, "calls": 9}
"""The least height of the panes that are little use in a few lines."""


class Box(NamedTuple):
    panes: Sequence[str]
    height: int
    """With its heading."""


def columns(width: int, height: int) -> list[tuple[int, Column]]:
    """Each with its width. A rule stands between two."""
    found = next(each for least, lowest, each in _LAYOUTS if width >= least and height >= lowest)
    if len(found) == 1:
        return [(width, found[0])]
    first = max(_STACK_WIDTHS[0], min(width * 4 // 7, _STACK_WIDTHS[1]))
    return [(first, found[0]), (width - first - 1, found[1])]


def boxes(column: Column, height: int, focus: str) -> list[Box]:
    """The first takes what is left over, and gives some up to another that is in focus and cramped."""
    total = sum(weight for _, weight in column)
    found = [Box(names.split(), height * weight // total) for names, weight in column[1:]]
    roomy = min(_IN_FOCUS.get(focus, 0), height // 2) if len(found) == 1 else 0
    found = [Box(box.panes, max(box.height, roomy * (focus in box.panes))) for box in found]
    return [Box(column[0][0].split(), height - sum(box.height for box in found)), *found]
