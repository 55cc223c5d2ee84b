"""Files as people save them, their mistakes, the limits, and the published schema."""

import json

import pytest

import framewatch
from framewatch import errors
from tests.fuzzing import emulators, predictions

PREDICTION = """# 스택 프레임 그림
bits = 32

[[expect]]  # 첫 번째
at = "SUM:entry"
stack = { "esp" = "ret" }

[[expect]]
at = "SUM:exit"
stack = { "ebp+12" = 2, "ebp+4" = "ret" }
registers = { eax = 3 }
"""
TRACE = '{"sp": "0x1000", "note": "진입"}\n{"sp": "0xffc"}\n{"sp": 4092, "writes": []}\n'
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "cp949": lambda text: text.encode("cp949"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def checked(real, tmp_path):
    def check(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return framewatch.check(real("cdecl_sum", 32), tmp_path / name)

    return check


@pytest.mark.parametrize("saved", SAVINGS)
@pytest.mark.parametrize(
    ("name", "text", "claims"),
    [
        ("-내 '그림' $x.TOML", PREDICTION, 4),
        ("a.txt", PREDICTION, 4),
        ("A.JSONL", TRACE, 3),
        ("trace", TRACE, 3),
    ],
)
def test_however_a_file_was_saved_it_gives_the_same(checked, saved, name, text, claims):
    report = checked(name, SAVINGS[saved](text))
    assert report.holds and report.counts["held"] == claims


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bits =", "bit =", ":2: .*did you mean bits"),
        ("bits = 32", "bits = 16", ":2: bits cannot be 16"),
        ("bits = 32", "bits = 64", ":6: esp belongs to 32-bit code"),
        ("registers =", "regsiters =", ":11: .*did you mean registers"),
        ("eax", "eex", ":11: no register is named 'eex'"),
        ("eax = 3", "rax = 3", ":11: rax belongs to 64-bit code"),
        ("eax = 3", "eax = 0x100000000", ":11: .*does not fit the 32 bits"),
        ("eax = 3", "eax = true", ":11: eax cannot be True"),
        ("eax = 3", 'esp = "entyr-8"', ":11: .*did you mean entry"),
        ("eax = 3", 'esp = "ebp@exti"', ":11: .*did you mean exit"),
        ('"ebp+12"', '"epb+12"', ":10: no register is named 'epb'"),
        ('"ebp+12"', '"0xffffd628"', ":10: .*not a place on the stack"),
        ('"ebp+12"', "ebp+12", ":10: .* is not TOML.*plain spaces and quotes"),
        ('"ebp+4" = "ret"', '"ebp+4" = "mian+15"', ":10: .*did you mean main"),
        ('"ebp+4" = "ret"', '"ebp+4" = []', ":10: ebp.4 cannot be"),
        ("SUM:exit", "Sum:exit", ":9: .*did you mean SUM"),
        ("SUM:exit", "SUM:exti", ":9: .*did you mean exit"),
        ("SUM:exit", "SUM", ":9: 'SUM' is not a place"),
        ("SUM:exit", "SUM+2", r":9: no instruction starts at SUM\+2. Give SUM\+1 or SUM\+3"),
        ("SUM:exit", "cdecl_sum.c:1", ":9: line 1 .* has no code. The nearest that has is line 6"),
        ("SUM:exit", "cdecl.c:7", ":9: .*did you mean cdecl_sum.c"),
        ('at = "SUM:exit"', "", ":8: .*does not say where"),
        ("registers = { eax = 3 }", 'variables = { "p.x" = 1 }', ":11: .*Claim a member by its place"),
        ("registers = { eax = 3 }", "hit = 0", ":11: hit cannot be 0"),
        ("registers = { eax = 3 }", 'frame = "c[4] + sfp"', ":11: 'sfp' is not a part of a frame"),
        ('{ "esp" = "ret" }', "{}", ":4: .*claims nothing"),
        (PREDICTION, "bits = 32", "claims nothing"),
        (PREDICTION, "", "claims nothing"),
    ],
)
def test_a_mistake_in_a_prediction_is_told_with_its_line(checked, old, new, message):
    with pytest.raises(errors.FramewatchError, match=message):
        checked("mine.toml", PREDICTION.replace(old, new))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"spp": 1}, "did you mean sp"),
        ({"sp": "1000"}, "hexadecimal text such as"),
        ({"sp": None}, "sp cannot be None"),
        ({"sp": 1.5}, "sp cannot be 1.5"),
        ({"registers": []}, "registers must hold keys"),
        ({"writes": {"address": 1, "bytes": "03"}}, "writes must be a list"),
        ({"writes": [{"address": 1}]}, 'needs "bytes"'),
        ({"writes": [{"address": 1, "bytes": "0x03"}]}, "in memory order"),
        ({"writes": [{"address": 1, "bytes": 3}]}, "in memory order"),
        ({"event": "call"}, "Keep the two kinds of trace apart"),
        ([1], "Give one object"),
    ],
)
def test_the_reader_and_the_schema_refuse_the_same_lines(checked, line, message):
    assert not emulators.SCHEMA.is_valid(line)
    with pytest.raises(errors.BadLine, match=f"mine.jsonl:5: .*{message}"):
        checked("mine.jsonl", f"{TRACE}\n{json.dumps(line)}\n")


def test_what_we_write_fits_the_schema(real, example, bits):
    emulators.SCHEMA.check_schema(emulators.SCHEMA.schema)
    trace, textbook = real("cdecl_aligned", bits), example("textbook_cdecl")
    lines = [
        *framewatch.vectors(trace),
        *framewatch.vectors(trace, True),
        *textbook.cdecl_sum(textbook.Machine()),
    ]
    assert [line for line in lines if not emulators.SCHEMA.is_valid(line)] == []


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.toml", lambda: "#\n" * 600_000, "limit of 1 MB"),
        ("a.toml", lambda: "a" + ".a" * 100_000 + " = 1", "limit of 10,000 characters"),
        ("a.toml", lambda: "a = " + "[\n" * 100_000, "nest too deeply"),
        ("a.toml", lambda: "a = " + "9" * 9000, "too long"),
        (
            "a.toml",
            lambda: '[[expect]]\nat = "SUM+0"\nstack = {sp = [1, 2]}\n' * 5001,
            "limit of 10,000 claims",
        ),
        ("a.jsonl", lambda: '{"sp": ' + "[" * 1_000_000, "nests too deeply"),
        ("a.jsonl", lambda: " " * (17 << 20), "limit of 16 MB"),
        ("a.jsonl", lambda: json.dumps({"writes": [1] * 100_001}), "limit of 100,000 items"),
        ("a.json", lambda: json.dumps([{"sp": 1}], indent=1), "one JSON object on a line of its own"),
    ],
)
def test_a_file_past_a_limit_is_refused(checked, name, make, message):
    with pytest.raises(errors.FramewatchError, match=message):
        checked(name, make())


@pytest.mark.parametrize("fuzzer", [predictions, emulators], ids=["predictions", "emulators"])
def test_damaged_files_are_judged_or_refused(fuzzer, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    for seed in range(200):
        fuzzer.run_case(seed, folder)
    assert list(folder.glob("case.*"))
