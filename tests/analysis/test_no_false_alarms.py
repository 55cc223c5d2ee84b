"""Correct programs give no findings. The generated programs are held to that in `tests/truth.py`."""

import shutil
from pathlib import Path

import pytest

import framewatch
from tests.builds import Build, sample

INPUT = b"some 1234567890123\nabcdefghijklmnopqrstuvwxyz\n" + b"B" * 80
UNOPTIMISED = [
    Build(bits, cc, symbols=symbols)
    for bits in (32, 64)
    for cc in ("gcc", "clang")
    for symbols in ("dwarf5", "stripped")
]


def told(target, **options):
    with framewatch.open(target, **options) as trace:
        assert len(trace) > 5
        return [str(each.text) for _, each in trace.findings]


@pytest.mark.parametrize(
    "how", [*UNOPTIMISED, Build(64, level="-O2", symbols="stripped"), *sample(5, 3)], ids=str
)
def test_code_that_goes_to_the_edge_of_its_objects(tmp_path, how):
    source = Path(shutil.copy(Path(__file__).with_name("correct.c"), tmp_path))
    assert told(how.compile(source), stdin=INPUT) == []


@pytest.mark.parametrize(
    "command", ["/usr/bin/sort -r", "/bin/sed s/b/c/", "/bin/date -u -d@0", "/usr/bin/od -c"]
)
def test_the_systems_own_programs(command):
    program, *arguments = command.split()
    assert told(program, arguments=arguments, stdin=INPUT, max_steps=12_000) == []


@pytest.mark.parametrize("stripped", ["", "-s"])
def test_an_unwinder_that_is_linked_into_the_program(source, bits, stripped):
    program = source("int main() { try { throw 1; } catch (int) {} }", "program.cpp")
    assert told(program, bits=bits, stdin=b"", cflags=f"-static-libgcc -static-libstdc++ {stripped}") == []


def test_a_longjmp_that_cannot_be_told_from_the_programs_own_code(source, bits):
    program = """
        #include <setjmp.h>
        jmp_buf back;
        void leave(void) { longjmp(back, 1); }
        int main(void) { if (!setjmp(back)) leave(); }
    """
    assert told(source(program), bits=bits, stdin=b"", cflags="-static -s") == []


def test_cin_reads_one_letter_without_a_closing_zero(source):
    program = "#include <iostream>\nint main() { int count = 0; char answer; std::cin >> answer; }"
    assert told(source(program, "program.cpp"), stdin=b"y\n") == []
