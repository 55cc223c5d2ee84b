"""Hand-written code, which keeps to no compiler's habits, has its frames too."""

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
