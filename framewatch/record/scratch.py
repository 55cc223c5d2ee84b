"""A run's temporary folder, and a watchdog that clears the run away if framewatch is killed outright."""

import base64
import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from framewatch import errors

# Each line of its input replaces the list of process groups. The input ends when we do, however that comes.
_WATCHDOG = """
while read -r line; do groups=$line; done
[ -d "$1" ] || exit
kill -s KILL -- $groups
rm -rf -- "$1"
"""


class Scratch:
    def __init__(self, files: dict[str, bytes]) -> None:
        """The folder starts with these files. It is made after its watchdog, so it is never unwatched."""
        with contextlib.ExitStack() as undo:
            try:
                unique = base64.urlsafe_b64encode(os.urandom(6)).decode()
                self.folder = Path(tempfile.gettempdir(), "framewatch-" + unique).absolute()
                self._watchdog = undo.enter_context(_watchdog(self.folder))
                self.folder.mkdir(mode=0o700)
                for name, data in files.items():
                    (self.folder / name).write_bytes(data)
                (self.folder / "build").mkdir()
            except OSError as error:
                if isinstance(error, FileExistsError):  # it is somebody else's
                    self._watchdog.kill()
                raise errors.CannotWrite("a temporary folder (see TMPDIR)", error.strerror) from None
            undo.pop_all()

    def guard(self, *groups: int) -> None:
        """Name all the process groups that must not outlive us."""
        assert self._watchdog.stdin
        with contextlib.suppress(BrokenPipeError):
            self._watchdog.stdin.write(" ".join(f"-{group}" for group in groups).encode() + b"\n")

    def close(self) -> None:
        with self._watchdog:
            self.guard()
            shutil.rmtree(self.folder, ignore_errors=True)


def _watchdog(folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "watchdog", folder],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
