"""What the kernel and the loader do between two steps makes no false step, crash or hang."""

import subprocess

import pytest

from tests.corpus import PLAIN, PRELUDE, recorded
from tests.corpus.kernel import BUSY
from tests.running import run_json
from tests.steps import ending, notes, values

TIMERS = {
    "short sleeps": "signal(SIGALRM, ring); ualarm(1000, 0); while (!rang) { SLOW; usleep(20000); }",
    "cancelled": "ualarm(1000, 0); SLOW; alarm(0); usleep(300000);",
    "one short sleep": "ualarm(1000, 0); SLOW; usleep(20000);",
    "another timer is set": """
        struct itimerval never = {0};
        signal(SIGALRM, ring); ualarm(1000, 0); SLOW; setitimer(ITIMER_VIRTUAL, &never, 0);
        while (!rang) pause();
    """,
    "a POSIX timer is deleted": """
        struct itimerspec soon = {.it_value = {0, 1000000}};
        timer_t timer;
        timer_create(CLOCK_MONOTONIC, 0, &timer), timer_settime(timer, 0, &soon, 0);
        SLOW;
        timer_delete(timer), usleep(300000);
    """,
    "a library spins": """
        pthread_spinlock_t lock;
        signal(SIGALRM, leave);
        pthread_spin_init(&lock, 0), pthread_spin_lock(&lock), ualarm(1000, 0), pthread_spin_lock(&lock);
    """,
    "with a value": """
        struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
        struct sigevent event = {{.sival_ptr = (void *)&rang}, SIGRTMIN, SIGEV_SIGNAL};
        struct itimerspec soon = {.it_value = {0, 1000000}};
        timer_t timer;
        sigaction(SIGRTMIN, &action, 0), timer_create(CLOCK_MONOTONIC, &event, &timer);
        timer_settime(timer, 0, &soon, 0);
        SLOW;
        while (!rang) sleep(1);
    """,
}
HANDLERS = """
    #include <pthread.h>
    #include <sys/time.h>
    #include <time.h>
    #define SLOW for (volatile int n = 0; n < 100; n++)
    volatile int rang;
    void ring(int number) { rang = 1; }
    void leave(int number) { _exit(7); }
    void count(int number, siginfo_t *about, void *context) { ++*(int *)about->si_value.sival_ptr; }
"""

PLUG_INS = """
    #include <dlfcn.h>
    void use(char *path) {
        void *library = dlopen(path, RTLD_NOW);
        printf("%d\\n", ((int (*)(int))dlsym(library, "run"))(5));
        if (getenv("UNLINK")) unlink(path);
        dlclose(library);
    }
    int main(int count, char **words) { use(words[1]); use(words[2]); }
"""


@pytest.mark.parametrize("case", TIMERS)
def test_a_held_timer_acts_as_the_program_meant(case, traced):
    run = traced(f"{PRELUDE}{HANDLERS} int main(void) {{ {TIMERS[case]} return 7; }}", timeout=60)
    assert ending(run) == ("exit", 7)


def test_a_restarted_system_call_is_one_step(bits, tmp_path):
    run = recorded("restarted_system_call", bits, tmp_path)
    (said,) = [step["explanation"] for step in run.steps if "Asks the kernel" in step["explanation"]]
    assert "ax = 3." in said


def test_int_0x80_keeps_its_32_bit_meaning_in_64_bit_code(source):
    code = """
        global _start
        section .bss
        text: resb 8
        section .text
        _start: push rbp
        mov eax, 3
        mov ebx, 0
        mov ecx, text
        mov edx, 8
        int 0x80
        mov ebx, eax
        mov eax, 1
        int 0x80
    """
    said = " ".join(step["explanation"] for step in run_json(source(code, "old.asm"), input=b"abc").steps)
    assert "read(0, text, 8)" in said and "exit(3)" in said


@pytest.mark.parametrize("stepper", ["breakpoints", "burst"])
def test_a_rep_store_that_faults_keeps_what_it_wrote(stepper, traced):
    program = 'int main(void) { char b[16]; asm volatile("rep stosb" : : "D"(b), "c"(1 << 20), "a"(65)); }'
    run = traced(program, "--stepper", stepper)
    assert ending(run) == ("signal", "SIGSEGV")
    assert "return_address" in {each["slot"]["kind"] for each in run.findings if each["slot"]}


def test_a_child_that_fills_the_terminal_stalls_nothing(traced):
    program = f"""
        int main(void) {{
            if (!fork()) {{ for (int n = 0; n < 50000; n++) write(1, "ccccccccc\\n", 10); _exit(0); }}
            for (int round = 0; round < 20; round++) {{ {BUSY} write(1, "p", 1); }}
            wait(0);
        }}
    """
    output = traced(PRELUDE + program, timeout=60).output()
    assert (output.count(b"p"), output.count(b"c")) == (20, 450_000)


@pytest.mark.parametrize(("wait", "output"), [("usleep(100000)", b"late\n"), ("pause()", b"")])
def test_a_child_may_finish_after_its_parent_or_is_said_to_be_stopped(wait, output, traced):
    run = traced(f'{PRELUDE} int main(void) {{ if (!fork()) {wait}, puts("late"); }}')
    assert (run.output(), "child process" in notes(run)) == (output, not output)


def test_a_library_may_come_back_but_another_in_its_place_ends_the_trace(build, bits):
    first, second = (
        build(f"int run(int n) {{ {body} }}", bits, "-g", "-shared", "-fpic", name=f"{name}.c")
        for name, body in (("first", "return n + 1;"), ("second", "int k[4] = {n, 2}; return k[0] * k[1];"))
    )
    elf = build(PRELUDE + PLUG_INS, bits, *PLAIN)
    assert subprocess.check_output([elf, first, second]) == b"6\n10\n"
    again = run_json(elf, "--", first, first)
    assert (again.output(), values(again.within("run"), "n")) == (b"6\n6\n", {"5"})
    both = run_json(elf, "--", first, second)
    assert both.end["reason"] == "limit" and "other code was loaded" in notes(both)
    assert values(run_json(elf, "--from", "use", "--hit", 2, "--", first, second).within("run"), "n") == {"5"}
    assert run_json(elf, "--env", "UNLINK=1", "--from", "use", "--", first).end["reason"] == "returned"


def test_the_programs_terminal_has_a_size(traced):
    program = (
        "#include <sys/ioctl.h>\nint main() { struct winsize s; ioctl(1, TIOCGWINSZ, &s); exit(s.ws_col); }"
    )
    assert ending(traced(PRELUDE + program)) == ("exit", 80)
