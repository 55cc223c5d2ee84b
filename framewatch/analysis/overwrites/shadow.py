"""Remember, for each byte of memory, which byte of the input it came from.

Each byte of the input has a *label*. The labels of a run of bytes are packed into one integer, the first
byte's lowest, so that they move, shift and truncate just as the value does. Zero means "not input".
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from operator import sub
from typing import NamedTuple

from framewatch.trace.facts import InputPlace

LABEL_BITS = 32
MIXED = 1
"""Of a value worked out from several bytes of the input, which has no one offset."""
STDIN = 1 << 24
"""The label of standard input's first byte. From here on, no label's top byte is zero."""
_STRINGS = 1 << 31
_WIDTH = LABEL_BITS // 8
_PAGE_BITS = 8
_PAGE = 1 << _PAGE_BITS
_LABELLED = re.compile(rb"[^\0]+")
_MOST_SOURCES = 20_000


def counting(first: int, size: int) -> int:
    """The labels of consecutive bytes of the input."""
    return int.from_bytes(array("I", range(first, first + size)), "little")


def repeating(label: int, size: int) -> int:
    return label and int.from_bytes(array("I", [label]) * size, "little")


def part(labels: int, offset: int, size: int) -> int:
    return labels >> LABEL_BITS * offset & (1 << LABEL_BITS * size) - 1


def runs(labels: int) -> Iterator[tuple[int, int, int]]:
    """The offset, size and first label of each stretch of consecutive input."""
    packed = labels.to_bytes(-(-labels.bit_length() // LABEL_BITS) * _WIDTH, "little")
    each = memoryview(packed).cast("I")
    for stretch in _LABELLED.finditer(packed[_WIDTH - 1 :: _WIDTH]):
        offset, end = stretch.span()
        for _, same in groupby(map(sub, each[offset:end], count())):
            size = len(list(same))
            yield offset, size, each[offset]
            offset += size


class Shadow:
    """Only the pages that have held input take room."""

    def __init__(self) -> None:
        self._pages: dict[int, bytearray] = {}

    def get(self, address: int, size: int) -> int:
        start = address % _PAGE
        if start + size <= _PAGE:
            page = self._pages.get(address >> _PAGE_BITS)
            return int.from_bytes(page[start * _WIDTH : (start + size) * _WIDTH], "little") if page else 0
        found = bytearray()
        for at, length in self._held(address, size):
            found += bytes((at - address) * _WIDTH - len(found))
            found += self.get(at, length).to_bytes(length * _WIDTH, "little")
        return int.from_bytes(found, "little")

    def put(self, address: int, size: int, labels: int) -> None:
        start = address % _PAGE
        if start + size <= _PAGE:
            page = self._pages.get(address >> _PAGE_BITS)
            if labels and not page:
                page = self._pages[address >> _PAGE_BITS] = bytearray(_PAGE * _WIDTH)
            if page:
                page[start * _WIDTH : (start + size) * _WIDTH] = labels.to_bytes(size * _WIDTH, "little")
            return
        for at, length in self._held(address, size):
            self.put(at, length, 0)
        used = -(-labels.bit_length() // LABEL_BITS)
        packed = labels.to_bytes(used * _WIDTH, "little")
        for number in range(address >> _PAGE_BITS, ((address + used - 1) >> _PAGE_BITS) + 1):
            at, length = _within(number, address, used)
            skip = (at - address) * _WIDTH
            self.put(at, length, int.from_bytes(packed[skip : skip + length * _WIDTH], "little"))

    def _held(self, address: int, size: int) -> list[tuple[int, int]]:
        numbers = range(address >> _PAGE_BITS, ((address + size - 1) >> _PAGE_BITS) + 1)
        few = numbers if len(numbers) < len(self._pages) else sorted(self._pages)
        return [_within(n, address, size) for n in few if n in numbers and n in self._pages]


def _within(page: int, address: int, size: int) -> tuple[int, int]:
    start = max(address, page << _PAGE_BITS)
    return start, min(address + size, (page + 1) << _PAGE_BITS) - start


class Source(NamedTuple):
    first: int
    """The label of its first byte."""
    name: str
    text: bytes | bytearray
    offsets: tuple[int, ...] = (0,)
    """Where `text` stands in the input that `name` names; several, where that is ambiguous."""


class Sources:
    """Hands out labels, and tells what each stands for."""

    def __init__(self, stdin: bytearray) -> None:
        self._all, self._firsts, self._next = [Source(STDIN, "stdin", stdin)], [STDIN], _STRINGS

    def add(self, name: str, text: bytes, offsets: Sequence[int] = (0,)) -> int:
        """The labels of some more input; none once there is too much to remember."""
        first = self._next
        if len(self._all) >= _MOST_SOURCES or (first + len(text)) >> LABEL_BITS:
            return 0
        self._all.append(Source(first, name, text, tuple(offsets)))
        self._firsts.append(first)
        self._next += len(text) + 1
        return counting(first, len(text))

    def of(self, label: int) -> Source:
        return self._all[bisect_right(self._firsts, label) - 1]

    def text(self, label: int, size: int) -> bytes:
        source = self.of(label)
        start = label - source.first
        return bytes(source.text[start : start + size])

    def place(self, label: int) -> InputPlace:
        first, name, _, offsets = self.of(label)
        if len(offsets) == 1:
            return InputPlace(name, offsets[0] + label - first)
        best, *others = (offset + label - first for offset in offsets)
        return InputPlace(name, best, tuple(others))

    def places(self, address: int, labels: int) -> tuple[tuple[int, int, InputPlace], ...]:
        """As `Record.inputs` has them."""
        if not labels >> LABEL_BITS:
            return ((address, 1, self.place(labels)),) if labels >= STDIN else ()
        return tuple((address + offset, size, self.place(label)) for offset, size, label in runs(labels))
