"""The system's own programs give the output and the status that they give on a terminal."""

import os

import pytest

from tests.native import Outcome, on_terminal
from tests.running import run_json
from tests.steps import ending


@pytest.mark.parametrize(
    ("command", "input"),
    [
        pytest.param(["/bin/echo", "-e", r"two\twords", "and more"], b"", id="echo"),
        pytest.param(["/bin/ls"], b"", id="ls"),
        pytest.param(["/bin/ls", "absent"], b"", id="ls of a missing file"),
        pytest.param(["/usr/bin/sort"], b"pear\napple\n\xff\nfig\n", id="sort"),
        pytest.param(["/bin/false"], b"", id="false"),
    ],
)
def test_a_system_program_behaves_as_on_a_terminal(command, input, tmp_path):
    for name in ("first", "second one"):
        (tmp_path / name).touch()
    how = {"input": input, "cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "LC_ALL": "C"}}
    truth = on_terminal(*command, **how)
    run = run_json(command[0], "--max-steps", 100000, "--", *command[1:], **how)
    assert Outcome(run.output(), run.output("stderr"), ending(run)) == truth
    assert len(run.steps[0]["frames"]) == 1 < len(run.steps)
