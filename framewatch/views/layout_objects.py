"""Layouts and comparisons as JSON objects."""

from framewatch.analysis.layouts.buffers import Buffer, Distance, Writer
from framewatch.analysis.layouts.comparison import Comparison
from framewatch.analysis.layouts.layout import Layout
from framewatch.analysis.layouts.overview import String
from framewatch.views.json_lines import Object, format_object, hexadecimal, slot_object
from framewatch.views.layouts import warning
from framewatch.views.lines import printable
from framewatch.views.wording import say


def layout_object(layout: Layout, lang: str, strings: bool = False, formats: bool = False) -> Object:
    program = layout.program
    meanings = {"canary": layout.canary, **program.meanings}
    found = {
        "type": "layout",
        "bits": layout.bits,
        "function": layout.function,
        "address": hex(layout.address),
        "observed": layout.observed,
        "notation": layout.notation,
        "slots": [
            slot_object(slot, lang) | {"position": at}
            for slot, at in zip(layout.slots, layout.positions, strict=True)
        ],
        "unplaced": [each.name for each in layout.unplaced],
        "buffers": [_buffer(each, lang) for each in layout.buffers],
        "protections": program.protections and program.protections._asdict(),
        "meanings": {name: say(each, lang) for name, each in meanings.items()},
        "remarks": [say(each, lang) for each in (*layout.remarks, *program.remarks)],
    }
    if strings:
        found["strings"] = list(map(_string, program.strings))
    if formats:
        found["format_calls"] = [format_object(each, lang) for each in layout.format_calls]
    return found


def comparison_object(comparison: Comparison, lang: str) -> Object:
    return {
        "type": "comparison",
        "function": comparison.function,
        "builds": [
            {
                "label": printable(say(label, lang)),
                "commands": layout.program.commands if layout else (),
                "layout": layout and layout_object(layout, lang),
            }
            for label, layout in comparison.builds
        ],
        "differences": [
            {"build": build, "kind": kind, "text": printable(say(text, lang))}
            for build, kind, text in comparison.differences
        ],
    }


def _buffer(buffer: Buffer, lang: str) -> Object:
    return {
        "name": buffer.name,
        "size": buffer.size,
        "origin": "inferred" if buffer.inferred else "dwarf",
        "position": buffer.position,
        "to_canary": buffer.to_canary,
        "to_saved_frame_pointer": buffer.to_saved_frame_pointer,
        "to_return_address": buffer.to_return_address,
        "distances": list(map(_distance, buffer.distances)),
        "calls": [_writer(buffer, each, lang) for each in buffer.writers],
    }


def _distance(distance: Distance) -> Object:
    return {"kind": distance.kind, "name": distance.name, "distance": distance.bytes}


def _writer(buffer: Buffer, writer: Writer, lang: str) -> Object:
    return {
        "callee": writer.callee,
        "location": writer.location,
        "through": writer.through,
        "allows": writer.allows,
        "unlimited": writer.unlimited,
        "too_much": writer.too_much,
        "reaches": writer.reaches and _distance(writer.reaches),
        "text": printable(say(warning(buffer, writer), lang)) if writer.too_much else None,
    }


def _string(string: String) -> Object:
    return {
        "source": string.source,
        "address": hex(string.address),
        "value_address": hexadecimal(string.value_address),
        "size": string.size,
        "bytes": None if string.text is None else string.text.hex(),
    }
