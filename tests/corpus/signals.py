"""Signals, faults and timers."""

from tests.corpus.program import Program

PROGRAMS = {
    "raised_signal": Program(r"""
        void handler(int number) { int seen = number; SHOW(seen); getpid(); }
        void work(void) { raise(SIGUSR1); getpid(); }
        int main(void) { signal(SIGUSR1, handler); work(); return 0; }
    """),
    "two_pending_signals": Program(r"""
        void first(int number) { getpid(); }
        void second(int number) { getpid(); }
        int main(void) {
            sigset_t all;
            sigfillset(&all);
            signal(SIGUSR1, first);
            signal(SIGUSR2, second);
            sigprocmask(SIG_BLOCK, &all, 0);
            raise(SIGUSR1);
            raise(SIGUSR2);
            return sigprocmask(SIG_UNBLOCK, &all, 0);
        }
    """),
    "alternate_stack": Program(r"""
        char spare[65536];
        void handler(int number, siginfo_t *info, void *context) { int seen = number; SHOW(seen); getpid(); }
        void work(void) { raise(SIGUSR1); getpid(); }
        int main(void) {
            static stack_t stack = {.ss_sp = spare, .ss_size = sizeof spare};
            static struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO};
            sigaltstack(&stack, 0);
            sigaction(SIGUSR1, &action, 0);
            work();
            return 0;
        }
    """),
    "handled_fault": Program(r"""
        sigjmp_buf back;
        void handler(int number) { siglongjmp(back, 1); }
        void work(void) { *(volatile int *)0 = 1; }
        int main(void) {
            signal(SIGSEGV, handler);
            if (sigsetjmp(back, 1) == 0) work();
            getpid();
            return 0;
        }
    """),
    "mended_fault": Program(
        r"""
        #include <sys/mman.h>
        char *page;
        void handler(int number) { mprotect(page, 4096, PROT_READ | PROT_WRITE); }
        int main(void) {
            page = mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            signal(SIGSEGV, handler);
            *page = 7;
            return *page;
        }
        """,
        ("exit", 7),
    ),
    "ignored_signal": Program(r"""
        int main(void) { signal(SIGINT, SIG_IGN); raise(SIGINT); getpid(); return 0; }
    """),
    "handled_int3": Program(
        r"""
        volatile int traps;
        void handler(int number) { traps++; }
        void work(void) { __asm__ volatile("int3"); getpid(); }
        int main(void) { signal(SIGTRAP, handler); work(); return traps; }
        """,
        ("exit", 1),
    ),
    "int3_twice": Program(
        r"""
        volatile int traps;
        void handler(int number) { traps++; }
        int main(void) {
            signal(SIGTRAP, handler);
            for (int i = 0; i < 2; i++) __asm__ volatile("int3");
            return traps;
        }
        """,
        ("exit", 2),
    ),
    "int3": Program(
        r"""
        int main(void) { __asm__ volatile("int3"); puts("never"); return 0; }
        """,
        ("signal", "SIGTRAP"),
    ),
    "null_store": Program(
        r"""
        void store(int *place) { *place = 1; }
        int main(void) { store(0); return 0; }
        """,
        ("signal", "SIGSEGV"),
    ),
    "division_by_zero": Program(
        r"""
        int divide(int a, int b) { return a / b; }
        int main(void) { return divide(7, 0); }
        """,
        ("signal", "SIGFPE"),
    ),
    "crash_in_library": Program(
        r"""
        int measure(char *text) { return strlen(text); }
        int main(void) { return measure(0); }
        """,
        ("signal", "SIGSEGV"),
    ),
    "abort": Program("int main(void) { abort(); }", ("signal", "SIGABRT")),
    "killed": Program("int main(void) { raise(SIGKILL); }", ("signal", "SIGKILL")),
    "timer_outlasts_the_work": Program(
        r"""
        int main(void) {
            ualarm(30000, 0);
            for (int i = 0; i < 1500; i++) {}
            puts("finished");
            return 0;
        }
        """,
        repeatable=False,
    ),
    "timer_awaited": Program(
        r"""
        void ring(int number) { puts("rang"); }
        int main(void) {
            signal(SIGALRM, ring);
            ualarm(30000, 0);
            for (int i = 0; i < 1500; i++) {}
            puts("waiting");
            pause();
            return 0;
        }
        """,
        repeatable=False,
    ),
    "timer_ends_a_wait": Program(
        "int main(void) { ualarm(30000, 0); pause(); return 0; }", ("signal", "SIGALRM"), repeatable=False
    ),
}
