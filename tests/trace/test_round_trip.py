"""A saved trace gives back what was recorded, at any step and in any order."""

import random
from contextlib import closing

import pytest

from framewatch import errors
from framewatch.trace import writer
from framewatch.trace.facts import End, Output, Record
from tests.corpus import CORPUS, compiled
from tests.recording import events_of
from tests.trace.invented import described, invented, live_states, opened, restored, saved


def all_output(reader):
    return [each for number in range(len(reader.segments)) for each in reader.output(number)]


def assert_restored(events, folder):
    states = live_states(events)
    with closing(opened(saved(events), folder)) as reader:
        assert (reader.steps, reader.end) == (len(states), events[-1])
        for step in random.Random(0).sample(range(len(states)), len(states)):
            assert described(restored(reader, step)) == described(states[step])
        assert list(reader.records_from(0)) == [each for each in events if isinstance(each, Record)]
        assert all_output(reader) == [each for each in events if isinstance(each, Output)]
        assert reader.findings == [(state.n, each) for state in states for each in state.record.findings]
        assert (reader.run.start, reader.run.sites) == (events[0], states[-1].run.sites)


@pytest.mark.parametrize("seed", range(6))
def test_any_step_of_an_invented_run_is_restored(seed, bits, tmp_path):
    assert_restored(invented(seed, bits, 300 + 4 * seed), tmp_path)


@pytest.mark.parametrize("name", ["qsort", "alternate_stack", "stack_exhaustion", "flood_of_output"])
def test_any_step_of_a_real_run_is_restored(name, bits, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_SEGMENT_BYTES", 1000)
    assert_restored(events_of(compiled(name, bits, tmp_path), bits), tmp_path)


def test_the_input_is_kept(tmp_path):
    given = CORPUS["copy_input"].input
    with closing(
        opened(saved(events_of(compiled("copy_input", 64, tmp_path), 64, given)), tmp_path)
    ) as reader:
        assert reader.run.input == given


def test_the_output_of_a_step_that_never_finished_counts_as_the_last_steps(tmp_path):
    events = [*invented(0, 64, 16)[:-1], Output(16, "stderr", b"late"), End("limit", 16)]
    with closing(opened(saved(events), tmp_path)) as reader:
        assert all_output(reader)[-1] == Output(15, "stderr", b"late")


@pytest.mark.parametrize("step", [-1, 20])
def test_a_step_outside_the_run_is_refused(step, tmp_path):
    with closing(opened(saved(invented(0, 64, 20)), tmp_path)) as reader, pytest.raises(errors.NoSuchStep):
        reader.state_before(step)
