"""The program starts as it would without the tracer: same arguments, environment, addresses and signals."""

import os
import subprocess

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.native import on_terminal
from tests.running import run_json
from tests.steps import ending

AWKWARD = [b"", b"two words", b"'\"\\", b"line\nbreak", b"\xff\x01\xfe", b"$HOME `id` * ; > x", b"--json"]

ARGUMENTS = r"""
    int main(int count, char **words) {
        for (int i = 0; i < count; i++) write(1, words[i], strlen(words[i]) + 1);
        return 0;
    }
"""

ENVIRONMENT = r"""
    int main(int count, char **words, char **variables) {
        for (; *variables; variables++) write(1, *variables, strlen(*variables) + 1);
        return 0;
    }
"""

ADDRESSES = """
    int main(int count, char **words) {
        int local;
        SHOW(local);
        REPORT("name", words[0]);
        return 0;
    }
"""

INHERITANCE = r"""
    #include <fcntl.h>
    #include <sys/syscall.h>
    int main(void) {
        static unsigned long blocked[2], cores[32];
        REPORT("sigpipe", signal(SIGPIPE, SIG_DFL));
        REPORT("sigxfsz", signal(SIGXFSZ, SIG_DFL));
        REPORT("sigint", signal(SIGINT, SIG_DFL));
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, blocked, 8);
        REPORT("blocked", blocked[0]);
        syscall(SYS_sched_getaffinity, 0, sizeof cores, cores);
        REPORT("cores", cores[0]);
        REPORT("first_free_descriptor", open("/dev/null", O_RDONLY));
        REPORT("terminals", isatty(0) * 0x100 + isatty(1) * 0x10 + isatty(2));
        return 0;
    }
"""


def small_environment(**more):
    """One without a locale, in which Python sets LC_CTYPE for itself."""
    return {"PATH": os.environ["PATH"], **more}


def strings(run):
    return run.output().split(b"\0")[:-1]


def test_arguments_arrive_byte_for_byte(build, bits, tmp_path):
    build(PRELUDE + ARGUMENTS, bits, *PLAIN)
    run = run_json("./program", "--", *AWKWARD, cwd=tmp_path)
    assert strings(run) == [b"./program", *AWKWARD]


def test_the_environment_arrives_byte_for_byte_with_nothing_added(build, bits):
    variables = {b"PATH": os.environb[b"PATH"], b"not a shell name": b"1", b"SHELL": b"/bin/false"}
    variables |= {b"V%d" % n: value for n, value in enumerate(AWKWARD)}
    run = run_json(build(PRELUDE + ENVIRONMENT, bits, *PLAIN), env=variables)
    assert strings(run) == [name + b"=" + value for name, value in variables.items()]


def test_env_adds_to_the_environment_and_replaces_within_it(traced):
    ours = small_environment(KEPT="1", CHANGED="old")
    run = traced(PRELUDE + ENVIRONMENT, "--env", "CHANGED=new", "--env", b"ADDED=a=\xff", env=ours)
    path = b"PATH=" + os.environb[b"PATH"]
    assert sorted(strings(run)) == [b"ADDED=a=\xff", b"CHANGED=new", b"KEPT=1", path]


def test_a_clean_environment_holds_only_what_was_named(traced):
    assert strings(traced(PRELUDE + ENVIRONMENT, "--clean-env", "--env", "ONLY=this")) == [b"ONLY=this"]


@pytest.mark.parametrize(
    "more", [{}, {"LINES": "7", "COLUMNS": "33", "LANG": "C.UTF-8", "FILLER": "x" * 999}]
)
@pytest.mark.parametrize("flags", [PLAIN, ("-fpie", "-pie")], ids=["fixed", "pie"])
def test_stack_addresses_equal_those_of_setarch(more, flags, build, bits, tmp_path):
    build(PRELUDE + ADDRESSES, bits, *flags)
    how = {"cwd": tmp_path, "env": small_environment(**more)}
    truth = subprocess.check_output(["setarch", "-R", "./program", "word"], **how)
    assert run_json("./program", "--", "word", **how).output() == truth


def test_signals_cores_and_descriptors_are_those_of_a_plain_run(build, bits):
    elf = build(PRELUDE + INHERITANCE, bits, *PLAIN)
    truth = on_terminal(elf).stdout
    assert run_json(elf).output() == truth


def test_the_programs_own_status_127_is_a_result(traced):
    assert ending(traced("int main(void) { return 127; }")) == ("exit", 127)


def test_a_file_without_its_execute_bit_runs_and_is_left_unchanged(build, bits):
    elf = build("int main(void) { return 5; }", bits, *PLAIN)
    elf.chmod(0o444)
    before = elf.read_bytes(), elf.stat().st_mode, elf.stat().st_ctime_ns
    assert ending(run_json(elf)) == ("exit", 5)
    assert (elf.read_bytes(), elf.stat().st_mode, elf.stat().st_ctime_ns) == before


def test_a_path_with_spaces_and_quotes_runs(build, bits):
    elf = build("int main(void) { return 5; }", bits, *PLAIN, name='it\'s "my" $program 과제.c')
    assert ending(run_json(elf)) == ("exit", 5)
