"""Show which `%N$` of a printf-family call reaches each slot."""

import posixpath

from framewatch.analysis.format_strings import FormatCall, Reach
from framewatch.binary.dwarf import Line as SourceLine
from framewatch.phrase import Words, phrase
from framewatch.stack import slots
from framewatch.views import labels
from framewatch.views.lines import Line, Look, Span, wrapped
from framewatch.views.wording import say, word

_INDENT = 4


def call_name(callee: str, location: str, line: SourceLine | None) -> Words:
    """`read at vuln+20 (mine.c:7)`."""
    where = phrase("valued", location, f"{posixpath.basename(line.path)}:{line.number}") if line else location
    return phrase("layout.at", callee, where)


def format_lines(call: FormatCall, look: Look) -> list[Line]:
    rows = [(_numbers(each.first, each.last), _slot(each, look.lang)) for each in call.reaches]
    if call.registers:
        said = word("format.registers", look.lang, ", ".join(call.registers))
        rows.append((_numbers(1, len(call.registers)), [(said, "")]))
    title = word("format.title", look.lang, call_name(call.callee, call.location, call.line))
    lines = wrapped([(" " * _INDENT + title, "title")], look.width, _INDENT)
    width = _INDENT + 2 + max((len(numbers) for numbers, _ in rows), default=0)
    for numbers, spans in rows[:: -1 if look.low_on_top else 1]:
        lines += wrapped([(numbers.rjust(width) + "  ", "pointer"), *spans], look.width, width + 2)
    for remark in call.remarks:
        lines += wrapped([(" " * _INDENT + say(remark, look.lang), "faint")], look.width, _INDENT)
    return lines


def _numbers(first: int, last: int) -> str:
    return f"%{first}$" if first == last else f"%{first}$ - %{last}$"


def _slot(reach: Reach, lang: str) -> list[Span]:
    spans = [(reach.function + ": ", "faint"), (labels.label(reach.slot, lang), reach.slot.kind)]
    if reach.skip and reach.slot.kind != slots.PADDING:
        spans.append((f" ({word('format.skip', lang, reach.skip, reach.first)})", "faint"))
    return spans
