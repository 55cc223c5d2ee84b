"""A check's report, as text with the expected drawn beside the actual, or as JSON Lines."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

from framewatch.abi import ABIS
from framewatch.analysis.check.outcome import (
    CHOICE,
    FRAMES,
    HELD,
    INSTRUCTIONS,
    REFUTED,
    Cell,
    Outcome,
    Row,
    Scene,
)
from framewatch.phrase import Words, phrase
from framewatch.stack.slots import Slot
from framewatch.views import labels
from framewatch.views.json_lines import FORMAT, line
from framewatch.views.lines import Line, Look, Span, cells, clipped, padded, painted, printable, wrapped
from framewatch.views.text import banner, heading
from framewatch.views.wording import say, word

_MARKS = {HELD: ("✓", "good"), REFUTED: ("✗", "damage"), CHOICE: ("≈", "changed"), None: (" ", "")}
_INDENT, _PLACE, _LABEL = 4, 8, 8


def report_text(outcome: Outcome, look: Look) -> str:
    title = word("check.title", look.lang, phrase("start", outcome.program, outcome.bits), outcome.against)
    lines = banner(title, (), look)
    for scene in outcome.scenes:
        lines += [[], *_heading(scene, outcome, look), *_Columns(scene, outcome, look).lines()]
        lines += _claims(scene, outcome, look)
    summary = " ".join(say(each, look.lang) for each in _summary(outcome))
    return painted(
        [*lines, [], *wrapped([(summary, "good" if outcome.holds else "damage")], look.width)], look.colour
    )


def report_json(outcome: Outcome, lang: str) -> Iterator[str]:
    def said(words: Words | None) -> str | None:
        return printable(say(words, lang)) if words not in (None, "") else None

    about = {"bits": outcome.bits, "program": said(outcome.program), "against": said(outcome.against)}
    yield line({"type": "start", "format": FORMAT, **about, "kind": outcome.kind})
    for scene in outcome.scenes:
        for claim in scene.claims:
            where = {"at": said(scene.title), "step": scene.n, "line": scene.line}
            yield line(
                {"type": "claim", **where, **{key: said(value) for key, value in claim._asdict().items()}}
            )
    first = outcome.first_difference
    yield line(
        {
            "type": "verdict",
            "holds": outcome.holds,
            "first_difference": first and {"step": first.step},
            **{verdict: outcome.counts[verdict] for verdict in (HELD, REFUTED, CHOICE)},
            "differing_steps": outcome.differing_steps if outcome.kind == INSTRUCTIONS else None,
            "last_step": outcome.last_step,
            "steps": outcome.steps,
        }
    )


def _paragraph(lead: Span, text: str, look: Look) -> list[Line]:
    return wrapped([lead, (text, "")], look.width, cells(lead[0]))


def _heading(scene: Scene, outcome: Outcome, look: Look) -> list[Line]:
    step, lang = scene.step, look.lang
    where = word("check.line", lang, scene.line)
    if step and outcome.kind != INSTRUCTIONS:
        where = word("check.after_step", lang, step.n, where)
    lines = wrapped([(say(scene.title, lang) + " ", "title"), (f"({where})", "faint")], look.width, _INDENT)
    indent = " " * _INDENT, ""
    if scene.note:
        lines += _paragraph(indent, " ".join(scene.note.split()), look)
    if step and outcome.kind == INSTRUCTIONS:
        lines += [*heading(step, look), *_paragraph(indent, say(labels.explanation(step, look), lang), look)]
    return lines


def _claims(scene: Scene, outcome: Outcome, look: Look) -> list[Line]:
    """Those that held in one paragraph; then the others, with a reason that they share given once."""
    lang, lines = look.lang, list[Line]()
    if held := [
        word("check.is", lang, claim.subject, claim.expected)
        for claim in scene.claims
        if claim.verdict == HELD
    ]:
        lines += _paragraph(_lead(HELD), word("check.held", lang, "; ".join(held)), look)
    differing = (claim for claim in scene.claims if claim.verdict != HELD)
    for reason, claims in groupby(differing, lambda claim: claim.reason):
        said = say(reason or "", lang)
        for claim in claims:
            if outcome.kind == FRAMES:
                text, said = word("model." + claim.verdict, lang, reason or ""), ""
            elif claim.expected == "":
                text, said = said, ""
            else:
                key = "differs" if outcome.kind == INSTRUCTIONS else "refuted" if claim.actual else "unjudged"
                text = word("check." + key, lang, claim.subject, claim.expected, claim.actual)
            lines += _paragraph(_lead(claim.verdict), text, look)
        lines += _paragraph((" " * _INDENT, ""), said, look) if said else []
    return lines


def _lead(verdict: str | None) -> Span:
    mark, style = _MARKS[verdict]
    return f"  {mark} ", style


def _summary(outcome: Outcome) -> Iterator[Words]:
    held, refuted, choices = (outcome.counts[each] for each in (HELD, REFUTED, CHOICE))
    first, more = outcome.first_difference, outcome.differing_steps - 1
    if first and outcome.differing_steps:
        yield phrase("check.steps_differ" if more else "check.step_differs", first.step or 0, more)
    elif outcome.kind == INSTRUCTIONS:
        yield phrase("check.too_long") if first else phrase("check.steps_hold", f"{held:,}")
    elif refuted:
        yield phrase("model.fails" if outcome.kind == FRAMES else "check.fails", refuted, held + refuted)
    elif first:
        yield phrase("model.strict")
    else:
        yield phrase("model.holds" if outcome.kind == FRAMES else "check.holds", f"{held:,}")
    if choices:
        yield phrase("model.choices", choices)
    if outcome.last_step is not None:
        early = outcome.last_step < outcome.steps - 1
        yield phrase("check.part" if early else "check.whole", outcome.last_step, outcome.steps - 1)


class _Columns:
    """A scene's drawing."""

    def __init__(self, scene: Scene, outcome: Outcome, look: Look) -> None:
        self._rows, self._look, self._abi, self._kind = scene.rows, look, ABIS[outcome.bits], outcome.kind
        expected = [row.expected for row in scene.rows if row.expected]
        self._place = max((cells(say(each.place, look.lang)) for each in expected), default=0)
        widest = max((cells(say(each.text, look.lang)) for each in expected), default=0)
        self._left = min(max(self._place + 2 + widest, 16), look.width * 2 // 5)
        self._right = look.width - self._left - _INDENT - 3

    def lines(self) -> list[Line]:
        if not self._rows:
            return []
        lang = self._look.lang
        titles = word("check.left_" + self._kind, lang), word("check.right", lang)
        lines = self._joined(None, [[(titles[0], "title")]], [[(titles[1], "title")]])
        for row in self._upside_down() if self._look.low_on_top else self._rows:
            if row.title is not None:
                title = clipped(printable(say(row.title, lang)), self._right - 1) + " "
                rule = " " * _INDENT + "─" * (self._left + 1) + "┼ "
                lines.append(
                    [(rule, "faint"), (title, "title"), ("─" * (self._right - cells(title)), "faint")]
                )
            else:
                left, right = (
                    self._cell(row.expected, self._left, self._place),
                    self._cell(row.actual, self._right, _PLACE),
                )
                lines += self._joined(row.verdict, left, right)
        return lines

    def _upside_down(self) -> list[Row]:
        """Each title stays above its rows."""
        sections: list[list[Row]] = []
        for is_title, rows in groupby(self._rows, lambda row: row.title is not None):
            if is_title:
                sections += [[row] for row in rows]
            else:
                sections[-1] += reversed(list(rows))
        return [row for section in reversed(sections) for row in section]

    def _cell(self, cell: Cell | Slot | None, width: int, place: int) -> list[Line]:
        look = self._look
        if cell is None:
            return []
        if isinstance(cell, Cell):
            where, spans = say(cell.place, look.lang), [(say(cell.text, look.lang), "")]
        else:
            where = labels.offset(cell, look.lang, look.syntax)
            if self._kind == INSTRUCTIONS and cell.address:
                where = f"{self._abi.hex(cell.address)} {padded(where, _PLACE)}"
            spans = [
                (padded(labels.label(cell, look.lang), _LABEL) + " ", cell.kind),
                *labels.contents(cell, look.lang, self._abi),
            ]
        lead = padded(where, place) + "  " * bool(place)
        return wrapped([(lead, "faint"), *spans], width, min(cells(lead), width // 3))

    def _joined(self, verdict: str | None, left: list[Line], right: list[Line]) -> list[Line]:
        lines: list[Line] = []
        for ours, theirs in zip_longest(left, right, fillvalue=()):
            gap = " " * (self._left - sum(cells(text) for text, _ in ours))
            lines.append([_lead(None if lines else verdict), *ours, (gap + " │ ", "faint"), *theirs])
        return lines
