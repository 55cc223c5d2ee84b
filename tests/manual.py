"""Run the examples of a page of the manual, in order, in one folder.

A `console` block holds commands after `$ ` and their output, in which a line of `...` stands for any lines.
A `python` block must run. A block with `title="NAME"` is saved under that name first.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)
COMMAND = re.compile(r"^\$ (?!gcc -m\d\d -g -O0|g\+\+ -m\d\d -g -O0|nasm -f \w+ -gdwarf)(.*)\n", re.M)
"""framewatch's own output starts with the commands that built the program."""
GAP = re.compile(r"(?m)^ *\.\.\.\n")
# Addresses, stale bytes and sizes of files depend on the machine, and so do the line breaks around them.
INCIDENTAL = re.compile(
    r"(0x|sub_)[0-9a-f]+|\((leftover|남은 값) [^)]*\)|\([\d,]+ ?(bytes|바이트)\)\.|[│─═\s]"
)


class Example(NamedTuple):
    command: str
    shown: str
    printed: str
    span: tuple[int, int]
    """Of `shown` in the page."""

    @property
    def holds(self):
        parts = (re.escape(INCIDENTAL.sub("", part)) for part in GAP.split(self.shown))
        return re.fullmatch(".*".join(parts), INCIDENTAL.sub("", self.printed)) is not None


def examples(page, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    how = {"cwd": folder, "env": {"PATH": path, "LANG": "C.UTF-8", "HOME": str(folder)}, "encoding": "utf-8"}
    how |= {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        language, title, body = block.groups()
        if title:
            (folder / title).write_text(body, encoding="utf-8")
        elif language == "python":
            done = subprocess.run([sys.executable, "-c", body], **how)
            assert done.returncode == 0, f"{page.name}: {body}\n{done.stdout}"
        elif language == "console":
            commands = list(COMMAND.finditer(body))
            for command, end in zip(
                commands, [*(each.start() for each in commands[1:]), len(body)], strict=True
            ):
                printed = subprocess.run(["bash", "-c", command[1]], **how).stdout
                span = block.start(3) + command.end(), block.start(3) + end
                yield Example(command[1], body[command.end() : end], printed, span)
