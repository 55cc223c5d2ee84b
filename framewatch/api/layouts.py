"""Map the frames of a program's functions."""

import os
from collections.abc import Sequence
from typing import Unpack

from framewatch import errors
from framewatch.api.glancing import Glance, Job, glances
from framewatch.api.request import Given
from framewatch.record.target import Targets, suggestion
lazy from framewatch.analysis import choice
lazy from framewatch.analysis.layouts.layout import Layout, layout
lazy from framewatch.analysis.layouts.overview import overview
lazy from framewatch.analysis.layouts.sightings import sightings
lazy from framewatch.api.trace import Trace
lazy from framewatch.trace.state import Run


def layouts(
    trace: Trace | Targets,
    function: str | None = None,
    *,
    formats: bool = False,
    wait: bool = False,
    **options: Unpack[Given],
) -> list[Layout]:
    """The layout of one function, or of each. `formats` adds what the `%N$` of each printf call reach.

    In place of a trace, give any target: it is run, source at both widths. Unless `wait` is set, that run
    waits for no input from a terminal or a silent pipe, and ends once it only sleeps or repeats itself.
    """
    if not isinstance(trace, str | os.PathLike | list | tuple):
        return _layouts(Glance(trace, False), function, formats)  # type: ignore[arg-type]
    with glances([Job(trace, options, (32, 64))], wait) as found:
        return [each for glance in found for each in _layouts(glance, function, formats)]


def unknown_function(name: str, runs: Sequence[Run]) -> errors.UnknownFunction:
    modules = [module for run in runs for module in run.program.modules]
    symbols = ((module, module.symbol_at(address)) for module in modules for address in module.entries)
    known = [module.plain(symbol.name) for module, symbol in symbols if symbol]
    hint = (
        suggestion(name, known)
        if known
        else ", which has no symbols (`framewatch layout` lists its functions)"
    )
    return errors.UnknownFunction(name, runs[0].start.program, hint)


def _layouts(glance: Glance, name: str | None, formats: bool) -> list[Layout]:
    reader = glance.trace.reader
    functions, left_out = [] if name is None else choice.named(reader.run, name), 0
    if name is not None and not functions:
        raise unknown_function(name, [reader.run])
    seen = sightings(reader, formats)
    if name is None:
        functions, left_out = choice.every_function(reader.run, seen)
    shared = overview(reader, glance.input_cut, left_out)
    return [layout(reader.run, shared, each, seen.get(each.entry), formats) for each in functions]
