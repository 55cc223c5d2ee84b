"""A file's debug information: functions, their variables and scopes, and source lines."""

import os
import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from framewatch.binary.elf import Elf, Span
from framewatch.binary.expression import parsed
from framewatch.binary.pyelftools import LocationExpr, LocationParser
from framewatch.binary.types import Expression, Type, Types, amount, attribute, children, holder, name_of

Scope = tuple[Span, ...] | None
"""Where in the code something exists; None is all of its function."""
Locations = tuple[tuple[Span | None, Expression], ...]

MAX_DEBUG_MB = 256
"""Uncompressed."""
_CONTAINERS = ("DW_TAG_namespace", "DW_TAG_structure_type", "DW_TAG_class_type")
_VARIABLES = ("DW_TAG_formal_parameter", "DW_TAG_variable")


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    type: Type
    parameter: bool
    scope: Scope
    locations: Locations
    constant: int | bytes | None
    inlined: str | None
    """The inlined function that it belongs to."""
    alignment: int
    lengths: tuple[int | tuple[Locations, bool, int] | None, ...]
    """Each dimension of a variable-length array: a number, or (its expression, is that a place?, addend)."""

    def in_scope(self, pc: int) -> bool:
        return self.scope is None or any(start <= pc < end for start, end in self.scope)


class Subprogram(NamedTuple):
    frame_base: Locations
    variables: tuple[Variable, ...]
    inlined: tuple[tuple[str, tuple[Span, ...]], ...]
    """The calls inlined in it, outermost first."""
    returns: Type
    variadic: bool
    external: bool
    """Whether other files may call it, so that an optimiser must keep to its declaration."""


class Line(NamedTuple):
    path: str
    number: int


class Declaration(NamedTuple):
    name: str
    spans: tuple[Span, ...]
    die: Any


def at(locations: Locations, pc: int) -> Expression:
    """The expression that holds at an address; an empty one if none does."""
    return next((expression for span, expression in locations if span is None or span.holds(pc)), ())


class Dwarf:
    """Reads on demand. Whatever proves damaged is left out, and `damaged` then says so."""

    def __init__(self, elf: Elf) -> None:
        self._elf = elf
        self._types = Types(elf.abi.word)
        self._lines: dict[int, tuple[list[int], list[Line | None]]] = {}
        self._declared: dict[int, list[Declaration]] = {}
        self.damaged = False
        self.files: dict[str, str] = {}
        """For each `Line.path`, which is always sound text, the name as the file system has it."""

    @cached_property
    def units(self) -> list[tuple[Span, Any]]:
        """The compilation units by address."""
        return self._guarded(self._read_units, []) if self._elf.has_dwarf else []

    def unit_at(self, address: int) -> Any:
        n = bisect_right(self.units, address, key=lambda unit: unit[0].start) - 1
        return self.units[n][1] if n >= 0 and self.units[n][0].holds(address) else None

    def declarations(self, unit: Any) -> list[Declaration]:
        """The functions that have code in a unit."""
        if unit.cu_offset not in self._declared:
            self._declared[unit.cu_offset] = self._guarded(lambda: list(self._find(unit.get_top_DIE())), [])
        return self._declared[unit.cu_offset]

    def declaration_at(self, address: int) -> Declaration | None:
        unit = self.unit_at(address)
        found = self.declarations(unit) if unit else []
        return next((each for each in found if any(span.holds(address) for span in each.spans)), None)

    def producer(self, address: int) -> bytes:
        """The compiler of the code here and its options, or nothing."""
        unit = self.unit_at(address)
        found = unit and self._guarded(lambda: attribute(unit.get_top_DIE(), "producer"), None)
        return found if isinstance(found, bytes) else b""

    def was_optimised(self, address: int) -> bool | None:
        """Whether the compiler says so of the function here; None if it keeps no such record."""

        def read() -> bool | None:
            declaration = self.declaration_at(address)
            words = self.producer(address).split()
            if declaration and b"clang" in words:  # which describes its calls only when it optimises
                return any("all_call" in str(name) for name in declaration.die.attributes)
            levels = [word for word in words if word.startswith(b"-O")]
            return levels[-1:] not in ([], [b"-O0"]) if any(word[:1] == b"-" for word in words) else None

        return self._guarded(read, None)

    def declared_on(self, declaration: Declaration) -> Line | None:
        def read() -> Line | None:
            owner = holder(declaration.die, "decl_file")
            number = amount(declaration.die, "decl_line")
            return Line(self._paths(owner.cu)[attribute(owner, "decl_file")], number) if owner else None

        return self._guarded(read, None)

    def subprogram(self, declaration: Declaration) -> Subprogram | None:
        return self._guarded(lambda: self._read_subprogram(declaration.die), None)

    def line_at(self, address: int) -> Line | None:
        unit = self.unit_at(address)
        addresses, lines = self.line_table(unit) if unit else ([], [])
        n = bisect_right(addresses, address) - 1
        return lines[n] if n >= 0 else None

    def line_table(self, unit: Any) -> tuple[list[int], list[Line | None]]:
        """Sorted addresses, and the line that starts at each."""
        if unit.cu_offset not in self._lines:
            self._lines[unit.cu_offset] = self._guarded(lambda: self._read_lines(unit), None) or ([], [])
        return self._lines[unit.cu_offset]

    def _guarded[T](self, read: Callable[[], T], otherwise: T) -> T:
        try:
            return read()
        except Exception:  # pyelftools lets many kinds through on damaged DWARF
            self.damaged = True
            return otherwise

    @cached_property
    def _info(self) -> Any:
        debug = (self._elf.file.get_section_by_name(name) for name in self._elf.sections if "debug_" in name)
        if sum(section.data_size for section in debug) > MAX_DEBUG_MB << 20:
            raise ValueError("too large")
        return self._elf.file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)

    def _read_units(self) -> list[tuple[Span, Any]]:
        units = [(span, unit) for unit in self._info.iter_CUs() for span in self._spans(unit.get_top_DIE())]
        return sorted(units, key=lambda unit: unit[0])

    def _find(self, parent: Any) -> Iterator[Declaration]:
        for die in children(parent):
            if die.tag == "DW_TAG_subprogram":
                if spans := self._spans(die):
                    yield Declaration(name_of(die), spans, die)
                if spans or "DW_AT_inline" in die.attributes:  # lambdas and nested functions are inside
                    yield from self._find(die)
            elif die.tag in (*_CONTAINERS, "DW_TAG_lexical_block") and name_of(die) not in (
                "std",
                "__gnu_cxx",
            ):
                yield from self._find(die)

    def _spans(self, die: Any) -> tuple[Span, ...]:
        given = die.attributes
        if "DW_AT_high_pc" in given:
            low, high = given["DW_AT_low_pc"].value, given["DW_AT_high_pc"]
            spans = [Span(low, high.value if "addr" in high.form else low + high.value)]
        elif "DW_AT_ranges" in given:
            entries = self._ranges.get_range_list_at_offset(given["DW_AT_ranges"].value, cu=die.cu)
            spans = [span for span, _ in _absolute(entries, die.cu)]
        else:
            return ()
        return tuple(span for span in spans if 0 < span.start < span.end)  # the linker zeroes what it drops

    @cached_property
    def _ranges(self) -> Any:
        return self._info.range_lists()

    @cached_property
    def _location_parser(self) -> Any:
        return LocationParser(self._info.location_lists())

    def _locations(self, die: Any, name: str) -> Locations:
        if name not in die.attributes:
            return ()
        found = self._location_parser.parse_from_attribute(die.attributes[name], die.cu["version"], die)
        if isinstance(found, LocationExpr):
            return ((None, parsed(found.loc_expr, die.cu.structs)),)
        return tuple(
            (span, parsed(entry.loc_expr, die.cu.structs)) for span, entry in _absolute(found, die.cu)
        )

    def _read_subprogram(self, die: Any) -> Subprogram:
        variables: list[Variable] = []
        origins: list[Any] = []
        inlined: list[tuple[str, tuple[Span, ...]]] = []

        def walk(parent: Any, scope: Scope, owner: str | None) -> None:
            for child in children(parent):
                if child.tag in _VARIABLES and not attribute(child, "external"):
                    variables.append(self._variable(child, scope, owner))
                    origins.append(holder(child, "name"))
                elif child.tag == "DW_TAG_inlined_subroutine":
                    inlined.append((name_of(child), self._spans(child)))
                    walk(child, inlined[-1][1], name_of(child))
                elif child.tag in ("DW_TAG_lexical_block", "DW_TAG_GNU_formal_parameter_pack"):
                    walk(child, self._spans(child) or scope, owner)

        walk(die, None, None)
        variadic = any(child.tag == "DW_TAG_unspecified_parameters" for child in children(die))
        base = self._locations(die, "DW_AT_frame_base")
        # In a constructor, g++ lists each local once without a place and then again with one.
        pairs = list(zip(variables, origins, strict=True))
        placed = {origin for each, origin in pairs if origin and each.locations and not each.inlined}
        kept = [each for each, origin in pairs if each.locations or each.inlined or origin not in placed]
        external = bool(attribute(die, "external"))
        return Subprogram(base, _named(kept), tuple(inlined), self._types.of(die), variadic, external)

    def _variable(self, die: Any, scope: Scope, inlined: str | None) -> Variable:
        kind, constant = self._types.of(die), attribute(die, "const_value")
        lengths, level = [], kind
        while level.element is not None and not kind.size and not kind.declared_only:
            lengths.append(level.count if level.count is not None else self._length(level.bound))
            level = level.element
        return Variable(
            name=name_of(die),
            type=kind,
            parameter=die.tag == "DW_TAG_formal_parameter",
            scope=scope,
            locations=self._locations(die, "DW_AT_location"),
            constant=bytes(constant) if isinstance(constant, list) else constant,
            inlined=inlined,
            alignment=amount(die, "alignment") or kind.alignment,
            lengths=tuple(lengths),
        )

    def _length(self, subrange: Any) -> tuple[Locations, bool, int] | None:
        for name, extra in (("DW_AT_count", 0), ("DW_AT_upper_bound", 1)):
            if (given := subrange.attributes.get(name)) is None:
                continue
            if "ref" in given.form:
                return self._locations(subrange.get_DIE_from_attribute(name), "DW_AT_location"), True, extra
            return ((None, parsed(given.value, subrange.cu.structs)),), False, extra
        return None

    def _paths(self, unit: Any) -> list[str]:
        """By file number, which starts at 1 before DWARF 5."""
        header = self._info.line_program_for_CU(unit).header
        home = attribute(unit.get_top_DIE(), "comp_dir") or b""
        old = header.version < 5
        folders = [home] * old + list(header.include_directory)
        paths = [posixpath.join(home, folders[each.dir_index], each.name) for each in header.file_entry]
        normal = [b""] * old + [posixpath.normpath(path) for path in paths]
        texts = [path.decode(errors="backslashreplace") for path in normal]
        self.files |= zip(texts, map(os.fsdecode, normal), strict=True)
        return texts

    def _read_lines(self, unit: Any) -> tuple[list[int], list[Line | None]]:
        paths, rows = self._paths(unit), dict[int, Line | None]()
        for entry in self._info.line_program_for_CU(unit).get_entries():
            if (row := entry.state) is None:
                continue
            if row.end_sequence:
                rows.setdefault(row.address, None)
            else:
                rows[row.address] = Line(paths[row.file], row.line) if row.line else None
        addresses = sorted(rows)
        return addresses, [rows[address] for address in addresses]


def _named(variables: list[Variable]) -> tuple[Variable, ...]:
    """A parameter without a name of its own, such as one of a pack, goes by its position."""
    own = [each for each in variables if each.parameter and not each.inlined]
    counts = Counter(each.name for each in own)
    numbered = {
        each: replace(each, name=f"{each.name or 'arg'}#{n}")
        for n, each in enumerate(own, 1)
        if not each.name or counts[each.name] > 1
    }
    return tuple(numbered.get(each, each) for each in variables if each.name or each in numbered)


def _absolute(entries: list[Any], unit: Any) -> Iterator[tuple[Span, Any]]:
    """The entries of a range or location list, each with its real addresses (DWARF 5, 2.6.2 and 2.17.3)."""
    base = attribute(unit.get_top_DIE(), "low_pc") or 0
    for entry in entries:
        if hasattr(entry, "base_address"):
            base = entry.base_address
        elif hasattr(entry, "begin_offset"):
            shift = 0 if entry.is_absolute else base
            yield Span(entry.begin_offset + shift, entry.end_offset + shift), entry
