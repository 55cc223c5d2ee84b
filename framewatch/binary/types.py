"""C and C++ types, read from DWARF entries (DWARF 5, chapter 5)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

Expression = tuple[Any, ...]
"""The parsed operations of one DWARF expression."""

_ENCODINGS = {2: "bool", 3: "complex", 4: "float", 5: "signed", 6: "signed"}
_ENCODINGS |= dict.fromkeys((1, 7, 8, 16), "unsigned")
_QUALIFIERS = {"const": "const", "volatile": "volatile", "restrict": "", "atomic": "_Atomic"}
_POINTERS = {"pointer": "*", "reference": "&", "rvalue_reference": "&&", "ptr_to_member": "::*"}
_RECORDS = {"structure": "struct", "class": "class", "union": "union"}
_CPP = {4, 0x19, 0x1A, 0x21, 0x2A, 0x2B}
_PARTS = ("DW_TAG_member", "DW_TAG_inheritance", "DW_TAG_variant_part")
INTEGERS = ("signed", "unsigned", "char", "bool", "enum")
_LARGEST_SCALAR = 64
_LONGEST_SIGNATURE = 200


class Member(NamedTuple):
    name: str
    """Empty for an anonymous struct or union, and for a base class that no name hides."""
    type: Type
    offset: int
    bit: int = 0
    bits: int = 0
    """Of a bit-field, which starts `bit` bits above `offset`."""


@dataclass(eq=False)
class Type:
    kind: str
    """signed, unsigned, char, bool, float, complex, enum, pointer, array, struct, function or void."""
    name: str
    size: int = 0
    suffix: str = ""
    """What follows the variable's name in a declaration."""
    element: Type | None = None
    """Of an array."""
    count: int | None = None
    """An array's length; None if it is unknown or, with `bound`, set at run time."""
    bound: Any = None
    """The DWARF subrange that gives a variable-length array's length."""
    points_to_text: bool = False
    members: list[Member] = field(default_factory=list)
    has_more: bool = False
    """Besides `members`: a virtual base or a variant, whose place only the running program knows."""
    names: dict[int, str] = field(default_factory=dict)
    """Of an enumeration's values."""
    alignment: int = 1
    unsigned: bool = False
    """Of a plain `char` or an enumeration."""
    declared_only: bool = False
    """A class, or an array of them, whose size and members are left to a library's debug information."""

    @property
    def is_signed(self) -> bool:
        return self.kind in ("signed", "char", "enum") and not self.unsigned

    @property
    def is_empty(self) -> bool:
        return self.kind == "struct" and not self.members and not self.has_more

    def declare(self, name: str) -> str:
        gap = "" if self.name.endswith(("*", "&")) or not name else " "
        return f"{self.name}{gap}{name}{self.suffix}"

    def named_members(self, offset: int = 0) -> Iterator[Member]:
        """Those that `object.name` reaches, each with its offset in the whole."""
        for member in self.members:
            if member.name:
                yield member._replace(offset=offset + member.offset)
            else:
                yield from member.type.named_members(offset + member.offset)

    def sized(self, counts: list[int]) -> Type:
        """This array with the lengths that it has at run time, outermost first."""
        if self.element is None or not counts:
            return self
        return _array(self.element.sized(counts[1:]), counts[0], None)


VOID = Type("void", "void")


def attribute(die: Any, name: str) -> Any:
    """An attribute's value, inherited from the abstract instance or the declaration if need be."""
    owner = holder(die, name)
    return owner.attributes["DW_AT_" + name].value if owner else None


def amount(die: Any, name: str) -> int:
    """An attribute that is a size or a count, or 0. The file chooses its form, so it may be anything."""
    value = attribute(die, name) or 0
    if not isinstance(value, int) or not 0 <= value < 1 << 48:
        raise ValueError(name)
    return value


def children(die: Any) -> Iterator[Any]:
    """Unlike `iter_children`, it ends even where a DW_AT_sibling points backwards."""
    offset, depth = die.offset + die.size, int(die.has_children)
    while depth:
        entry = die.cu.get_DIE_from_refaddr(offset)
        offset += entry.size
        if entry.is_null():
            depth -= 1
            continue
        if depth == 1:
            yield entry
        if "DW_AT_sibling" in entry.attributes:
            offset = max(offset, entry.get_DIE_from_attribute("DW_AT_sibling").offset)
        else:
            depth += entry.has_children


def holder(die: Any, name: str) -> Any:
    for _ in range(8):
        if "DW_AT_" + name in die.attributes:
            return die
        link = next(
            (a for a in ("DW_AT_abstract_origin", "DW_AT_specification") if a in die.attributes), None
        )
        if link is None:
            break
        die = die.get_DIE_from_attribute(link)
    return None


def name_of(die: Any) -> str:
    name = attribute(die, "name")
    return name.decode(errors="replace") if isinstance(name, bytes) else ""


def _array(element: Type, count: int | None, bound: Any) -> Type:
    suffix = f"[{'' if count is None else count}]{element.suffix}"
    size = element.size * (count or 0)
    kind = Type("array", element.name, size, suffix, element, count, bound, alignment=element.alignment)
    kind.declared_only = element.declared_only
    return kind


class Types:
    """Reads each type once."""

    def __init__(self, word: int) -> None:
        self._word = word
        self._known: dict[tuple[int, bool], Type] = {}

    def of(self, die: Any, whole: bool = True) -> Type:
        """The type of an entry. Behind a pointer only the name matters, and members are left unread."""
        owner = holder(die, "type")
        if owner is None:
            return VOID
        target = owner.get_DIE_from_attribute("DW_AT_type")
        if (target.offset, whole) not in self._known:
            self._known[target.offset, whole] = self._read(target, whole)
        return self._known[target.offset, whole]

    def _read(self, die: Any, whole: bool) -> Type:
        tag = str(die.tag).removeprefix("DW_TAG_").removesuffix("_type")
        name, size = name_of(die), amount(die, "byte_size")
        if tag in ("base", "enumeration") and size > _LARGEST_SCALAR:
            return Type("void", name or "?", size)
        alignment = max(1, min(size, 16 if self._word == 8 else 8))
        cpp = attribute(die.cu.get_top_DIE(), "language") in _CPP
        if tag == "base":
            # A 128-bit float has the size of a long double but not its format, and is shown as bytes.
            kind = (
                "void" if "float128" in name.lower() else _ENCODINGS.get(attribute(die, "encoding"), "void")
            )
            unsigned = kind == "unsigned"
            return Type(
                "char" if name == "char" else kind, name, size, alignment=alignment, unsigned=unsigned
            )
        if tag in _POINTERS:
            return self._pointer(die, tag)
        if tag == "unspecified" and "nullptr" in name:
            return Type("pointer", name, self._word, alignment=self._word)
        if tag == "typedef":
            return replace(self.of(die, whole), name=name, suffix="")
        if tag in _QUALIFIERS:
            return _qualified(self.of(die, whole), _QUALIFIERS[tag])
        if tag == "array":
            result = self.of(die, whole)
            for subrange in reversed([c for c in children(die) if c.tag == "DW_TAG_subrange_type"]):
                result = _array(result, _constant_count(subrange), subrange)
            return result
        if tag == "enumeration":
            mask = (1 << 8 * size) - 1
            names = {attribute(c, "const_value") & mask: name_of(c) for c in children(die)}
            name, unsigned = name if cpp else f"enum {name}".strip(), self.of(die, False).unsigned
            return Type("enum", name, size, names=names, alignment=alignment, unsigned=unsigned)
        if tag in _RECORDS:
            parts = [child for child in children(die) if child.tag in _PARTS] if whole else []
            stored = [self._member(child) for child in parts if not attribute(child, "declaration")]
            members = _merging_bases([each for each in stored if each], parts)
            alignment = max((member.type.alignment for member in members), default=1)
            name = name if cpp and name else f"{_RECORDS[tag]} {name}".strip()
            record = Type("struct", name, size, members=members, alignment=alignment)
            record.declared_only = not size and bool(attribute(die, "declaration"))
            record.has_more = record.declared_only or None in stored
            return record
        if tag == "subroutine":
            result = self.of(die, False)
            return Type("function", result.name, suffix=f"({self._signature(die, cpp)}){result.suffix}")
        return Type("void", name or "?", size)

    def _pointer(self, die: Any, tag: str) -> Type:
        to, star, word = self.of(die, False), _POINTERS[tag], self._word
        opening, closing = ("(", ")") if to.suffix[:1] in ("[", "(") else ("", "")
        name, suffix = to.name + ("" if to.name.endswith(("*", "&")) else " ") + opening, closing + to.suffix
        if tag == "ptr_to_member":  # an offset, or a method's address and an adjustment of `this`
            name += name_of(die.get_DIE_from_attribute("DW_AT_containing_type")) + star
            return Type("void", name, word * (1 + (to.kind == "function")), suffix, alignment=word)
        text = to.size == 1 and to.kind in ("char", "signed", "unsigned")
        return Type("pointer", name + star, word, suffix, points_to_text=text, alignment=word)

    def _signature(self, die: Any, cpp: bool) -> str:
        if not cpp and not attribute(die, "prototyped"):
            return ""
        parameters = ", ".join(
            self.of(child, False).declare("") if child.tag == "DW_TAG_formal_parameter" else "..."
            for child in children(die)
            if not attribute(child, "artificial")
        )
        return "…" if len(parameters) > _LONGEST_SIGNATURE else parameters or "void"

    def _member(self, die: Any) -> Member | None:
        if die.tag == "DW_TAG_variant_part":
            return None
        kind, offset = self.of(die), attribute(die, "data_member_location") or 0
        if not isinstance(offset, int):  # DWARF 2 has DW_OP_plus_uconst; anything else is a virtual base
            if offset[0] != 0x23:
                return None
            offset = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(offset[1:]))
        bits, bit = amount(die, "bit_size"), amount(die, "data_bit_offset")
        if (top := attribute(die, "bit_offset")) is not None:  # before DWARF 4, from the top of its unit
            top -= (top >= 1 << 63) << 64  # clang writes a negative one as unsigned
            bit = 8 * (amount(die, "byte_size") or kind.size) - top - bits
        if bits and kind.size > _LARGEST_SCALAR:
            raise ValueError("bit_size")
        name = kind.name if die.tag == "DW_TAG_inheritance" else name_of(die)
        return Member(name, kind, offset + bit // 8, bit % 8, bits)


def _qualified(kind: Type, word: str) -> Type:
    """The qualifier of a pointer follows its star."""
    _, star, last = kind.name.rpartition("*")
    if not word or word in last.split():
        return kind
    follows = star and set(last.split()) <= set(_QUALIFIERS.values())
    return replace(kind, name=f"{kind.name}{' ' * bool(last)}{word}" if follows else f"{word} {kind.name}")


def _merging_bases(members: list[Member], entries: list[Any]) -> list[Member]:
    """A base class keeps its name only where `object.member` would mean another member than its own."""
    own = {name_of(each) for each in entries}
    bases = [each for each in members if each.name and each.name not in own]
    inherited = [{each.name for each in base.type.named_members()} for base in bases]
    counts = Counter(chain(own, *inherited))
    clear = [
        base
        for base, names in zip(bases, inherited, strict=True)
        if all(counts[name] == 1 or name.startswith("_vptr") for name in names)
    ]
    merged = (each._replace(name="") if each in clear else each for each in members)
    return [each for each in merged if each.name or each.type.members or each.type.has_more]


def _constant_count(subrange: Any) -> int | None:
    for name, extra in (("DW_AT_count", 0), ("DW_AT_upper_bound", 1)):
        given = subrange.attributes.get(name)
        if given is not None and ("data" in given.form or "const" in given.form):
            return max(int(given.value) + extra, 0)
    return None
