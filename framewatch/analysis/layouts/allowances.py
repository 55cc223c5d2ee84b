"""How many bytes a library call is allowed to write, whatever it did write."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framewatch.analysis.format_strings import format_position
from framewatch.binary import libc
from framewatch.binary.program import Program

_UNBOUNDED_STRING = re.compile(rb"%(?:\d+\$)?[-+ #0-9*]*l?s")
_LONGEST_CONSTANT = 4096


class Allowance(NamedTuple):
    destination: int
    limit: int | None
    """None where there is none, or where it is not known."""
    unlimited: bool = False
    scalar: bool = False
    """Whether it stores one number, as `scanf` does for `%d`."""


class Loan(NamedTuple):
    """An address in a frame that is handed to the library."""

    site: int
    """Where the frame's own function stands meanwhile."""
    call: int
    """Of the library function; it may lie in a helper."""
    callee: str
    allowance: Allowance


def writes(name: str) -> bool:
    usual = libc.usual_name(name)
    return usual in libc.EFFECTS or usual in libc.SCANF_FORMAT


def appends(name: str) -> bool:
    """Whether it starts at the end of the string that is there, which only a run can tell."""
    effect = libc.EFFECTS.get(libc.usual_name(name))
    return effect is not None and effect.extent == "appended"


def allowances(name: str, arguments: Sequence[int | None], program: Program) -> Iterator[Allowance]:
    """An argument is None where it is not known."""
    usual = libc.usual_name(name)
    if usual in libc.SCANF_FORMAT:
        yield from _scanned(usual, arguments, program)
        return
    effect = libc.EFFECTS[usual]
    if not (destination := arguments[effect.destination]):
        return
    if effect.extent.isdigit():
        yield Allowance(destination, int(effect.extent), scalar=True)
    elif effect.limit:
        # A limit that depends on an unknown argument comes out differently for these two stand-ins.
        low, high = (libc.allowed(name, [n if each is None else each for each in arguments]) for n in (1, 2))
        closing_zero = appends(name)
        yield Allowance(destination, low + closing_zero if low is not None and low == high else None)
    elif effect.extent == "printed":
        format_ = _constant(arguments[format_position(name) or 1], program)
        open_ended = format_ is None or _UNBOUNDED_STRING.search(format_.replace(b"%%", b""))
        yield Allowance(destination, None, bool(open_ended))
    else:
        text = None if effect.source is None else _constant(arguments[effect.source], program)
        yield Allowance(destination, None if text is None else len(text) + 1, text is None)


def _scanned(usual: str, arguments: Sequence[int | None], program: Program) -> Iterator[Allowance]:
    format_ = _constant(arguments[libc.SCANF_FORMAT[usual]], program) or b""
    for field in libc.conversions(usual, format_, program.abi.word):
        if field.argument < len(arguments) and (destination := arguments[field.argument]):
            limit = field.size or (field.width and field.width + 1) or None
            yield Allowance(destination, limit, limit is None, field.size is not None and not field.width)


def _constant(address: int | None, program: Program) -> bytes | None:
    text, nul, _ = program.constant(address or 0, _LONGEST_CONSTANT).partition(b"\0")
    return text if nul else None
