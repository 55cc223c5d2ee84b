"""Say why the compiler left a gap in the room that a function reserves."""

from framewatch.abi import STACK_ALIGNMENT
from framewatch.phrase import Phrase, phrase
from framewatch.stack import slots
from framewatch.stack.slots import Place


def padding_reason(
    low: int, size: int, below: Place | None, above: Place | None, base: int, typed: bool
) -> Phrase:
    """`low` counts from `base`, an address that the compiler takes to be aligned.

    The stack is laid out downwards, so a gap is there for the sake of what lies below it. Unless the
    frame is `typed` by debug information, a gap between variables may well be part of one.
    """
    first = above is None or above.kind in slots.CONTROL
    if below is None:
        if size >= 2 * STACK_ALIGNMENT:
            return phrase("padding.unused")
        if first and size < STACK_ALIGNMENT:
            return (
                phrase("padding.call", STACK_ALIGNMENT)
                if low % STACK_ALIGNMENT == 0
                else phrase("padding.unused")
            )
        return phrase("padding.rounded")
    if not typed and not first:
        return phrase("padding.unused")
    reserved = below.note.values if below.note and below.kind == slots.PADDING else ()
    start, name = below.start - base, below.name or next(iter(reserved), phrase("kind." + below.kind))
    if (
        size < below.alignment
        and (start if below.alignment <= STACK_ALIGNMENT else below.start) % below.alignment == 0
    ):
        return phrase("padding.aligns", name, below.alignment)
    if size < STACK_ALIGNMENT and low % STACK_ALIGNMENT == 0:
        return phrase("padding.boundary" if first else "padding.rounded")
    for alignment in (4, 8, STACK_ALIGNMENT):
        if size < alignment and start % alignment == 0 and below.kind != slots.ARGUMENT:
            return phrase("padding.aligns", name, alignment)
    return phrase("padding.rounding" if size < STACK_ALIGNMENT else "padding.unused")
