"""A user's gdb settings, a binary's scripts and a container's limits do not spoil a run."""

import os
import shutil
import subprocess

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.running import COMMAND, Run, chain, json_lines, run_json, slot
from tests.steps import address, checkpoints, ending, notes, reported

PROGRAM = PRELUDE + "int main(void) { int local = 1; SHOW(local); getpid(); return 5; }"

# An entry of kind 4 holds a name and Python text (gdb's manual, "The .debug_gdb_scripts section").
SCRIPT = r"""
    __asm__(".pushsection .debug_gdb_scripts, \"MS\", @progbits, 1\n"
            ".byte 4\n"
            ".asciz \"script\\nopen('script-ran', 'w')\\n\"\n"
            ".popsection");
"""

# Runs a command with one system call refused, as a container's seccomp profile does.
CONTAINER = """
    #include <errno.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int count, char **words) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSED, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        struct sock_fprog filter = {4, rules};
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
            return 99;
        return execvp(words[1], words + 1);
    }
"""


@pytest.fixture
def run_without(build, bits):
    def run(system_call):
        container = build(CONTAINER, 64, f"-DREFUSED=SYS_{system_call}", name="container.c")
        command = [container, COMMAND, "run", "--json", build(PROGRAM, bits, *PLAIN)]
        return subprocess.run(command, input=b"", capture_output=True)

    return run


def test_gdbinit_files_and_a_binarys_scripts_are_not_run(build, bits, tmp_path):
    elf = build(PROGRAM + SCRIPT, bits, *PLAIN)
    (tmp_path / ".gdbinit").write_text("set auto-load safe-path /\nshell touch gdbinit-ran\n")
    (tmp_path / "program-gdb.gdb").write_text("shell touch neighbour-ran\n")
    how = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}}
    assert ending(run_json(elf, **how)) == ("exit", 5)
    assert list(tmp_path.glob("*-ran")) == []
    subprocess.run(["gdb", "-batch", elf], capture_output=True, **how)
    assert len(list(tmp_path.glob("*-ran"))) == 3, "plain gdb runs all three"


def test_the_shell_the_locale_and_pythons_settings_change_nothing(bits):
    def steps(**variables):
        run = run_json("cdecl_sum", "--bits", bits, "--clean-env", "--lang", "en", env=os.environ | variables)
        return [(step["pc"], step["sp"], step["explanation"]) for step in run.steps]

    odd = {"SHELL": "/bin/false", "LC_ALL": "tr_TR.ISO-8859-9", "LANGUAGE": "ko", "HOME": "/nonexistent"}
    assert steps(**odd, PYTHONIOENCODING="ascii", TERM="dumb") == steps()


def test_where_aslr_cannot_be_turned_off_the_run_says_so_and_is_right(run_without):
    run = Run(json_lines(run_without("personality")))
    assert "randomisation" in notes(run)
    (step,) = checkpoints(run)
    assert address(slot(step["frames"][0], "local")) == reported(run)["local"]


def test_blocked_ptrace_is_named(run_without, tmp_path):
    result = run_without("ptrace")
    message = result.stderr.decode().replace(str(tmp_path), "")
    assert result.returncode == 2
    assert "ptrace" in message
    assert "Traceback" not in message


def test_a_setuid_program_is_traced_with_a_note_on_its_privilege(build, bits):
    elf = build(PROGRAM, bits, *PLAIN)
    elf.chmod(0o4700)
    run = run_json(elf)
    assert [chain(step) for step in checkpoints(run)] == [["main"]]
    assert "privilege" in notes(run)


@pytest.mark.parametrize("stepper", ["breakpoints", "auto"])
@pytest.mark.parametrize("change", ["setreuid(3092, 3092)", "prctl(4, 0)"], ids=["user", "undumpable"])
def test_a_program_may_put_itself_beyond_our_rights(build, bits, change, stepper):
    """As under Docker's defaults, where root may neither trace nor limit another user's process."""
    body = f"{change}; for (int n = 0; n < 40; n++) getpid(); return 5;"
    elf = build(f"int prctl(); {PRELUDE} int main(void) {{ {body} }}", bits, *PLAIN)
    dropping = [shutil.which("setpriv"), "--bounding-set=-sys_ptrace,-sys_resource,-sys_nice"]
    command = [*dropping * (os.geteuid() == 0), COMMAND, "run", "--json", elf, "--stepper", stepper]
    run = Run(json_lines(subprocess.run(command, input=b"", capture_output=True)))
    assert (len(checkpoints(run)), ending(run)) == (40, ("exit", 5))
