"""Run the command as a user does, and read what it prints."""

import json
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("framewatch"))


def framewatch(*arguments, input=b"", **how):
    """Through Python itself: under a path with a space, pip's launcher starts a shell, which adds PWD."""
    words = [word if isinstance(word, bytes) else str(word) for word in arguments]
    return subprocess.run([sys.executable, COMMAND, *words], input=input, capture_output=True, **how)


def json_lines(result):
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return [json.loads(line) for line in result.stdout.splitlines()]


@dataclass
class Run:
    """The lines that `run --json` printed for one width."""

    lines: list

    def __post_init__(self):
        self.start, self.end = self.lines[0], self.lines[-1]
        self.steps = [line for line in self.lines if line["type"] == "step"]

    def output(self, stream="stdout"):
        chunks = [line for line in self.lines if line["type"] == "output" and line["stream"] == stream]
        return b"".join(bytes.fromhex(chunk["bytes"]) for chunk in chunks)

    def within(self, function):
        """The steps whose innermost frame is this function's."""
        return [step for step in self.steps if chain(step)[-1:] == [function]]

    @property
    def findings(self):
        return [finding for line in self.lines for finding in line.get("findings", [])]


def run_json(target, *options, **how):
    """Trace at one width, checking at every step that the slots tile the stack."""
    run = Run(json_lines(framewatch("run", "--json", target, *options, **how)))
    assert (run.start["type"], run.end["type"]) == ("start", "end")
    for step in run.steps:
        assert_tiled(step)
    return run


def chain(step):
    return [frame["function"] for frame in step["frames"]]


def slot(frame, name=None, kind=None):
    """The one slot of a frame that has this name or kind."""
    key, wanted = ("kind", kind) if name is None else ("name", name)
    (found,) = [each for each in frame["slots"] if each[key] == wanted]
    return found


def assert_tiled(step):
    """No gap and no overlap on any one stack, down to the stack pointer or the red zone."""
    stacks = [[]]
    for frame in step["frames"]:
        if frame.get("new_stack"):
            stacks.append([])
        stacks[-1] += [(int(s["address"], 16), s["size"]) for s in frame["slots"] if s["address"]]
    for spans in stacks:
        for (above, _), (address, size) in pairwise(spans):
            assert size > 0 and address + size == above, f"step {step['n']}: not tiled at {above:#x}"
    if stacks[-1] and not step.get("sp_astray"):
        assert 0 <= int(step["sp"], 16) - stacks[-1][-1][0] <= 128, f"step {step['n']}: ends away from sp"
