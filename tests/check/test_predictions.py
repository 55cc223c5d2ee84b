"""Each kind of claim holds where it is true, and is refuted with a reason where it is not."""

import re
import tomllib

import pytest

import framewatch

WRONG = {
    "wrong_rsp_grows": "The stack grows towards lower addresses, so rsp falls as it grows",
    "wrong_mov_direction": "mov esp, ebp copies ebp into esp",
    "wrong_frame_erased": "Released stack is not erased",
}
LESSONS = [
    "cdecl_sum",
    "cdecl_aligned",
    "sum64",
    "multiply",
    "call_chain",
    "push_pop",
    "max",
    "max_unbalanced",
]


def expect(trace, at, **claims):
    return framewatch.check(trace, {"expect": [{"at": at, **claims}]})


@pytest.mark.parametrize("name", [*LESSONS, *WRONG])
def test_a_shipped_prediction_holds_for_its_lesson_unless_it_is_a_wrong_one(real, words, name):
    text = framewatch.predictions()[name].read_text()
    sample = re.search(rf"framewatch check (\w+) --against {name}\b", text)[1]
    report = framewatch.check(real(sample, tomllib.loads(text)["bits"]), name)
    assert report.holds == (name in LESSONS)
    assert WRONG.get(name, "The prediction holds") in words(report)


def test_predictions_are_not_samples():
    assert set(framewatch.predictions()) == {*LESSONS, *WRONG}
    assert not set(framewatch.samples()) & {"predictions", *WRONG}


@pytest.mark.parametrize(
    ("at", "step"),
    [
        *[("SUM:entry", 6), ("SUM:ready", 9), ("SUM:exit", 14), ("SUM:return", 16), ("main:entry", 0)],
        *[("SUM+0", 6), ("SUM+14", 12), ("SUM+0xe", 12), ("cdecl_sum.c:8", 13), ("main:return", 21)],
    ],
)
def test_a_place_is_the_state_before_its_instruction_runs(real, at, step):
    report = expect(real("cdecl_sum", 32), at, registers={"esp": 0})
    assert report.first_difference.step == step


def test_a_function_is_also_named_by_its_address(real):
    trace = real("cdecl_sum", 32)
    assert expect(trace, f"{trace[6].pc:#x}:exit", stack={"ebp-4": 3})


@pytest.mark.parametrize(
    ("kind", "key", "true", "false", "reason"),
    [
        ("stack", "ebp+8", 1, 2, "got its value at step 5, from `push 1` at main+8"),
        ("stack", "[EBP + 0xc]", "0x2", "0x102", "is 0x2, not 0x102"),
        ("stack", "-4(%ebp)", 3, 3 + (1 << 32), "SUM's c got its value at step 13"),
        ("stack", "ebp+4", "RET", "sfp", "sfp is at ebp."),
        ("stack", "ebp+4", "main+15", "main+10", "is main+15, not main+10"),
        ("stack", "ebp", "ebp@entry", "esp+0", "from `push ebp` at SUM"),
        ("stack", "ebp-8", "padding", "c", "c is at ebp-4"),
        ("stack", "ebp-4", "c", "d", "has no d now. It has b, a, ret, sfp, c, dummy"),
        ("stack", "ebp+28", "test", "dummy", "[ebp+28] is test, not dummy"),
        ("stack", "esp@entry", "ret", "a", "a is at esp@entry+4"),
        ("registers", "eax", 3, 4, "from `add eax, edx`"),
        ("registers", "al", 3, -3, "al is 3, not -3"),
        ("registers", "esp", "entry-20", "entry+20", "grows towards lower addresses"),
        ("registers", "esp", "< entry", "< ready", "esp is ready, not < ready"),
        ("registers", "sp", "bp - 16", "bp", "esp is ebp-16, not bp"),
        ("registers", "eip", "SUM+20", "SUM", "eip is SUM+20"),
        ("variables", "c", 3, 4, "c is 3, not 4"),
    ],
)
def test_a_true_claim_holds_and_a_false_one_gets_its_reason(real, words, kind, key, true, false, reason):
    trace = real("cdecl_sum", 32)
    expect(trace, "SUM:exit", **{kind: {key: true}}).assert_holds()
    report = expect(trace, "SUM:exit", **{kind: {key: false}})
    assert report.first_difference.step == 14
    assert reason in words(report)


def test_a_number_claims_as_many_bytes_as_its_slot_has(real):
    trace = real("cdecl_sum", 64)
    assert expect(trace, "SUM:exit", stack={"rbp-20": 1, "rbp-24": 2, "rbp-4": 3})
    assert expect(trace, "SUM:return", stack={"rbp@exit-24": 2})


def test_variables_are_compared_by_their_type(real, bits):
    trace = real("buffer", bits)
    assert expect(trace, "vuln:exit", variables={"buf": "hello", "ratio": 0.1, "key": 7})
    for wrong in ({"buf": "hell"}, {"ratio": 0.11}, {"key": "7"}, {"key": 7.5}, {"nothing": 1}):
        assert not expect(trace, "vuln:exit", variables=wrong)
    frame = next(
        step.frames[-1] for step in reversed(trace) if len(step.frames) == 2 and step.phase == "body"
    )
    start = frame.slot("numbers").offset
    base, offset = start[:3], int(start[3:])
    assert expect(trace, "vuln:exit", stack={start: ["numbers", 5], f"{base}{offset + 4}": -6})
    assert not expect(trace, "vuln:exit", stack={f"{base}{offset + 4}": "numbers"})


def test_a_variable_that_is_not_yet_set_has_no_value_though_its_bytes_do(real, words):
    trace = real("call_chain", 64)
    assert expect(trace, "later:ready", stack={"rbp-4": 0x1111})
    assert "four is not yet set" in words(expect(trace, "later:ready", variables={"four": 0x1111}))


def test_memory_that_was_not_recorded_is_not_taken_for_zeros(real, bits):
    report = expect(real("cdecl_sum", bits), "SUM:exit", stack={"sp-0x400000": 0})
    assert report.first_difference.claim.cause == "unrecorded"


def test_a_frame_line_may_be_a_part_of_the_frame_but_may_skip_nothing(real, words):
    trace = real("buffer", 32)
    assert expect(trace, "vuln:ready", frame="buf[32] + ratio[8] + dummy[4] + padding[4] + SFP[4] + RET[4]")
    assert expect(trace, "vuln:ready", frame="ret[4] + key[4]")
    report = expect(trace, "vuln:ready", frame="buf[32] + ratio[8] + sfp[4] + ret[4]")
    assert "dummy[8] lies where ratio[8] was expected" in words(report)
    assert "From buf to RET is 52 bytes, not 44" in words(report)
    assert not expect(trace, "vuln:ready", frame="ret[4] + key[4] + more[4]")
    assert not expect(trace, "main:return", frame="ret[4]")


def test_a_hit_is_chosen_by_number_or_as_every_or_any(real, bits, words):
    trace = real("fib", bits)
    for hit, n in enumerate((4, 3, 2, 1, 0, 1, 2, 1, 0), 1):
        assert expect(trace, "fib:ready", hit=hit, variables={"n": n})
    assert "got here 9 times, so there is no hit 10" in words(
        expect(trace, "fib:ready", hit=10, variables={"n": 0})
    )
    assert expect(trace, "fib:return", hit="every", registers={"sp": f"entry+{bits // 8}", "bp": "entry"})
    assert "fib:ready, hit 2" in words(expect(trace, "fib:ready", hit="every", variables={"n": 4}))
    assert expect(trace, "fib:ready", hit="any", variables={"n": 0})
    assert not expect(trace, "fib:ready", hit="any", variables={"n": 5})


def test_a_return_into_a_line_is_no_new_hit_of_it(real, bits, words):
    assert "got here 4 times" in words(expect(real("fib", bits), "fib.c:5", hit=5, variables={"n": 2}))


def test_a_place_that_is_never_reached_fails(real, words):
    report = expect(real("fib", 64), "unused:entry", stack={"rsp": "ret"})
    assert (report.first_difference.step, report.first_difference.claim.cause) == (None, "unreached")
    assert "killed by SIGSEGV" in words(
        expect(real("max_unbalanced", 64), "main:return", registers={"rax": 2})
    )
    assert "raise --max-steps" in words(
        expect(real("fib", 64, max_steps=5), "fib:exit", registers={"rax": 1})
    )


def test_a_moment_that_is_yet_to_come_cannot_be_referred_to(real, words):
    assert "not yet passed its exit" in words(expect(real("fib", 64), "fib:entry", registers={"rsp": "exit"}))


def test_a_function_that_ends_in_a_tail_call_returns_with_its_callee(source, bits):
    text = """
    __attribute__((noipa)) int last(int n) { return n + 1; }
    __attribute__((noipa)) int first(int n) { return last(n * 2); }
    int main(void) { return first(2) != 5; }
    """
    claim = {"at": "first:return", "registers": {"eax": 5}}
    assert framewatch.check(source(text), {"bits": bits, "expect": [claim]}, cflags="-O2", stdin=b"")


@pytest.mark.parametrize("cflags", ["", "-O2", "-s -fpie -pie", "-fstack-protector-all"])
def test_what_a_run_writes_holds_for_a_run_at_other_addresses(real, bits, cflags):
    written = real("mixed", bits, cflags=cflags)
    prediction = tomllib.loads(framewatch.predict(written))
    other = real("mixed", bits, cflags=cflags, clean_env=True)
    assert other[0].sp != written[0].sp
    framewatch.check(other, prediction).assert_holds()
    for frames in (False, True):
        framewatch.check(written, framewatch.vectors(written, frames), strict=True).assert_holds()


def test_a_written_prediction_notices_another_build(real):
    prediction = tomllib.loads(framewatch.predict(real("buffer", 32), ["vuln"]))
    assert {each["at"] for each in prediction["expect"]} == {"vuln:ready", "vuln:exit", "vuln:return"}
    assert not framewatch.check(real("buffer", 32, cflags="-fstack-protector-all"), prediction)


def test_a_name_means_what_it_means_in_the_source(source):
    program = source(
        "struct P { int t, x; };\nint f(char c, struct P p) { int y = 1; { int y = 2;\nc += y; } }\n"
        "int main(void) { return f(1, (struct P){3, 4}); }"
    )
    with framewatch.open(program, bits=32, stdin=b"") as trace:
        assert expect(trace, "program.c:3", stack={"ebp+8": "c", "ebp+16": "p.x"}, variables={"y": 2})
        assert not expect(trace, "program.c:3", variables={"y": 1})
