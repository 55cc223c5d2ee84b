"""The printed frames stay readable: narrow, folded, and plain in a pipe."""

import os
import re
from random import Random

import pytest
from rich.cells import cell_len

from framewatch.views.lines import painted, wrapped
from tests.running import framewatch

WIDE = """
    struct record { char name[40]; double scores[6]; };
    int LONG(struct record 기록) {
        char large[100000]; large[0] = 1; return 기록.name[0]; // 아주 긴 한국어 주석이 여기에 이어집니다
    }
    int main(void) {
        struct record one = {"a name that is long, and 한글 too", {1.5, 2.5}};
        return LONG(one);
    }
""".replace("LONG", "a_name_that_goes_on" + "_and_on" * 12)
DEEP = "int down(int n) { return n ? down(n - 1) : 0; } int main(void) { return down(30); }"


def printed(*arguments, **how):
    result = framewatch("run", *arguments, **how)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


@pytest.mark.parametrize("options", [["--lang", "en"], ["--lang", "ko", "--syntax", "att", "--maps"]])
def test_every_line_fits_80_columns(options, source):
    assert max(map(cell_len, printed(source(WIDE), *options).splitlines())) == 80


def test_a_step_of_a_small_program_fits_24_lines():
    assert max(len(step.splitlines()) for step in printed("cdecl_sum").split("\n\n")) <= 24


def test_a_step_shows_its_instruction_source_sentence_pointers_and_change():
    text = printed("cdecl_sum", "--bits", 32, "--at", 13)
    for row in (
        r"13 +SUM\+14 +mov dword ptr \[ebp-4\], eax",
        r"cdecl_sum.c:7 +int c = a \+ b;",
        r"Stores 3 in the local c\.",
        r"ebp →│ 0x\w+ +ebp +SFP +0x\w+ → main's frame",
        r"│\*0x\w+ +ebp-4 +int c +3",
        r"esp →│ 0x\w+ +ebp-16 +padding +12 bytes",
    ):
        assert re.search(row, text), row
    assert len(re.findall(r"^\d+ ", text, re.M)) == 1


def test_both_widths_run_by_default_32_first():
    assert re.findall(r"(\d\d)-bit", printed("cdecl_sum")) == ["32", "64"]


def test_low_addresses_can_be_on_top():
    high, low = (
        re.findall(r"│.(0x\w+)", printed("cdecl_sum", "--bits", 32, "--at", 13, "--top", top, "--clean-env"))
        for top in ("high", "low")
    )
    assert high == sorted(high, reverse=True) == low[::-1]


def test_calls_alone_can_be_shown():
    instructions = re.findall(r"^\d+ +\S+ +(\S+)", printed("call_chain", "--bits", 64, "--calls"), re.M)
    assert instructions == ["(entry)", *["call"] * 3, *["ret"] * 3, "call", "ret", "ret"]


def test_deep_recursion_folds_unless_asked_not_to(source):
    options = source(DEEP), "--bits", 64, "--from", "down", "--hit", 30, "--at", 0
    assert "26 more frames" in printed(*options)
    assert printed(*options, "--no-fold").count("─ down") == 30


def test_the_memory_map_puts_the_stack_above_libraries_data_and_code():
    text = printed("cdecl_sum", "--bits", 32, "--at", 0, "--maps")
    assert re.search(r"stack, grows down.*library +libc.*data +cdecl_sum.*code +cdecl_sum", text, re.S)


def test_output_follows_the_step_that_wrote_it():
    assert re.search(r"Calls printf[^\n]*\n(?: .*\n)+stdout │ 3\n", printed("cdecl_aligned", "--bits", 64))


def test_a_pipe_gets_no_colour_unless_asked():
    assert "\x1b" not in printed("cdecl_sum", "--at", 3)
    assert "\x1b[" in printed("cdecl_sum", "--at", 3, "--color", "always")


def test_a_korean_locale_gives_korean():
    text = printed("cdecl_sum", "--bits", 32, "--at", 13, env={**os.environ, "LC_ALL": "ko_KR.UTF-8"})
    assert "지역변수 c에 3을 저장합니다." in text


def test_the_cyclic_pattern_is_decoded_wherever_it_turns_up(source):
    program = source(
        "#include <unistd.h>\nvoid f(void) { char b[32]; read(0, b, 99); } int main(void) { f(); }"
    )
    text = " ".join(printed(program, "--bits", 32, "--cyclic", 60).replace("│", "").split())
    assert re.search(r"RET +0x6161616c [^*]*cyclic offset 44", text)
    assert "jumped to 0x6161616c (cyclic offset 44)" in text


def test_wrapping_keeps_every_letter_within_the_width():
    random = Random(5)
    for _ in range(300):
        spans = [("".join(random.choices("ab 한글 ", k=random.randint(0, 60))), "") for _ in range(3)]
        width = random.randint(20, 60)
        text = painted(wrapped(spans, width, 4), colour=False)
        assert "".join(text.split()) == "".join("".join(each for each, _ in spans).split())
        assert all(cell_len(line) <= width for line in text.splitlines())


@pytest.mark.parametrize(("syntax", "move"), [("intel", "mov esp, ebp"), ("att", "mov %ebp, %esp")])
def test_leave_is_spelt_out_in_the_chosen_syntax(syntax, move):
    assert f"Two in one: {move} copies ebp into esp" in printed("cdecl_sum", "--syntax", syntax)


def test_an_x87_instruction_reads_as_in_gdb(source):
    program = source("double half(double x) { return x / 2; } int main(void) { half(3); }")
    assert "fld qword ptr [ebp-8]" in printed(program, "--bits", 32)
