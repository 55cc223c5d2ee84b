"""Each sample shows the values that its lesson teaches."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest

from tests.running import chain, framewatch, run_json, slot

SAMPLES = sorted((Path(__file__).parent.parent / "c_samples").glob("*.*"))
PRACTICE = [path.stem for path in SAMPLES if "// Question:" in path.read_text()]


@cache
def lesson(name, bits, *options):
    return run_json(name, "--bits", bits, *options)


def after(run, function, pattern):
    """The steps that executed a matching instruction of this function."""
    return [
        step
        for step in run.steps[1:]
        if step["instruction"]["function"].startswith(function)
        and re.match(pattern, step["instruction"]["text"])
    ]


def before(run, step):
    return run.steps[step["n"] - 1]


def number(text):
    return int(text, 16)


def content(piece):
    return int.from_bytes(bytes.fromhex(piece["bytes"]), "little")


def word_at(step, address, size):
    """Read memory as the step shows it, among its slots or its leftovers."""
    pieces = [each for frame in step["frames"] for each in frame["slots"]] + step["leftovers"]
    memory = {
        number(piece["address"]) + index: byte
        for piece in pieces
        if piece["address"] and piece["bytes"]
        for index, byte in enumerate(bytes.fromhex(piece["bytes"]))
    }
    return int.from_bytes(bytes(memory[address + index] for index in range(size)), "little")


def placed(step, name=None, kind=None):
    """A slot of the innermost frame, as its distance from the frame pointer and its value."""
    found = slot(step["frames"][-1], name, kind)
    return number(found["address"]) - number(step["bp"]), found["value"]


def sp_change(run, step):
    return number(step["sp"]) - number(before(run, step)["sp"])


def test_cdecl_frame_has_parameters_ret_sfp_and_local_in_order():
    run = lesson("cdecl_sum", 32)
    step = before(run, after(run, "SUM", "leave")[0])
    assert chain(step) == ["main", "SUM"]
    assert [placed(step, name) for name in "bac"] == [(12, "2"), (8, "1"), (-4, "3")]
    assert placed(step, kind="return_address")[0] == 4
    assert placed(step, kind="saved_frame_pointer")[0] == 0
    offsets = [each["offset"] for each in step["frames"][-1]["slots"]]
    assert offsets[:5] == ["ebp+12", "ebp+8", "ebp+4", "ebp", "ebp-4"]


def test_a_local_has_no_value_until_it_is_stored():
    run = lesson("cdecl_sum", 32)
    assert [placed(run.steps[n], "c")[1] for n in (12, 13)] == [None, "3"]
    assert slot(run.steps[13]["frames"][0], "test")["value"] is None
    assert placed(after(run, "main", "mov eax")[0], "test") == (-4, "3")


def test_prologue_and_epilogue_are_named():
    phases = [step["phase"] for step in after(lesson("cdecl_sum", 32), "SUM", "")]
    assert phases == ["prologue"] * 3 + ["body"] * 5 + ["epilogue"] * 2


def test_leave_is_a_move_and_a_pop_and_ret_pops_eip():
    run = lesson("cdecl_sum", 32)
    (leave,), (ret,) = after(run, "SUM", "leave"), after(run, "SUM", "ret")
    inside = before(run, leave)
    assert number(leave["sp"]) == number(inside["bp"]) + 4
    assert number(leave["bp"]) == content(slot(inside["frames"][-1], kind="saved_frame_pointer"))
    assert number(ret["pc"]) == content(slot(inside["frames"][-1], kind="return_address"))
    assert "esp" in leave["explanation"] and "ebp" in leave["explanation"]
    assert "eip" in ret["explanation"]


def test_the_caller_removes_the_arguments():
    run = lesson("cdecl_sum", 32)
    (step,) = after(run, "main", "add esp")
    assert (step["phase"], sp_change(run, step)) == ("clean-up", 8)


def test_a_clean_up_of_16_is_two_arguments_and_alignment():
    run = lesson("cdecl_aligned", 32)
    (call,), (clean_up,) = after(run, "main", "call"), after(run, "main", "add esp")
    padding, second, first = before(run, call)["frames"][-1]["slots"][-3:]
    assert [(each["kind"], content(each)) for each in (second, first)] == [("argument", 2), ("argument", 1)]
    assert (padding["kind"], padding["size"]) == ("padding", 8)
    assert "align" in padding["note"]
    assert sp_change(run, clean_up) == 16
    assert re.search("padding|align", clean_up["explanation"])
    assert run.output() == b"3\n"


def test_a_realigned_main_has_its_return_address_above_a_copy():
    run = lesson("cdecl_aligned", 32)
    step = before(run, after(run, "main", "call")[0])
    real, copy = (slot(step["frames"][0], kind=kind) for kind in ("return_address", "return_address_copy"))
    assert real["address"] == run.steps[0]["sp"]
    assert number(copy["address"]) == number(step["bp"]) + 4 < number(real["address"])
    assert copy["bytes"] == real["bytes"]
    assert content(slot(step["frames"][0], kind="saved_register")) == number(real["address"]) + 4


def test_64_bit_arguments_travel_in_registers():
    run = lesson("sum64", 64, "--syntax", "att")
    (reserve,), (call,) = after(run, "main", r"subq? +\$"), after(run, "main", "call")
    assert sp_change(run, reserve) == -16
    arrived = [slot(call["frames"][-1], name) for name in "ab"]
    assert [(each["address"], each["register"][1:], each["value"]) for each in arrived] == [
        (None, "di", "1"),
        (None, "si", "2"),
    ]


def test_a_leaf_keeps_its_parameters_in_the_red_zone():
    run = lesson("sum64", 64, "--syntax", "att")
    (step,) = after(run, "sum", "add")
    assert step["sp"] == step["bp"]
    assert [placed(step, name) for name in "ab"] == [(-4, "1"), (-8, "2")]
    assert after(run, "sum", r"movl? +%edi, ?-(0x)?4\(%rbp\)")


def test_the_result_returns_in_eax_and_becomes_the_exit_status():
    run = lesson("sum64", 64, "--syntax", "att")
    assert after(run, "sum", "ret")[0]["registers"]["rax"] == "0x3"
    assert (run.end["reason"], run.end["exit_code"]) == ("exit", 3)


def test_arguments_are_pushed_right_to_left():
    pushes = after(lesson("multiply", 32), "main", "push")[1:]
    assert [word_at(step, number(step["sp"]), 4) for step in pushes] == [5, 3]


def test_the_64_bit_build_of_multiply_pushes_no_argument():
    run = lesson("multiply", 64)
    registers = after(run, "main", "call")[0]["registers"]
    assert (registers["rdi"], registers["rsi"]) == ("0x3", "0x5")
    assert len(after(run, "main", "push")) == 1


def test_the_product_lands_just_below_sfp(bits):
    run = lesson("multiply", bits)
    step = before(run, after(run, "MultiplyBy", "leave|pop")[0])
    assert placed(step, "c") == (-4, "15")


def test_call_pushes_the_next_address_and_jumps(bits):
    run = lesson("call_chain", bits)
    calls = after(run, "", "call")
    assert [chain(step)[-1] for step in calls] == ["first", "second", "third", "later"]
    for step in calls:
        pushed = slot(step["frames"][-1], kind="return_address")
        assert (pushed["address"], sp_change(run, step)) == (step["sp"], -bits // 8)
        assert content(pushed) == number(step["instruction"]["address"]) + 5


def test_each_sfp_points_at_the_one_before(bits):
    step = after(lesson("call_chain", bits), "third", "mov eax")[0]
    assert chain(step) == ["main", "first", "second", "third"]
    saved = [slot(frame, kind="saved_frame_pointer") for frame in step["frames"]]
    for outer, inner in pairwise(saved):
        assert content(inner) == number(outer["address"])


def test_sub_makes_room_for_the_locals(bits):
    run = lesson("call_chain", bits)
    (step,) = after(run, "first", "sub")
    assert (step["phase"], sp_change(run, step)) == ("prologue", -16)


def test_a_finished_frame_stays_for_the_next_call_to_find(bits):
    run = lesson("call_chain", bits)
    address = number(slot(after(run, "first", "add")[0]["frames"][-1], "one")["address"])
    (returned,) = after(run, "first", "ret")
    assert chain(returned) == ["main"]
    assert word_at(returned, address, 4) == 0x1111
    (store,) = after(run, "later", r"mov dword ptr \[")
    assert word_at(before(run, store), address, 4) == 0x1111
    assert str(0x1111) not in [each["value"] for each in before(run, store)["frames"][-1]["slots"]]
    assert number(slot(store["frames"][-1], "four")["address"]) == address


def test_each_push_moves_rsp_by_8():
    run = lesson("push_pop", 64)
    pushed = [(sp_change(run, s), word_at(s, number(s["sp"]), 8)) for s in after(run, "main", "push")]
    assert pushed == [(-8, 1), (-8, 2), (-8, 3)]


def test_a_pop_leaves_memory_as_it_was():
    run = lesson("push_pop", 64)
    pops = after(run, "main", "pop")
    assert [sp_change(run, step) for step in pops] == [8, 8, 8]
    assert [pops[-1]["registers"][name] for name in ("rax", "rcx", "rdx")] == ["0x3", "0x2", "0x1"]
    assert [word_at(pops[-1], number(pops[-1]["sp"]) - below, 8) for below in (8, 16, 24)] == [1, 2, 3]


def test_max_finds_its_arguments_above_ret():
    run = lesson("max", 64)
    (step,) = after(run, "MAX", "cmp")
    assert chain(step) == ["main", "MAX"]
    assert [word_at(step, number(step["bp"]) + above, 8) for above in (16, 24)] == [2, 1]
    assert (run.end["reason"], run.end["exit_code"], run.findings) == ("exit", 2, [])


def test_without_the_clean_up_ret_takes_the_2():
    run = lesson("max_unbalanced", 64)
    (step,) = after(run, "main", "ret")
    assert step["pc"] == "0x2"
    assert step["findings"]
    assert (run.end["reason"], run.end["signal"]) == ("signal", "SIGSEGV")


def test_a_missing_clean_up_is_explained_in_the_ordinary_output():
    text = " ".join(framewatch("run", "max_unbalanced").stdout.decode().split())
    assert re.search(r"16 bytes lower.*push (0x)?1.*push (0x)?2", text)


@pytest.mark.parametrize("name", PRACTICE)
def test_a_practice_program_ends_cleanly_on_empty_input(name, bits):
    run = lesson(name, bits)
    assert (run.end["reason"], run.end["exit_code"]) == ("exit", 0)
    assert [finding for finding in run.findings if finding["kind"] == "overwrite"] == []


def test_every_sample_is_listed_with_its_first_line():
    listing = framewatch("samples").stdout.decode()
    for path in SAMPLES:
        summary = path.read_text().splitlines()[0].split(" ", 1)[1]
        assert re.search(rf"\b{path.stem}\b.*{re.escape(summary)}", listing)
