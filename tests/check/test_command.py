"""The command: its exit status, its JSON, the width that it picks, and the files that it writes."""

import json

import pytest

import framewatch as api
from tests.running import framewatch

PREDICTION = '[[expect]]\nat = "SUM+17"\nstack = { "ebp-4" = 4 }\nregisters = { eax = 3 }\n'


def test_a_difference_gives_1_and_the_verdict_ends_the_json(source):
    result = framewatch("check", "cdecl_sum", "--against", source(PREDICTION, "mine.toml"), "--json")
    start, refuted, held, verdict = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, start["bits"]) == (1, 32)
    assert (refuted["verdict"], refuted["expected"], refuted["actual"], held["verdict"]) == (
        "refuted",
        "4",
        "3",
        "held",
    )
    assert (verdict["type"], verdict["holds"], verdict["first_difference"]) == (
        "verdict",
        False,
        {"step": 13},
    )


def test_a_shipped_prediction_is_found_by_name_and_shown_in_korean():
    result = framewatch("check", "cdecl_sum", "--against", "cdecl_sum", "--lang", "ko")
    assert result.returncode == 0 and "예상이 맞았습니다" in result.stdout.decode()


@pytest.mark.parametrize(("name", "extra"), [("a.toml", []), ("a.JSONL", []), ("a.jsonl", ["--frames"])])
def test_what_is_written_holds_at_the_width_that_it_names(tmp_path, name, extra):
    assert framewatch("check", "cdecl_sum", "--bits", 32, "--write", tmp_path / name, *extra).returncode == 0
    result = framewatch("check", "cdecl_sum", "--against", tmp_path / name, "--json", "--strict")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, lines[0]["bits"], lines[-1]["first_difference"]) == (0, 32, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cdecl_sum", "--against --write"),
        ("cdecl_sum --against cdecl_summ", "did you mean cdecl_sum"),
        ("cdecl_sum --against .", "it is a folder"),
        ("cdecl_sum --against cdecl_sum --bits 64", "about 32-bit code, and this run is 64-bit"),
        ("max --against cdecl_sum", "about 32-bit code, and this run is 64-bit"),
        ("cdecl_sum --against cdecl_sum --frames", "goes with --write"),
        ("cdecl_sum --write mine.c", "name a .toml or .jsonl file"),
        ("cdecl_sum --write mine.toml --function Sum", "did you mean SUM"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_file(tmp_path, words, message):
    result = framewatch("check", *words.split(), cwd=tmp_path)
    (line,) = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (2, b"", [])
    assert message in line


def test_a_failure_in_pytest_shows_the_whole_report_and_a_note_stays_text(real):
    claim = {"at": "SUM:exit", "note": "\x1b[2J[bold]", "registers": {"eax": 4}}
    with pytest.raises(AssertionError, match="differs at step 14, in eax") as failure:
        api.check(real("cdecl_sum", 32), {"expect": [claim]}).assert_holds()
    assert "\\x1b[2J[bold]" in str(failure.value) and "eax is 3, not 4" in str(failure.value)
