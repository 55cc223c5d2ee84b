"""The Python API, and saved traces in place of programs."""

import os
import shutil
import subprocess
import sys

import pytest

import framewatch
from tests import running
from tests.running import json_lines, run_json

ECHO = """#include <stdio.h>
int main(int argc, char **argv) { char b[9]; printf("%s %s", fgets(b, 9, stdin), argv[1]); }
"""


def test_a_trace_is_a_sequence_of_steps():
    with framewatch.open("cdecl_sum", bits=32) as trace:
        step = trace[13]
        assert (step.location, str(step.explanation)) == ("SUM+14", "Stores 3 in the local c.")
        assert [frame.function for frame in step.frames] == ["main", "SUM"]
        assert (step.frames[-1].slot("c").value, step.frames[-1].slot("ret").offset) == ("3", "ebp+4")
        assert [each.n for each in trace[-3:]] == [len(trace) - 3, len(trace) - 2, trace[-1].n]
        assert (trace.end.reason, len(list(trace))) == ("exit", len(trace))
        with pytest.raises(IndexError, match="no step 999"):
            trace[999]


def test_a_watched_step_stays_valid_after_later_ones(source):
    with framewatch.watch(source(ECHO), stdin=b"in", arguments=["arg"]) as events:
        start, *middle, end = events
    steps = [each for each in middle if isinstance(each, framewatch.Step)]
    assert (start.bits, end.reason) == (64, "exit")
    assert [each.n for each in steps] == list(range(end.steps))
    assert steps[0].frames[0].slot("argc").register == "edi"
    assert b"".join(each.data for each in middle if isinstance(each, framewatch.Output)) == b"in arg"


def test_each_public_name_exists():
    assert all(getattr(framewatch, name) for name in framewatch.__all__)


@pytest.mark.parametrize(
    "options", [{"bits": 16}, {"stepper": "fast"}, {"hit": 2}, {"arguments": "one"}, {"cflags": "'"}]
)
def test_a_bad_option_is_our_own_error(options):
    with pytest.raises(framewatch.FramewatchError):
        framewatch.open("cdecl_sum", **options)


def test_a_saved_trace_prints_as_its_run_did_with_no_tool_or_source(source, bits, tmp_path):
    program, path = source(ECHO), tmp_path / "saved"
    options = "--bits", bits, "--clean-env", "--stdin", program, "--", "word"
    live = run_json(program, *options)
    (saved,) = json_lines(running.framewatch("record", program, "-o", path, "--json", *options))
    program.unlink()
    replayed = run_json(path, env={"PATH": ""})

    def meaning(step):  # the canaries that the C library leaves in padding differ from run to run
        slots = [each for frame in step["frames"] for each in frame["slots"]]
        return step["pc"], step["source"], [(each["address"], each["name"], each["value"]) for each in slots]

    assert list(map(meaning, replayed.steps)) == list(map(meaning, live.steps))
    assert (replayed.output(), replayed.end, saved["steps"]) == (live.output(), live.end, len(live.steps))


@pytest.mark.parametrize("option", [["--from", "SUM"], ["--bits", 32], ["--cflags", "-O2"], ["--", "word"]])
def test_a_saved_trace_refuses_what_only_a_run_can_do(option, tmp_path):
    framewatch.save("cdecl_sum", tmp_path / "saved").close()
    result = running.framewatch("run", tmp_path / "saved", *option)
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (2, b"", 1)


def test_doctor_traces_at_both_widths():
    result = running.framewatch("doctor")
    assert result.returncode == 0 and b"FAILED" not in result.stdout
    assert result.stdout.count(b"traced") == 7


def test_doctor_names_the_remedy_for_a_missing_tool(tmp_path):
    os.symlink(shutil.which("gcc"), tmp_path / "gcc")
    result = running.framewatch("doctor", env={"PATH": str(tmp_path)})
    assert result.returncode == 2 and b"apt-get install gdb" in result.stdout


def test_a_step_deep_in_a_stack_is_the_same_by_number_as_by_walking(source):
    program = source("int down(int n) { return n ? down(n - 1) + 1 : 0; } int main(void) { down(400); }")
    with framewatch.open(program, stdin=b"") as trace:
        walked = {step.n: step for step in trace if step.n % 1500 == 0}
        assert max(len(step.frames) for step in walked.values()) > 300
        for n, step in walked.items():
            assert list(reversed(trace[n].state.calls)) == list(step.state.calls)[::-1]
            assert [frame.slots for frame in trace[n].frames] == [frame.slots for frame in step.frames]


def test_memory_that_was_not_recorded_is_not_made_up():
    with framewatch.open("cdecl_sum", bits=32, stdin=b"") as trace:
        step = trace[13]
        assert step.read(step.bp - 4, 4) == b"\3\0\0\0"
        assert step.read(step.instruction.address, 3) == step.instruction.code
        with pytest.raises(LookupError, match="does not know the byte at 0x10 "):
            step.read(16, 4)


def test_a_run_loads_no_debugger_and_leaves_imports_as_they_were():
    script = """if True:
        import sys, framewatch
        framewatch.open("cdecl_sum")[5].frames[-1].slots
        print("elftools" in sys.modules, "pdb" in sys.modules)
        print(sys.get_lazy_imports(), sys.get_lazy_imports_filter())
    """
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"True",
        b"False",
        b"normal",
        b"None",
    ]
