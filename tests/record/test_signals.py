"""Signals reach the program, and its handlers are traced."""

import signal

import pytest

from tests.corpus import recorded
from tests.running import chain, slot
from tests.steps import address, checkpoints, ending, entry, executing, notes, own_chain, reported


def labels_a_signal_frame(step):
    slots = [each for frame in step["frames"] if frame["library"] for each in frame["slots"]]
    return any("signal" in (each["note"] or "").lower() for each in slots)


@pytest.mark.parametrize("name", ["raised_signal", "alternate_stack"])
def test_a_handler_runs_below_the_kernels_signal_frame(name, bits, tmp_path):
    run = recorded(name, bits, tmp_path)
    inside, afterwards = checkpoints(run)
    assert own_chain(inside) == ["main", "work", "handler"]
    assert labels_a_signal_frame(inside)
    seen = slot(inside["frames"][-1], "seen")
    assert (address(seen), seen["value"]) == (reported(run)["seen"], str(signal.SIGUSR1.value))
    assert chain(afterwards) == ["main", "work"]
    assert run.findings == []


@pytest.mark.parametrize(("name", "stacks"), [("raised_signal", 0), ("alternate_stack", 1)])
def test_only_an_alternate_stack_starts_a_new_one(name, stacks, bits, tmp_path):
    step = entry(recorded(name, bits, tmp_path), "handler")
    assert sum(frame["new_stack"] for frame in step["frames"][1:]) == stacks


def test_a_fault_enters_its_handler_without_an_instruction(bits, tmp_path):
    run = recorded("handled_fault", bits, tmp_path)
    step = entry(run, "handler")
    assert step["instruction"] is None
    assert own_chain(step) == ["main", "work", "handler"]
    assert labels_a_signal_frame(step)


def test_siglongjmp_drops_the_handler_and_the_signal_frame(bits, tmp_path):
    run = recorded("handled_fault", bits, tmp_path)
    assert [chain(step) for step in checkpoints(run)] == [["main"]]


def test_the_programs_own_int3_reaches_its_handler_once(bits, tmp_path):
    run = recorded("handled_int3", bits, tmp_path)
    assert own_chain(entry(run, "handler")) == ["main", "work", "handler"]
    assert [chain(step) for step in checkpoints(run)] == [["main", "work"]]
    assert ending(run) == ("exit", 1)


def test_a_faulting_instruction_makes_no_step(bits, tmp_path):
    run = recorded("division_by_zero", bits, tmp_path)
    assert executing(run, "idiv") == []
    assert chain(run.steps[-1]) == ["main", "divide"]
    assert run.end["pc"] == run.steps[-1]["pc"]
    assert run.end["explanation"]
    assert ending(run) == ("signal", "SIGFPE")


def test_a_crash_in_a_library_keeps_the_callers(bits, tmp_path):
    run = recorded("crash_in_library", bits, tmp_path)
    assert own_chain(run.steps[-1]) == ["main", "measure"]
    assert ending(run) == ("signal", "SIGSEGV")


def test_a_timer_does_not_end_a_run_that_only_tracing_made_slow(bits, tmp_path):
    run = recorded("timer_outlasts_the_work", bits, tmp_path)
    assert (run.output(), ending(run)) == (b"finished\n", ("exit", 0))
    assert "sigalrm" in notes(run)


def test_a_held_timer_signal_arrives_when_the_program_waits(bits, tmp_path):
    run = recorded("timer_awaited", bits, tmp_path)
    assert (run.output(), ending(run)) == (b"waiting\nrang\n", ("exit", 0))
    assert own_chain(entry(run, "ring")) == ["main", "ring"]
