"""Call-frame information from `.eh_frame`: where functions lie, and how to find their callers."""

import io
from bisect import bisect_right
from functools import cached_property
from typing import Any

from framewatch.binary.elf import Elf, Span
from framewatch.binary.expression import parsed, structs
from framewatch.binary.pyelftools import DW_CFA, FDE, CallFrameInfo
from framewatch.binary.types import Expression


class Cfi:
    def __init__(self, elf: Elf) -> None:
        self._elf = elf

    @cached_property
    def spans(self) -> list[Span]:
        return [_span(entry) for entry in self._entries]

    def span_at(self, address: int) -> Span | None:
        n = bisect_right(self.spans, address, key=lambda span: span.start) - 1
        return self.spans[n] if n >= 0 and self.spans[n].holds(address) else None

    def row_at(self, address: int) -> dict[Any, Any] | None:
        """The rules in force: `cfa`, and one for each saved register by its DWARF number."""
        span = self.span_at(address)
        if span is None:
            return None
        entry = self._entries[bisect_right(self.spans, span) - 1]
        # pyelftools cannot decode this one, which 32-bit C++ emits and which changes no rule.
        entry.instructions = [each for each in entry.instructions if each.opcode != DW_CFA.GNU_args_size]
        try:
            rows = entry.get_decoded().table
        except Exception:  # damaged rules are no rules
            return None
        return next((row for row in reversed(rows) if row["pc"] <= address), None)

    def expression(self, code: list[int]) -> Expression:
        return parsed(code, structs(self._elf.abi))

    @cached_property
    def _entries(self) -> list[Any]:
        start, end = self._elf.section_span(".eh_frame")
        data = self._elf.read(start, end - start)
        try:
            table = CallFrameInfo(
                io.BytesIO(data), len(data), start, structs(self._elf.abi), for_eh_frame=True
            )
            return sorted((entry for entry in table.get_entries() if isinstance(entry, FDE)), key=_span)
        except Exception:  # pyelftools lets many kinds through on a damaged table
            return []


def _span(entry: Any) -> Span:
    return Span(entry["initial_location"], entry["initial_location"] + entry["address_range"])
