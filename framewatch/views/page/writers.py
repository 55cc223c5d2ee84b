"""Who last wrote a slot, and whether that was damage, at a cost that does not grow with its size."""

from bisect import bisect_left
from collections.abc import Iterable

from framewatch.stack.contents import READ_WHOLE
from framewatch.trace import facts
from framewatch.trace.facts import Finding
from framewatch.trace.state import Mark, State, mark_of

_CHUNK = 1 << 16


class Writers:
    """Show it every step, in order."""

    def __init__(self, findings: Iterable[tuple[int, Finding]]) -> None:
        hits = [(each.address, n, each) for n, each in findings if each.address and each.new is not None]
        self._hits = sorted(hits, key=lambda hit: hit[:2])
        self._latest: dict[tuple[int, int], int] = {}
        """For the bounds of each large slot that was asked about, the address in it that was written last."""

    def follow(self, state: State) -> None:
        for address, data, kind in state.record.writes:
            if kind not in (facts.FOUND, facts.LENT):
                for low, high in self._latest:
                    if low - len(data) < address < high:
                        self._latest[low, high] = max(address, low)

    def last(self, state: State, address: int, size: int) -> Mark | None:
        """None where no byte of it has been written since the trace began."""
        if size <= READ_WHOLE:
            return mark_of(state.newest(address, size)[0])
        end = address + size
        if (address, end) not in self._latest:
            chunks = (state.newest(at, min(_CHUNK, end - at)) for at in range(address, end, _CHUNK))
            self._latest[address, end] = max(chunks)[1]
        return mark_of(state.newest(self._latest[address, end], 1)[0])

    def damage(self, state: State, address: int, size: int, since: int) -> Finding | None:
        """An overwrite after the step `since`, of which these bytes still hold a part."""
        first, end = (bisect_left(self._hits, at, key=lambda hit: hit[0]) for at in (address, address + size))
        for at, n, finding in self._hits[first:end]:
            if since < n <= state.n:
                marks = map(mark_of, set(state.packed_marks(at, min(finding.size, READ_WHOLE))))
                if any(mark and mark.step == n for mark in marks):
                    return finding
        return None
