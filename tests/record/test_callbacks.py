"""Library calls take one step, and their calls back into the program are followed."""

from tests.corpus import recorded
from tests.running import chain, slot
from tests.steps import checkpoints, content, ending, entry, executing, library_calls, own_chain, values


def test_a_callback_sits_below_one_library_frame(bits, tmp_path):
    run = recorded("qsort", bits, tmp_path)
    step = entry(run, "compare")
    assert step["library_call"] == "qsort"
    assert [frame["library"] for frame in step["frames"]] == [False, True, False]
    assert "opaque" in {each["kind"] for each in step["frames"][1]["slots"]}


def test_every_call_of_a_callback_is_followed(bits, tmp_path):
    run = recorded("qsort", bits, tmp_path)
    calls = library_calls(run, "puts")
    assert len(calls) == run.output().count(b"compare") > 1
    assert all(own_chain(step) == ["main", "compare"] and len(step["frames"]) == 3 for step in calls)


def test_the_library_frame_goes_and_its_writes_stay(bits, tmp_path):
    (step,) = checkpoints(recorded("qsort", bits, tmp_path))
    assert chain(step) == ["main"]
    assert slot(step["frames"][0], "numbers")["bytes"] == "010000000200000003000000"


def test_callbacks_nest(bits, tmp_path):
    run = recorded("nested_callbacks", bits, tmp_path)
    step = entry(run, "inner")
    assert own_chain(step) == ["main", "outer", "inner"]
    assert [frame["library"] for frame in step["frames"]] == [False, True, False, True, False]
    assert [chain(step) for step in checkpoints(run)] == [["main"]]


def test_an_atexit_handler_is_traced_after_main_has_returned(bits, tmp_path):
    run = recorded("atexit", bits, tmp_path)
    step = entry(run, "farewell")
    assert step["instruction"] is None
    assert own_chain(step) == ["farewell"]
    assert run.steps[step["n"] - 1]["frames"] == []
    assert values(checkpoints(run), "last") == {"77"}
    assert ending(run) == ("exit", 3)


def test_a_call_into_the_vdso_is_one_step(bits, tmp_path):
    run = recorded("vdso", bits, tmp_path)
    assert len(library_calls(run, "clock_gettime")) == len(executing(run, "call")) == 1
    assert {step["instruction"]["function"] for step in run.steps[1:]} == {"main"}
    assert ending(run) == ("exit", 0)


def test_a_callback_returns_to_the_library_that_called_it(bits, tmp_path):
    run = recorded("atexit", bits, tmp_path)
    returns = slot(entry(run, "farewell")["frames"][-1], kind="return_address")
    assert content(returns) == int(run.steps[-1]["pc"], 16)
    assert (returns.get("expected"), run.steps[-1]["frames"], run.findings) == (None, [], [])


def test_a_callback_that_ends_in_a_jump_to_a_library_is_called_anew(bits, tmp_path):
    run = recorded("tail_call_in_callback", bits, tmp_path)
    assert {tuple(chain(step)) for step in run.within("compare")} == {("main", "qsort", "compare")}
    assert len(library_calls(run, "strcmp")) == 3


def test_a_callback_that_jumps_to_a_library_leaves_no_frame_behind(traced):
    program = """
        #include <stdlib.h>
        #include <string.h>
        int by(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
        char *all[] = {"h", "g", "f", "e", "d", "c", "b", "a", "i"};
        int main(void) { qsort(all, 9, sizeof *all, by); }
    """
    run = traced(program, "--cflags=-O2")
    assert {tuple(chain(step)) for step in run.within("by")} == {("main", "qsort", "by")}
    assert not any("drops" in step["explanation"] for step in run.steps)
