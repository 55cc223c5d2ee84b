"""The real command on a pseudo-terminal, which it must leave as it found it."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
from contextlib import ExitStack

import pytest

import framewatch
from framewatch.trace import chunks, writer
from tests import running

ASKS = r"""
#include <stdio.h>
int main(void) { int n; printf("Number? "); fflush(stdout); scanf("%d", &n); printf("twice %d\n", 2 * n); }
"""
ENTER, LEAVE, SHOW_CURSOR, END = "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25h", "\x1b[F"


class Terminal:
    def __init__(self, cleanup, arguments, streams):
        self.ours, self.theirs = os.openpty()
        self.hang_up = cleanup.enter_context(os.fdopen(self.ours, "rb")).close
        cleanup.callback(os.close, self.theirs)
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.settings, self.seen = termios.tcgetattr(self.theirs), b""
        self.process = subprocess.Popen(
            [running.COMMAND, "view", *map(str, arguments)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs) | streams,
            env={"PATH": os.environ["PATH"], "TERM": "xterm-256color"},
        )
        cleanup.enter_context(self.process)
        cleanup.callback(self.process.kill)

    def type(self, text):
        os.write(self.ours, text.encode())

    def read(self):
        """Say whether more may come."""
        alive = self.process.poll() is None
        if ready := select.select([self.ours], [], [], 0.05)[0]:
            self.seen += os.read(self.ours, 1 << 16)
        return alive or ready

    def wait_for(self, text):
        while text.encode() not in self.seen:
            assert self.read(), self.seen.decode()

    def ended(self):
        """The exit status and what follows the viewer, once the terminal is seen to be restored."""
        while self.read():
            pass
        _, left, after = self.seen.decode().rpartition(LEAVE)
        assert left and SHOW_CURSOR in after and "Traceback" not in after
        assert termios.tcgetattr(self.theirs) == self.settings
        return self.process.returncode, after


@pytest.fixture
def terminal():
    with ExitStack() as cleanup:
        yield lambda *arguments, **streams: Terminal(cleanup, arguments, streams)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A trace of several segments, and where the last one's steps lie in the file."""
    path = tmp_path_factory.mktemp("terminal") / "sum.trace"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "SEGMENT_STEPS", 4)
        with framewatch.save("cdecl_sum", path, stdin=b"") as trace:
            return path, trace.reader.segments[trace.reader.segment_of(len(trace) - 1)].parts[chunks.RECORDS]


def test_typed_input_comes_first_and_what_is_left_of_it_is_not_taken_for_keys(terminal, source):
    user = terminal(source(ASKS))
    user.wait_for("Number? ")
    user.type("21\nq\n")
    user.wait_for("help")
    user.type(END)
    user.wait_for("exited with status 0")
    user.type("q")
    assert user.ended()[0] == 0 and user.seen.index(b"twice 42") < user.seen.index(ENTER.encode())


def test_keys_come_from_the_terminal_when_input_and_errors_are_pipes(terminal, source):
    user = terminal(source(ASKS), stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    user.process.stdin.write(b"4\n")
    user.process.stdin.close()
    user.wait_for("help")
    user.type(END + "7")
    user.wait_for("twice 8")
    user.type("q")
    assert (user.ended()[0], user.process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("number", [None, signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_signals_restore_the_terminal(terminal, saved, number):
    user = terminal(saved[0])
    user.wait_for("help")
    if number:
        user.process.send_signal(number)
    else:
        user.type("\x03")
    assert user.ended()[0] == 128 + (number or signal.SIGINT)


def test_it_ends_when_its_terminal_goes_away(terminal, saved):
    user = terminal(saved[0])
    user.wait_for("help")
    user.hang_up()
    assert user.process.wait() == 128 + signal.SIGHUP


def test_damage_met_while_stepping_is_a_one_line_error(terminal, saved, tmp_path):
    path, chunk = saved
    data = bytearray(path.read_bytes())
    data[chunk.offset + chunk.size // 2] ^= 0xFF
    (tmp_path / "bad.trace").write_bytes(data)
    user = terminal(tmp_path / "bad.trace")
    user.wait_for("help")
    user.type(END)
    status, after = user.ended()
    assert (status, after.count("\n")) == (2, 1) and "this trace is damaged" in after


def test_a_step_that_does_not_exist_is_refused_before_the_viewer_opens(terminal, saved):
    user = terminal(saved[0], "--at", -1)
    user.wait_for("there is no step -1")
    assert user.process.wait() == 2 and ENTER.encode() not in user.seen


def test_without_a_terminal_it_says_what_to_use_instead():
    result = running.framewatch("view", "cdecl_sum")
    assert (result.returncode, result.stdout) == (2, b"")
    assert result.stderr.count(b"\n") == 1 and b"framewatch run" in result.stderr
