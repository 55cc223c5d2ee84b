"""The call chain stays true when frames end in some other way than by returning."""

from tests.corpus import recorded
from tests.running import chain, slot
from tests.steps import address, checkpoints, ending, entry, library_calls, own_chain, reported, values


def test_longjmp_drops_several_frames_at_once(bits, tmp_path):
    run = recorded("longjmp", bits, tmp_path)
    (jump,) = library_calls(run, "longjmp")
    assert chain(run.steps[jump["n"] - 1]) == ["main", "outer", "inner"]
    assert chain(jump) == ["main"]
    assert run.findings == []


def test_a_call_after_longjmp_has_its_own_return_slot(bits, tmp_path):
    run = recorded("longjmp", bits, tmp_path)
    step = entry(run, "after")
    assert chain(step) == ["main", "after"]
    assert address(slot(step["frames"][-1], kind="return_address")) == reported(run)["after"]


def test_longjmp_within_a_recursion_lands_in_the_right_call(bits, tmp_path):
    (step,) = checkpoints(recorded("longjmp_in_recursion", bits, tmp_path))
    assert chain(step) == ["main", "down", "down"]
    assert values([step], "n") == {"3"}


def test_longjmp_out_of_a_callback_drops_the_library_frame(bits, tmp_path):
    run = recorded("longjmp_from_callback", bits, tmp_path)
    assert run.within("compare")
    assert [chain(step) for step in checkpoints(run)] == [["main"]]


def test_an_exception_runs_a_destructor_in_the_frame_that_owns_it(bits, tmp_path):
    run = recorded("exception", bits, tmp_path)
    assert chain(entry(run, "inner")) == ["main", "outer", "middle", "inner"]
    assert chain(entry(run, "Guard::~Guard")) == ["main", "outer", "middle", "Guard::~Guard"]


def test_a_caught_exception_leaves_only_the_catcher(bits, tmp_path):
    run = recorded("exception", bits, tmp_path)
    assert chain(entry(run, "after")) == ["main", "after"]
    assert values(run.within("after"), "code") == {"9"}
    assert run.findings == []


def test_an_uncaught_exception_ends_with_the_throwers_frames(bits, tmp_path):
    run = recorded("uncaught_exception", bits, tmp_path)
    assert chain(run.steps[-1])[:2] == ["main", "inner"]
    assert ending(run) == ("signal", "SIGABRT")


def test_exit_from_deep_inside_ends_with_the_frames_still_there(bits, tmp_path):
    run = recorded("deep_exit", bits, tmp_path)
    assert chain(run.steps[-1])[:4] == ["main", "down", "down", "down"]
    assert ending(run) == ("exit", 7)


def test_a_coroutine_has_its_frames_again_when_it_resumes(bits, tmp_path):
    steps = checkpoints(recorded("coroutine", bits, tmp_path))
    assert [own_chain(step) for step in steps] == [["main", "partner"], ["main"]] * 2
