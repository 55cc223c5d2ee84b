"""An ELF file's segments, sections, symbols and imports, at the addresses that the file gives."""

import io
import struct
from functools import cached_property
from typing import Any, NamedTuple

from framewatch import errors
from framewatch.abi import ABIS
from framewatch.binary.pyelftools import ELFFile

FUNCTION, OBJECT, LABEL, FILE = "function", "object", "label", "file"

# pyelftools takes 30 µs for one entry of a table, which is 100 ms for the C library's symbols.
# By width: the format of an entry, and where its name, value, size, information and section are.
_SYMBOL = {32: ("<IIIBxH", (0, 1, 2, 3, 4)), 64: ("<IBxHQQ", (0, 3, 4, 1, 2))}
_RELOCATION = {32: ("<II", 8), 64: ("<QQ8x", 32)}
_KINDS = {0: LABEL, 1: OBJECT, 2: FUNCTION, 4: FILE, 10: FUNCTION}
_DT_RELA, _DT_RELASZ, _DT_REL, _DT_RELSZ = 7, 8, 17, 18
_DT_PLTRELSZ, _DT_PLTGOT, _DT_STRTAB, _DT_SYMTAB, _DT_JMPREL = 2, 3, 5, 6, 23


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, address: int) -> bool:
        return self.start <= address < self.end


class Segment(NamedTuple):
    span: Span
    offset: int
    stored: int
    executable: bool
    writable: bool


class Symbol(NamedTuple):
    name: str
    address: int
    size: int
    kind: str
    exported: bool


def _string(table: bytes, start: int) -> str:
    return table[start : start + 1024].partition(b"\0")[0].decode(errors="replace")


class Elf:
    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        try:
            self.file: Any = ELFFile(io.BytesIO(data))
            self.abi = ABIS[self.file.elfclass]
            headers = [self.file._get_segment_header(n) for n in range(self.file["e_phnum"])]
        except Exception as error:  # pyelftools lets many kinds through on a damaged file
            raise errors.DamagedElf(name, "damaged in its headers") from error
        self.entry: int = self.file["e_entry"]
        self.relocatable = self.file["e_type"] == "ET_DYN"
        self._special = {header.p_type: header for header in headers}
        self.static = "PT_INTERP" not in self._special
        self.segments = [
            Segment(
                Span(each.p_vaddr, each.p_vaddr + each.p_memsz),
                each.p_offset,
                each.p_filesz,
                bool(each.p_flags & 1),
                bool(each.p_flags & 2),
            )
            for each in headers
            if each.p_type == "PT_LOAD"
        ]
        if not self.segments:
            raise errors.DamagedElf(name, "without anything to load")
        self.span = Span(min(s.span.start for s in self.segments), max(s.span.end for s in self.segments))

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` bytes as the file holds them; none where it holds none."""
        for segment in self.segments:
            skip = address - segment.span.start
            if 0 <= skip < segment.stored:
                return self.data[segment.offset + skip : segment.offset + min(skip + size, segment.stored)]
        return b""

    def segment_at(self, address: int) -> Segment | None:
        return next((segment for segment in self.segments if segment.span.holds(address)), None)

    @cached_property
    def _section_headers(self) -> list[Any]:
        try:
            return [self.file._get_section_header(n) for n in range(min(self.file.num_sections(), 4096))]
        except Exception:  # a program runs without its section table
            return []

    @cached_property
    def sections(self) -> dict[str, Any]:
        """Section headers by name."""
        headers = self._section_headers
        if not all(headers) or self.file["e_shstrndx"] >= len(headers):
            return {}
        names = self._contents(headers[self.file["e_shstrndx"]])
        return {_string(names, header.sh_name): header for header in headers}

    def section_span(self, name: str) -> Span:
        header = self.sections.get(name)
        return Span(header.sh_addr, header.sh_addr + header.sh_size) if header else Span(0, 0)

    @cached_property
    def has_dwarf(self) -> bool:
        return ".debug_info" in self.sections or ".zdebug_info" in self.sections

    @cached_property
    def symbols(self) -> list[Symbol]:
        """The defined ones, in the file's order."""
        header = self.sections.get(".symtab") or self.sections.get(".dynsym")
        if header is None or header.sh_link >= len(self._section_headers):
            return []
        names = self._contents(self._section_headers[header.sh_link])
        layout, (name, value, size, info, section) = _SYMBOL[self.abi.bits]
        found = (
            Symbol(_string(names, row[name]), row[value], row[size], _KINDS[row[info] & 15], row[info] > 15)
            for row in _rows(layout, self._contents(header))
            if row[info] & 15 in _KINDS and (0 < row[section] < 0xFF00 or row[info] & 15 == 4)
        )
        return [symbol for symbol in found if symbol.name]

    @cached_property
    def _dynamic(self) -> dict[int, int]:
        header = self._special.get("PT_DYNAMIC")
        table = self.data[header.p_offset : header.p_offset + header.p_filesz] if header else b""
        return dict(_rows("<2" + self.abi.word_code, table))

    @property
    def got(self) -> int:
        return self._dynamic.get(_DT_PLTGOT, 0)

    @cached_property
    def imports(self) -> dict[int, str]:
        """The name that the loader resolves into each word of the global offset table."""
        tags, (layout, shift) = self._dynamic, _RELOCATION[self.abi.bits]
        entry = struct.calcsize(_SYMBOL[self.abi.bits][0])
        found = {}
        for start, size in ((_DT_JMPREL, _DT_PLTRELSZ), (_DT_RELA, _DT_RELASZ), (_DT_REL, _DT_RELSZ)):
            for place, info in _rows(layout, self.read(tags.get(start, 0), tags.get(size, 0))):
                if number := info >> shift:
                    name = int.from_bytes(self.read(tags.get(_DT_SYMTAB, 0) + number * entry, 4), "little")
                    found[place] = _string(self.read(tags.get(_DT_STRTAB, 0) + name, 1024), 0)
        if self.static:  # a word of the table is filled by a resolver that bears the function's name
            names = {each.address: each.name for each in sorted(self.symbols, key=lambda s: -len(s.name))}
            table = self.sections.get(".rela.plt") or self.sections.get(".rel.plt")
            for place, *rest in _rows(layout.replace("8x", "Q"), self._contents(table) if table else b""):
                resolver = rest[1] if rest[1:] else int.from_bytes(self.read(place, 4), "little")
                found |= {place: names[resolver]} if resolver in names and place not in found else {}
        return found

    def _contents(self, header: Any) -> bytes:
        return self.data[header.sh_offset : header.sh_offset + header.sh_size]


def _rows(layout: str, table: bytes) -> list[Any]:
    return list(struct.iter_unpack(layout, table[: len(table) - len(table) % struct.calcsize(layout)]))
