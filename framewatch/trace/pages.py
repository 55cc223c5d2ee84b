"""Sparse memory that is cheap to copy."""

from collections.abc import Callable, Iterator


class Pages:
    """Bytes by address, zero until written. Copies share a page until one of them writes to it."""

    __slots__ = ("_beneath", "_bits", "_blank", "_mask", "_own", "_shared_table", "table")

    def __init__(
        self,
        bits: int,
        table: dict[int, bytes | bytearray] | None = None,
        beneath: Callable[[int], bytes | None] = lambda _: None,
    ) -> None:
        """`beneath` is asked for a page that the table lacks."""
        self._beneath = beneath
        self._bits, self._mask, self._blank = bits, (1 << bits) - 1, _BLANK[: 1 << bits]
        self.table = {} if table is None else table
        self._shared_table = table is not None
        self._own: dict[int, bytearray] = {}

    def copy(self) -> Pages:
        """After this, a page that either side writes is a new object in its `table`."""
        self._own, self._shared_table = {}, True
        return Pages(self._bits, self.table, self._beneath)

    def read(self, address: int, size: int) -> bytes:
        start = address & self._mask
        if start + size <= self._mask:
            return bytes(self._page(address >> self._bits)[start : start + size])
        return b"".join(self._page(page)[start:end] for page, start, end in self._parts(address, size))

    def write(self, address: int, data: bytes) -> None:
        start, page = address & self._mask, self._own.get(address >> self._bits)
        end = start + len(data)
        if page is not None and end <= self._mask:
            page[start:end] = data
            return
        if self._shared_table:
            self.table, self._shared_table = dict(self.table), False
        done = 0
        for number, start, end in self._parts(address, len(data)):
            if number not in self._own:
                self.table[number] = self._own[number] = bytearray(self._page(number))
            self._own[number][start:end] = data[done : done + end - start]
            done += end - start

    def _page(self, number: int) -> bytes | bytearray | memoryview:
        return self.table.get(number) or self._beneath(number) or self._blank

    def _parts(self, address: int, size: int) -> Iterator[tuple[int, int, int]]:
        end = address + size
        while address < end:
            start = address & self._mask
            length = min(end - address, self._mask + 1 - start)
            yield address >> self._bits, start, start + length
            address += length


_BLANK = memoryview(bytes(1 << 16))
