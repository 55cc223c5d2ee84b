"""A damaged or exhausted stack does not confuse the call chain."""

from tests.corpus import recorded
from tests.running import chain, slot
from tests.steps import checkpoints, content, ending, executing, library_calls, notes, reported


def test_the_true_callers_stay_beside_what_memory_claims(bits, tmp_path):
    run = recorded("smashed_return", bits, tmp_path)
    (step,) = checkpoints(run)
    assert chain(step) == ["main", "caller", "victim"]
    returns = slot(step["frames"][-1], kind="return_address")
    assert returns["bytes"] == "41" * (bits // 8)
    assert int(returns["expected"], 16) == reported(run)["returns_to"]


def test_a_smashed_frame_pointer_is_shown_beside_the_true_one(bits, tmp_path):
    (step,) = checkpoints(recorded("smashed_return", bits, tmp_path))
    _, of_caller, of_victim = (slot(frame, kind="saved_frame_pointer") for frame in step["frames"])
    assert content(of_victim) != int(of_victim["expected"], 16) == int(of_caller["address"], 16)
    assert of_caller.get("expected") is None


def test_a_32_bit_return_faults_after_the_jump(tmp_path):
    run = recorded("smashed_return", 32, tmp_path)
    assert executing(run, "ret") == run.steps[-1:]
    assert run.end["pc"] == "0x41414141"
    assert ending(run) == ("signal", "SIGSEGV")


def test_a_64_bit_return_to_a_non_canonical_address_faults_on_the_ret(tmp_path):
    run = recorded("smashed_return", 64, tmp_path)
    assert executing(run, "ret") == []
    assert executing(run, "leave") == run.steps[-1:]
    assert run.end["pc"] == run.steps[-1]["pc"]
    assert "canonical" in run.end["explanation"]
    assert ending(run) == ("signal", "SIGSEGV")


def test_a_wild_frame_pointer_leaves_the_chain_alone(bits, tmp_path):
    run = recorded("smashed_frame_pointer", bits, tmp_path)
    assert run.steps[-1]["bp"] == "0x41414140"
    assert chain(run.steps[-1]) == ["main", "caller"]
    assert ending(run) == ("signal", "SIGSEGV")


def test_a_leap_of_the_stack_pointer_is_a_finding_and_keeps_the_frames(bits, tmp_path):
    run = recorded("leave_into_data", bits, tmp_path)
    leap = executing(run, "leave")[-1]
    assert chain(leap) == ["main", "caller"]
    assert leap["findings"]


def test_stack_exhaustion_ends_with_every_frame_shown(bits, tmp_path):
    run = recorded("stack_exhaustion", bits, tmp_path)
    calls = [step for step in executing(run, "call") if not step.get("library_call")]
    assert len(calls) > 4
    assert chain(run.steps[-1]) == ["main"] + ["down"] * len(calls)
    assert ending(run) == ("signal", "SIGSEGV")
    assert "stack" in run.end["explanation"]


def test_each_function_of_a_forged_chain_of_returns_gets_a_frame(bits, tmp_path):
    run = recorded("chain_of_returns", bits, tmp_path)
    assert [chain(step)[-1] for step in checkpoints(run)] == ["first", "second", "last"]
    assert len(library_calls(run, "getppid")) == 1


def test_a_stack_larger_than_a_trace_can_hold_ends_the_run_with_a_note(traced):
    run = traced("""
        #include <sys/resource.h>
        void down(void) { char ballast[5 << 20]; down(); }
        int main(void) {
            setrlimit(RLIMIT_STACK, &(struct rlimit){64 << 20, 64 << 20});
            down();
        }
    """)
    assert (run.end["reason"], chain(run.steps[-1])) == ("limit", ["main"] + ["down"] * 4)
    assert "16 mb" in notes(run)
