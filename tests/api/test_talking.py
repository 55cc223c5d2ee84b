"""Talking to a traced program through a tube."""

import subprocess
import sys

import pytest
from pwnlib.tubes.tube import tube

import framewatch
from framewatch import errors

ECHO = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void ask(void) { char name[16]; read(0, name, 100); }
int main(void) {
    int n;
    setvbuf(stdout, 0, _IONBF, 0);
    printf("number: ");
    scanf("%d", &n);
    fprintf(stderr, "twice is %d\\n", 2 * n);
    ask();
    puts("bye");
    return 7;
}
"""


def test_a_script_converses_and_gets_the_trace_afterwards(source, bits):
    with framewatch.tube(source(ECHO), bits=bits) as io:
        assert isinstance(io, tube) and io.recvuntil(b": ") == b"number: "
        io.sendline(b"21")
        assert io.recvline() == b"twice is 42\n"
        assert io.recv(timeout=0.05) == b"" and io.poll() is None
        io.send(b"me")
        assert io.recvall() == b"bye\n"
    with io.trace as trace:
        assert (io.poll(), trace.bits, trace.output()) == (7, bits, b"number: bye\n")
    with pytest.raises(EOFError):
        io.send(b"late")


def test_what_was_sent_last_is_still_taken_in_and_the_trace_is_saved(source, bits, tmp_path):
    with framewatch.tube(source(ECHO), tmp_path / "saved.trace", bits=bits) as io:
        io.sendlineafter(b"number: ", b"1")
        io.sendafter(b"twice is 2\n", b"A" * 100)
    assert io.poll() == -11
    with io.trace, framewatch.open(tmp_path / "saved.trace") as trace:
        assert trace.end.signal == "SIGSEGV" and trace.findings


@pytest.mark.parametrize("body", ['for (;;) { puts("menu"); getchar(); }', 'puts("menu"); pause();'])
def test_closing_ends_a_program_that_would_go_on_for_ever(source, body):
    with framewatch.tube(
        source("#include <stdio.h>\n#include <unistd.h>\nint main() { " + body + " }")
    ) as io:
        io.recvuntil(b"menu")
    with io.trace as trace:
        assert trace.end.reason == "limit"


def test_the_script_hears_what_the_trace_withholds(source, monkeypatch):
    monkeypatch.setenv("TOKEN", "only for the script")
    text = "#include <stdio.h>\nint main(int c, char **v, char **e) { while (*e) puts(*e++); }"
    with framewatch.tube(source(text)) as io:
        assert b"TOKEN=only for the script" in io.recvall()
    with io.trace as trace:
        assert b"only for the script" not in trace.output()


def test_input_can_be_sent_before_the_traced_function_is_reached(source):
    text = "#include <stdio.h>\nint f(int n) { return n; }\nint main() { return f(getchar()); }"
    with framewatch.tube(source(text), start="f") as io:
        io.send(b"x")
    with io.trace as trace:
        assert trace[0].frames[-1].slot("n").value == str(ord("x"))


def test_a_failure_to_start_is_raised_at_once(source):
    with pytest.raises(errors.CompileFailed):
        framewatch.tube(source("int main( {"))
    with pytest.raises(errors.UnknownFunction):
        framewatch.tube("cdecl_sum", start="absent")
    with pytest.raises(errors.BadOption):
        framewatch.tube("cdecl_sum", stdin=b"")


def test_a_script_keeps_its_arguments_and_may_leave_the_tube_open():
    script = """import sys, framewatch
framewatch.tube("off_by_one").recvline()
print(sys.argv[1:], "pwn" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script, "DEBUG"], capture_output=True)
    assert (done.stdout, done.stderr) == (b"['DEBUG'] False\n", b"")
