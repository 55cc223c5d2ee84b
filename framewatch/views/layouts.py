"""Layouts as text: each frame's map, the learners' line, and the distances from each buffer."""

from collections.abc import Iterator, Sequence

from framewatch.abi import ABIS, Abi
from framewatch.analysis.layouts.buffers import Buffer, Distance, Writer
from framewatch.analysis.layouts.layout import Layout
from framewatch.analysis.layouts.overview import Overview
from framewatch.phrase import Words, listed, phrase
from framewatch.stack import slots, values
from framewatch.stack.slots import Slot
from framewatch.views import labels
from framewatch.views.format_strings import call_name, format_lines
from framewatch.views.lines import Line, Look, Span, cells, clipped, padded, printable, wrapped
from framewatch.views.text import banner, paragraph
from framewatch.views.wording import word

_MOST_COLUMNS, _WIDEST_HEADING = 2, 14
"""Of distances in a map. The sentences below it give those of every buffer."""


def layout_lines(found: Sequence[Layout], look: Look, strings: bool) -> Iterator[Line]:
    for n, layout in enumerate(found):
        program = layout.program
        if not n or found[n - 1].program is not program:
            yield from [[]] * bool(n)
            yield from _opening(program, look)
        yield []
        yield from _map(layout, look)
        yield from _sentences(layout, look)
        if n + 1 == len(found) or found[n + 1].program is not program:
            yield from _strings(program, look) if strings else ()
            for remark in program.remarks:
                yield from ([], *paragraph(remark, look, "changed"))


def _opening(program: Overview, look: Look) -> Iterator[Line]:
    yield from banner(word("start", look.lang, program.name, program.bits), program.commands, look)
    for meaning in program.meanings.values() or [phrase("protection.unknown")]:
        yield from paragraph(meaning, look)


def _map(layout: Layout, look: Look) -> Iterator[Line]:
    lang, abi = look.lang, ABIS[layout.bits]
    pairs = list(zip(layout.slots, layout.positions, strict=True))[:: -1 if look.low_on_top else 1]
    columns = [
        ("<", "layout.address", [abi.hex(slot.address or 0) for slot, _ in pairs]),
        ("<", "layout.offset", [labels.offset(slot, lang, look.syntax) for slot, _ in pairs]),
        (">", "layout.size", [str(slot.size) for slot, _ in pairs]),
    ][not layout.observed :]
    table = [_aligned(side, [word(key, lang), *texts]) for side, key, texts in columns]
    for buffer in layout.buffers[:_MOST_COLUMNS]:
        heading = word("layout.from", lang, clipped(printable(buffer.name), _WIDEST_HEADING))
        table.append(_aligned(">", [heading, *(f"{at - buffer.position:+}" for _, at in pairs)]))
    heading, *rows = ("  ".join(each) + "  " for each in zip(*table, strict=True))
    yield _rule(layout, look)
    yield from () if layout.observed else paragraph(phrase("layout.unobserved"), look, "changed", "│ ")
    yield from [[("│ " + heading, "faint")]] * bool(rows)
    for row, (slot, _) in zip(rows, pairs, strict=True):
        left = cells(row) + 2
        first, *rest = wrapped(_described(slot, lang, abi), max(look.width - left, 12), 2)
        yield [("│ ", "faint"), (row, ""), *first]
        yield from ([("│".ljust(left), "faint"), *line] for line in rest)
    for n, line in enumerate(wrapped([(layout.notation, "title")], look.width - 2)):
        yield [("  " if n else "└ ", "faint"), *line]


def _aligned(side: str, texts: list[str]) -> list[str]:
    width = max(map(cells, texts))
    return [padded(text, width) if side == "<" else padded("", width - cells(text)) + text for text in texts]


def _rule(layout: Layout, look: Look) -> Line:
    said = labels.frame_remarks(layout.frame, look.lang)
    remarks = clipped(f" ({', '.join(said)}) ", look.width - 12)
    title = clipped(printable(layout.function), look.width - cells(remarks) - 3)
    return [
        ("┌─ ", "faint"),
        (title, "title"),
        (remarks + "─" * (look.width - cells(title + remarks) - 3), "faint"),
    ]


def _described(slot: Slot, lang: str, abi: Abi) -> list[Span]:
    remarks = labels.remarks(slot, lang, abi)
    remarks = [each for each in remarks if each != word("bytes", lang, slot.size)]  # the size has a column
    return [(labels.label(slot, lang), slot.kind), (f" ({'; '.join(remarks)})" * bool(remarks), "faint")]


def _sentences(layout: Layout, look: Look) -> Iterator[Line]:
    for buffer in layout.buffers:
        named = [each for each in buffer.distances if each.kind != slots.TEMPORARY]
        if said := ", ".join(word("layout.distance", look.lang, each.bytes, _target(each)) for each in named):
            yield from paragraph(phrase("layout.distances", buffer.name, said), look, "", "  ")
        for writer in buffer.writers:
            if writer.too_much:
                yield from paragraph(warning(buffer, writer), look, "damage", "  !! ")
            elif writer.allows is None:
                yield from paragraph(
                    phrase("layout.undecided", _call(writer), buffer.name), look, "faint", "  "
                )
    for remark in (*layout.remarks, *[layout.canary] * bool(layout.buffers)):
        yield from paragraph(remark, look, "", "  ")
    for each in layout.format_calls:
        yield from format_lines(each, look)


def warning(buffer: Buffer, writer: Writer) -> Words:
    """For a call that allows too much."""
    key = "holds_rest" if writer.room < buffer.size else "seems" if buffer.inferred else "holds"
    call, holds = _call(writer), phrase("layout." + key, buffer.name, writer.room)
    said: list[Words] = [
        phrase("layout.unlimited", call, holds)
        if writer.allows is None
        else phrase("layout.allows", call, writer.allows, holds)
    ]
    if writer.checked:
        said.append(phrase("layout.checked"))
    elif writer.reaches and not writer.unlimited:
        said.append(phrase("layout.reaches", _target(writer.reaches)))
    return listed(said, "then")


def _call(writer: Writer) -> Words:
    call = call_name(writer.callee, writer.location, writer.line)
    return phrase("layout.through", call, writer.through) if writer.through else call


def _target(distance: Distance) -> Words:
    if distance.kind == slots.SAVED_REGISTER:
        return phrase("saved", distance.name or "")
    return distance.name or phrase("kind." + distance.kind)


def _strings(program: Overview, look: Look) -> Iterator[Line]:
    abi, lang = ABIS[program.bits], look.lang
    yield from ([], [(word("strings.title", lang), "title")])
    known = [each for each in program.strings if each.text is not None]
    for each in known[:: 1 if look.low_on_top else -1]:
        lead = f"  {abi.hex(each.address)}  "
        name, text = each.source.removeprefix("env:"), each.text or b""
        value = values.quoted(text.partition(b"=")[2] if each.value_address else text)
        where = f" ({word('strings.value', lang, abi.hex(each.value_address))})" if each.value_address else ""
        shown = clipped(printable(f"{name}{'=' if where else ' '}{value}"), look.width - cells(lead + where))
        yield [(lead, ""), (shown, ""), (where, "faint")]
    if hidden := [each.address for each in program.strings if each.text is None]:
        said = phrase("strings.withheld", len(hidden), abi.hex(min(hidden)), abi.hex(max(hidden)))
        yield from paragraph(said, look, "faint", "  ")
    yield from paragraph(phrase("strings.move"), look, "faint", "  ")
