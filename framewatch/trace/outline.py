"""An index of a segment's calls and returns, so that stepping over a call need not decode its steps."""

from collections.abc import Sequence

from framewatch.abi import PC
from framewatch.trace import facts
from framewatch.trace.facts import Fact, Record


class Turn(Fact, frozen=True):
    """A step that calls or returns."""

    step: int
    kept: int
    """How many frames outlive it."""
    entered: tuple[int | str, ...] = ()
    """The frames that it begins: each function's address, or a library function's name."""
    library: str | None = None
    """A library call that began and ended within it."""

    @property
    def depth(self) -> int:
        return self.kept + len(self.entered)


class Outline(Fact, frozen=True):
    """Enough of a segment for a search to pass it by."""

    depth: int = 0
    """Before its first step."""
    kept: int = 0
    """How many frames outlive all its steps."""
    low: int = 0
    high: int = 0
    """The instruction pointer stays from `low` to below `high` while only those frames are live."""
    libraries: tuple[str, ...] = ()


def outlined(records: Sequence[Record], last: int, depth: int) -> tuple[Outline, list[Turn]]:
    """`last` is the number of the last record's step, and `depth` the count of frames after it."""
    turns, first = [], last + 1 - len(records)
    for n in reversed([n for n, each in enumerate(records) if each.entered or each.dropped or each.library]):
        record = records[n]
        kept = depth - len(record.entered)
        entered = tuple(
            [each.name or "?" if each.kind == facts.IN_LIBRARY else each.function for each in record.entered]
        )
        whole = record.library.name if record.library and not (entered or record.dropped) else ""
        turns.append(Turn(first + n, kept, entered, whole or None))
        depth = kept + record.dropped
    turns.reverse()
    kept = min([depth, *[turn.kept for turn in turns]])
    starts = [(0, depth), *[(turn.step - first, turn.depth) for turn in turns], (len(records), -1)]
    pcs = [
        record.registers[PC]
        for n, (start, level) in enumerate(starts)
        if level == kept
        for record in records[start : starts[n + 1][0]]
    ]
    names = {each for turn in turns for each in (*turn.entered, turn.library) if isinstance(each, str)}
    return Outline(depth, kept, min(pcs, default=0), max(pcs, default=-1) + 1, tuple(sorted(names))), turns
