"""A damaged prediction is judged, or refused with one line that names the file."""

import json
import random
import tomllib
from functools import cache

import framewatch
from tests.fuzzing.claiming import BUILDS, WORDS, judged, mutated, run_of

PLACES = [
    "main:entry",
    "main:return",
    "main+0",
    "main+1",
    "program.c:13",
    "max_unbalanced.asm:9",
    "order:exit",
]
KEYS = ["at", "hit", "stack", "registers", "variables", "frame", "note", "bits", "expect", "every", "any"]
AMOUNTS = [
    "sp",
    "bp+4",
    "sp-4096",
    "sp+0xffffffff",
    "eax",
    "al",
    "pc",
    "> entry",
    "sp@exit-4",
    "main+3",
    "(%rbp)",
]
LINES = ["dummy[8]", "ret[4] + sfp[4]", "name[8] + dummy[0x10] + sfp[8]", "first", "numbers", "n"]


def run_case(seed, folder):
    chance = random.Random(seed)
    build = chance.choice(BUILDS)
    document = _written(build, folder)
    document = {**document, "expect": chance.sample(document["expect"], 2)}
    extra = {
        "at": chance.choice((*PLACES, document["expect"][0]["at"], document["expect"][1]["at"])),
        "hit": chance.choice((1, 1, 2, "every", "any")),
        "stack": {chance.choice(AMOUNTS[:4]): chance.choice((*AMOUNTS, *WORDS, 0, 1))},
        "variables": {chance.choice(("c", "n", "name", "first", "numbers")): chance.choice((1, 1.5, "A"))},
        "frame": chance.choice(LINES[:3]),
    }
    document["expect"] += [extra] * chance.randrange(2)
    for _ in range(chance.choice((0, 1, 1, 2))):
        document = mutated(document, chance, [*WORDS, *PLACES, *KEYS, *AMOUNTS, *LINES])
    text = "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in document.items())
    judged(run_of(build, folder), text, folder / "case.toml", chance)


@cache
def _written(build, folder):
    return tomllib.loads(framewatch.predict(run_of(build, folder)))


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[\n" + ",\n".join(map(_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)
