"""Each `%N$` is held against what printf really prints."""

import pytest

import framewatch
from tests import running
from tests.running import json_lines, run_json
from tests.steps import address

PROGRAM = """
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
char format[256], out[512];
void say(const char *text, ...) { va_list rest; va_start(rest, text); vprintf(text, rest); va_end(rest); }
void vuln(void) {
    char odd[10] = "ABCDEFGHI";
    long mark = 0x5eed;
    if (read(0, format, 255) > 0) { %s; }
}
int main(void) { long outer = 0xfeed; vuln(); }
"""
CALLS = {
    "printf": "printf(format)",
    "fprintf": "fprintf(stdout, format)",
    "snprintf": "snprintf(out, 512, format); puts(out)",
    "vprintf": "say(format)",
}


def printed(path, bits, numbers):
    text = " ".join(f"%{n}$lx" for n in numbers) + "\n"
    with framewatch.open(path, bits=bits, stdin=text.encode(), withhold=False) as trace:
        return [int(word, 16) for word in trace.output().split()]


@pytest.mark.parametrize("callee", CALLS)
def test_each_number_prints_the_slot_that_it_is_said_to_reach(source, bits, callee):
    path = source(PROGRAM % CALLS[callee])
    run = run_json(path, "--bits", bits, "--formats", input=b"x")
    (call,) = [step["format_call"] for step in run.steps if "format_call" in step]
    reach = {each["name"]: each for each in call["slots"]}
    odd = reach["odd"]
    numbers = [reach["mark"]["first"], reach["outer"]["first"], *range(odd["first"], odd["last"] + 1)]
    mark, outer, *words = printed(path, bits, numbers)
    assert (call["callee"], mark, outer) == (callee, 0x5EED, 0xFEED)
    assert b"".join(each.to_bytes(bits // 8, "little") for each in words)[odd["skip"] :][:9] == b"ABCDEFGHI"


def test_a_call_that_never_ran_has_the_same_numbers_within_its_frame(source, bits):
    path = source(PROGRAM % CALLS["printf"])
    (seen,), (unseen,) = (
        framewatch.layouts(path, "vuln", formats=True, bits=bits, stdin=given)[0].format_calls
        for given in (b"x", b"")
    )
    numbers = [
        {each.slot.name: each[2:] for each in call.reaches if each.slot.name in ("odd", "mark")}
        for call in (seen, unseen)
    ]
    assert (seen.observed, unseen.observed) == (True, False)
    assert numbers[0] == numbers[1] and len(numbers[0]) == 2


def test_the_buffer_of_a_stripped_fortified_program_is_reached_where_it_is_said_to_be(build, bits):
    elf = build(framewatch.samples()["format_string"].read_text(), bits, "-O2", "-D_FORTIFY_SOURCE=2", "-s")
    layouts = json_lines(running.framewatch("layout", elf, "--formats", "--json"))
    ((layout, call),) = [
        (each, call) for each in layouts if each["observed"] for call in each["format_calls"]
    ]
    buffer = next(each for each in layout["slots"] if each["name"] == layout["buffers"][0]["name"])
    (n,) = [each["first"] for each in call["slots"] if address(each) == address(buffer)]
    with framewatch.open(elf, stdin=b"AAAA" + b"%x." * n + b"\n") as trace:
        assert trace.output().split(b".")[-2] == b"41414141"
    assert "_FORTIFY_SOURCE" in call["remarks"][0]


def test_the_numbers_are_shown_only_on_request():
    plain, asked = (
        running.framewatch("run", "format_string", "--bits", 64, "--calls", *more).stdout.decode()
        for more in ((), ("--formats",))
    )
    assert "%6$ - %13$  echo: char buf[64]" in asked and "%6$" not in plain
