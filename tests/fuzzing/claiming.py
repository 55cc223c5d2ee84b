"""What the fuzzers of predictions and of emulator traces share: runs, damage to a document, and the judge."""

import copy
import json
from functools import cache

from rich.cells import cell_len

import framewatch
from framewatch import errors
from framewatch.views.checks import report_json, report_text
from framewatch.views.lines import Look
from tests.fuzzing.originals import EDGES, PROGRAM, damaged

BUILDS = [("cdecl_aligned", 32, ""), ("sum64", 64, ""), ("max_unbalanced", 64, "")]
BUILDS += [("program.c", 32, ""), ("program.c", 64, "-O2"), ("program.c", 64, "-s")]
WORDS = [
    "",
    " ",
    "ret",
    "sfp",
    "padding",
    "main",
    "SUM",
    "puts",
    "0x",
    "0x10",
    "10",
    "-1",
    "é\x1b[2J한",
    "x" * 300,
]
ODD = [
    *EDGES,
    *WORDS,
    -1,
    -(2**63),
    10**40,
    1.5,
    float("inf"),
    True,
    None,
    [],
    {},
    [[1]],
    [1, 2, 3],
    {"a": {}},
]


@cache
def run_of(build, folder):
    name, bits, flags = build
    (folder / "program.c").write_text(PROGRAM)
    target = framewatch.samples().get(name, folder / name)
    return framewatch.open(target, bits=bits, cflags=flags, stdin=b"A" * 40, clean_env=True)


def mutated(document, chance, words):
    """A copy in which one value or key is replaced, nudged, removed or repeated."""
    document = copy.deepcopy(document)
    places = list(_places(document))
    if not places:
        return document
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    old, word = holder[key], chance.choice(words)
    match chance.randrange(7):
        case 0:
            holder[key] = copy.deepcopy(chance.choice(ODD))
        case 1:
            holder[key] = word
        case 2:
            holder[key] = copy.deepcopy(other[other_key])
        case 3:
            del holder[key]
        case 4 if isinstance(holder, dict):
            holder[word] = holder.pop(key)
        case 4:
            holder.insert(key, copy.deepcopy(old))
        case _ if isinstance(old, int):
            holder[key] = old + chance.choice((-8, -4, -1, 1, 4, 16))
        case _ if isinstance(old, str) and old:
            n = chance.randrange(len(old))
            holder[key] = old[:n] + chance.choice("0148cf+-@:[]") + old[n + chance.randrange(2) :]
    return document


def judged(trace, text, path, chance):
    """The report on this text, now and then damaged as bytes; or None for a refusal in one line."""
    data = text.encode()
    path.write_bytes(damaged(data, chance) if chance.random() < 0.15 else data)
    try:
        report = framewatch.check(trace, path, strict=chance.random() < 0.2)
    except errors.FramewatchError as error:
        assert str(error).startswith(str(path)) and len(str(error)) < 1000, error
        return None
    lang = chance.choice(("en", "ko"))
    shown = report_text(report, Look(lang, low_on_top=chance.random() < 0.5))
    assert all(cell_len(line) <= 80 and line.isprintable() for line in shown.split("\n")), shown
    assert "[check." not in shown and "[model." not in shown, shown
    verdict = [json.loads(line) for line in report_json(report, lang)][-1]
    assert verdict["held"] + verdict["refuted"] + verdict["choice"] > 0
    assert verdict["holds"] == (not verdict["refuted"] and not (report.strict and verdict["choice"]))
    return report


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
