"""Input reaches the program from a pipe, a file or a terminal, and its output comes back in order."""

import json
import pty
import subprocess

from tests.corpus import CORPUS, PRELUDE, compiled, recorded
from tests.record.command import output_up_to, started
from tests.running import Run, framewatch, json_lines, run_json, slot
from tests.steps import checkpoints, ending, library_calls

COPY = CORPUS["copy_input"]


def test_piped_input_feeds_both_widths_alike(source):
    lines = json_lines(framewatch("run", "--json", source(PRELUDE + COPY.text), input=COPY.input))
    _, second = [n for n, line in enumerate(lines) if line["type"] == "start"]
    runs = Run(lines[:second]), Run(lines[second:])
    assert [(run.start["bits"], run.output()) for run in runs] == [(32, COPY.input), (64, COPY.input)]


def test_input_from_a_file_arrives_byte_for_byte(bits, tmp_path):
    (tmp_path / "input").write_bytes(COPY.input)
    run = run_json(compiled("copy_input", bits, tmp_path), "--stdin", tmp_path / "input", input=b"not this")
    assert run.output() == COPY.input


def test_a_pipe_that_stays_open_does_not_hold_up_the_run(bits, tmp_path):
    with started(
        tmp_path, "run", "--json", compiled("prompt", bits, tmp_path), stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(b"21\n")
        assert output_up_to(process, b"42\n") == b"Your number?\nTwice that is 42\n"
        assert json.loads(process.stdout.read().splitlines()[-1])["exit_code"] == 0


def test_a_prompt_can_be_answered_on_a_terminal(bits, tmp_path):
    keyboard, terminal = pty.openpty()
    with (
        open(keyboard, "wb", buffering=0) as keys,
        open(terminal, "rb") as stdin,
        started(tmp_path, "run", "--json", compiled("prompt", bits, tmp_path), stdin=stdin) as process,
    ):
        assert output_up_to(process, b"?\n") == b"Your number?\n"
        keys.write(b"21\n")
        assert output_up_to(process, b"\n") == b"Twice that is 42\n"


def test_a_line_of_output_stands_next_to_the_step_that_printed_it(traced):
    run = traced(PRELUDE + 'int main(void) { puts("one"); getpid(); puts("two"); getpid(); return 0; }')
    first, second = library_calls(run, "puts")
    for step, before, after in [(first, b"", b"one\n"), (second, b"one\n", b"one\ntwo\n")]:
        up_to = [run.lines.index(run.steps[step["n"] + offset]) + 1 for offset in (-1, 1)]
        assert [Run(run.lines[:count]).output() for count in up_to] == [before, after]


def test_output_that_looks_like_gdbs_does_not_disturb_the_trace(bits, tmp_path):
    run = recorded("debugger_talk", bits, tmp_path)
    assert len(checkpoints(run)) == 1
    assert run.steps[-1]["frames"] == []
    assert ending(run) == ("exit", 0)


def test_a_string_that_ends_with_its_mapping_is_read(bits, tmp_path):
    (step,) = checkpoints(recorded("end_of_a_mapping", bits, tmp_path))
    text, beyond = (slot(step["frames"][0], name) for name in ("text", "beyond"))
    assert '"edge"' in f"{text['value']} {text['points_to']}"
    assert '"' not in f"{beyond['value']} {beyond['points_to']}"
