"""What to call a slot and a frame, and what to say of them. Every view uses these words."""

import re

from framewatch.abi import Abi
from framewatch.phrase import Phrase, phrase
from framewatch.stack import slots, values
from framewatch.stack.slots import Frame, Slot
from framewatch.stack.step import Step
from framewatch.views.lines import Look, Span
from framewatch.views.wording import say, table, word

_OFFSET = re.compile(r"(\w+)\+?(-?\d*)")


def label(slot: Slot, lang: str) -> str:
    """`int c`, `RET`, `saved ebx`, `padding`."""
    if slot.kind == slots.SAVED_REGISTER:
        return word("saved", lang, slot.name or "")
    return slot.declaration or slot.name or word("kind." + slot.kind, lang)


def offset(slot: Slot, lang: str, syntax: str) -> str:
    """Where the code finds it: `ebp-4`, `-4(%rbp)` or `in edi`."""
    if slot.register:
        return word("label.in_register", lang, "%" * (syntax == "att") + slot.register)
    if syntax == "att" and slot.offset:
        return _OFFSET.sub(r"\2(%\1)", slot.offset)
    return slot.offset or ""


def explanation(step: Step, look: Look) -> Phrase:
    """A wording that spells out instructions has a twin for AT&T syntax."""
    twin = f"{step.explanation.key}.{look.syntax}"
    return Phrase(twin, step.explanation.values) if twin in table() else step.explanation


def contents(slot: Slot, lang: str, abi: Abi) -> list[Span]:
    """Its value or why it has none, what that points at, and the remarks on it."""
    if slot.kind in (slots.PADDING, slots.OPAQUE):
        reason = f"{word('bytes', lang, slot.size)}: {say(slot.note or '', lang)}"
        reason += "" if slot.cyclic is None else "; " + word("cyclic", lang, slot.cyclic)
        return [(slot.value + " ", "value"), (f"({reason})", "faint")] if slot.value else [(reason, "faint")]
    if slot.value is None:
        spans = [(say(slot.absent or "", lang), "faint")]
    else:
        spelt = None if slot.points_to or slot.size > 8 or '"' in slot.value else values.as_text(slot.head)
        spans = [(slot.value, "value"), (f" {spelt}" if spelt else "", "value")]
    literal = slot.points_to == phrase("at.constants") and '"' in (slot.value or "")
    if slot.points_to is not None and not literal:
        spans.append((" → " + say(slot.points_to, lang), ""))
    if slot.expected is not None:
        spans.append((f" ({word('label.expected', lang, abi.hex(slot.expected))})", "damage"))
    if notes := remarks(slot, lang, abi):
        spans.append((f" ({'; '.join(notes)})", "faint"))
    return spans


def remarks(slot: Slot, lang: str, abi: Abi) -> list[str]:
    found = [word("kind.parameter", lang)] if slot.kind == slots.PARAMETER and slot.declaration else []
    stale = slot.absent and slot.absent.key == "absent.unset" and slot.address and slot.size in (1, 2, 4, 8)
    if stale and any(slot.head):
        found.append(word("label.stale", lang, values.number_text(slot.head)))
    if slot.cyclic is not None:
        found.append(word("cyclic", lang, slot.cyclic))
    if slot.size > abi.word and not slot.declaration and not (slot.name and slot.note):
        found.append(word("bytes", lang, slot.size))
    found += [say(slot.note, lang)] if slot.note else []
    return found + ([word("label.inlined", lang, slot.inlined)] if slot.inlined else [])


def frame_remarks(frame: Frame, lang: str) -> list[str]:
    flags = {"library": frame.library, "tail_call": frame.tail_call, "new_stack": frame.new_stack}
    flags["inferred"] = any(slot.name and slot.origin == slots.INFERRED for slot in frame.slots)
    found = [frame.convention] if frame.convention else []
    found += [word("label." + name, lang) for name, holds in flags.items() if holds]
    found += [word("label.inlined", lang, " → ".join(frame.inlined))] if frame.inlined else []
    return found + ([say(frame.note, lang)] if frame.note else [])
