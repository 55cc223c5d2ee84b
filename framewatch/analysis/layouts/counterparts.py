"""Find the same function in each of several builds, with or without symbols."""

from collections.abc import Sequence

from framewatch.analysis import choice
from framewatch.analysis.layouts.layout import Layout, layout
from framewatch.analysis.layouts.overview import overview
from framewatch.analysis.layouts.sightings import sightings
from framewatch.binary.function import Function
from framewatch.trace.reader import Reader


class Candidate:
    """One build's run."""

    def __init__(self, reader: Reader, input_cut: bool) -> None:
        self.run, self._overview = reader.run, overview(reader, input_cut, 0)
        self._seen = sightings(reader, False)

    def layout(self, function: Function) -> Layout:
        return layout(self.run, self._overview, function, self._seen.get(function.entry), False)

    def named(self, name: str) -> Function | None:
        """gcc may leave only a specialised copy, such as `vuln.constprop.0`."""
        copies = (each for each in self.functions() if each.name.partition(".")[0] == name)
        return next(iter(choice.named(self.run, name)), None) or next(copies, None)

    def functions(self) -> list[Function]:
        """In the order of their first calls, which a rebuild keeps unless it inlines one."""
        return choice.every_function(self.run, self._seen)[0]

    def most_telling(self) -> Function | None:
        """One that overflows a buffer, or else has one, or else is called from `main`."""

        def interest(function: Function) -> tuple[bool, ...]:
            buffers = self.layout(function).buffers
            overflows = any(writer.too_much for each in buffers for writer in each.writers)
            return overflows, bool(buffers), function.entry != self.run.start.main

        return max(self.functions(), key=interest, default=None)


def counterparts(builds: Sequence[Candidate], names: Sequence[str]) -> list[Layout | None]:
    """`names` has one for each build, one for all, or none."""
    if len(names) > 1:
        found = [build.named(name) for build, name in zip(builds, names, strict=True)]
    else:
        known = ((each, each.named(names[0]) if names else each.most_telling()) for each in builds)
        home, function = next((pair for pair in known if pair[1]), (builds[0], None))
        found = [
            function if each is home or not function else _match(function, home, each, bool(names))
            for each in builds
        ]
    return [build.layout(each) if each else None for build, each in zip(builds, found, strict=True)]


def _match(function: Function, home: Candidate, other: Candidate, was_named: bool) -> Function | None:
    if function.entry == home.run.start.main:
        return other.named("main")
    ours, theirs = home.functions(), other.functions()
    if not _is_nameless(function) and not all(map(_is_nameless, theirs)):
        return other.named(function.name.partition(".")[0])
    if len(ours) == len(theirs) and function in ours:
        return theirs[ours.index(function)]
    return None if was_named else other.most_telling()


def _is_nameless(function: Function) -> bool:
    return function.module is None or function.module.symbol_at(function.entry) is None
