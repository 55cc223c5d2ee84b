"""Compare a claimed value with the bytes of a slot."""

import math
import struct

from framewatch.analysis.check.reading import fits, spelt_number
from framewatch.binary.types import Type
from framewatch.stack import values
from framewatch.stack.blueprint import blueprint
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Frame, Slot

Value = int | float | str
_REALS = {4: "<f", 8: "<d"}
_PRINTED_PRECISION = 1e-6


def slot_named(stack: Stack, name: str) -> Slot | None:
    """Of several variables with this name, the one that the source means here."""
    call, named = stack.activation(len(stack) - 1), [each for each in stack[-1].slots if each.name == name]
    if len(named) < 2:
        return named[0] if named else None
    fixed = blueprint(call.function).fixed
    places = [call.address(fixed[each]) for each in call.variables if each.name == name and each in fixed]
    return next((each for each in named if each.address in places[:1]), named[0])


def slot_around(frame: Frame, address: int) -> Slot | None:
    inside = (slot for slot in frame.slots if slot.address and 0 <= address - slot.address < slot.size)
    return next(inside, None)


def whole_number(slot: Slot) -> int | None:
    """Its value, if that is one integer."""
    number = spelt_number(slot.value.partition(" ")[0]) if slot.value else None
    return number if number is not None and equal(number, slot.head, None) else None


def written(value: Value) -> str:
    if isinstance(value, str):
        return values.quoted(value.encode(errors="replace")[:200])
    return hex(value) if isinstance(value, int) and abs(value) >= 1 << 20 else str(value)


def equal(value: Value, data: bytes, kind: Type | None) -> bool:
    """Text is compared up to its NUL, and a whole number may be given signed or unsigned."""
    if isinstance(value, str):
        return data.partition(b"\0")[0] == value.encode(errors="replace")
    if kind and kind.kind == "float":
        real = (
            struct.unpack(_REALS[len(data)], data)[0]
            if len(data) in _REALS
            else float(values.real(data[:10]))
        )
        return math.isclose(value, real, rel_tol=_PRINTED_PRECISION)
    if not data or not isinstance(value, int):
        return False
    return fits(value, len(data)) and value % (1 << 8 * len(data)) == int.from_bytes(data, "little")
