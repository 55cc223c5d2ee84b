"""The writes to a slot, as text and as JSON."""

from itertools import groupby

from framewatch.analysis.history import History, Writing
from framewatch.phrase import phrase
from framewatch.views import json_lines
from framewatch.views.json_lines import Object, input_object
from framewatch.views.lines import Line, Look, painted, printable
from framewatch.views.text import heading, paragraph
from framewatch.views.wording import say

_INDENT = " " * 4


def as_text(found: History, look: Look) -> str:
    lines = paragraph(found.text, look, "title")
    for text, same in groupby(found.leftovers, key=lambda leftover: leftover.text):
        lines += [[], *paragraph(text, look, "changed")]
        lines += [line for leftover in same for line in ([], *_write(leftover.write, look))]
    if not found.complete:
        lines += [[], *paragraph(phrase("why.more"), look, "faint")]
    elif not found.writes:
        key = "why.lent" if found.lent else "why.unset" if found.leftovers else "why.none"
        lines += [[], *paragraph(phrase(key), look, "changed")]
    elif found.leftovers:
        lines += [[], *paragraph(phrase("why.then"), look, "changed")]
    for write in found.writes:
        lines += [[], *_write(write, look)]
    return painted(lines, look.colour)


def as_json(found: History, look: Look) -> str:
    leftovers = [
        {
            "function": each.function,
            "slot": each.slot,
            "finished": each.finished,
            "write": _object(each.write, look),
            "text": say(each.text, look.lang),
        }
        for each in found.leftovers
    ]
    return json_lines.line(
        {
            "type": "why",
            "bits": found.bits,
            "function": found.function,
            "slot": found.kind and {"kind": found.kind, "name": found.name},
            "address": hex(found.address),
            "size": found.size,
            "first_step": found.first,
            "last_step": found.last,
            "complete": found.complete,
            "writes": [_object(each, look) for each in found.writes],
            "leftovers": leftovers,
            "text": say(found.text, look.lang),
        }
    )


def _write(write: Writing, look: Look) -> list[Line]:
    return heading(write.step, look) + paragraph(
        write.text, look, "damage" if write.overwrite else "", _INDENT
    )


def _object(write: Writing, look: Look) -> Object:
    step, it, line = write.step, write.step.instruction, write.step.line
    return {
        "step": step.n,
        "writer": write.writer,
        "location": step.location,
        "instruction": it and {"address": hex(it.address), "text": it.text(look.syntax)},
        "source": line and {"file": printable(line.path), "line": line.number, "text": step.source},
        "address": hex(write.address),
        "size": write.size,
        "old": write.old.hex(),
        "new": write.new.hex(),
        "input": input_object(write.input),
        "overwrite": write.overwrite,
        "text": say(write.text, look.lang),
    }
