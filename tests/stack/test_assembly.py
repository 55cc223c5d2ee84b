"""Hand-written code, which keeps to no compiler's habits, has its frames too."""

import pytest

import framewatch
from tests.running import run_json, slot
from tests.steps import executing

BY_HAND = """
    global _start
    _start: push 5
            call work
            mov eax, 1
            xor ebx, ebx
            int 0x80
    work:   enter 8, 0
            mov eax, [ebp+8]
            mov [ebp-4], eax
            pushad
            popad
            leave
            ret
"""


def test_enter_builds_a_whole_frame_and_pushad_is_no_use_of_a_register(source):
    (step,) = executing(run_json(source(BY_HAND, "hand.asm")), "pushad")
    work = step["frames"][-1]
    assert [(each["kind"], each["offset"]) for each in work["slots"]] == [
        ("parameter", "ebp+8"),
        ("return_address", "ebp+4"),
        ("saved_frame_pointer", "ebp"),
        ("local", "ebp-4"),
        ("padding", "ebp-8"),
        ("temporary", "ebp-40"),
    ]
    assert (slot(work, "var_4")["value"], work["convention"]) == ("5", "cdecl")


def test_the_entry_point_has_its_arguments(source):
    (start,) = run_json(source(BY_HAND, "hand.asm"), "--", "word").steps[0]["frames"]
    assert slot(start, "argc")["value"] == "2"
    assert slot(start, "argv[1]")["value"].endswith('"word"')


def said(run, text):
    return executing(run, text)[0]["explanation"]


@pytest.mark.parametrize("opening", ["", "pop ecx", "push ebp\nmov ebp, esp"])
def test_the_entry_points_locals_count_from_where_the_kernel_left_the_stack(source, opening):
    reading = "sub esp, 16\nmov eax, 3\nxor ebx, ebx\nmov ecx, esp\nmov edx, 16\nint 0x80"
    program = source(f"global _start\n_start:\n{opening}\n{reading}\nmov eax, 1\nint 0x80\n", "hand.asm")
    run = run_json(program, input=b"A" * 16)
    step = executing(run, "int 0x80")[0]
    buffer = slot(step["frames"][0], "var_10")
    assert (buffer["address"], buffer["size"], buffer["bytes"]) == (step["sp"], 16, "41" * 16)
    assert run.findings == []
    ((laid_out,),) = [each.buffers for each in framewatch.layouts(program, stdin=b"")]
    assert laid_out.size == 16 and not any(call.too_much for call in laid_out.writers)


def test_a_register_that_is_kept_around_a_call_is_no_argument(source):
    program = """
        global main
        main:   push ecx
                call twice
                pop ecx
                push edx
                call fetch
                pop edx
                ret
        twice:  add eax, eax
                ret
        fetch:  mov eax, [esp+4]
                ret
    """
    run = run_json(source(program, "hand.asm"))
    assert "argument" not in said(run, "push ecx") and "as an argument" in said(run, "push edx")


def test_a_buffer_may_be_filled_from_its_end(source):
    body = "push rbp\nmov rbp, rsp\nsub rsp, 16\nlea rsi, [rbp-1]\ndec rsi\nmov [rsi], dil\nleave\nret"
    assert run_json(source(f"global main\nmain:\n{body}\n", "hand.asm")).findings == []


def test_a_pop_that_takes_the_wrong_slot_says_so(source):
    body = "push ebp\nmov ebp, esp\npush 1\npush edi\npush ebx\npop esi\npop edi\npop ebp\nret"
    run = run_json(source(f"global main\nmain:\n{body}\n", "hand.asm"))
    assert said(run, "pop esi").endswith("But that slot holds the saved ebx.")
    assert said(run, "pop ebp").endswith("That was not SFP, which lies 4 bytes higher.")
