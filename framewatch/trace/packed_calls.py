"""The live calls of a restored state, each decoded when it is first looked at.

A view shows a few frames of a stack that may be 100,000 deep, and decoding them all would be most of a seek.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Raw

from framewatch.trace.state import Call


class PackedCalls(list[Any]):
    """Reads as a list of `Call`. Its copies give the same object for the same call, which callers rely on."""

    def __init__(self, calls: Iterable[Raw | Call], decode: Callable[[Raw], Call]) -> None:
        super().__init__(calls)
        self._decode = decode
        self._decoded: dict[int, tuple[Raw, Call]] = {}

    def __getitem__(self, index: Any) -> Any:
        found = list.__getitem__(self, index)
        if type(found) is Call:
            return found
        return list(map(self._call, found)) if isinstance(index, slice) else self._call(found)

    def __iter__(self) -> Iterator[Call]:
        return map(self._call, super().__iter__())

    def __reversed__(self) -> Iterator[Call]:
        return map(self._call, super().__reversed__())

    def copy(self) -> PackedCalls:
        twin = PackedCalls(super().copy(), self._decode)
        twin._decoded = self._decoded
        return twin

    def _call(self, item: Raw | Call) -> Call:
        if isinstance(item, Call):
            return item
        if id(item) not in self._decoded:
            self._decoded[id(item)] = item, self._decode(item)
        return self._decoded[id(item)][1]
