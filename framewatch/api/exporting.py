"""Write a run as a page to share, or one of its steps as a diagram."""

import os
from itertools import islice
from typing import Unpack

from framewatch import errors
from framewatch.api import files
from framewatch.api.request import MOST_STEPS, Given
from framewatch.api.saving import traces
from framewatch.record.options import StrPath
from framewatch.record.target import Targets, find
lazy from framewatch.api.saving import Listener
lazy from framewatch.api.trace import Trace
lazy from framewatch.views.lines import Look
lazy from framewatch.views.page.diagram import diagram, telling_step
lazy from framewatch.views.page.document import page
lazy from framewatch.views.page.excerpt import Excerpt

PAGE_STEPS = 50_000
"""The most that a page holds, at each width."""
_CHOICES = {"lang": ("en", "ko"), "syntax": ("intel", "att"), "top": ("high", "low")}


def export(
    target: Targets,
    path: StrPath,
    *,
    at: int | None = None,
    steps: tuple[int, int | None] | None = None,
    lang: str = "en",
    syntax: str = "intel",
    top: str = "high",
    listener: Listener | None = None,
    **options: Unpack[Given],
) -> dict[int, range]:
    """Write a page (`.html`) or a diagram (`.svg`), and give the steps that it holds at each width.

    `at` is one step; `steps` is the first and the last, or None for the run's end.
    """
    is_page = _is_page(path)
    for name, given in {"lang": lang, "syntax": syntax, "top": top}.items():
        if given not in _CHOICES[name]:
            raise errors.BadOption(name, "give " + " or ".join(_CHOICES[name]))
    first, last = _bounds(at, steps, is_page)
    files.check_output(path, [*find(target).paths, options.get("stdin")])
    # One step more than is wanted tells whether the run ends there, or outgrows a page.
    enough, limit = min(first + PAGE_STEPS, last + 1), options.get("max_steps", MOST_STEPS)
    if is_page or at is not None or "max_steps" not in options:
        options["max_steps"] = min(enough, limit)
    widths = (32, 64) if is_page else (64,)
    with (
        files.replacing(path) as file,
        traces(target, default_bits=widths, listener=listener, withhold=True, **options) as found,
    ):
        if not is_page and at is None:
            first = last = _telling(found[0], limit)
        excerpts = _excerpts(found, first, last, limit)
        look = Look(lang, syntax, low_on_top=top == "low")
        file.write((page(excerpts, look) if is_page else diagram(excerpts[0], look)).encode())
    return {each.start.bits: each.numbers for each in excerpts}


def _is_page(path: StrPath) -> bool:
    name = os.fspath(path)
    if not name.lower().endswith((".html", ".htm", ".svg")):
        raise errors.BadOption(name, "end the name with .html for a page, or with .svg for a diagram")
    return not name.lower().endswith(".svg")


def _bounds(at: int | None, steps: tuple[int, int | None] | None, is_page: bool) -> tuple[int, int]:
    if steps is not None and (at is not None or not is_page):
        raise errors.BadOption("--steps", "it is for a page of several steps; for one step, give --at alone")
    first, last = steps or (at or 0, at)
    if first < 0:
        raise errors.BadOption("--steps" if steps else "--at", "steps are numbered from 0")
    if last is not None and last < first:
        raise errors.BadOption("--steps", "give FIRST:LAST, with the lower number first")
    return first, MOST_STEPS if last is None else last


def _telling(trace: Trace, limit: int) -> int:
    """The first thing that goes wrong, if anything does."""
    wrong = [n for n, _ in trace.findings] + [len(trace) - 1] * (trace.reader.end.reason == "signal")
    return min(wrong) if wrong and min(wrong) <= limit else telling_step(islice(trace, limit + 1))


def _excerpts(found: list[Trace], first: int, last: int, limit: int) -> list[Excerpt]:
    """A width whose run ends before the first step is left out. A saved trace may go on beyond the limit."""
    excerpts = []
    for trace in found:
        numbers = range(first, min(len(trace), last + 1, limit + 1))
        if len(numbers) > PAGE_STEPS:
            raise errors.TooManySteps(PAGE_STEPS)
        if numbers:
            steps = islice(trace.steps(first), len(numbers))
            ending = trace.end if numbers.stop == len(trace) else None
            excerpts.append(
                Excerpt(trace.start, numbers, steps, trace.findings, trace.notes, trace.outputs(), ending)
            )
    if not excerpts:
        raise errors.NoSuchStep(first, min(max(map(len, found)) - 1, limit))
    return excerpts
