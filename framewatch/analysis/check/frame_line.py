"""Compare a frame with a line such as `buf[32] + dummy[8] + sfp[4] + ret[4]`, which may give a part of it."""

from collections.abc import Sequence

from framewatch.analysis import notation
from framewatch.analysis.check import contents
from framewatch.analysis.check.outcome import HELD, REFUTED, Cell, Row, side_by_side
from framewatch.analysis.check.statements import plain_word
from framewatch.analysis.notation import DUMMY, Term
from framewatch.phrase import Phrase, phrase
from framewatch.stack.slots import Frame, Slot


def compared(claimed: Sequence[Term], frame: Frame) -> tuple[str, Phrase | None]:
    """The real line, and why the claim is not a part of it."""
    real = _terms(frame)
    if any(list(claimed) == real[n : n + len(claimed)] for n in range(len(real))):
        return " + ".join(map(str, claimed)), None
    line = notation.notation(frame)
    if not real:
        return line, phrase("label.no_frames")
    reason = _first_mismatch(claimed, real, frame)
    start, ours, theirs = (
        claimed[0].name,
        _to_return(claimed, claimed[0].name),
        _to_return(real, claimed[0].name),
    )
    if start != DUMMY and ours and theirs and ours != theirs:
        reason = phrase("then", reason, phrase("check.distance", start, theirs, ours))
    return line, reason


def rows(claimed: Sequence[Term], frame: Frame, held: bool) -> list[Row]:
    real = _terms(frame)
    expected: list[tuple[str, Row]] = []
    for term in reversed(claimed):
        placed = term.name == DUMMY or _to_return(claimed, term.name) in (None, _to_return(real, term.name))
        verdict = HELD if held or (term in real and placed) else REFUTED
        expected.append((term.name, Row(Cell("", str(term)), verdict=verdict)))
    return [
        Row(title=frame.function),
        *side_by_side(expected, [(notation.short_name(each), each) for each in frame.slots]),
    ]


def _placed(frame: Frame) -> list[Slot]:
    return [slot for slot in frame.slots if slot.address is not None]


def _terms(frame: Frame) -> list[Term]:
    found = [term for first in _placed(frame)[-1:] for term in notation.terms(frame, first)]
    return [Term(plain_word(name), size) for name, size in found]


def _to_return(terms: Sequence[Term], name: str) -> int | None:
    names = [each.name for each in terms]
    if name not in names or "ret" not in names:
        return None
    start, end = names.index(name), names.index("ret")
    return sum(each.size for each in terms[start:end]) - sum(each.size for each in terms[end:start])


def _first_mismatch(claimed: Sequence[Term], real: list[Term], frame: Frame) -> Phrase:
    """Going out from RET, or else from the first part that the frame does have."""
    ours, theirs = [each.name for each in claimed], [each.name for each in real]
    anchor = next(
        (name for name in ("ret", *ours) if name in ours and name in theirs and name != DUMMY), None
    )
    if anchor is None:
        return phrase("check.no_part", str(claimed[0]))
    start, shift = ours.index(anchor), theirs.index(anchor) - ours.index(anchor)
    order = [*range(start, -1, -1), *range(start + 1, len(claimed))]
    n = next(n for n in order if not 0 <= n + shift < len(real) or claimed[n] != real[n + shift])
    if not 0 <= n + shift < len(real):
        return phrase("check.no_part", str(claimed[n]))
    said = phrase("check.instead", str(real[n + shift]), str(claimed[n]))
    address = (_placed(frame)[-1].address or 0) + sum(each.size for each in real[: n + shift])
    slot = contents.slot_around(frame, address)
    return (
        phrase("then", said, phrase("check.about", theirs[n + shift], slot.note))
        if slot and slot.note
        else said
    )
