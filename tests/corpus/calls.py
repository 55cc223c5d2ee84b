"""Calls back from libraries, and frames that end without returning."""

from tests.corpus.program import Program

PROGRAMS = {
    "qsort": Program(r"""
        int compare(const void *a, const void *b) {
            puts("compare");
            return *(int *)a - *(int *)b;
        }
        int main(void) {
            int numbers[3] = {3, 1, 2};
            qsort(numbers, 3, sizeof(int), compare);
            getpid();
            return numbers[0] - 1;
        }
    """),
    "nested_callbacks": Program(r"""
        int inner(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int outer(const void *a, const void *b) {
            int pair[2] = {2, 1};
            qsort(pair, 2, sizeof(int), inner);
            return pair[0];
        }
        int main(void) {
            int pair[2] = {2, 1};
            qsort(pair, 2, sizeof(int), outer);
            getpid();
            return 0;
        }
    """),
    "tail_call_in_callback": Program(
        r"""
        int compare(const void *a, const void *b) { return strcmp(a, b); }
        int main(void) {
            char words[3][4] = {"c", "a", "b"};
            qsort(words, 3, 4, compare);
            getpid();
            return 0;
        }
        """,
        flags=("-O2",),
    ),
    "atexit": Program(
        r"""
        void farewell(void) { int last = 77; getpid(); puts("bye"); }
        int main(void) { atexit(farewell); return 3; }
        """,
        ("exit", 3),
    ),
    "deep_exit": Program(
        r"""
        void down(int n) { if (n == 0) exit(7); down(n - 1); }
        int main(void) { printf("unflushed %d", 1); down(2); return 0; }
        """,
        ("exit", 7),
    ),
    "longjmp": Program(
        r"""
        jmp_buf back;
        void inner(void) { longjmp(back, 5); }
        void outer(void) { inner(); puts("never"); }
        int after(int code) { SHOW_RETURN_SLOT(); return code; }
        int main(void) {
            if (setjmp(back) == 0) outer();
            return after(5);
        }
        """,
        ("exit", 5),
    ),
    "longjmp_in_recursion": Program(r"""
        jmp_buf back;
        void down(int n) {
            if (n == 0) longjmp(back, 1);
            if (n == 3) {
                if (setjmp(back)) { getpid(); return; }
            }
            down(n - 1);
        }
        int main(void) { down(4); return 0; }
    """),
    "longjmp_from_callback": Program(r"""
        jmp_buf back;
        int compare(const void *a, const void *b) { longjmp(back, 1); }
        int main(void) {
            int pair[2] = {2, 1};
            if (setjmp(back) == 0) qsort(pair, 2, sizeof(int), compare);
            getpid();
            return 0;
        }
    """),
    "exception": Program(
        r"""
        struct Guard { ~Guard() { puts("released"); } };
        void inner() { throw 9; }
        void middle() { Guard guard; inner(); puts("never"); }
        void outer() { middle(); puts("never"); }
        int after(int code) { return code; }
        int main() {
            try { outer(); } catch (int code) { return after(code); }
            return 0;
        }
        """,
        ("exit", 9),
        cpp=True,
    ),
    "uncaught_exception": Program(
        r"""
        void inner() { throw 9; }
        int main() { inner(); }
        """,
        ("signal", "SIGABRT"),
        cpp=True,
    ),
    "coroutine": Program(r"""
        #include <ucontext.h>
        ucontext_t ours, theirs;
        char room[32768];
        void partner(void) { getpid(); swapcontext(&theirs, &ours); getpid(); }
        int main(void) {
            getcontext(&theirs);
            theirs.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
            theirs.uc_link = &ours;
            makecontext(&theirs, partner, 0);
            for (int i = 0; i < 2; i++) { swapcontext(&ours, &theirs); getpid(); }
            return 0;
        }
    """),
    "vdso": Program(r"""
        #include <time.h>
        int main(void) {
            struct timespec now;
            return clock_gettime(CLOCK_MONOTONIC, &now);
        }
    """),
    "dlopen": Program(r"""
        #include <dlfcn.h>
        int main(void) {
            for (int i = 0; i < 2; i++) {
                void *library = dlopen("libm.so.6", RTLD_NOW);
                double (*cosine)(double) = dlsym(library, "cos");
                printf("%.2f\n", cosine(i));
                dlclose(library);
            }
            return 0;
        }
    """),
}
