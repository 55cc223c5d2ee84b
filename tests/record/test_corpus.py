"""Every program of the corpus prints and ends under the tracer as it does on a terminal."""

import pytest

from tests.corpus import CORPUS, compiled
from tests.native import Outcome, on_terminal
from tests.running import run_json
from tests.steps import ending

# An exec ends the trace, and a timer races with a run that has no tracer to hold it.
COMPARABLE = sorted(set(CORPUS) - {"exec", "exec_in_a_thread", "timer_outlasts_the_work", "timer_awaited"})


@pytest.mark.parametrize("name", COMPARABLE)
def test_a_program_behaves_as_it_does_without_the_tracer(name, bits, tmp_path):
    elf, program = compiled(name, bits, tmp_path), CORPUS[name]
    truth = on_terminal("setarch", "-R", elf, input=program.input, cwd=tmp_path, env={})
    assert truth.ending == program.ending
    run = run_json(elf, "--clean-env", input=program.input, cwd=tmp_path)
    assert Outcome(run.output(), run.output("stderr"), ending(run)) == truth
