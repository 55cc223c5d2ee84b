"""One function's frame under several builds, side by side."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from framewatch.analysis.layouts.comparison import Build, Comparison, frame_size
from framewatch.analysis.notation import Term, short_name
from framewatch.phrase import phrase
from framewatch.stack import slots
from framewatch.views import labels
from framewatch.views.lines import Line, Look, Span, cells, clipped, printable
from framewatch.views.text import banner, paragraph
from framewatch.views.wording import say, word

_NARROWEST = 24
_GAP = " │ "


class _Cell(NamedTuple):
    spans: Sequence[Span]
    key: str | None = None
    """Cells with one key are the same slot, and are put in one row where their order allows."""


_BLANK = _Cell(())


def comparison_lines(comparison: Comparison, look: Look) -> Iterator[Line]:
    builds = comparison.builds
    widths = {each.layout.bits for each in builds if each.layout}
    title = (
        word("start", look.lang, comparison.function, *widths) if len(widths) == 1 else comparison.function
    )
    yield from banner(title, (), look)
    most = (look.width + len(_GAP)) // (_NARROWEST + len(_GAP))
    tables = -(-len(builds) // most)
    count = -(-len(builds) // tables)
    for first in range(0, len(builds), count):
        yield from [[]] * bool(first)
        yield from _table(builds[first : first + count], look)
    base, last = next(each.label for each in builds if each.layout), None
    for build, _, text in comparison.differences:
        if build != last:
            yield from ([], *paragraph(phrase("compare.pair", base, builds[build].label), look, "title"))
        yield from paragraph(text, look, "", "- ")
        last = build


def _table(builds: Sequence[Build], look: Look) -> Iterator[Line]:
    width = (look.width + len(_GAP)) // len(builds) - len(_GAP)
    rule: Line = [("─┼─".join(["─" * width] * len(builds)), "faint")]
    yield _row([_Cell([(say(each.label, look.lang), "title")]) for each in builds], width)
    yield rule
    rows = list(_aligned([_slots(each, look) for each in builds]))
    yield from (_row(row, width) for row in rows[:: -1 if look.low_on_top else 1])
    yield rule
    yield from (_row(row, width) for row in _aligned([_totals(each, look.lang) for each in builds]))


def _slots(build: Build, look: Look) -> list[_Cell]:
    if build.layout is None:
        return [_Cell([(word("compare.missing", look.lang), "faint")])]
    offsets = [labels.offset(slot, look.lang, look.syntax) for slot in build.layout.slots]
    width = max(map(len, offsets), default=0) + 2
    return [
        _Cell(
            [(offset.ljust(width), "faint"), (str(Term(short_name(slot), slot.size)), slot.kind)],
            None if slot.kind == slots.PADDING else f"{short_name(slot)} {at > 0}",
        )
        for offset, slot, at in zip(offsets, build.layout.slots, build.layout.positions, strict=True)
    ]


def _totals(build: Build, lang: str) -> list[_Cell]:
    if build.layout is None:
        return []
    reaching = (each for each in build.layout.buffers if each.to_return_address is not None)
    said = [word("compare.distance", lang, each.name, each.to_return_address or 0) for each in reaching]
    return [_Cell([(each, "")]) for each in (word("compare.size", lang, frame_size(build.layout)), *said)]


def _aligned(columns: list[list[_Cell]]) -> Iterator[Sequence[_Cell]]:
    """What lies between two shared rows hangs from the upper; parameters stand on RET."""
    framed = [n for n, column in enumerate(columns) if any(each.key for each in column)]
    order = -1
    for cell in columns[framed[0]] if framed else ():
        keys = [[each.key for each in column] for column in columns]
        if cell.key and all(cell.key in keys[n] for n in framed):
            cuts = [each.index(cell.key) if n in framed else 0 for n, each in enumerate(keys)]
            pairs = list(zip(columns, cuts, strict=True))
            above = [column[:cut][::order] for column, cut in pairs]
            yield from list(zip_longest(*above, fillvalue=_BLANK))[::order]
            yield [column[cut] if column else _BLANK for column, cut in pairs]
            columns, order = [column[cut + 1 :] for column, cut in pairs], 1
    yield from zip_longest(*columns, fillvalue=_BLANK)


def _row(row: Sequence[_Cell], width: int) -> Line:
    line: list[Span] = []
    for n, cell in enumerate(row):
        room = width
        line += [(_GAP, "faint")] * bool(n)
        for text, style in cell.spans:
            line.append((clipped(printable(text), room), style))
            room -= cells(line[-1][0])
        line.append((" " * room, ""))
    return line
