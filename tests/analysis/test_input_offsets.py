"""Every way of overflowing a buffer names its writer, and the true offset of RET's bytes in the input."""

import shutil
from pathlib import Path
from random import Random

import pytest

import framewatch
from tests.builds import Build

LINE = 160
WRITERS = (
    "read read gets fgets fread scanf sscanf strcpy strcat memcpy sprintf strcpy strcpy copy via_getchar"
)
WRITERS += " strcpy copy strcpy"
SOURCES = ["stdin"] * 15 + ["argv[1]", "argv[2]", "env:GREETING"]
BUILDS = [
    Build(32),
    Build(64),
    Build(32, symbols="stripped", linking="pie"),
    Build(64, "clang", symbols="stripped"),
    Build(64, level="-O2", frame_pointer=False),
    Build(32, "clang", "-O2", frame_pointer=False, symbols="stripped"),
]


def smashed_returns(elf, letters):
    """The inputs, and the finding on the RET of each function that has a small buffer."""
    random = Random(1)

    def line():
        return bytes(random.choices(letters, k=LINE - 1))

    inputs = {source: line() for source in SOURCES[15:]}
    inputs["stdin"] = b"".join(line() + b"\n" for _ in range(15))
    with framewatch.open(
        elf,
        stdin=inputs["stdin"],
        arguments=[inputs["argv[1]"], inputs["argv[2]"]],
        env={"GREETING": inputs["env:GREETING"].decode()},
    ) as trace:
        assert trace.end.exit_code == 0
        return inputs, [each for _, each in trace.findings if each.slot_kind == "return_address"]


@pytest.mark.parametrize("how", BUILDS, ids=str)
def test_the_offset_is_where_those_bytes_stand_and_needs_no_pattern(tmp_path, how):
    elf = how.compile(Path(shutil.copy(Path(__file__).with_name("writers.c"), tmp_path)))
    inputs, found = smashed_returns(elf, b"abcdefghijklmnopqrstuvwxyz")
    assert [each.input and each.input.source for each in found] == SOURCES
    if how.shows_every_variable:
        assert [each.writer for each in found] == WRITERS.split()
    for each in found:
        known = 1 if each.new[1:] == each.old[1:] else each.size
        assert inputs[each.input.source][each.input.offset :][:known] == each.new[:known], each.text
        assert each.input.others == ()
    assert [each.input for each in smashed_returns(elf, b"a")[1]] == [each.input for each in found]


def test_bytes_known_only_by_their_content_are_called_ambiguous(source, bits):
    program = r"""
        #include <stdio.h>
        #include <string.h>
        int main(void) {
            static char line[200];
            char buf[8];
            fgets(line, sizeof line, stdin);
            memccpy(buf, line + 7, '\n', 90);
            _exit(0);
        }
    """
    letters = bytes(Random(0).choices(b"abcdefgh", k=150))
    found = []
    for text in (letters, b"A" * 150):
        with framewatch.open(source(program), bits=bits, stdin=text + b"\n") as trace:
            found += [each for _, each in trace.findings if each.slot_kind == "return_address"]
    exact, vague = found
    assert letters[exact.input.offset :].startswith(exact.new) and not exact.input.others
    assert vague.input.others and "ambiguous" in str(vague.text) and vague.writer == "memccpy"


def test_bytes_that_only_look_like_the_input_have_no_offset(source, bits):
    program = r"""
        #include <stdio.h>
        #include <string.h>
        int main(void) {
            char buf[8];
            static char line[100];
            fgets(line, sizeof line, stdin);
            memset(line, 'A', 90);
            strcpy(buf, line);
            _exit(0);
        }
    """
    with framewatch.open(source(program), bits=bits, stdin=b"A" * 90) as trace:
        assert {(each.writer, each.input) for _, each in trace.findings} == {("strcpy", None)}


def test_cin_is_followed_into_an_array_and_through_a_string(source, bits):
    program = r"""
        #include <cstring>
        #include <iostream>
        #include <string>
        #include <unistd.h>
        void direct() { long key = 0; char buf[8]; std::cin.getline(buf, 10); }
        void copied(const char *text) { char buf[8]; std::strcpy(buf, text); _exit(0); }
        int main() { std::string text; direct(); std::cin >> text; copied(text.c_str()); }
    """
    given = b"AAAAAAAAA\n" + b"A" * 40 + b"\n"
    with framewatch.open(source(program, "program.cpp"), bits=bits, stdin=given) as trace:
        found = {(each.function, each.slot_name or each.slot_kind): each for _, each in trace.findings}
    assert found["direct", "key"].input.offset == 8
    assert found["copied", "return_address"].input.offset == 10 + {32: 20, 64: 16}[bits]


def test_a_number_from_cin_has_the_offset_of_its_first_digit(source, bits):
    program = "#include <iostream>\nint main() { short a; long b; int c; std::cin >> a >> b >> c; }"
    with framewatch.open(source(program, "program.cpp"), bits=bits, stdin=b"7  -1234\n99999\n") as trace:
        writes = [framewatch.why(trace, f"main:{name}").writes[-1] for name in "abc"]
    assert [each.input.offset for each in writes] == [0, 3, 9]
