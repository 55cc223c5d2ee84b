"""Keep the command running while a test acts on it, and see what it leaves behind."""

import json
import os
import select
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.running import COMMAND


@contextmanager
def started(folder, *words, stdin=subprocess.DEVNULL, command=(COMMAND,)):
    """It works in `folder`, by which its processes are known, with temporary files in `folder`/tmp."""
    (folder / "tmp").mkdir(exist_ok=True)
    how = {"cwd": folder, "env": {**os.environ, "TMPDIR": str(folder / "tmp")}, "start_new_session": True}
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*command, *map(str, words)], **how, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def output_up_to(process, last):
    """Read JSON lines while the command runs, until the program's output ends with these bytes."""
    output = b""
    while not output.endswith(last):
        assert select.select([process.stdout], [], [], 60)[0], f"the command went quiet after {output!r}"
        line = json.loads(process.stdout.readline())
        if line["type"] == "output":
            output += bytes.fromhex(line["bytes"])
    return output


def processes_in(folder):
    """The name of each live process that works under this folder, by its id."""
    found = {}
    for each in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (each / "cwd").readlink().is_relative_to(folder):
                found[int(each.name)] = (each / "comm").read_text().strip()
    return found


def pid_of(name, folder):
    (pid,) = [pid for pid, each in processes_in(folder).items() if each == name]
    return pid


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def assert_nothing_left(folder):
    def left():
        return [*processes_in(folder).values(), *(folder / "tmp").iterdir()]

    assert eventually(lambda: not left()), left()
