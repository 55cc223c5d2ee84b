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


def said_in(source, text, bits, **options):
    return " ".join(str(step.explanation) for step in steps_of(source, text, bits, **options))


def test_arguments_that_are_stored_after_a_callee_has_popped_some_are_no_padding(source):
    program = """
        __attribute__((stdcall)) int pops(int a, int b) { return a - b; }
        int real(c, f) char c; float f; { return c; }
        int more(int n, ...) { return (&n)[2]; }
        int main(void) { pops(1, 2); real('a', 1.5); return more(2, 10, 20); }
    """
    said = said_in(source, program, 32, cc="clang")
    assert "frame is whole again" in said and "padding" not in said


def test_a_call_is_said_to_be_aligned_only_as_far_as_it_is(source):
    program = "double f(double d, int n) { return d; } int main(void) { double r = f(2.25, 1); }"
    steps = steps_of(source, program, 32)
    (call,) = [step for step in steps if step.instruction and step.instruction.mnemonic == "call"]
    aligned = 16 if (call.sp + 4) % 16 == 0 else 8
    assert f"a multiple of {aligned} once" in " ".join(str(step.explanation) for step in steps)


def test_a_division_and_any_scalar_result_are_given(source, bits):
    program = """
        double half(void) { return 0.75; }
        long long wide(void) { return 5000000001; }
        int main(void) { int a = -7, b = 2; half(), wide(); return a / b; }
    """
    said = said_in(source, program, bits)
    assert "the quotient, -3, goes to eax, and the remainder, -1, to edx" in said
    assert "The result, 0.75, is in" in said and "The result, 5000000001, is in" in said


def test_a_dangling_pointer_leads_to_released_stack(source, bits):
    program = "int *gone(void) { int n = 1, *p = &n; return p; } int main(void) { *gone() = 9; }"
    assert "Stores 9 in released stack" in said_in(source, program, bits)


def test_a_result_that_is_built_in_the_callers_frame_starts_unset(source):
    program = (
        "struct P { int a[5]; }; struct P make(void) { struct P p; p.a[0] = 7; return p; } int main() { "
    )
    steps = steps_of(source, program + "struct P q = make(); }", 32, cc="clang")
    shown = {step.frames[-1].slot("p").value for step in steps if len(step.frames) == 2}
    assert shown == {None, "{a = {7, ?, ?, ?, ?}}"}
