"""Arguments and results are found wherever the calling convention puts them."""

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.native import disassembly
from tests.running import chain, run_json, slot
from tests.steps import address, checkpoints, content, covering, entry, frame_of, reported, values

ADD = """
    __attribute__((CONVENTION)) int add(int a, int b, int c) { return a + b + c; }
    int main(void) { int result = add(11, 22, 33); getpid(); return result; }
"""

MANY = """
    void many(long a, long b, long c, long d, long e, long f, long g, long h, double x) {
        SHOW(a); SHOW(g); SHOW(h); SHOW(x); SHOW_RETURN_SLOT();
        getpid();
    }
    int main(void) { many(1, 2, 3, 4, 5, 6, 7, 8, 2.5); return 0; }
"""

VARIADIC = """
    long total(int count, ...) {
        va_list rest;
        long sum = 0;
        va_start(rest, count);
        while (count--) sum += va_arg(rest, long);
        va_end(rest);
        SHOW_RETURN_SLOT();
        getpid();
        return sum;
    }
    int main(void) { return total(7, 1L, 2L, 3L, 4L, 5L, 6L, 7L); }
"""

STRUCTS = """
    struct box { long left, top, right, bottom; };
    struct box shifted(struct box old) {
        SHOW(old);
        getpid();
        old.left += 100;
        return old;
    }
    int main(void) {
        struct box start = {11, 22, 33, 44}, moved = shifted(start);
        SHOW(moved);
        getpid();
        return 0;
    }
"""


@pytest.mark.parametrize(
    ("width", "attribute", "convention", "last"),
    [
        (32, "cdecl", "cdecl", "ret"),
        (32, "stdcall", "stdcall", "ret 0xc"),
        (32, "fastcall", "fastcall", "ret 0x4"),
        (32, "regparm(3)", "regparm", "ret"),
        (64, "sysv_abi", "System V", "ret"),
    ],
)
def test_the_convention_is_named_and_its_arguments_are_found(width, attribute, convention, last, build):
    elf = build(PRELUDE + ADD, width, *PLAIN, f"-DCONVENTION={attribute}")
    assert disassembly(elf, "add")[-1] == last
    run = run_json(elf)
    steps = run.within("add")
    assert convention in steps[-1]["frames"][-1]["convention"]
    for name, value in [("a", "11"), ("b", "22"), ("c", "33")]:
        assert values(steps[:1], name) == values(steps, name) == {value}
    assert chain(run.steps[steps[-1]["n"] + 1]) == ["main"]
    assert values(checkpoints(run), "result") == {"66"}
    assert run.findings == []


def test_arguments_beyond_the_registers_lie_above_the_return_address(traced):
    run = traced(PRELUDE + MANY)
    many, truth = frame_of(checkpoints(run)[0], "many"), reported(run)
    for name, value in [("a", "1"), ("g", "7"), ("h", "8"), ("x", "2.5")]:
        found = slot(many, name)
        assert (found["kind"], found["value"]) == ("parameter", value)
        assert address(found) == truth[name]
    assert address(slot(many, "h")) > address(slot(many, "g")) > truth["many"]


def test_a_pushed_argument_becomes_the_callees_at_the_call(traced):
    run = traced(PRELUDE + MANY)
    called, place = entry(run, "many"), reported(run)["g"]
    assert covering(frame_of(run.steps[called["n"] - 1], "main"), place)["kind"] == "argument"
    assert covering(frame_of(called, "many"), place)["name"] == "g"


def test_variadic_arguments_on_the_stack_are_not_padding(traced, bits):
    run = traced(PRELUDE + VARIADIC)
    (step,) = checkpoints(run)
    both = {"slots": [each for frame in step["frames"] for each in frame["slots"]]}
    words_above_return_slot = {32: 8, 64: 2}[bits]
    seventh = covering(both, reported(run)["total"] + words_above_return_slot * bits // 8)
    assert seventh["kind"] in ("parameter", "argument")
    assert content(seventh) == 7


def test_a_struct_is_passed_and_returned_by_value(traced):
    run = traced(PRELUDE + STRUCTS)
    inside, afterwards = checkpoints(run)
    old, moved = slot(frame_of(inside, "shifted"), "old"), slot(frame_of(afterwards, "main"), "moved")
    assert (address(old), address(moved)) == (reported(run)["old"], reported(run)["moved"])
    assert all(number in moved["value"] for number in ("111", "22", "33", "44"))
    assert chain(afterwards) == ["main"]
    assert run.findings == []


def test_removing_the_hidden_result_pointer_is_not_stdcall(build):
    elf = build(PRELUDE + STRUCTS, 32, *PLAIN)
    assert disassembly(elf, "shifted")[-1] == "ret 0x4"
    assert "cdecl" in run_json(elf).within("shifted")[-1]["frames"][-1]["convention"]


@pytest.mark.parametrize("linking", ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt"])
def test_a_library_call_is_one_named_step_however_it_is_bound(linking, build, bits):
    run = run_json(build(PRELUDE + "int main(void) { getpid(); getpid(); return 0; }", bits, *PLAIN, linking))
    first, second = checkpoints(run)
    assert second["n"] == first["n"] + 1
    assert first["sp"] == second["sp"] == run.steps[first["n"] - 1]["sp"]
    assert chain(first) == chain(second) == ["main"]
