"""A crash is explained by what the input supplied, and never by a number that was worked out from it."""

import pytest

import framewatch

HEAD = "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"


def crash(source, text, bits, **options):
    with framewatch.open(source(HEAD + text), bits=bits, **options) as trace:
        assert trace.end.signal == "SIGSEGV"
        return str(trace.end.explanation), [str(each.text) for _, each in trace.findings], trace[-1].frames


def test_a_leap_from_the_saved_ecx_names_the_offset_of_that_slot_alone(source):
    program = "int main(void) { char buf[20]; read(0, buf, 60); }"
    said, found, frames = crash(source, program, 32, cyclic=60)
    (leap,) = [text for text in found if "leaps" in text]
    assert "cyclic" not in said + leap and "stdin, offset 24." in leap
    assert [slot.offset for slot in frames[-1].slots] == [None] * 3


def test_a_member_of_a_damaged_pointer_is_traced_to_the_pointer(source, bits):
    program = "struct { int a, b; } *p; int main(void) { char b[16]; read(0, b, 16); read(0, &p, sizeof p); "
    said = crash(source, program + "return p->b; }", bits, cyclic=60)[0]
    assert said.count("cyclic") == 1 and "(cyclic offset 16)" in said
    assert "cyclic" not in crash(source, program + "int n = 4; return ((char *)p)[n]; }", bits, cyclic=60)[0]


@pytest.mark.parametrize("flags", ["-O0", "-O1"])
def test_a_call_through_a_damaged_pointer_gives_its_offset(source, bits, flags):
    program = "int main(void) { struct { char b[24]; void (*f)(); } s; read(0, &s, 32); s.f(); }"
    assert "(cyclic offset 24)" in crash(source, program, bits, cyclic=60, cflags=flags)[0]


def test_a_library_that_faults_on_a_misaligned_stack_says_so(source):
    program = 'int main(void) { __asm__("push %rax"); system("true"); }'
    assert "8 bytes off a multiple of 16 when system" in crash(source, program, 64, stdin=b"")[0]
