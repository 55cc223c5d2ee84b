"""--from and --hit reach one call at full speed, and trace that call alone."""

import pytest

from tests.backtrace import gdb_backtrace, shown_backtrace
from tests.corpus import PLAIN, PRELUDE, recorded
from tests.native import symbols
from tests.running import chain, framewatch, run_json, slot
from tests.steps import entry, executing, frame_of, values

LATE = """
    volatile int sink;
    KEEP int leaf(int n) { return sink = n; }
    KEEP int target(int round) { return leaf(round) + 1; }
    KEEP int driver(void) {
        volatile int marker = 4321;
        for (int i = 0; i < 5000000; i++) sink = i;
        for (int i = 1; i <= 50; i++) sink = target(i);
        return marker;
    }
    int main(void) { return driver() != 4321; }
"""

RECURSIVE = """
    int down(int n) { return n ? down(n - 1) + 1 : 0; }
    int main(void) { return down(4); }
"""


def test_a_late_call_is_traced_alone(traced):
    run = traced(PRELUDE + LATE, "--from", "target", "--hit", 40)
    assert run.steps[0]["instruction"] is None
    assert values(run.within("target"), "round") == {"40"}
    assert chain(entry(run, "leaf")) == ["main", "driver", "target", "leaf"]
    assert len(run.steps) < 40
    assert run.end["reason"] == "returned"


def test_the_callers_variables_are_shown(traced):
    run = traced(PRELUDE + LATE, "--from", "target", "--hit", 40)
    driver = frame_of(run.steps[0], "driver")
    assert (slot(driver, "marker")["value"], slot(driver, "i")["value"]) == ("4321", "40")


@pytest.mark.parametrize("flags", ["-g -O0", "-g -O2 -fomit-frame-pointer", "-O2 -fomit-frame-pointer"])
def test_the_callers_are_those_of_gdbs_backtrace(flags, build, bits):
    elf = build(PRELUDE + LATE, bits, *flags.split())
    truth = gdb_backtrace(elf, "target", hit=3)
    assert shown_backtrace(run_json(elf, "--from", "target", "--hit", 3).steps[0]) == truth


def test_a_recursive_call_ends_at_its_own_return(traced):
    run = traced(RECURSIVE, "--from", "down", "--hit", 3)
    assert chain(run.steps[0]) == ["main", "down", "down", "down"]
    assert len(executing(run, "ret")) == 3
    assert run.end["reason"] == "returned"


@pytest.mark.parametrize("flags", [PLAIN, ("-g", "-fpie", "-pie")], ids=["fixed", "pie"])
def test_a_functions_address_in_the_file_serves_as_its_name(flags, build, bits):
    elf = build(RECURSIVE, bits, *flags)
    run = run_json(elf, "--from", hex(symbols(elf)["down"]))
    assert chain(run.steps[0]) == ["main", "down"]


@pytest.mark.parametrize("name", ["longjmp", "exception"])
def test_a_call_that_is_unwound_past_ends_the_trace(name, bits, tmp_path):
    run = recorded(name, bits, tmp_path, "--from", "inner")
    assert (run.end["reason"], run.output()) == ("returned", b"")


def test_a_program_that_ends_before_the_call_has_its_last_words_shown(source, bits):
    path = source(PRELUDE + 'void never(void) {} int main(void) { puts("usage: x"); return 64; }')
    result = framewatch("run", path, "--bits", bits, "--from", "never")
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr.startswith(b"usage: x\n") and b"exit 64" in result.stderr
