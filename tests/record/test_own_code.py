"""The user's code is stepped and the C library's is not, however the two are linked."""

import pytest

from tests.corpus import BARE, PLAIN, PRELUDE
from tests.running import chain, run_json, slot
from tests.steps import address, checkpoints, ending, entry, library_calls, own_chain, reported, values

LIBRARY = "int triple(int n) { int result = 3 * n; SHOW(result); getpid(); return result; }"
USER = "int triple(int); int main(void) { return triple(14); }"

SORTING = r"""
    int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
    int main(void) {
        int pair[2] = {2, 1};
        qsort(pair, 2, sizeof(int), compare);
        printf("%d %d\n", pair[0], pair[1]);
        return 0;
    }
"""

FREESTANDING = """
    int leaf(int n) { return n + 1; }
    void _start(void) {
    #ifdef __x86_64__
        __asm__ volatile("syscall" : : "a"(60), "D"(leaf(6)));
    #else
        __asm__ volatile("int $0x80" : : "a"(1), "b"(leaf(6)));
    #endif
    }
"""

OLD_EXERCISE = b"""
    /* \xb9\xf6\xc6\xdb \xbf\xc0\xb9\xf6\xc7\xc3\xb7\xce\xbf\xec */
    main() {
        char name[16];  // \xc0\xcc\xb8\xa7
        gets(name);
        puts(name);
        return 0;
    }
"""


@pytest.fixture
def linked(build, bits, tmp_path):
    def link(*library_flags):
        build(PRELUDE + LIBRARY, bits, "-shared", "-fpic", *library_flags, name="libown.so.c")
        return build(USER, bits, *PLAIN, f"-L{tmp_path}", "-lown", "-Wl,-rpath,$ORIGIN")

    return link


def test_a_shared_library_with_debug_information_is_stepped(linked):
    run = run_json(linked("-g"))
    (step,) = checkpoints(run)
    assert chain(step) == own_chain(step) == ["main", "triple"]
    result = slot(step["frames"][-1], "result")
    assert (address(result), result["value"]) == (reported(run)["result"], "42")


def test_from_reaches_a_function_in_a_shared_library(linked):
    assert chain(run_json(linked("-g"), "--from", "triple").steps[0]) == ["main", "triple"]


def test_a_shared_library_without_debug_information_is_one_step(linked):
    run = run_json(linked())
    assert [chain(step) for step in library_calls(run, "triple")] == [["main"]]
    assert checkpoints(run) == []
    assert ending(run) == ("exit", 42)


def test_static_functions_of_one_name_in_two_files_keep_their_own_variables(source, bits):
    hidden = "static int hidden(void) {{ int {0} = {1}; return {0}; }}\n"
    one = source(hidden.format("here", 1) + "int other(void); int main(void) { return hidden() + other(); }")
    two = source(hidden.format("there", 2) + "int other(void) { return hidden(); }", "other.c")
    run = run_json(one, two, "--bits", bits)
    for callers, shown in [(["main"], [{"1"}, set()]), (["main", "other"], [set(), {"2"}])]:
        steps = [step for step in run.steps if chain(step) == [*callers, "hidden"]]
        assert [values(steps, "here"), values(steps, "there")] == shown


@pytest.mark.parametrize("flags", [PLAIN, BARE], ids=["debug information", "symbols only"])
def test_the_c_library_inside_a_static_program_is_stepped_over(flags, build, bits):
    run = run_json(build(PRELUDE + SORTING, bits, *flags, "-static"), "--max-steps", 500)
    assert {step["instruction"]["function"] for step in run.steps if step["instruction"]} == {
        "main",
        "compare",
    }
    assert own_chain(entry(run, "compare")) == ["main", "compare"]
    assert len(library_calls(run, "printf")) == 1
    assert (run.output(), ending(run)) == (b"1 2\n", ("exit", 0))


@pytest.mark.parametrize("flags", [PLAIN, BARE], ids=["debug information", "symbols only"])
def test_a_program_with_only_a_start_is_traced_from_there(flags, build, bits):
    run = run_json(build(FREESTANDING, bits, *flags, "-nostdlib", "-static"))
    assert chain(run.steps[0]) == ["_start"]
    assert "return_address" not in {each["kind"] for each in run.steps[0]["frames"][0]["slots"]}
    assert chain(entry(run, "leaf")) == ["_start", "leaf"]
    assert ending(run) == ("exit", 7)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_old_exercise_with_gets_and_cp949_comments_runs(compiler, bits, tmp_path):
    path = tmp_path / "old.c"
    path.write_bytes(OLD_EXERCISE)
    run = run_json(path, "--bits", bits, "--cc", compiler, input=b"kim\n")
    assert '"kim"' in slot(library_calls(run, "gets")[0]["frames"][0], "name")["value"]
    assert run.output() == b"kim\n"
