"""The program's standard input, and the terminals that it writes to."""

import contextlib
import os
import stat
import threading
import tty

from framewatch import errors
from framewatch.gdb.mi import readable
from framewatch.record.options import StrPath


class Input:
    """Gives each of several runs the same input, reading a pipe no sooner than a run can take it."""

    def __init__(self, source: StrPath | bytes | int | None, runs: int) -> None:
        if isinstance(source, bytes):
            self._source = os.memfd_create("stdin")
            os.pwrite(self._source, source, 0)
        elif source is None or isinstance(source, int):
            self._source = os.dup(source or 0)
        else:
            try:
                self._source = os.open(source, os.O_RDONLY)
            except OSError as error:
                raise errors.Unreadable(os.fspath(source), error.strerror) from None
        mode = os.fstat(self._source).st_mode
        if stat.S_ISDIR(mode):
            os.close(self._source)
            raise errors.Unreadable(source, "it is a folder")
        self._offset = os.lseek(self._source, 0, os.SEEK_CUR) if stat.S_ISREG(mode) else None
        self._shared = runs > 1 and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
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
        if self._offset is not None:
            os.lseek(self._source, self._offset, os.SEEK_SET)
        if self._shared:
            threading.Thread(target=self._relay, args=[self._waiting.pop(0)], daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for descriptor in (self._source, *self._waiting):
                os.close(descriptor)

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


def terminal() -> tuple[int, int]:
    """Our end and the program's of a raw pseudo-terminal, so that its output is line-buffered and unaltered."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    return ours, theirs
