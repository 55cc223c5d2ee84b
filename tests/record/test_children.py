"""The trace stays with the parent of a fork, and ends at an exec."""

from pathlib import Path

import pytest

from tests.corpus import recorded
from tests.running import chain
from tests.steps import ending, library_calls, values


def test_a_forked_child_runs_untraced_through_traced_code(bits, tmp_path):
    run = recorded("fork", bits, tmp_path)
    assert run.output() == b"child 42\n"
    assert run.within("in_child") == []
    assert values(run.within("twice"), "n") == {"1", "0"}


@pytest.mark.parametrize("name", ["system", "popen"])
def test_running_a_command_is_one_step(name, bits, tmp_path):
    run = recorded(name, bits, tmp_path)
    assert [chain(step) for step in library_calls(run, name)] == [["main"]]
    assert ending(run) == ("exit", 0)


def test_exec_ends_the_trace_and_says_what_was_run(bits, tmp_path):
    run = recorded("exec", bits, tmp_path)
    assert run.end["reason"] == "exec"
    assert Path(run.end["path"]).samefile("/bin/true")
    assert chain(run.steps[-1])[:2] == ["main", "replace"]
