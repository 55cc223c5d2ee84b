"""A run as JSON Lines. Addresses and registers are hexadecimal strings, since JSON numbers lose 64 bits."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Raw
from msgspec.json import encode

from framewatch.analysis.format_strings import FormatCall, format_call
from framewatch.phrase import Words
from framewatch.stack.ending import Ending
from framewatch.stack.slots import Frame, Slot
from framewatch.stack.step import Event, Step
from framewatch.trace.facts import Finding, InputPlace, Note, Output, Start
from framewatch.views import labels
from framewatch.views.lines import Look, printable
from framewatch.views.wording import say

FORMAT = 1
Object = dict[str, Any]
_ACTIVE = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069]")
"""JSON may leave these unescaped, but a terminal or a reader of lines acts on them."""


def line(value: object) -> str:
    text = encode(value).decode()
    if not text.isascii() and not text.isprintable():
        text = _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text + "\n"


def hexadecimal(number: int | None) -> str | None:
    return None if number is None else hex(number)


def slot_object(slot: Slot, lang: str) -> Object:
    return {
        "kind": slot.kind,
        "name": slot.name,
        "address": hexadecimal(slot.address),
        "size": slot.size,
        "bytes": slot.bytes.hex(),
        "value": slot.value,
        "origin": slot.origin,
        "absent": _said(slot.absent, lang),
        "declaration": slot.declaration,
        "offset": slot.offset,
        "register": slot.register,
        "note": _said(slot.note, lang),
        "points_to": _said(slot.points_to, lang),
        "expected": hexadecimal(slot.expected),
        "inlined": slot.inlined,
        "cyclic": slot.cyclic,
    }


def input_object(source: InputPlace | None) -> Object | None:
    if source is None:
        return None
    return {"source": source.source, "offset": source.offset} | (
        {"also": source.others} if source.others else {}
    )


def finding_object(finding: Finding, lang: str) -> Object:
    return {
        "kind": finding.kind,
        "function": finding.function,
        "slot": finding.slot_kind and {"kind": finding.slot_kind, "name": finding.slot_name},
        "writer": finding.writer,
        "input": input_object(finding.input),
        "address": hexadecimal(finding.address),
        "size": finding.size,
        "old": None if finding.old is None else finding.old.hex(),
        "new": None if finding.new is None else finding.new.hex(),
        "text": say(finding.text, lang),
    }


def format_object(call: FormatCall, lang: str) -> Object:
    return {
        "callee": call.callee,
        "location": call.location,
        "observed": call.observed,
        "registers": [{"n": n, "register": name} for n, name in enumerate(call.registers, 1)],
        "slots": [
            {"function": function, "kind": slot.kind, "name": slot.name, "address": hexadecimal(slot.address)}
            | {"size": slot.size, "first": first, "last": last, "skip": skip}
            for function, slot, first, last, skip in call.reaches
        ],
        "remarks": [say(each, lang) for each in call.remarks],
    }


class JsonLines:
    """Give it a run's events in order, and write what it gives back."""

    def __init__(self, look: Look, maps: bool = False, formats: bool = False) -> None:
        self._look, self._maps, self._formats = look, maps, formats
        self._slot = lru_cache(maxsize=4096)(self._encode_slot)
        self._frames: dict[Frame, Raw] = {}
        """Those of the last step."""
        self._mappings: object = None

    def __call__(self, event: Event) -> str:
        if isinstance(event, Step):
            return line(self._step(event))
        if isinstance(event, Start):
            self._mappings = None
            return line(
                {
                    "type": "start",
                    "format": FORMAT,
                    "bits": event.bits,
                    "program": event.program,
                    "commands": event.commands,
                }
            )
        if isinstance(event, Output):
            return line({"type": "output", "stream": event.stream, "bytes": event.data.hex()})
        if isinstance(event, Note):
            return line({"type": "note", "text": say(event.text, self._look.lang)})
        return line(self._ending(event))

    def _step(self, step: Step) -> Object:
        lang, it, source, known = self._look.lang, step.instruction, step.line, self._frames
        self._frames = {frame: known.get(frame) or self._encode_frame(frame) for frame in step.frames}
        found = {
            "type": "step",
            "n": step.n,
            "instruction": it
            and {
                "address": hex(it.address),
                "function": step.function,
                "text": it.text(self._look.syntax),
                "bytes": it.code.hex(),
            },
            "pc": hex(step.pc),
            "sp": hex(step.sp),
            "bp": hex(step.bp),
            "registers": {name: hex(value) for name, value in step.registers.items()},
            "phase": step.phase,
            "source": source and {"file": printable(source.path), "line": source.number, "text": step.source},
            "explanation": say(labels.explanation(step, self._look), lang),
            "library_call": step.library_call,
            "sp_astray": step.sp_astray,
            "frames": list(self._frames.values()),
            "leftovers": [
                {
                    "address": hex(each.address),
                    "size": each.size,
                    "bytes": each.bytes.hex(),
                    "writer": each.writer,
                }
                for each in step.leftovers
            ],
            "findings": [finding_object(each, lang) for each in step.findings],
        }
        if self._formats and (call := format_call(step)):
            found["format_call"] = format_object(call, lang)
        if self._maps and step.memory_map != self._mappings:
            self._mappings = step.memory_map
            found["memory_map"] = [
                each._asdict() | {"start": hex(each.start), "end": hex(each.end)} for each in step.memory_map
            ]
        return found

    def _encode_frame(self, frame: Frame) -> Raw:
        found = {
            "function": frame.function,
            "library": frame.library,
            "convention": frame.convention,
            "inlined": frame.inlined,
            "tail_call": frame.tail_call,
            "new_stack": frame.new_stack,
            "note": _said(frame.note, self._look.lang),
            "slots": [(self._encode_slot if slot.memory else self._slot)(slot) for slot in frame.slots],
        }
        return Raw(encode(found))

    def _encode_slot(self, slot: Slot) -> Raw:
        return Raw(encode(slot_object(slot, self._look.lang)))

    def _ending(self, end: Ending) -> Object:
        details = {
            "exit_code": end.exit_code,
            "signal": end.signal,
            "pc": hexadecimal(end.pc),
            "path": end.path,
        }
        return {
            "type": "end",
            "reason": end.reason,
            **{key: value for key, value in details.items() if value is not None},
            "steps": end.steps,
            "explanation": say(end.explanation, self._look.lang),
            "findings": [finding_object(each, self._look.lang) for each in end.findings],
        }


def _said(words: Words | None, lang: str) -> str | None:
    return None if words is None else say(words, lang)
