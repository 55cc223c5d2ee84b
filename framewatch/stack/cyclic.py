"""pwntools' cyclic pattern: make it, and tell where in it a fragment lies."""

import re
from functools import lru_cache

from framewatch.binary.pwntools import quiet_import
from framewatch.trace.facts import Start

LONGEST = 26**4
_UNIT = 4
"""pwntools' default, at both widths."""
_OPENING = b"aaaabaaacaaa"
_LETTERS = re.compile(rb"[a-z]{4,8}")


@lru_cache(maxsize=2)
def pattern(length: int) -> bytes:
    with quiet_import():
        from pwnlib.util.cyclic import cyclic  # slow to load

    return bytes(cyclic(length, n=_UNIT))


def offset_of(data: bytes, standard_input: bytearray, start: Start) -> int | None:
    """Where the first of these bytes stand in the pattern, if the program was given it."""
    if (fragment := _LETTERS.match(data)) is None:
        return None
    texts = (
        standard_input,
        *(text for _, text in start.arguments),
        *(each.text for each in start.environment),
    )
    for text in texts:
        if text and (first := text.find(_OPENING, 0, 1 << 16)) >= 0:
            found = text.find(fragment[0][:_UNIT], first, first + LONGEST)
            if found >= 0 and text.startswith(fragment[0], found):
                return found - first
    return None
