"""One thread is followed, and the others run."""

import pytest

from tests.corpus import recorded
from tests.running import chain
from tests.steps import ending, entry, own_chain, values


def test_another_threads_calls_of_a_traced_function_are_not_shown(bits, tmp_path):
    run = recorded("threads", bits, tmp_path)
    assert values(run.within("square"), "n") == {"2", "3"}
    assert {tuple(chain(step)) for step in run.steps} == {("main",), ("main", "square"), ()}
    assert run.output() == b"13 49\n"


def test_from_follows_the_thread_that_entered_the_function(bits, tmp_path):
    run = recorded("threads", bits, tmp_path, "--from", "worker")
    assert own_chain(entry(run, "square")) == ["worker", "square"]
    assert values(run.within("square"), "n") == {"7"}
    assert run.end["reason"] == "returned"


def test_other_threads_run_while_the_followed_one_is_stepped(bits, tmp_path):
    run = recorded("spin_on_a_thread", bits, tmp_path, "--max-steps", 20000)
    assert ending(run) == ("exit", 0)


def test_a_crash_in_another_thread_ends_the_run_without_its_frames(bits, tmp_path):
    run = recorded("crash_in_a_thread", bits, tmp_path)
    assert run.within("worker") == []
    assert ending(run) == ("signal", "SIGSEGV")


@pytest.mark.parametrize("stepper", ["breakpoints", "burst"])
@pytest.mark.parametrize(
    ("name", "end"),
    [("busy_threads", ("exit", 0)), ("exit_in_a_thread", ("exit", 3)), ("exec_in_a_thread", ("exec", None))],
)
def test_either_stepper_comes_through_what_other_threads_do(name, end, stepper, bits, tmp_path):
    assert ending(recorded(name, bits, tmp_path, "--stepper", stepper)) == end
