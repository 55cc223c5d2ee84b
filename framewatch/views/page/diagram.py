"""One step as an SVG, for a blog post or a slide."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from framewatch.stack.step import Step
from framewatch.views import labels
from framewatch.views.lines import Look, clipped
from framewatch.views.page.excerpt import Excerpt, caption, text
from framewatch.views.page.rows import Row
from framewatch.views.page.scene import GUTTER, Scenes, anchor, tops
from framewatch.views.page.templates import filled
from framewatch.views.page.typesetting import fitted, lines, width_of
from framewatch.views.wording import word

_NARROWEST_BOX, _WIDEST_BOX, _LONGEST_EXIT = 330, 600, 40
_SEARCHED, _DEEP_ENOUGH = 3000, 4
_MOST_MESSAGES = 6


def telling_step(steps: Iterable[Step]) -> int:
    """Of a run where nothing goes wrong: the write that completes the fullest frame of the deepest call."""

    def fullness(step: Step) -> tuple[int, int, int]:
        if not step.writes or not step.frames:
            return 0, 0, 0
        known = [slot for slot in step.frames[-1].slots if slot.value is not None]
        return min(len(step.frames), _DEEP_ENOUGH), sum(slot.name is not None for slot in known), len(known)

    return max(islice(steps, _SEARCHED), key=fullness).n


def diagram(excerpt: Excerpt, look: Look) -> str:
    """Of the excerpt's one step."""
    (step,) = excerpt.steps
    drawn = Scenes(excerpt, look)(step)
    exits = {
        arrow.row: clipped(drawn.rows[arrow.row].target, _LONGEST_EXIT)
        for arrow in drawn.arrows
        if arrow.style == "exit"
    }
    remarks = [_remark(row, n in exits) for n, row in enumerate(drawn.rows)]
    needed = max(map(_needed_width, drawn.rows, remarks, strict=True))
    return filled(
        "diagram.svg",
        look=look,
        word=lambda key, *values: word(key, look.lang, *values),
        title=excerpt.title(look.lang),
        n=step.n,
        caption=caption(step, look),
        explanation=text(labels.explanation(step, look), look.lang),
        messages=_abridged(excerpt.messages(step, look.lang), look.lang),
        scene=drawn,
        tops=tops(drawn.rows),
        anchor=partial(anchor, low_on_top=look.low_on_top),
        remarks=remarks,
        exits=exits,
        box=min(max(needed, _NARROWEST_BOX), _WIDEST_BOX),
        addresses=max([width_of(each, 12) for row in drawn.rows for each in (row.address, row.offset)]),
        margin=GUTTER + max([width_of(each, 11) + 16 for each in exits.values()], default=0),
        gutter=GUTTER,
        width_of=width_of,
        fitted=fitted,
        lines=lines,
    )


def _abridged(messages: Sequence[tuple[str, str]], lang: str) -> list[tuple[str, str]]:
    """An overflow may damage hundreds of slots. The last message stays, since it may be the run's end."""
    if len(messages) <= _MOST_MESSAGES:
        return list(messages)
    head, between = messages[: _MOST_MESSAGES - 2], messages[_MOST_MESSAGES - 2 : -1]
    return [*head, ("note", word("page.more", lang, len(between))), messages[-1]]


def _remark(row: Row, exits: bool) -> str:
    return " · ".join(filter(None, ("" if exits or not row.target else "→ " + row.target, row.remark)))


def _needed_width(row: Row, remark: str) -> int:
    label, value = width_of(row.label, 13), width_of(row.value or row.absent, 13)
    if row.style == "heading":
        return label + width_of(remark, 11, False) + 30
    return max(max(label, value) if row.stacked else label + value + 24, width_of(remark, 11, False)) + 36
