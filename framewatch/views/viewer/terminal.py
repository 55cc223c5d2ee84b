"""Lend the viewer the terminal that our standard output is on."""

import os
import select
import signal
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from framewatch import errors


def require() -> None:
    if not os.isatty(1) or os.environ.get("TERM") == "dumb":
        raise errors.NotATerminal


@contextmanager
def borrowed() -> Iterator[None]:
    """Textual reads descriptor 0 and writes to 2, either of which may have been a pipe or a file."""
    with ExitStack() as cleanup:
        terminal = _opened()
        cleanup.callback(os.close, terminal)
        termios.tcflush(terminal, termios.TCIFLUSH)  # input that the program left unread is not keys
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        for descriptor in (0, 2):
            former = os.dup(descriptor)
            cleanup.callback(os.close, former)
            cleanup.callback(os.dup2, former, descriptor)
            os.dup2(terminal, descriptor)
        threading.Thread(target=_die_with_terminal, daemon=True).start()
        yield


def _opened() -> int:
    """After `su`, the terminal cannot be opened by its name, but the descriptor that we have may read it."""
    try:
        return os.open(os.ttyname(1), os.O_RDWR | os.O_NOCTTY)
    except OSError:
        return os.dup(1)


def _die_with_terminal() -> None:
    """Once it is gone, Textual would wait for ever to write to it. Nothing is left to restore or to save."""
    watch = select.poll()
    watch.register(1, select.POLLHUP)
    watch.poll()
    os._exit(128 + signal.SIGHUP)
