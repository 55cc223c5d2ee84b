"""Optimised code is shown as far as its debug information goes, and nothing is guessed."""

import re

import pytest

from tests.backtrace import gdb_locals
from tests.corpus import PLAIN, PRELUDE
from tests.native import disassembly
from tests.running import chain, run_json, slot
from tests.steps import address, checkpoints, entry, library_calls, reported, values

REGISTERS = """
    volatile int source = 1234, sink;
    KEEP int fetch(void) { return source++; }
    KEEP void consume(int n) { sink = n; }
    KEEP int work(int seed) {
        int early = fetch();
        consume(early + seed);
        int late = fetch();
        getpid();
        consume(late);
        return 0;
    }
    int main(void) { sink = work(source - 1184); return 0; }
"""

INLINED = """
    static inline __attribute__((always_inline)) int guest(int n) {
        volatile int kept = n + 1;
        SHOW(kept);
        getpid();
        return kept;
    }
    volatile int sink = 41;
    KEEP int host(int n) { sink = guest(n); getpid(); return sink; }
    int main(void) { return host(sink) != 42; }
"""

TAIL_CALLS = """
    volatile int sink;
    KEEP int last(void) { return sink + 1; }
    KEEP int first(int n) { sink = n; return last(); }
    KEEP int ask(void) { return getppid(); }
    int main(void) { sink = first(sink); sink = ask(); getpid(); return 0; }
"""


@pytest.fixture(params=["gcc", "clang"])
def optimised(request, build, bits):
    return lambda text, *flags: build(PRELUDE + text, bits, *PLAIN, "-O2", *flags, cc=request.param)


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_a_variable_in_a_register_has_the_value_that_gdb_prints(dwarf, optimised):
    elf = optimised(REGISTERS, dwarf)
    (step,) = checkpoints(run_json(elf))
    late = slot(step["frames"][-1], "late")
    assert late["value"] == gdb_locals(elf, step["pc"])["late"] == "1235"
    assert late["address"] is None
    assert late["register"]


def test_a_dead_variable_is_said_to_be_optimised_out(optimised):
    elf = optimised(REGISTERS)
    (step,) = checkpoints(run_json(elf))
    assert gdb_locals(elf, step["pc"])["early"] == "<optimized out>"
    early = slot(step["frames"][-1], "early")
    assert early["value"] is None
    assert "optimised out" in early["absent"]


@pytest.mark.parametrize("level", ["-O1", "-O2", "-Os"])
def test_a_variable_that_moves_never_shows_a_wrong_value(level, optimised):
    steps = run_json(optimised(REGISTERS, level)).within("work")
    assert [values(steps, name) for name in ("seed", "early", "late")] == [{"50"}, {"1234"}, {"1235"}]


def test_an_inlined_call_is_shown_inside_the_real_frame(optimised):
    run = run_json(optimised(INLINED))
    inside, afterwards = checkpoints(run)
    assert chain(inside) == chain(afterwards) == ["main", "host"]
    assert (inside["frames"][-1]["inlined"], afterwards["frames"][-1]["inlined"]) == (["guest"], [])
    kept = slot(inside["frames"][-1], "kept")
    assert (address(kept), kept["value"], kept["inlined"]) == (reported(run)["kept"], "42", "guest")


def test_a_tail_call_hands_over_the_frame_and_its_return_slot(optimised):
    elf = optimised(TAIL_CALLS)
    assert any(line.startswith("jmp") and "<last>" in line for line in disassembly(elf, "first"))
    run = run_json(elf)
    before, after = entry(run, "first"), entry(run, "last")
    assert chain(after) == ["main", "last"]
    assert (before["frames"][-1]["tail_call"], after["frames"][-1]["tail_call"]) == (False, True)
    old, new = (slot(step["frames"][-1], kind="return_address") for step in (before, after))
    assert (old["address"], old["bytes"]) == (new["address"], new["bytes"])
    assert run.findings == []


def test_a_tail_call_into_a_library_returns_to_the_callers_caller(optimised):
    elf = optimised(TAIL_CALLS)
    assert any(line.startswith("jmp") and "getppid" in line for line in disassembly(elf, "ask"))
    run = run_json(elf)
    assert [chain(step) for step in library_calls(run, "getppid") + checkpoints(run)] == [["main"], ["main"]]


def test_clang_counts_from_the_stack_pointer_of_the_body(traced):
    """It reserves one word with a push, and its locations ignore the prologue and the epilogue."""
    program = """
        KEEP int twice(int n) { volatile int kept = n; return kept + n; }
        int main(int count, char **words) { return twice(count + 76) != 154; }
    """
    steps = traced(PRELUDE + program, "--cc=clang", "--cflags=-O2").within("twice")
    assert values(steps, "n") == values(steps, "kept") == {"77"}


def test_arguments_stay_with_a_callee_that_pops_only_the_address_of_its_result(source):
    program = """
        typedef struct { double x, y; } pair;
        KEEP pair swap(pair a) { return (pair){a.y, a.x}; }
        KEEP int other(int k) { return k + 1; }
        int main(int count, char **words) { pair p = {1.5, count}; return other(swap(p).y) + other(count); }
    """
    run = run_json(source(PRELUDE + program), "--bits", 32, "--cflags=-O2")
    before = run.steps[: entry(run, "swap")["n"]]
    pushes = [step["explanation"] for step in before if "as an argument" in step["explanation"]]
    assert pushes and all("for swap" in each for each in pushes)


SMALL = """
    KEEP __attribute__((noreturn)) void die(int status) { exit(status); }
    KEEP int seven(int a, int b, int c, int d, int e, int f, int g) {
        return a + b + c + d + e + f + g + getchar();
    }
    KEEP int pass(int n) { n = seven(1, 2, 3, 4, 5, 6, n); puts("x"); return n + seven(n, n, n, n, n, n, n); }
    int main(int count, char **words) { pass(count); die(0); }
"""


def test_pushes_that_only_pad_are_no_arguments(build, bits):
    run = run_json(build(PRELUDE + SMALL, bits, *PLAIN, "-Os"))
    said = " ".join(step["explanation"] for step in run.steps)
    whom = re.findall(r"as an argument, for ([\w' ]+):", said)
    assert set(whom) <= {"pass's n", "die's status", "puts", "exit", *(f"seven's {n}" for n in "abcdefg")}
    assert "seven's g" in whom and whom.count("puts") <= (bits == 32)
    assert re.search(r"Calls die\(status=0\): [^.]* \(main\+\d+\)", said)
