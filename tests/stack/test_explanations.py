"""A sentence and a slot claim no more than is so."""

import framewatch


def steps_of(source, text, bits, **options):
    with framewatch.open(source(text), bits=bits, stdin=b"", **options) as trace:
        return list(trace)


def test_a_calls_padding_is_no_argument_where_another_call_stores_one(source):
    program = "int putchar(int); void f(double d) {} int main(void) { double d = 1; putchar(65); f(d * 2); }"
    said = [str(step.explanation) for step in steps_of(source, program, 32)]
    (clean_up,) = [text for text in said if "cleans up after putchar" in text]
    assert "4 bytes of arguments and 12 bytes of padding" in clean_up
    assert any("room for an argument" in text for text in said[said.index(clean_up) :])


def test_half_of_a_variable_is_not_called_by_its_name(source):
    program = "void f(double d) {} int main(void) { double v = 1.75; f(v); }"
    said = " ".join(str(step.explanation) for step in steps_of(source, program, 32))
    assert "the high half of the local v (0x3ffc0000)" in said and "the low half of the local v (0)" in said
    assert "in the room for d" in said


def test_an_unused_variable_does_not_make_a_function_optimised(source, bits):
    program = "int main(void) { int crap; int used = 1; return used; }"
    unused = steps_of(source, program, bits)[4].frames[-1].slot("crap")
    assert str(unused.absent) == "never used, so it has no slot"


def test_a_function_that_is_returned_into_has_its_parameters(source):
    program = """
        void _exit(int);
        void target(int a) { _exit(a); }
        void jump(void) { void **at = __builtin_frame_address(0); at[1] = target, at[3] = (void *)7; }
        int main(void) { volatile int room[8] = {0}; jump(); }
    """
    entry = next(step for step in steps_of(source, program, 32) if step.frames[-1].function == "target")
    assert entry.frames[-1].slot("a").value == "7"
