"""What an exported page holds, what it must not hold, and what `export` refuses."""

import json
import os

import pytest

import framewatch as api
from framewatch import errors
from framewatch.api import exporting
from tests.running import framewatch, json_lines
from tests.views.browsing import exported, runs_in

SECRET = "hunter2-c0rrect-h0rse"
NOSY = """
#include <string.h>
int main(int argc, char **argv, char **envp) {
    char copy[64];
    for (char **each = envp; *each; each++)
        if (!strncmp(*each, "TOKEN=", 6))
            strcpy(copy, *each);
    return 0;
}"""


def everything_in(path):
    text = path.read_text(encoding="utf-8")
    return text + (json.dumps(runs_in(path), ensure_ascii=False) if path.suffix == ".html" else "")


@pytest.mark.parametrize("name", ["run.html", "run.svg"])
def test_no_secret_and_no_folder_of_the_authors_goes_in(source, tmp_path, name):
    program, environment = source(NOSY), {"PATH": os.environ["PATH"], "TOKEN": SECRET}
    options = "--bits", 64, "--cflags", f"-L{tmp_path}/lib '-L{tmp_path}/a b/lib'"
    assert SECRET.encode() in framewatch("run", program, "--json", *options, env=environment).stdout
    text = everything_in(exported(tmp_path / name, program, *options, env=environment))
    assert "char copy[64]" in text
    for part in (SECRET[n : n + 6] for n in range(len(SECRET) - 5)):
        assert part not in text and part.encode().hex() not in text and part.encode()[::-1].hex() not in text
    assert tmp_path.parent.name not in text and api.__path__[0] not in text


def test_source_gives_both_widths_and_the_policy_forbids_the_network(tmp_path):
    result = framewatch("export", "sum64", "-o", tmp_path / "SUM.HTML", "--json")
    assert [run["bits"] for run in json_lines(result)[0]["runs"]] == [32, 64]
    assert [run["bits"] for run in runs_in(tmp_path / "SUM.HTML")] == [32, 64]
    assert "content=\"default-src 'none';" in (tmp_path / "SUM.HTML").read_text(encoding="utf-8")


def test_a_run_beyond_the_limit_asks_for_a_range_and_takes_one(source, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE_STEPS", 50)
    endless, path = source("int main(void) { for (int n = 0;; n++); }"), tmp_path / "run.html"
    for steps in (None, (10, None), (10, 60)):
        with pytest.raises(errors.TooManySteps, match="at most 50 steps.*--steps FIRST:LAST"):
            api.export(endless, path, bits=64, steps=steps)
    assert [each.name for each in tmp_path.iterdir()] == [endless.name]
    assert api.export(endless, path, bits=64, steps=(100, 149)) == {64: range(100, 150)}
    (run,) = runs_in(path)
    assert [step["messages"] for step in run["steps"] if step.get("messages")] == []  # the run did not end


def test_a_width_whose_run_is_too_short_is_left_out(tmp_path):
    assert api.export("sum64", tmp_path / "run.html", at=19) == {64: range(19, 20)}


def test_a_large_buffer_costs_little_and_its_far_end_has_a_writer(source, tmp_path):
    program = source("int main(void) { char big[1 << 20]; for (int n = 1; n < 99; n++) big[n * 9999] = n; }")
    path = exported(tmp_path / "run.html", program, "--bits", 32)
    (run,) = runs_in(path)
    writers = [row["writer"] for row in run["rows"] if "big" in row["label"] and "writer" in row]
    assert len(writers) == 98 and path.stat().st_size < 300_000
    (alone,) = runs_in(exported(path, program, "--bits", 32, "--at", writers[-1][0] + 1))
    assert [row["writer"] for row in alone["rows"] if "big" in row["label"]] == writers[-1:]


def test_a_frame_of_many_slots_is_folded_around_what_a_step_writes(source, tmp_path):
    program = source("int main(void) {" + "".join(f"int v{n} = {n};" for n in range(100)) + "}")
    (run,) = runs_in(exported(tmp_path / "run.html", program, "--bits", 64, "--at", 54))
    labels, (written,) = [row["label"] for row in run["rows"]], run["steps"][0]["written"]
    assert labels[written] == "int v50" and len(labels) < 48
    assert labels[written - 1].endswith("more slots") and labels[written + 1].endswith("more slots")


def test_a_flood_of_output_is_cut_at_its_start(source, tmp_path):
    program = source('#include <stdio.h>\nint main(void) { printf("%300000s", "한글"); }')
    (run,) = runs_in(exported(tmp_path / "run.html", program, "--bits", 64))
    text = "".join(part for _, _, part in run["output"])
    assert run["outputCut"] and text.endswith(" 한글") and len(text) <= 100_000


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["-o", "out.png"], "end the name with .html"),
        (["-o", "out.html", "--steps", "5"], "give FIRST:LAST"),
        (["-o", "out.html", "--steps", "9:3"], "the lower number first"),
        (["-o", "out.html", "--steps", "1:3", "--at", "2"], "give --at alone"),
        (["-o", "out.svg", "--steps", "1:3"], "give --at alone"),
        (["-o", "out.svg", "--at", "-1"], "numbered from 0"),
        (["-o", "out.svg", "--at", "500"], "no step 500: this run has steps 0 to 19"),
        (["-o", "missing/out.html"], "cannot write missing/out.html"),
        (["-o", "input.html", "--stdin", "input.html"], "an input of this command"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_the_files_as_they_were(tmp_path, options, remedy):
    (tmp_path / "input.html").write_text("mine")
    result = framewatch("export", "sum64", *options, cwd=tmp_path)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 2 and remedy in line
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"input.html": "mine"}
