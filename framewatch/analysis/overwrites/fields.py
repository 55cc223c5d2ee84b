"""Find which bytes of its input each field of a `scanf` took, and where a `sprintf` put each string."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_SCANNED = re.compile(rb"%(\*?)(\d*)m?(?:hh|ll|[hljztLq]?)(\[\^?\]?[^\]]*\]|.)|(\s+)|(.)", re.DOTALL)
_PRINTED = re.compile(rb"%([-+ #0']*)(\d*|\*)(?:\.(\*|\d*))?(hh|ll|[hljztLq]?)(.)|[^%]+", re.DOTALL)
_SPACE = re.compile(rb"\s*")
_HEXADECIMAL = rb"[-+]?(?:0[xX])?[0-9a-fA-F]+"
_TAKES = {
    **dict.fromkeys(b"duo", rb"[-+]?\d+"),
    **dict.fromkeys(b"xXp", _HEXADECIMAL),
    **dict.fromkeys(b"aefgEG", rb"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|\w+)"),
    ord("i"): rb"[-+]?(?:0[xX][0-9a-fA-F]+|\d+)",
    ord("s"): rb"\S+",
    ord("c"): rb".+",
}
_INTEGER_BITS = {b"hh": 8, b"h": 16, b"": 32, b"ll": 64, b"q": 64, b"j": 64}


def scanned(format_: bytes, text: bytes) -> Iterator[tuple[int, int]]:
    """The start and end in `text` of each field that is stored, `%n` apart."""
    at = 0
    for skipped, digits, code, space, literal in _SCANNED.findall(format_):
        if space or (code and code[0] not in b"c[n"):
            at += len(_match(_SPACE, text, at, len(text)))
        if literal or code == b"%":
            at += 1
        elif code and code != b"n":
            width = int(digits[:9]) if digits else 1 if code == b"c" else len(text)
            if not (field := _match(_pattern(code), text, at, at + width)):
                return
            if not skipped:
                yield at, at + len(field)
            at += len(field)


def _match(pattern: re.Pattern[bytes], text: bytes, start: int, end: int) -> bytes:
    found = pattern.match(text, start, end)
    return found[0] if found else b""


@lru_cache(maxsize=256)
def _pattern(code: bytes) -> re.Pattern[bytes]:
    if code[:1] != b"[" or len(code) < 3:
        return re.compile(_TAKES.get(code[0], b""), re.DOTALL)
    inverted = code[1:2] == b"^"
    spans = re.findall(rb"(.)(?:-(.))?", code[1 + inverted : -1], re.DOTALL)
    members = {byte for low, high in spans for byte in range(low[0], (high or low)[0] + 1)}
    accepted = bytes(byte for byte in range(256) if (byte in members) != inverted)
    return re.compile(b"[%s]+" % re.escape(accepted) if accepted else b"")


class Copy(NamedTuple):
    """Bytes that a `sprintf` copied to its output."""

    offset: int
    size: int
    argument: int
    """Its position among the arguments, the format's being 0."""
    skip: int | None
    """How far beyond that pointer they were; None where the argument is itself the character."""


def printed(
    format_: bytes, arguments: Sequence[int], word: int, length: Callable[[int], int]
) -> Iterator[Copy | None]:
    """`arguments` start with the format. It ends with None at a field whose length it cannot tell."""
    offset, waiting = 0, iter(enumerate(arguments[1:], 1))

    def amount(digits: bytes) -> int:
        return _signed(next(waiting, (0, 0))[1], 32) if digits == b"*" else int(digits[:9] or 0)

    for field in _PRINTED.finditer(format_):
        flags, digits, decimals, modifier, code = field.groups()
        if code in (None, b"%"):
            size = 1 if code else len(field[0])
            yield Copy(offset, size, 0, field.start())
            offset += size
            continue
        width, most = amount(digits), -1 if decimals is None else amount(decimals)
        position, value = next(waiting, (0, 0))
        if not position or code not in b"scdiuxXop":
            yield None
            return
        if code in b"sc":
            size = 1 if code == b"c" else length(value) if most < 0 else min(length(value), most)
            gap = 0 if b"-" in flags else max(width - size, 0)
            yield Copy(offset + gap, size, position, None if code == b"c" else 0)
        else:
            bits = 8 * word if code == b"p" else _INTEGER_BITS.get(modifier, 8 * word)
            value |= next(waiting, (0, 0))[1] << 32 if bits > 8 * word else 0
            size = _digits(flags, most, code, value, bits)
        offset += max(size, abs(width))


def _digits(flags: bytes, least: int, code: bytes, value: int, bits: int) -> int:
    if code == b"p":
        return len(hex(value) if value else "(nil)")
    number = _signed(value, bits) if code in b"di" else value % (1 << bits)
    prefix = {b"x": 2, b"X": 2, b"o": 1}.get(code, 0) * (b"#" in flags and number != 0)
    sign = code in b"di" and (number < 0 or b"+" in flags or b" " in flags)
    return max(len((b"%" + code) % abs(number)), least) + prefix + sign


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
