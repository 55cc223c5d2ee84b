"""Small programs that each exercise one kind of run-time behaviour."""

import subprocess
from dataclasses import dataclass

from tests.running import run_json

# SHOW and SHOW_RETURN_SLOT print what tests.steps.reported reads. KEEP stops an optimiser from
# merging a function into its callers.
PRELUDE = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define REPORT(name, number) printf("%s %lx\n", name, (unsigned long)(number))
#define SHOW(variable) REPORT(#variable, &(variable))
#define SHOW_RETURN_SLOT() REPORT(__func__, (char *)__builtin_dwarf_cfa() - sizeof(void *))
#define KEEP __attribute__((noinline, noipa))
"""

BARE = ("-O0", "-fno-stack-protector", "-fno-pie", "-no-pie", "-fcf-protection=none")
PLAIN = ("-g", *BARE)


@dataclass(frozen=True)
class Program:
    text: str
    ending: tuple = ("exit", 0)  # of a run without a tracer
    flags: tuple = ()
    input: bytes = b""
    cpp: bool = False
    repeatable: bool = True  # false where the clock or the scheduler decides which steps there are


CORPUS = {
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
    "raised_signal": Program(r"""
        void handler(int number) { int seen = number; SHOW(seen); getpid(); }
        void work(void) { raise(SIGUSR1); getpid(); }
        int main(void) { signal(SIGUSR1, handler); work(); return 0; }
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
    "fork": Program(r"""
        #include <sys/wait.h>
        int twice(int n) { return 2 * n; }
        int in_child(void) { return twice(21); }
        int main(void) {
            int status;
            twice(1);
            if (fork() == 0) _exit(in_child());
            wait(&status);
            printf("child %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
            return twice(0);
        }
    """),
    "system": Program(r"""
        int main(void) {
            puts("before");
            int status = system("echo inside; exit 4");
            printf("after %d\n", WEXITSTATUS(status));
            return 0;
        }
    """),
    "popen": Program(r"""
        int main(void) {
            char line[16];
            FILE *child = popen("echo piped", "r");
            fputs(fgets(line, sizeof line, child), stdout);
            return pclose(child);
        }
    """),
    "exec": Program(r"""
        void replace(void) { execl("/bin/true", "true", (char *)0); }
        int main(void) { replace(); return 1; }
    """),
    "failed_exec": Program(
        r"""
        int main(void) { execl("/nonexistent/program", "program", (char *)0); return 6; }
        """,
        ("exit", 6),
    ),
    "threads": Program(
        r"""
        #include <pthread.h>
        int square(int n) { return n * n; }
        void *worker(void *result) { *(int *)result = square(7); return 0; }
        int main(void) {
            int mine = square(2), theirs;
            pthread_t thread;
            pthread_create(&thread, 0, worker, &theirs);
            mine += square(3);
            pthread_join(thread, 0);
            printf("%d %d\n", mine, theirs);
            return 0;
        }
        """,
        flags=("-pthread",),
    ),
    "spin_on_a_thread": Program(
        r"""
        #include <pthread.h>
        volatile int asked, answered;
        void *worker(void *unused) { while (!asked) {} answered = 1; return 0; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            asked = 1;
            while (!answered) {}
            return pthread_join(thread, 0);
        }
        """,
        flags=("-pthread",),
        repeatable=False,
    ),
    "crash_in_a_thread": Program(
        r"""
        #include <pthread.h>
        void *worker(void *nowhere) { *(int *)nowhere = 1; return 0; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, worker, 0);
            return pthread_join(thread, 0);
        }
        """,
        ("signal", "SIGSEGV"),
        flags=("-pthread",),
        repeatable=False,
    ),
    "alloca": Program(r"""
        #include <alloca.h>
        void leaf(void) { SHOW_RETURN_SLOT(); }
        void grow(int size) {
            char *block = alloca(size);
            REPORT("block", block);
            memset(block, 'x', size);
            leaf();
        }
        int main(void) { grow(200); getpid(); return 0; }
    """),
    "rep_stos": Program(r"""
        void fill(void) {
            char letters[40], *to = letters;
            unsigned long count = sizeof letters;
            __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"('z') : "memory");
        }
        int main(void) { fill(); return 0; }
    """),
    "vdso": Program(r"""
        #include <time.h>
        int main(void) {
            struct timespec now;
            return clock_gettime(CLOCK_MONOTONIC, &now);
        }
    """),
    "code_on_the_stack": Program(
        r"""
        int main(void) {
            unsigned char code[] = {0xb8, 42, 0, 0, 0, 0xc3};  /* mov eax, 42; ret */
            SHOW(code);
            return ((int (*)(void))code)();
        }
        """,
        ("exit", 42),
        flags=("-z", "execstack"),
    ),
    "stack_exhaustion": Program(
        r"""
        #include <sys/resource.h>
        void down(void) { char ballast[16384]; ballast[0] = 1; down(); }
        int main(void) {
            struct rlimit small = {131072, 131072};
            setrlimit(RLIMIT_STACK, &small);
            down();
        }
        """,
        ("signal", "SIGSEGV"),
    ),
    "smashed_return": Program(
        r"""
        void victim(void) {
            char buffer[16];
            REPORT("returns_to", __builtin_return_address(0));
            read(0, buffer, (char *)__builtin_dwarf_cfa() - buffer);
            getpid();
        }
        void caller(void) { victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
        input=b"A" * 64,
    ),
    "smashed_frame_pointer": Program(
        r"""
        void victim(void) { *(unsigned long *)__builtin_frame_address(0) = 0x41414140; }
        void caller(void) { volatile int local = 1; victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
    ),
    "leave_into_data": Program(
        r"""
        unsigned long elsewhere[4];
        void victim(void) { *(void **)__builtin_frame_address(0) = elsewhere; }
        void caller(void) { volatile int local = 1; victim(); }
        int main(void) { caller(); return 0; }
        """,
        ("signal", "SIGSEGV"),
    ),
    "copy_input": Program(
        r"""
        int main(void) {
            char buffer[128];
            int count;
            while ((count = read(0, buffer, sizeof buffer)) > 0) write(1, buffer, count);
            return 0;
        }
        """,
        input=bytes(range(256)) + b"\r\n\x04\x03'\"\\\n",
    ),
    "prompt": Program(
        r"""
        int main(void) {
            int number = 0;
            puts("Your number?");
            scanf("%d", &number);
            printf("Twice that is %d\n", 2 * number);
            return 0;
        }
        """,
        input=b"617\n",
    ),
    "debugger_talk": Program(r"""
        int main(void) {
            puts("*stopped,reason=\"exited-normally\"\n1^done\n^error,msg=\"no\"\n(gdb) ");
            fputs("^exit\n~\"unfinished", stderr);
            getpid();
            return 0;
        }
    """),
    "flood_of_output": Program(r"""
        char text[200000];
        int main(void) {
            memset(text, 'x', sizeof text);
            fwrite(text, 1, sizeof text, stdout);
            fwrite(text, 1, sizeof text, stderr);
            return 0;
        }
    """),
    "end_of_a_mapping": Program(r"""
        #include <sys/mman.h>
        int main(void) {
            char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(page + 4096, 4096);
            strcpy(page + 4091, "edge");
            char *text = page + 4091, *beyond = page + 4096;
            getpid();
            return 0;
        }
    """),
}


def compiled(name, bits, folder):
    program = CORPUS[name]
    path = folder / ("program.cpp" if program.cpp else "program.c")
    path.write_text(PRELUDE + program.text)
    elf = path.with_suffix("")
    compiler = "g++" if program.cpp else "gcc"
    subprocess.run([compiler, f"-m{bits}", "-w", *PLAIN, path, "-o", elf, *program.flags], check=True)
    return elf


def recorded(name, bits, folder, *options):
    return run_json(compiled(name, bits, folder), *options, input=CORPUS[name].input)
