"""Turn Ctrl-C, SIGTERM and SIGHUP into an exception that unwinds the whole command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_INSIST_SECONDS = 0.5


@contextmanager
def stoppable() -> Iterator[None]:
    """A library may drop an exception that strikes inside it, or wrap it in another. Neither is let stand."""
    received = 0

    def stop(number: int, _: object = None) -> NoReturn:
        nonlocal received
        received, sys.unraisablehook = number, lambda _: None  # a finaliser would print it, and drop it
        signal.signal(signal.SIGALRM, again)
        signal.setitimer(signal.ITIMER_REAL, _INSIST_SECONDS, _INSIST_SECONDS)
        raise _exception(number)

    def again(*_: object) -> None:
        if sys.exception() is None:
            stop(received)

    for fatal in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(fatal, stop)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    except BaseException:
        if received:
            raise _exception(received) from None
        raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _exception(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
