"""How to build and run a target."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

StrPath = str | os.PathLike[str]
DEFAULT_MAX_STEPS = 2_000_000


class Options(NamedTuple):
    bits: int | None = None
    """For source. An ELF file or assembly has its own."""
    cc: str = "gcc"
    cflags: Sequence[str] = ()
    arguments: Sequence[str | bytes] = ()
    stdin: StrPath | bytes | int | None = None
    """A file's path, the bytes themselves, or a file descriptor. None is our own standard input."""
    env: Mapping[str, str] = {}
    clean_env: bool = False
    start: str | None = None
    """The function whose call to trace; None traces from `main` to the end."""
    hit: int = 1
    max_steps: int = DEFAULT_MAX_STEPS
    stepper: str = "auto"
