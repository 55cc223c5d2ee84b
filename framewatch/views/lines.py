"""Lines of styled text for a terminal. Whatever passes through here can no longer act on one."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
lazy from rich.style import Style

Span = tuple[str, str]
"""Text, and a key of `STYLES` or nothing."""
Line = Sequence[Span]

STYLES = {
    "title": "bold",
    "faint": "dim",
    "instruction": "bold",
    "pointer": "bold cyan",
    "changed": "bold yellow",
    "damage": "bold red",
    "good": "green",
    "return_address": "magenta",
    "return_address_copy": "magenta",
    "saved_frame_pointer": "blue",
    "saved_register": "blue",
    "canary": "yellow",
    "parameter": "cyan",
    "argument": "cyan",
    "local": "green",
    "padding": "dim",
    "opaque": "dim",
    "temporary": "none",
}


class Look(NamedTuple):
    """How the user wants things shown."""

    lang: str = "en"
    syntax: str = "intel"
    width: int = 80
    colour: bool = False
    low_on_top: bool = False
    fold: bool = True


def printable(text: str) -> str:
    """With control characters and broken bytes spelt out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else _spelt(letter) for letter in text.expandtabs(4))


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))


def clipped(text: str, width: int) -> str:
    return text if cells(text) <= width else chop_cells(text, max(width - 1, 2))[0] + "…"


def wrapped(spans: Iterable[Span], width: int, indent: int = 0) -> list[Line]:
    """Break at spaces to fit a width. Lines after the first start with `indent` spaces."""
    spans = [(printable(text), style) for text, style in spans if text]
    if sum([cells(text) for text, _ in spans]) <= width:
        return [spans]
    lines: list[list[Span]] = [[]]
    used, room = 0, max(width - indent, 8)
    for text, style in spans:
        taken = ""
        for n, whole in enumerate(text.split(" ")):
            gap = " " * (n > 0)
            for word in chop_cells(whole, room) if cells(whole) > room else (whole,):
                size = cells(word)
                if word and used > indent and used + len(gap) + size > width:
                    lines[-1].append((taken.rstrip(), style))
                    lines.append([(" " * indent, "")])
                    taken, used, gap = "", indent, ""
                taken, used, gap = taken + gap + word, used + len(gap) + size, ""
        lines[-1].append((taken, style))
    return list(lines)


def painted(lines: Iterable[Line], colour: bool) -> str:
    """As text to write, each line ended."""
    if not colour:
        return "".join(["".join([text for text, _ in line]).rstrip() + "\n" for line in lines])
    return "".join(["".join([_escapes(style).format(text) for text, style in line]) + "\n" for line in lines])


@cache
def _escapes(style: str) -> str:
    return Style.parse(STYLES[style]).render("{}") if style else "{}"


def _spelt(letter: str) -> str:
    if "\udc80" <= letter <= "\udcff":
        return f"\\x{ord(letter) & 0xFF:02x}"
    return " " if letter in "\xa0\u3000" else letter.encode("unicode_escape").decode()
