"""What the two file formats share: text, keys, numbers and the names of registers."""

import io
import json
import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TextIO

from framewatch import errors
from framewatch.abi import ABIS, FLAGS, PC, SP
from framewatch.binary.instruction import Register
from framewatch.record.target import suggestion

_LONGEST = 60
_NUMBER = re.compile(r"[+-]?(?:0[xX][0-9a-fA-F]{1,32}|([0-9]{1,20}))")


class Mistake(Exception):
    """What is wrong and its remedy, raised where the line is not known. `key` helps to find it."""

    def __init__(self, what: str, remedy: str, key: object = None) -> None:
        super().__init__(what, remedy)
        self.key = key

    def at(self, name: str, line: int) -> errors.BadLine:
        return errors.BadLine(name, line, *self.args)


def opened(path: Path, name: str, most_mb: int) -> TextIO:
    """Bytes that do not decode can only be comments, such as Korean ones in CP949, so they are replaced."""
    try:
        if path.stat().st_size > most_mb << 20:
            raise errors.TooLarge(name, most_mb)
        file = path.open("rb")
        return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), "replace")
    except OSError as error:
        raise errors.Unreadable(name, error.strerror) from None


def shown(value: object) -> str:
    """Short enough for a message of one line."""
    if isinstance(value, str):
        return repr(value[:_LONGEST]) + "…" * (len(value) > _LONGEST)
    huge = isinstance(value, int) and value.bit_length() > 256
    return (
        "that number"
        if huge
        else "a list or table"
        if isinstance(value, list | dict)
        else reprlib.repr(value)
    )


def near(name: object, known: Iterable[str]) -> str:
    return suggestion(name[:100], list(known)) if isinstance(name, str) else ""


def table(value: object, what: str, known: Collection[str] | None = None) -> Mapping[str, Any]:
    """With no key but the known ones, since a misspelt claim would otherwise hold unseen."""
    if type(value) is not dict and not isinstance(value, Mapping):
        raise Mistake(f"{what} must hold keys with their values", "Write it between { and }", what)
    for key in value:
        if not isinstance(key, str) if known is None else key not in known:
            remedy = "Use " + ", ".join(known) if known else "Use text as keys"
            raise Mistake(f"{what} has no key {shown(key)}{near(key, known or ())}", remedy, key)
    return value


def items(value: object, what: str, most: int) -> list[Any] | tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise Mistake(f"{what} must be a list", "Write it between [ and ]", what)
    if len(value) > most:
        raise Mistake(f"{what} has more than the limit of {most:,} items", "Give fewer", what)
    return value


def text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise Mistake(f"{what} must be given as text", "Write it between quotes", what)
    return value.strip()


@lru_cache(maxsize=4096)
def spelt_number(letters: str, decimal: bool = True) -> int | None:
    found = _NUMBER.fullmatch(letters.strip())
    if found is None or (found[1] and not decimal and len(found[1]) > 1):
        return None
    return int(found[0], 10 if found[1] else 16)


def number(value: object, what: str, size: int = 8) -> int:
    """Unsigned. As text it needs its 0x, since "1000" could be meant either way."""
    found = spelt_number(value, False) if type(value) is str else value
    if type(found) is int and 0 <= found < 1 << 8 * size:
        return found
    if not isinstance(found, int) or isinstance(found, bool):
        remedy = 'Give a whole number, or hexadecimal text such as "0xff8"'
        raise Mistake(f"{what} cannot be {shown(value)}", remedy, what)
    if not fits(found, size):
        raise Mistake(
            f"{shown(value)} does not fit the {8 * size} bits of {what}", "Check it and --bits", what
        )
    return found % (1 << 8 * size)


def fits(value: int, size: int) -> bool:
    """Signed or unsigned."""
    return -(1 << 8 * size - 1) <= value < 1 << 8 * size


def width(given: Mapping[str, Any]) -> int | None:
    if "bits" not in given:
        return None
    value = given["bits"]
    if type(value) is not int or value not in ABIS:
        raise Mistake(f"bits cannot be {shown(value)}", "Give the number 32 or 64", "bits")
    return value


def note(given: Mapping[str, Any]) -> str:
    if isinstance(found := given.get("note", ""), str):
        return found
    raise Mistake("note must be given as text", "Write it between quotes", "note")


def width_by_names(names: Iterable[str]) -> int | None:
    """Where some of these registers belong to one width alone."""
    used = {name.lower() for name in names}
    return next(
        (bits for bits in (64, 32) if used & (registers(bits).keys() - registers(96 - bits).keys())), None
    )


@cache
def registers(bits: int) -> dict[str, Register]:
    """With their parts, except those of the pointers: `esp` in 64-bit code is a mistake about the width."""
    abi = ABIS[bits]
    found, count = {}, len(abi.registers)
    roles = {count + SP: "sp", count + PC: "pc", abi.bp: "bp", count + FLAGS: "rflags"}
    for position, full in enumerate(abi.registers):
        parts, stem = {full: (abi.word, 0)}, full[1:]
        if position in roles:
            parts[roles[position]] = abi.word, 0
        elif stem.isdigit():
            parts |= {full + "d": (4, 0), full + "w": (2, 0), full + "b": (1, 0)}
        else:
            parts |= {"e" + stem: (4, 0), stem: (2, 0), stem.rstrip("x") + "l": (1, 0)}
            parts |= {stem[0] + "h": (1, 8)} if stem.endswith("x") else {}
        for name, (size, shift) in parts.items():
            found[name] = Register(full if size == abi.word else name, full, position, size, shift)
    return found


def register(name: str, bits: int) -> Register:
    known, plain = registers(bits), name.strip().lstrip("%$").lower()
    if plain in known:
        return known[plain]
    if plain in registers(96 - bits):
        raise Mistake(
            f"{plain} belongs to {96 - bits}-bit code, and this run is {bits}-bit",
            "Rename it, or change bits",
            name,
        )
    remedy = "Use " + ", ".join(ABIS[bits].shown) + ", a part of one, or " + ABIS[bits].registers[PC]
    raise Mistake(f"no register is named {shown(name)}{near(plain, known)}", remedy, name)
