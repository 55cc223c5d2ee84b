"""Learn the truth about a program without framewatch: run it on a terminal, or ask binutils."""

import os
import pty
import signal
import subprocess
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    stdout: bytes
    stderr: bytes
    ending: tuple


def on_terminal(*command, input=b"", **how):
    """Run a command with a raw terminal for each of its two outputs."""
    masters, slaves = zip(pty.openpty(), pty.openpty(), strict=True)
    with ThreadPoolExecutor(2) as pool:
        for slave in slaves:
            tty.setraw(slave)
        outputs = pool.map(drain, masters)
        try:
            status = subprocess.run(
                command, input=input, stdout=slaves[0], stderr=slaves[1], **how
            ).returncode
        finally:
            for slave in slaves:
                os.close(slave)
        return Outcome(
            *outputs, ("exit", status) if status >= 0 else ("signal", signal.Signals(-status).name)
        )


def drain(master):
    """Read a terminal until its other side closes, which Linux reports as an error."""
    data = b""
    with suppress(OSError):
        while chunk := os.read(master, 65536):
            data += chunk
    os.close(master)
    return data


def symbols(elf):
    rows = map(str.split, subprocess.check_output(["nm", "--defined-only", elf], text=True).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def disassembly(elf, function):
    """A function's instructions in Intel syntax, with single spaces."""
    command = ["objdump", "-Mintel", "--no-show-raw-insn", f"--disassemble={function}", elf]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [" ".join(line.split()[1:]) for line in lines if ":\t" in line]


def stripped(elf):
    """A copy of a program without symbols or debug information."""
    copy = elf.with_name(f"{elf.name}-stripped")
    subprocess.run(["strip", "-o", copy, elf], check=True)
    return copy
