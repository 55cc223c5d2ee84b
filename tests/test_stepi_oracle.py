"""We execute the same instructions, in the same order, as a plain gdb `stepi` loop."""

import pytest

from tests.running import run_json
from tests.stepi import stepi_addresses

PROGRAMS = {
    "recursion": """
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        int main(int argc, char **argv) { return fib(argc + 5); }
    """,
    "function pointers and a jump table": """
        int twice(int n) { return 2 * n; }
        int pick(int n) {
            switch (n) {
            case 0: return twice(n + 3); case 1: return n * 7; case 2: return n << 4;
            case 3: return n ^ 9; case 4: return n - 11; case 5: return n / 3;
            }
            return 0;
        }
        int (*volatile table[])(int) = {twice, pick};
        int main(void) {
            int sum = 0;
            for (int i = 0; i < 12; i++) sum += table[i % 2](i / 2);
            return sum;
        }
    """,
    "rep and a loop of one instruction": """
        int main(void) {
            char buffer[40], *to = buffer;
            unsigned long count = sizeof buffer;
            __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(7) : "memory");
            __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(7) : "memory");
            count = 3;
            __asm__ volatile("1: loop 1b" : "+c"(count));
            return buffer[39];
        }
    """,
    "library calls and a callback": """
        #include <stdlib.h>
        int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int main(void) {
            int numbers[] = {3, 1, 2};
            qsort(numbers, 3, sizeof(int), order);
            return numbers[0] + rand() % 1;
        }
    """,
    "longjmp": """
        #include <setjmp.h>
        jmp_buf back;
        void dive(int n) { if (n) dive(n - 1); else longjmp(back, 1); }
        int main(void) { if (!setjmp(back)) dive(3); return 0; }
    """,
    "exit from deep inside": """
        #include <unistd.h>
        void dive(int n) { if (n) dive(n - 1); else _exit(4); }
        int main(void) { dive(3); }
    """,
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_sequence_of_instructions_equals_that_of_stepi(build, bits, name, level):
    elf = build(PROGRAMS[name], bits, "-g", level, "-fno-pie", "-no-pie")
    expected = stepi_addresses(elf)
    run = run_json(elf)
    ours = [int(step["instruction"]["address"], 16) for step in run.steps[1:]]
    if "exit" in name and len(ours) < len(expected):
        # A call that ends the process has no state after it, so it need not be a step.
        ours.append(int(run.steps[-1]["pc"], 16))
    assert ours == expected
