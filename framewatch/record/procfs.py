"""What /proc tells of a process or a thread (proc(5))."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from framewatch.binary.program import Mapping

STATE, ARGUMENTS_START, ENVIRONMENT_START, EXIT_CODE = 3, 48, 50, 52
"""Fields of `stat`, as the manual numbers them."""


def read(pid: int, name: str) -> bytes:
    """Nothing, once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except FileNotFoundError, ProcessLookupError:
        return b""


def stat_field(pid: int, number: int) -> str:
    fields = read(pid, "stat").rpartition(b") ")[2].split()
    return fields[number - STATE].decode() if fields else ""


def stack_limit(pid: int) -> int | None:
    """In bytes; None where there is none. Unlike `prlimit`, this needs no rights over the process."""
    found = re.search(rb"Max stack size +(\d+)", read(pid, "limits"))
    return int(found[1]) if found else None


def seccomp(pid: int) -> list[bytes]:
    """Its mode and the number of its filters."""
    return re.findall(rb"\nSeccomp\w*:\s*(\d+)", read(pid, "status"))


def living(pids: Iterable[int]) -> list[int]:
    return [each for each in pids if stat_field(each, STATE) not in ("", "Z")]


def children(pid: int) -> list[int]:
    return living(map(int, read(pid, f"task/{pid}/children").split()))


class MemoryMap:
    """Kept open, since a program that changes its user or hides from core dumps may not be opened again."""

    def __init__(self, pid: int) -> None:
        self._file = open(f"/proc/{pid}/maps", "rb", buffering=0)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def read(self) -> tuple[Mapping, ...]:
        """Raises `ProcessLookupError` once the process has gone."""
        self._file.seek(0)
        lines = self._file.readall().decode(errors="replace").split("\n")[:-1]
        if not lines:
            raise ProcessLookupError
        rows = (line.replace("-", " ", 1).split(maxsplit=6) for line in lines)
        return tuple(
            Mapping(int(start, 16), int(end, 16), rights, int(offset, 16), "".join(path))
            for start, end, rights, offset, _, _, *path in rows
        )

    @property
    def exists(self) -> bool:
        try:
            return bool(self.read())
        except ProcessLookupError:
            return False


def executable(pid: int) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/exe".encode()).decode(errors="replace")
    except OSError:
        return None


def runnable(pid: int, name: bytes) -> str | None:
    """The real path of a file that the process names, if that may be executed."""
    path = os.path.realpath(os.path.join(b"/proc/%d/cwd" % pid, name))
    return path.decode(errors="replace") if os.path.isfile(path) and os.access(path, os.X_OK) else None
