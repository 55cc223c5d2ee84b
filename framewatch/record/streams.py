"""The program's standard input, and the terminals that it writes to."""

import contextlib
import fcntl
import os
import stat
import struct
import sys
import tempfile
import termios
import threading
import tty

from framewatch import errors
from framewatch.gdb.mi import readable
from framewatch.record.options import StrPath


class Input:
    """Gives each of several runs the same input, reading a pipe no sooner than a run can take it."""

    def __init__(self, source: StrPath | bytes | int | None, runs: int) -> None:
        self._source = _opened(source)
        mode = os.fstat(self._source).st_mode
        if stat.S_ISDIR(mode):
            os.close(self._source)
            raise errors.Unreadable(source, "it is a folder")
        self._offset = os.lseek(self._source, 0, os.SEEK_CUR) if stat.S_ISREG(mode) else None
        self._shared = runs > 1 and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
        self._settings = termios.tcgetattr(self._source) if os.isatty(self._source) else None
        self._waiting: list[int] = []
        self._history: list[bytes] = []
        self._lock = threading.Lock()
        self._closed = False

    def descriptor(self) -> int:
        """For the next run to be prepared. The caller closes it."""
        if not self._shared:
            return os.dup(self._source)
        theirs, ours = os.pipe()
        self._waiting.append(ours)
        return theirs

    def begin(self) -> None:
        """The next run starts."""
        self._restore_terminal()
        if self._offset is not None:
            os.lseek(self._source, self._offset, os.SEEK_SET)
        if self._shared:
            threading.Thread(target=self._relay, args=[self._waiting.pop(0)], daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._restore_terminal()
            for descriptor in (self._source, *self._waiting):
                os.close(descriptor)

    def _restore_terminal(self) -> None:
        """A program that is stopped early cannot turn the echo back on."""
        with contextlib.suppress(termios.error):
            if self._settings and termios.tcgetattr(self._source) != self._settings:
                termios.tcsetattr(self._source, termios.TCSANOW, self._settings)

    def _relay(self, pipe: int) -> None:
        sent = 0
        with contextlib.suppress(BrokenPipeError), open(pipe, "wb") as file:
            while not self._closed:
                with self._lock:
                    if sent == len(self._history) and not self._closed and readable([self._source], 0):
                        self._history.append(os.read(self._source, 1 << 16))
                if sent == len(self._history):
                    readable([self._source], 0.02)
                elif not file.write(self._history[sent]):
                    return
                else:
                    file.flush()
                    sent += 1


def _opened(source: StrPath | bytes | int | None) -> int:
    if isinstance(source, bytes):
        return nameless_file(source)
    if source is None and sys.__stdin__ is None:  # we were started with it closed
        source = os.devnull
    try:
        return (
            os.dup(source or 0) if source is None or isinstance(source, int) else os.open(source, os.O_RDONLY)
        )
    except OSError as error:
        raise errors.Unreadable(source, error.strerror) from None


def nameless_file(data: bytes) -> int:
    """A descriptor at its start. conda's Python has no `os.memfd_create`."""
    try:
        with tempfile.TemporaryFile(prefix="framewatch-") as file:
            file.write(data)
            file.seek(0)
            return os.dup(file.fileno())
    except OSError as error:
        raise errors.CannotWrite("a temporary file (see TMPDIR)", error.strerror) from None


def terminal() -> tuple[int, int]:
    """Our end and the program's of a raw pseudo-terminal, which keeps its output line-buffered and intact."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.set_blocking(ours, False)
    return ours, theirs
