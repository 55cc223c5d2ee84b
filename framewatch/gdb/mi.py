"""A gdb process, and the commands and records that pass to and from it."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

lazy from pygdbmi.gdbmiparser import parse_response

from framewatch import errors

Payload = dict[str, Any]
PATIENCE = 20
"""Seconds that gdb may take over a command that does not run the program."""

# No start-up file, script, debug information or library is read: framewatch reads the ELF itself.
_SETTINGS = (
    "auto-load off",
    "auto-solib-add off",
    "sysroot /nonexistent",
    "debug-file-directory /nonexistent",
    "confirm off",
    "language c",
    "print elements unlimited",
    "print repeats unlimited",
    "breakpoint always-inserted on",
    "displaced-stepping off",
)


def quoted(text: str) -> str:
    """One argument of an MI command, as a C string."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def console(command: str) -> str:
    return "-interpreter-exec console " + quoted(command)


class Gdb:
    """Starts at once, in a session of its own, so that the terminal's signals reach framewatch alone."""

    def __init__(self, executable: str, folder: Path, keep: Sequence[int]) -> None:
        command = [executable, "-nx", "-q", "--readnever", "--interpreter=mi3"]
        command += [word for setting in _SETTINGS for word in ("-iex", "set " + setting)]
        # A bare environment: no debuginfod, no locale, no Python path, and a shell that we know.
        environment = {"SHELL": "/bin/sh", "PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder)}
        environment |= {"PYTHONDONTWRITEBYTECODE": "1", "LC_ALL": "C"}
        if "LD_LIBRARY_PATH" in os.environ:
            environment["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=environment,
            pass_fds=keep,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._commands, self._records = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._unread = b""
        self._token = 0
        self._results: dict[int, Payload] = {}
        self._stops: deque[Payload] = deque()
        self.log: deque[str] = deque(maxlen=30)
        """The last things that gdb said outside its records."""
        self.pid = 0
        """The traced process, once it exists."""
        self.threads: set[str] = set()
        """gdb's numbers for the live ones."""

    @property
    def own_pid(self) -> int:
        return self._process.pid

    def fileno(self) -> int:
        return self._records

    def post(self, *commands: str) -> range:
        """Send commands without waiting, and give their tokens.

        gdb reads no command while the program runs, so those behind a step see the state after it.
        """
        tokens = range(self._token + 1, self._token + 1 + len(commands))
        self._token += len(commands)
        if any("\n" in command for command in commands):
            raise ValueError("a line break would start another gdb command")
        text = "".join(f"{token}{command}\n" for token, command in zip(tokens, commands, strict=True))
        send(self._commands, text.encode())
        return tokens

    def last_words(self) -> str:
        return " ".join(" ".join(self.log).split())[-200:]

    def has_result(self, token: int) -> bool:
        return token in self._results

    def result(self, token: int) -> Payload:
        """The reply to one posted command; that of a failed one holds `msg`."""
        self.wait_until(lambda: self.has_result(token))
        return self._results.pop(token)

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if not readable([self._records], deadline - time.monotonic()):
                raise errors.GdbHung(PATIENCE)
            self.receive()

    def attempt(self, *commands: str) -> list[Payload]:
        """Pipeline commands, in lots small enough that neither pipe can fill."""
        lots = (commands[start : start + 100] for start in range(0, len(commands), 100))
        return [self.result(token) for lot in lots for token in self.post(*lot)]

    def ask(self, *commands: str) -> list[Payload]:
        replies = self.attempt(*commands)
        for command, reply in zip(commands, replies, strict=True):
            if "msg" in reply:
                raise errors.GdbRefused(command, " ".join(reply["msg"].split()))
        return replies

    def stopped(self) -> Payload | None:
        """The next `*stopped` record that has been received, if any."""
        return self._stops.popleft() if self._stops else None

    def receive(self) -> None:
        """Take in what gdb has written. Call it when `fileno` is readable."""
        data = os.read(self._records, 1 << 20)
        if not data:
            raise errors.GdbDied
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            if line.startswith((b"(gdb)", b"=breakpoint-", b"*running", b"=library-", b"~")):
                continue
            record = parse_response(line.decode(errors="replace"))
            kind, message, payload = record["type"], record["message"], record["payload"]
            if kind == "result":
                self._results[record["token"]] = payload or {}
            elif kind != "notify":
                self.log.append(str(payload))
            elif message == "stopped":
                self._stops.append(payload or {})
            elif message == "thread-group-started":
                self.pid = self.pid or int(payload["pid"])
            elif message == "thread-created":
                self.threads.add(payload["id"])
            elif message == "thread-exited":
                self.threads.discard(payload["id"])

    def close(self) -> None:
        """Kill gdb, the program, and whatever the program left in its process group."""
        for group in filter(None, (self.pid, self._process.pid)):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        self._process.__exit__(None, None, None)


def send(descriptor: int, data: bytes | memoryview) -> int:
    """Write to gdb, and give how many bytes it took."""
    try:
        return os.write(descriptor, data)
    except ConnectionError:
        raise errors.GdbDied from None


def readable(descriptors: Sequence[int], seconds: float) -> list[int]:
    """Those that have something to read, or have ended, within that time."""
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(max(seconds, 0) * 1000)]
