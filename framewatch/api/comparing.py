"""Put one function's frame side by side under several builds."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Unpack

from framewatch import errors, toolchain
from framewatch.api.glancing import Glance, Job, glances
from framewatch.api.layouts import unknown_function
from framewatch.api.request import Given
from framewatch.record import target as targets
lazy from framewatch.analysis.layouts.comparison import Build, Comparison, comparison
lazy from framewatch.analysis.layouts.counterparts import Candidate, counterparts
lazy from framewatch.phrase import Words, phrase

_COMPILER = re.compile(r"cc|clang|\+\+|/")


def compare(
    target: targets.Targets,
    function: str | Sequence[str] | None = None,
    *,
    builds: Sequence[str] = (),
    wait: bool = False,
    **options: Unpack[Given],
) -> list[Comparison]:
    """Compare source at 32 and 64 bits or under each of `builds`, or compare several programs or traces.

    A build is flags, with the compiler's name before them if need be: `-O2`, `clang -O2`. One build alone is
    compared with the usual one. Unless a width is given, builds make one comparison for each width.
    `function` may be a list, with one for each build. Without it, one with a buffer is preferred.
    """
    names = [os.fspath(each) for each in ([target] if isinstance(target, str | os.PathLike) else target)]
    builds = [builds] if isinstance(builds, str) else builds
    if names and all(targets.find(name).kind == targets.SOURCE for name in names):
        groups = _built(names, builds, options)
    elif builds:
        given = next(filter(lambda each: each.kind != targets.SOURCE, map(targets.find, names)))
        raise errors.NotForThisTarget("--build", given.typed, given.kind)
    elif len(names) < 2:
        raise errors.BadOption("compare", "give source, or two or more programs or traces")
    else:
        groups = [[(name, Job(name, options, (64,))) for name in names]]
    wanted = [function] if isinstance(function, str) else list(function or ())
    if len(wanted) not in (0, 1, len(groups[0])):
        raise errors.BadOption("--function", "give it once, or once for each build")
    with glances([job for group in groups for _, job in group], wait) as found:
        rest = iter(found)
        return [_compared([(label, next(rest)) for label, _ in group], wanted) for group in groups]


def _built(sources: list[str], builds: Sequence[str], options: Given) -> list[list[tuple[str, Job]]]:
    """Each build with what was typed for it."""
    flags = options.get("cflags", ())
    shared = flags if isinstance(flags, str) else shlex.join(flags)
    fixed = options.get("bits") or toolchain.assembly_width(targets.find(sources).paths)
    if not builds:
        if fixed or {"-m32", "-m64"} & set(shared.split()):
            raise errors.BadOption("compare", "at one width there is one build; add another: --build=-O2")
        return [[("", Job(sources, options, (bits,))) for bits in (32, 64)]]
    typed, variants = ["", *builds] if len(builds) == 1 else builds, []
    for build in typed:
        variant, (first, _, rest) = options.copy(), build.strip().partition(" ")
        if first and not first.startswith("-"):
            if not _COMPILER.search(first):
                raise errors.BadOption("--build", f"{first!r} is no compiler, and a flag starts with a dash")
            variant["cc"], build = first, rest
        variant["cflags"] = f"{shared} {build}"
        variants.append(variant)
    sets_width = fixed or {"-m32", "-m64"} & set(" ".join((shared, *builds)).split())
    return [
        [
            (label.strip(), Job(sources, variant, (bits,)))
            for label, variant in zip(typed, variants, strict=True)
        ]
        for bits in ((64,) if sets_width else (32, 64))
    ]


def _compared(columns: list[tuple[str, Glance]], wanted: list[str]) -> Comparison:
    candidates = [Candidate(glance.trace.reader, glance.input_cut) for _, glance in columns]
    found = counterparts(candidates, wanted)
    for n, each in enumerate(found):
        if each is None and (len(wanted) > 1 or not any(found)):
            raise unknown_function(wanted[n] if wanted else "main", [candidates[n].run])
    typed = [label for label, _ in columns]
    labels: list[Words] = [
        label or (phrase("build.usual") if any(typed) else phrase("build.bits", glance.trace.bits))
        for label, glance in columns
    ]
    return comparison([Build(*each) for each in zip(labels, found, strict=True)])
