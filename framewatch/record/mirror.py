"""The recorder's copy of the stack, against which it finds what unwatched code wrote."""

import re
from collections.abc import Iterator, Sequence

from framewatch.trace import facts
from framewatch.trace.facts import Write
from framewatch.trace.pages import Pages

_CHANGED = re.compile(rb"[^\0]+")
_NEARLY_CHANGED = re.compile(rb"[^\0]+(?:\0{1,7}[^\0]+)*")
"""Joins the bytes of one pointer, where no variable can be blamed wrongly."""


class Mirror(Pages):
    __slots__ = ()

    def take_in(self, seen: Sequence[tuple[int, bytes]], scratch: int, live: int, kind: int) -> list[Write]:
        """What differs in these readings: `kind` from `live` up, SCRATCH down to `scratch`, else FOUND."""
        writes: list[Write] = []
        for start, data in seen:
            old = self.read(start, len(data))
            if old == data:
                continue
            self.write(start, data)
            changed = int.from_bytes(old, "little") ^ int.from_bytes(data, "little")
            difference = changed.to_bytes((changed.bit_length() + 7) // 8, "little")
            same = len(difference) - len(difference.lstrip(b"\0"))  # quicker than searching through them
            low, middle = max(min(scratch, live) - start, same), max(live - start, same)
            parts = (same, low, facts.FOUND), (low, middle, facts.SCRATCH), (middle, len(difference), kind)
            for first, last, how in parts:
                if first < (last := min(last, len(difference))):
                    pattern = _CHANGED if how == facts.LIBRARY else _NEARLY_CHANGED
                    runs = pattern.finditer(difference, first, last)
                    writes += [(start + run.start(), data[run.start() : run.end()], how) for run in runs]
        return writes

    def text(self, address: int, end: int) -> bytes:
        """The C string at an address, cut short at `end`."""
        return b"".join(self._until_nul(address, end))

    def _until_nul(self, address: int, end: int) -> Iterator[bytes]:
        for start in range(address, end, 256):
            part, nul, _ = self.read(start, min(256, end - start)).partition(b"\0")
            yield part
            if nul:
                return
