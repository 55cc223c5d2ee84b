"""Read the memory that a move of the process may have changed.

Both steppers read through this, so their traces are alike. It also runs in gdb's Python, which may be old
and has the standard library alone.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Accesses = Sequence[tuple[int | None, int | None, int, int, int]]
    """Each a base, an index, a scale, a displacement and a size."""

BLOCK_BITS = 14
_BELOW_SP = 160
"""The red zone, and a little more for leftovers."""
_SAMPLES, _SAMPLE_SIZE = 6, 128
_LONGEST_STORE = 1 << 16
"""Off the stack; only the start of a longer `rep` store is kept."""
_DIRECTION_FLAG = 0x400
_SHARED = ("bottom", "low", "top", "writable", "watched", "stdin")
AX, CX, DX, SI, DI, PC, FLAGS, SP = range(-8, 0)


class Probe:
    """Watches one stack from `low` up to `top`; it may grow down to `bottom`."""

    def __init__(self, memory: int, word: int) -> None:
        self.memory, self.word, self.mask = memory, word, (1 << 8 * word) - 1
        self.bottom = self.low = self.top = 0
        self.writable: list[tuple[int, int]] = []
        """The heap and the program's data."""
        self.watched: list[tuple[int, int]] = []
        """(address, size) of what the last library calls were given or gave back there."""
        self.stdin: int | None = None
        """Once standard input has been read from: the address of glibc's FILE for it, or 0."""
        self.blocks: dict[int, bytes] = {}
        """Parts of a large stack as last reported, so that they need not be reported again."""
        self.reported: set[int] = set()
        """The blocks that the other stepper's probe no longer knows the last report of."""

    def hand_over(self) -> dict[str, Any]:
        """What the other stepper's probe needs in order to go on from here."""
        reported, self.reported = self.reported, set()
        return {"reported": reported, **{name: getattr(self, name) for name in _SHARED}}

    def take_over(self, handed: dict[str, Any]) -> None:
        vars(self).update({name: handed[name] for name in _SHARED})
        for block in handed["reported"]:
            self.blocks.pop(block, None)

    def read(self, address: int, size: int) -> bytes:
        """As many of these bytes as are mapped. Raises `ProcessLookupError` once the process has gone."""
        try:
            data = os.pread(self.memory, size, address)
        except (OSError, OverflowError):
            return b""
        if size and not data:  # an unmapped address gives EIO instead
            raise ProcessLookupError
        return data

    def word_at(self, address: int) -> int:
        return int.from_bytes(self.read(address, self.word), "little")

    def stored(self, stores: Accesses, before: Sequence[int]) -> list[tuple[int, bytes]]:
        """Read back an instruction's stores."""
        found = []
        for address, size in self._spans(stores, before):
            found.append((address, self.read(address, size)))
            self.forget(address, size)
        return found

    def covered(
        self, accesses: Accesses, before: Sequence[int], traps: Collection[int], repeats: bool
    ) -> list[int]:
        """The breakpoints that an instruction is about to read or write as the program's own bytes."""
        found: list[int] = []
        for start, size in self._spans(accesses, before):
            if repeats:
                found += [each for each in traps if 0 <= each - start < size * before[CX]]
            else:
                found += [each for each in range(start, start + size) if each in traps]
        return found

    def argument(self, left: Sequence[int], position: int) -> int:
        """One of a function's first three, from the registers at its entry."""
        if self.word == 8:
            return left[(DI, SI, DX)[position]]
        return self.word_at(left[SP] + 4 + 4 * position)

    def repeated(self, size: int, before: Sequence[int], after: Sequence[int]) -> list[tuple[int, bytes]]:
        """Read back what a `rep` instruction stored in elements of this size."""
        length = abs(after[DI] - before[DI])
        start = after[DI] + size if before[FLAGS] & _DIRECTION_FLAG else before[DI]
        self.forget(start, length)
        length = length if self.bottom <= start < self.top else min(length, _LONGEST_STORE)
        return [(start, self.read(start, length))] if length else []

    def exposed(self, sp: int) -> list[tuple[int, bytes]]:
        """What has come into view because the stack pointer fell."""
        low = self._low_for(sp)
        if low >= self.low or not self.bottom <= sp <= self.top:
            return []
        end, self.low = self.low, low
        self.forget(low, end - low)
        return [(low, self._read_stack(low, end))]

    def swept(self, sp: int) -> list[tuple[int, bytes]]:
        """All that code we did not watch may have changed on the stack."""
        if self.bottom <= sp <= self.top:
            self.low = self._low_for(sp)
        found, start = [], self.low
        while start < self.top:
            block = start >> BLOCK_BITS
            end = min((block + 1) << BLOCK_BITS, self.top)
            data = self._read_stack(start, end)
            if self.blocks.get(block) != data:
                found.append((start, data))
                self.forget(start, 0)
                if len(data) == 1 << BLOCK_BITS:
                    self.blocks[block] = data
            start = end
        return found

    def sampled(self, left: Sequence[int], after: Sequence[int]) -> tuple[tuple[int, bytes], ...]:
        """Memory off the stack that recent library calls dealt with. `left` is this one's entry."""
        for pointer in (self.argument(left, 1), self.argument(left, 0), after[AX]):
            for start, end in self.writable:
                if start <= pointer < end:
                    others = [each for each in self.watched if each[0] != pointer]
                    self.watched = [*others[1 - _SAMPLES :], (pointer, min(end - pointer, _SAMPLE_SIZE))]
        return tuple(sorted((address, self.read(address, size)) for address, size in self.watched))

    def unread(self) -> int:
        """The bytes that stdio has fetched from standard input and not yet handed out."""
        if not self.stdin:
            return 0
        return self.word_at(self.stdin + 2 * self.word) - self.word_at(self.stdin + self.word)

    def forget(self, address: int, size: int) -> None:
        for block in range(address >> BLOCK_BITS, ((address + size) >> BLOCK_BITS) + 1):
            self.blocks.pop(block, None)
            self.reported.add(block)

    def _spans(self, accesses: Accesses, before: Sequence[int]) -> Iterator[tuple[int, int]]:
        for base, scaled, scale, address, size in accesses:
            if base is not None:
                address += before[base]
            if scaled is not None:
                address += before[scaled] * scale
            yield address & self.mask, size

    def _low_for(self, sp: int) -> int:
        return max((sp - _BELOW_SP) & -256, self.bottom)

    def _read_stack(self, start: int, end: int) -> bytes:
        data = self.read(start, end - start)
        if len(data) == end - start:
            return data
        # The kernel has not grown the stack this far yet; when it does, the new pages hold zeros.
        pages = (self.read(page, 4096).ljust(4096, b"\0") for page in range(start & -4096, end, 4096))
        return b"".join(pages)[start & 4095 :][: end - start]


def drained(terminal: int) -> bytes:
    """What the program has written to one of its terminals since the last time, up to a megabyte."""
    parts: list[bytes] = []
    try:
        while len(parts) < 256 and (not parts or parts[-1]):
            parts.append(os.read(terminal, 4096))
    except OSError:
        pass
    return b"".join(parts)
