"""Import a part of pwntools without its side effects."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_NO_TERMINAL = "PWNLIB_NOTERM"


@contextmanager
def quiet_import() -> Iterator[None]:
    """Where TERM is unknown, pwntools would warn, and set a variable that the traced program inherits."""
    given = _NO_TERMINAL in os.environ
    os.environ.setdefault(_NO_TERMINAL, "1")
    try:
        yield
    finally:
        if not given:
            del os.environ[_NO_TERMINAL]
