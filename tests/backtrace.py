"""Ask plain gdb for the backtrace and the variables at one place, to hold a step against."""

import json
import subprocess
from typing import NamedTuple

from tests.running import slot
from tests.steps import address, content

# gdb invents frames for inlined calls and tail calls; they have no return slot, so they are left out.
WALK = """
import json
frames, frame = [], gdb.newest_frame()
while frame:
    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
        frames.append((frame.name(), frame.pc(), int(frame.read_register("sp"))))
    frame = frame.older()
print(json.dumps(frames))
"""


class Call(NamedTuple):
    function: str
    returns_to: int
    height: int  # from the stack pointer to just above the return slot; the environment does not move it


def ask_gdb(elf, place, hit, question):
    commands = [
        "set backtrace past-main on",
        "set print entry-values no",
        f"break *{place}",
        f"ignore 1 {hit - 1}",
        "run > /dev/null",
        r"echo ANSWER\n",
        question,
    ]
    options = [word for command in commands for word in ("-ex", command)]
    printed = subprocess.run(
        ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", *options, elf],
        capture_output=True,
        text=True,
        check=True,
    )
    return printed.stdout.partition("ANSWER\n")[2]


def gdb_backtrace(elf, function, hit=1):
    """The calls from main inwards, at the entry of a function."""
    names, pcs, sps = zip(*json.loads(ask_gdb(elf, function, hit, f"python exec({WALK!r})")), strict=True)
    return [Call(names[i], pcs[i + 1], sps[i + 1] - sps[0]) for i in range(names.index("main"), -1, -1)]


def gdb_locals(elf, pc):
    return dict(line.split(" = ", 1) for line in ask_gdb(elf, pc, 1, "info locals").splitlines())


def shown_backtrace(step):
    calls = []
    for frame in step["frames"]:
        returns = slot(frame, kind="return_address")
        height = address(returns) + returns["size"] - int(step["sp"], 16)
        calls.append(Call(frame["function"], content(returns), height))
    return calls
