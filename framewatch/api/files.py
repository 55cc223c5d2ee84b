"""Write a file of the user's so that nothing of theirs is lost."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from framewatch import errors, toolchain
from framewatch.record.options import StrPath

PARTIAL = ".partial"


def check_output(path: StrPath, inputs: Sequence[object] = ()) -> None:
    """Refuse to replace a program, its source, one of `inputs`, or anything that is not a plain file."""
    given = Path(path)
    try:
        if not given.exists():
            return
        if not given.is_file():
            raise errors.WouldOverwrite(path, "a folder" if given.is_dir() else "a device or a pipe")
        if any(
            isinstance(each, str | os.PathLike) and os.path.exists(each) and given.samefile(each)
            for each in (*inputs, "/dev/stdin")
        ):
            raise errors.WouldOverwrite(path, "an input of this command")
        with given.open("rb") as file:
            program = file.read(4) == b"\x7fELF"
        if not given.stat().st_mode & 0o222:  # a rename would replace it all the same
            raise errors.WouldOverwrite(path, "marked read-only")
    except OSError as error:
        raise errors.CannotWrite(path, error.strerror) from None
    if program or toolchain.language(given):
        raise errors.WouldOverwrite(path, "a program" if program else "a source file")


@contextmanager
def replacing(path: StrPath, keep_partial: bool = False) -> Iterator[BinaryIO]:
    """A file named `path.partial`, which takes the place of `path` once the block has ended well."""
    final = os.path.realpath(path)
    partial = final + PARTIAL
    try:
        with open(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "r+b") as file:
            _claim(file, path)
            try:
                with suppress(OSError):  # there may be no older file, or no modes on this file system
                    shutil.copymode(final, partial)
                yield file
                file.truncate()
                os.replace(partial, final)
            except BaseException:
                with suppress(OSError):
                    if not keep_partial or not os.path.getsize(partial):
                        os.unlink(partial)
                raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise errors.CannotWrite(path, error.strerror) from None


def _claim(file: BinaryIO, path: StrPath) -> None:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise errors.WouldOverwrite(path, "being written by another framewatch") from None
    except OSError:
        pass  # some network file systems have no locks
