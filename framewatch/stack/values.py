"""Write bytes as a value of their type. `known` has a zero for each byte that is not set."""

import math
import re
import struct
from collections.abc import Iterator
from decimal import Context, Decimal

from framewatch.binary.types import Member, Type

BY_LIBRARY = 2
"""In `known`. Only the bytes that a library changed show up, so one of them vouches for its whole scalar."""
_ELEMENTS, _DUMPED, _LETTERS, _LONGEST = 8, 12, 64, 200
_ESCAPES = {0: "\\0", 9: "\\t", 10: "\\n", 13: "\\r", 34: '\\"', 92: "\\\\"}
_RUN = re.compile(rb"(.)\1{15,}", re.DOTALL)
_TEXT = re.compile(rb"[\t\n\r -~]+\0*")


def rendered(kind: Type, data: bytes, known: bytes) -> str | None:
    """None if a scalar is not wholly set. `data` may be the start alone of a large object."""
    if kind.kind == "array" and kind.element is not None:
        return _array(kind, kind.element, data, known)
    if kind.kind == "struct":
        members = list(_own_members(kind, 0))
        more = kind.has_more or any(each.type.has_more and _is_merged(each) for each in kind.members)
        return _braced((_member(each, data, known) for each in members), len(members), len(members) + more)
    if kind.kind == "complex":
        half = Type("float", "", kind.size // 2)
        parts = [rendered(half, data[n:][: half.size], known[n:][: half.size]) for n in (0, half.size)]
        return None if None in parts else f"{parts[0]} + {parts[1]}i"
    used = 10 if kind.kind == "float" and kind.size in (12, 16) else kind.size
    if len(data) < kind.size or (0 in known[:used] and BY_LIBRARY not in known):
        return None
    number = int.from_bytes(data, "little", signed=kind.is_signed)
    match kind.kind:
        case "char":
            return f"{number} '{_escaped(data)}'"
        case "bool" if number in (0, 1):
            return "true" if number else "false"
        case "pointer":
            return address_text(number, kind.size)
        case "enum":
            return kind.names.get(number % (1 << 8 * kind.size)) or str(number)
        case "float" if used in (4, 8, 10):
            return real(data[:used])
        case "signed" | "unsigned" | "bool":
            return str(number)
    return hex(number)


def untyped(data: bytes, known: bytes, size: int, is_address: bool = False) -> str | None:
    """Bytes of no known type: a number if they could be one, otherwise a string."""
    if size not in (1, 2, 4, 8):
        return dumped(data, known, size)
    if 0 in known and BY_LIBRARY not in known:
        return None
    return address_text(int.from_bytes(data, "little"), size) if is_address else number_text(data)


def dumped(data: bytes, known: bytes, size: int) -> str | None:
    """A run of bytes of no known type: as a string if it starts like one, otherwise in hexadecimal."""
    start = len(known) - len(known.lstrip(b"\0"))
    if start == len(known) or _TEXT.match(data, start, start + 4) and data[start + 1 : start + 2] != b"\0":
        return letters(data, known, size)
    pairs = [f"{byte:02x}" if is_set else "??" for byte, is_set in zip(data[:_DUMPED], known, strict=False)]
    return " ".join(pairs + ["…"] * (size > _DUMPED))


def number_text(data: bytes) -> str:
    """Decimal while that is easy to read. Below -0x2000 lie the addresses of a 32-bit stack."""
    number = int.from_bytes(data, "little", signed=True)
    return str(number) if -0x2000 <= number < 1 << 20 else hex(int.from_bytes(data, "little"))


def address_text(number: int, size: int) -> str:
    return f"{number:#010x}" if size == 4 else hex(number)


def as_text(data: bytes) -> str | None:
    """The string that a number's bytes spell, if they spell one."""
    return quoted(data.rstrip(b"\0")) if _TEXT.fullmatch(data) and len(data.rstrip(b"\0")) > 2 else None


def quoted(text: bytes) -> str:
    """As C would write it, but with long runs folded and the end of a long string left out."""
    parts, position = [], 0
    for run in _RUN.finditer(text):
        parts += [(text[position : run.start()], 1), (run[1], len(run[0]))]
        position = run.end()
    shown, room = [], _LETTERS
    for part, count in (*parts, (text[position:], 1)):
        if part and room > 0:
            shown.append(f'"{_escaped(part[:room])}"' + f"×{count}" * (count > 1))
        room -= len(part) if count == 1 else 8
    return (" ".join(shown) or '""') + "…" * (room < 0)


def letters(data: bytes, known: bytes, size: int) -> str | None:
    """The set part of a character array: its string, then whatever else it holds."""
    runs = [match.span() for match in re.finditer(rb"[^\0]+", known)]
    if not runs:
        return None
    start, end = runs[0]
    text, nul, rest = data[start:end].partition(b"\0")
    parts = [text, nul + rest.rstrip(b"\0")][not text :] if rest.strip(b"\0") else [text]
    shown = f"[{start}] " * (start > 0) + " ".join(map(quoted, parts))
    return shown + "…" * (
        not shown.endswith("…") and (len(runs) > 1 or (end == len(data) < size and not nul))
    )


def real(data: bytes) -> str:
    """The shortest decimal that reads back as these 4, 8 or 10 bytes."""
    if len(data) == 10:
        return _extended(data)
    (value,) = struct.unpack("<f" if len(data) == 4 else "<d", data)
    if len(data) == 4 and math.isfinite(value) and abs(value) < 3e38:
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next(each for each in shorter if struct.pack("<f", each) == data)
    return repr(value)


def narrowed(extended: bytes, size: int) -> str:
    """An x87 register as the float or double that it holds, if it holds one exactly."""
    text, spare_bits = _extended(extended), 40 if size == 4 else 11
    if int.from_bytes(extended, "little") % (1 << spare_bits) or not 1e-37 < abs(float(text)) < 1e38:
        return text
    return real(struct.pack("<f" if size == 4 else "<d", float(text)))


def _extended(data: bytes) -> str:
    fraction, head = struct.unpack("<QH", data)
    sign, exponent = "-" * (head >> 15), head & 0x7FFF
    if exponent == 0x7FFF:
        return "nan" if fraction << 1 & (1 << 64) - 1 else sign + "inf"
    wide = Context(prec=40)
    unit = wide.power(2, max(exponent, 1) - 16446)
    exact, near = wide.multiply(Decimal(fraction), unit), wide.divide(unit, 4 if fraction == 1 << 63 else 2)
    shorter = (Context(prec=digits).normalize(exact) for digits in range(1, 41))
    shortest = next(each for each in shorter if wide.abs(wide.subtract(each, exact)) < near)
    notation = "f" if abs(exponent - 16383) < 50 else "g"
    return f"{sign}{shortest:{notation}}"


def _escaped(text: bytes) -> str:
    decoded = text.decode(errors="surrogateescape")
    return "".join(
        _ESCAPES.get(ord(letter))
        or (
            letter
            if letter.isprintable()
            else "".join(f"\\x{n:02x}" for n in letter.encode(errors="surrogateescape"))
        )
        for letter in decoded
    )


def _array(kind: Type, element: Type, data: bytes, known: bytes) -> str | None:
    size = element.size
    if element.kind == "char" and size == 1:
        return letters(data, known, kind.size)
    count = min(kind.count or 0, len(data) // size) if size else 0
    parts = (
        rendered(element, data[n * size :][:size], known[n * size :][:size]) or "?" for n in range(count)
    )
    return _braced(parts, _ELEMENTS, kind.count or 0)


def _own_members(kind: Type, offset: int) -> Iterator[Member]:
    """With those of its base classes in line, so that an empty base takes no words."""
    for member in kind.members:
        if _is_merged(member):
            yield from _own_members(member.type, offset + member.offset)
        else:
            yield member._replace(offset=offset + member.offset)


def _is_merged(member: Member) -> bool:
    """An anonymous union keeps its braces, since its members share their bytes."""
    return not member.name and member.type.kind == "struct" and member.type.name != "union"


def _member(member: Member, data: bytes, known: bytes) -> str:
    size = (member.bit + member.bits + 7) // 8 if member.bits else member.type.size
    data, known = (each[member.offset : member.offset + size] for each in (data, known))
    if member.bits and len(data) == size and member.bits <= 8 * member.type.size:
        number = int.from_bytes(data, "little") >> member.bit & (1 << member.bits) - 1
        if member.type.is_signed and number >> member.bits - 1:
            number -= 1 << member.bits
        whole = member.type.size
        data, known = (number % (1 << 8 * whole)).to_bytes(whole, "little"), bytes([0 not in known]) * whole
    value = rendered(member.type, data, known) or ("?" if data else "…")
    return f"{member.name} = {value}" if member.name else value


def _braced(parts: Iterator[str], most: int, count: int) -> str:
    shown, length = [], 0
    for part in parts:
        shown.append(part)
        length += len(part)
        if len(shown) == most or length > _LONGEST:
            break
    return "{" + ", ".join(shown + ["…"] * (len(shown) < count)) + "}"
