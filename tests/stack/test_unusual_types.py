"""Types and parameters beyond `int` and `char *`, held against what the program stores or prints."""

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.running import run_json, slot
from tests.steps import address, checkpoints, entry, frame_of, named, reported, values

SCALARS = """
    enum way { LEFT = -1, STOP, RIGHT };
    enum high { TOP = 0x80000000u };
    struct __attribute__((packed)) straddling { unsigned char a : 3; unsigned b : 31; enum way way : 2; };
    int main(void) {
        struct straddling bits = {5, 123456789, LEFT};
        enum high above = TOP + 1u;
        char letter = 200;
        long double large = 9007199254740993123.0L, tenth = 0.1L;
        _Complex long double pair = 5.0L + 6.0iL;
        getpid();
    }
"""
STORED = {
    "bits": "{a = 5, b = 123456789, way = LEFT}",
    "above": "2147483649",
    "letter": "200 '\\xc8'",
    "large": "9007199254740993123",
    "tenth": "0.1",
    "pair": "5 + 6i",
}

OBJECTS = """
    #include <fstream>
    struct Pair { int a, b; int get() { return a; } };
    int main() {
        std::ifstream file, several[2];
        int Pair::*member = &Pair::b;
        auto method = &Pair::get;
        decltype(nullptr) nothing = nullptr;
        SHOW(file); SHOW(several); SHOW(member); SHOW(method); SHOW(nothing);
        REPORT("size", sizeof file * (file || several[1]));
        getpid();
    }
"""

PARAMETERS = """
    struct Tag {};
    struct Counter { int total; Counter(int n) { int twice = 2 * n; getpid(); total = twice; } };
    int pick(Tag, int k) { return k; }
    template <class... T> int add(T... terms) { return (terms + ...); }
    int main() { int kept[4] = {10, 20, 30, 40}; pick(Tag(), 4); add(1, 2, 3); Counter counter(kept[0]); }
"""

REGISTERS = """
    int same(int n) { return n; }
    int sum(register int count) {
        register int total = 100;
        for (int i = 0; i < count; i++) total += same(1);
        return total;
    }
    int main(void) { return sum(2) != 102; }
"""


@pytest.fixture(params=["gcc", "clang"])
def c(request, build, bits):
    return lambda text, *flags: run_json(build(PRELUDE + text, bits, *PLAIN, *flags, cc=request.param))


@pytest.fixture(params=["g++", "clang++"])
def cpp(request, build, bits):
    how = {"cc": request.param, "name": "program.cpp"}
    return lambda text: run_json(build(PRELUDE + text, bits, *PLAIN, "-std=c++17", **how))


def test_a_scalar_keeps_its_sign_and_all_its_digits(c):
    (step,) = checkpoints(c(SCALARS, "-funsigned-char"))
    assert {name: slot(step["frames"][0], name)["value"] for name in STORED} == STORED


def test_a_variable_whose_size_the_file_omits_is_where_the_program_says(cpp):
    run = cpp(OBJECTS)
    main, truth = checkpoints(run)[0]["frames"][0], reported(run)
    size = truth.pop("size")
    assert {name: address(slot(main, name)) for name in truth} == truth
    assert size <= slot(main, "file")["size"] < size + 32 and "inferred" in slot(main, "file")["note"]
    assert slot(main, "several")["size"] >= 2 * size
    assert slot(main, "member")["declaration"] == "int Pair::*member"


def test_each_parameter_and_local_of_cpp_appears_once_with_its_own_value(cpp):
    run = cpp(PARAMETERS)
    assert slot(frame_of(entry(run, "pick"), "main"), "kept")["value"] == "{10, 20, 30, 40}"
    assert all(f"#{n}={n}" in entry(run, "add<int, int, int>")["explanation"] for n in (1, 2, 3))
    assert [each["value"] for each in named(checkpoints(run)[0]["frames"][-1], "twice")] == ["20"]


def test_a_register_variable_never_shows_the_callers_value(traced):
    steps = traced(REGISTERS).within("sum")
    assert values(steps, "total") == {"100", "101", "102"} and values(steps, "count") == {"2"}


def test_a_variadic_double_belongs_to_the_callee(build):
    program = "int first(int n, ...) { return n; } int main(void) { first(1, 2.5); }"
    frame = entry(run_json(build(program, 32, *PLAIN)), "first")["frames"][-1]
    assert sum(each["size"] for each in frame["slots"] if each["kind"] == "parameter") == 12
