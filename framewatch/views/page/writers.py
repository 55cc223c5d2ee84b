"""Who last wrote a run of bytes, at a cost that does not grow with its size."""

from framewatch.stack.contents import READ_WHOLE
from framewatch.trace import facts
from framewatch.trace.state import LENT, Mark, State, mark_of

_CHUNK = 1 << 16


class Writers:
    """Show it every step, in order."""

    def __init__(self) -> None:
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
            return mark_of(_newest(state, address, size)[0])
        end = address + size
        if (address, end) not in self._latest:
            chunks = (_newest(state, at, min(_CHUNK, end - at)) for at in range(address, end, _CHUNK))
            self._latest[address, end] = max(chunks)[1]
        return mark_of(_newest(state, self._latest[address, end], 1)[0])


def _newest(state: State, address: int, size: int) -> tuple[int, int]:
    """The packed mark of the latest write, and its address. Lending an address is no write."""
    marks = state.packed_marks(address, size)
    for packed in sorted(set(marks), reverse=True):
        if (mark := mark_of(packed)) and mark.owner != LENT:
            return packed, address + marks.index(packed)
    return 0, address
