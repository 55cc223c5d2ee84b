"""A damaged emulator trace is judged, or refused with one line. What the schema forbids never holds."""

import json
import random
from functools import cache
from pathlib import Path

import jsonschema

import framewatch
from tests.fuzzing.claiming import BUILDS, WORDS, judged, mutated, run_of

SCHEMA = jsonschema.Draft202012Validator(
    json.loads((Path(__file__).parents[2] / "docs/emulator-trace.schema.json").read_text())
)
KEYS = [
    "sp",
    "bp",
    "pc",
    "registers",
    "writes",
    "event",
    "frames",
    "value",
    "size",
    "call",
    "return",
    "order",
]
REGISTERS = ["eflags", "rax", "ah", "esp", "r8d", "a", "n", "canary", "main+15", "ffffffffffffffffff"]


def run_case(seed, folder):
    chance = random.Random(seed)
    build = chance.choice(BUILDS)
    lines = _written(build, chance.random() < 0.5, folder)
    lines = lines[: chance.choice((len(lines), chance.randrange(len(lines) + 1)))]
    changed = chance.sample(range(len(lines)), min(chance.choice((1, 1, 2)), len(lines)))
    for n in changed:
        lines[n] = mutated(lines[n], chance, [*WORDS, *KEYS, *REGISTERS])
    odd = [lines[n] for n in changed]
    if lines and chance.random() < 0.2:
        lines.insert(chance.randrange(len(lines) + 1), chance.choice(lines))
    text, path = "".join(json.dumps(line) + "\n" for line in lines), folder / "case.jsonl"
    if judged(run_of(build, folder), text, path, chance) and path.read_bytes() == text.encode():
        for line in odd:
            SCHEMA.validate(line)


@cache
def _written(build, frames, folder):
    return list(framewatch.vectors(run_of(build, folder), frames))
