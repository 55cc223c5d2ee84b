"""A layout never sits waiting."""

import os
import subprocess

import pytest
from rich.cells import cell_len

from tests.running import COMMAND, framewatch, json_lines

PROGRAM = """
#include <stdio.h>
#include <unistd.h>
void vuln(void) { char buf[20]; read(0, buf, 99); }
int main(void) { int n = 0; %s; vuln(); }
"""


def vuln(path, *options, **how):
    command = [COMMAND, "layout", path, "--function", "vuln", "--json", *options]
    return json_lines(subprocess.run(command, capture_output=True, **how))


@pytest.mark.parametrize(
    ("obstacle", "remark"),
    [
        ('while (n != 1) { puts("1) go"); scanf("%d", &n); }', "only repeated itself"),
        ("sleep(1000)", "waited in sleep"),
        ("for (;;) usleep(20000)", "waited in usleep"),
        ("*(volatile int *)0 = 1", "SIGSEGV"),
    ],
)
def test_a_program_that_never_gets_there_is_laid_out_all_the_same(source, obstacle, remark):
    (found,) = vuln(source(PROGRAM % obstacle), "--bits", "64", stdin=subprocess.DEVNULL)
    assert not found["observed"] and found["buffers"][0]["to_return_address"] == 40
    assert remark in found["remarks"][-1]


@pytest.mark.parametrize("opened", [os.pipe, os.openpty])
def test_an_open_pipe_or_a_terminal_is_not_waited_for(source, opened):
    ends = opened()
    theirs = ends[opened is os.openpty]
    found = vuln(source(PROGRAM % "getchar()"), stdin=theirs)
    for each in ends:
        os.close(each)
    assert [each["observed"] for each in found] == [True, True]
    assert any("fell silent" in each for each in found[0]["remarks"]) == (opened is os.pipe)


def test_piped_input_reaches_each_width(source):
    path = source(PROGRAM % 'if (scanf("%d", &n) != 1) return 0')
    assert [each["observed"] for each in vuln(path, input=b"1\n")] == [True, True]


def test_a_start_that_is_never_reached_ends_in_an_error_that_says_why(source):
    result = framewatch("layout", source(PROGRAM % "pause()"), "--from", "vuln")
    assert result.returncode == 2 and b"only waited or repeated itself" in result.stderr


def test_wait_lets_a_slow_program_finish(source):
    (found,) = vuln(source(PROGRAM % "usleep(700000)"), "--bits", "64", "--wait", input=b"")
    assert found["observed"]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_the_text_fits_80_cells_and_the_programs_words_stay_text(source, lang):
    name = "버퍼_" * 12
    path = source(PROGRAM % f"char {name}[8], other[8]; gets({name}); printf(other)")
    result = framewatch(
        "layout", path, "--lang", lang, "--formats", "--strings", "--env", "A\x1b=\x1b[2J" * 9
    )
    lines = result.stdout.decode().splitlines()
    assert len(lines) > 40 and max(map(cell_len, lines)) <= 80 and b"\x1b" not in result.stdout


def test_without_a_known_terminal_pwntools_neither_warns_nor_changes_the_environment():
    options = "--cyclic", 8, "--strings", "--json"
    result = framewatch("layout", "cdecl_sum", "--bits", 64, *options, env={"PATH": os.environ["PATH"]})
    assert [each["source"] for each in json_lines(result)[0]["strings"]] == ["argv[0]", "env:PATH"]
    assert result.stderr == b""
