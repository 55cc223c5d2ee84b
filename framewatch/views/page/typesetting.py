"""Fit text to a width. An SVG cannot measure its own, so this goes by the widest of the usual fonts."""

from bisect import bisect_right
from itertools import accumulate

from framewatch.views.lines import cells

# In ems.
_MONO, _USUAL, _CAPITAL = 0.605, 0.58, 0.72
_UNUSUAL = dict.fromkeys(" !'(),./:;I[\\]fijlrt|", 0.34) | dict.fromkeys("%@MWmw…→", 1.0)
_UNUSUAL |= dict.fromkeys("0123456789bdghnpqu", 0.64) | dict.fromkeys("#&+<=>^~", 0.84)


def width_of(text: str, size: float, mono: bool = True) -> int:
    return round(size * sum(_ems(letter, mono) for letter in text))


def fitted(text: str, width: float, size: float, mono: bool = True) -> str:
    """With an ellipsis where it is cut."""
    if width_of(text, size, mono) <= width:
        return text
    return text[: _count(text, width - width_of("…", size, mono), size, mono)] + "…"


def lines(text: str, width: float, size: float) -> list[str]:
    """Broken at spaces, or within a word that is longer than a line."""
    found = []
    while text:
        end = _count(text, width, size, False)
        if end < len(text) and " " in text[1 : end + 1]:
            end = text.rindex(" ", 1, end + 1)
        found.append(text[:end])
        text = text[end:].lstrip(" ")
    return found


def _count(text: str, width: float, size: float, mono: bool) -> int:
    """How many of its letters fit; at least one."""
    return max(bisect_right(list(accumulate(size * _ems(letter, mono) for letter in text)), width), 1)


def _ems(letter: str, mono: bool) -> float:
    if cells(letter) > 1:
        return 1.0
    return _MONO if mono else _UNUSUAL.get(letter, _CAPITAL if letter.isupper() else _USUAL)
