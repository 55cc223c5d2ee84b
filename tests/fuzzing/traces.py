"""A trace made by anyone is shown, or refused with one error."""

import random
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module
from io import StringIO
from itertools import islice

from msgspec import Struct, structs

import framewatch
from framewatch.trace import chunks
from framewatch.views.json_lines import JsonLines
from framewatch.views.lines import Look
from framewatch.views.text import Text
from tests.fuzzing.elves import mutated
from tests.fuzzing.originals import BUILDS, EDGES, damaged, recorded

TEXTS = ["", "\x1b]0;title\x07", "{0}{9!r:>99999999999}{", "x" * 5000, "[/bold]", "stdout", "signal", "a\nb"]
STEPS_SHOWN = 5
COMMANDS = [
    "layout",
    "layout --json",
    "layout --strings",
    "layout --formats",
    "why --slot main:ret",
    "why --slot ask:name --json",
    "compare {folder}/case.trace --function main",
    "check --write {folder}/case.toml",
    "export --at {step} -o {folder}/case.svg",
    "export --steps {step}: -o {folder}/case.html",
    "run --calls",
]


def run_case(seed, folder):
    chance = random.Random(seed)
    build = chance.choice(BUILDS)
    parts, (packed, places) = recorded(build, folder), _prepared(build, folder)
    packed, way, step = list(packed), chance.random(), None
    if way < 0.03:
        n = chance.randrange(len(parts))
        packed.insert(chance.randrange(len(packed)), packed[n] if way < 0.01 else packed.pop(n))
    elif way < 0.9:
        n, *path = chance.choice(chance.choice(places))
        packed[n] = chunks.pack(parts[n][0], _forged(parts[n][1], path, chance))
        if parts[n][0] == chunks.RECORDS and path:
            step = path[0] + sum(len(records) for kind, records in parts[:n] if kind == chunks.RECORDS)
    data = chunks.HEADING + b"".join(packed)
    if way >= 0.9:
        data = damaged(data, chance)[: chance.choice((None, chance.randrange(len(data))))]
    (folder / "case.trace").write_bytes(data)
    with suppress(framewatch.FramewatchError), framewatch.open(folder / "case.trace") as trace:
        step = chance.randrange(len(trace)) if step is None else step
        _show(trace, step, chance)
        if chance.random() < 0.15:  # these read every step, and cost several times as much
            _command(folder, step, chance)


def _show(trace, first, chance):
    """Only the steps from the damage on, which keeps a case short."""
    look = Look(lang=chance.choice(("en", "ko")), fold=chance.random() < 0.8)
    view = chance.choice((Text, JsonLines))(look, maps=True)
    steps = islice(trace.steps(first), STEPS_SHOWN)
    events = [trace.start, *trace.notes, *steps, *trace.outputs(), trace[-1], trace.end]
    for text in map(view, events):
        assert "\x1b" not in text, repr(text)


def _command(folder, step, chance):
    name, *words = chance.choice(COMMANDS).format(step=step, folder=folder).split()
    command, parser = import_module(f"framewatch.cli.{name}"), ArgumentParser()
    command.add_arguments(parser)
    with redirect_stdout(StringIO()) as output:
        command.main(parser.parse_args([str(folder / "case.trace"), *words], Namespace(arguments=[])))
    assert "\x1b" not in output.getvalue(), repr(output.getvalue())


@cache
def _prepared(build, folder):
    """The parts as the file has them, and the paths to their values, grouped so that no field is rare."""
    parts, places = recorded(build, folder), defaultdict(list)

    def walk(value, field, path):
        places[field, type(value)].append(path)
        for key, inner in _children(value).items():
            walk(inner, (*field, key if isinstance(value, Struct) else _position(value, key)), (*path, key))

    for n, (kind, value) in enumerate(parts):
        walk(value, (kind,), (n,))
    weighted = [
        paths
        for (field, _), paths in places.items()
        for _ in range(40 if field[-3:] == ("modules", None, "data") else 3 if b"R" in field else 1)
    ]
    return [chunks.pack(*part) for part in parts], weighted


def _position(value, key):
    """The last register is the stack pointer, which deserves a group of its own."""
    return "last" if isinstance(value, tuple) and key == len(value) - 1 else None


def _children(value):
    if isinstance(value, Struct):
        return structs.asdict(value)
    return dict(enumerate(value)) if isinstance(value, list | tuple) else value if type(value) is dict else {}


def _forged(value, path, chance):
    if not path:
        return chance.choice(_others(value, chance) if chance.random() < 0.97 else (None, 1, []))
    children = {**_children(value), path[0]: _forged(_children(value)[path[0]], path[1:], chance)}
    return children if isinstance(value, dict) else list(children.values())


def _others(value, chance):
    match value:
        case bool():
            return [not value]
        case int():
            near = value + chance.choice((-1, 1)) * chance.choice((1, 4, 8, 64, 4096, 2**20, 2**27))
            return [near % 2**64, near % 2**64, chance.choice(EDGES), -chance.choice(EDGES[:-1])]
        case str():
            return TEXTS
        case bytes() if value.startswith(b"\x7fELF"):
            return [mutated(value, chance)]
        case bytes():
            return [b"", value[:-1], value * 2, damaged(value, chance), bytes(1 << 16)]
        case list() | tuple():
            return [value[:-1], value[1:], value[::-1], value * 2, [*value, *value[-1:] * 50], [0] * 10]
        case dict():
            return [{}, {chance.choice(EDGES): each for each in value.values()}]
    return [chance.choice(EDGES), chance.choice(TEXTS), None, b"", []]
