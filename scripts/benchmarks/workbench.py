"""Build the programs, and time framewatch and gdb on them. A measure that rows share is taken once."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.programs import PROGRAMS
from framewatch.toolchain import FLAGS

FRAMEWATCH = str(Path(sys.executable).with_name("framewatch"))
BARE_GDB = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory", "-iex", "set auto-load off"]
# `record full` stops at the AVX and XSAVE instructions of glibc's string functions and lazy binding.
_RECORDABLE = {
    "LD_BIND_NOW": "1",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-AVX512VL,-AVX_Fast_Unaligned_Load,-SSE4_2,-ERMS",
}
_CLOCK = "python import time; print('clock', time.monotonic())"


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident size of the largest process."""


def cost(*command):
    """Of a whole command, whose output goes into a pipe."""
    start = time.perf_counter()
    with subprocess.Popen(map(str, command), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        while os.read(process.stdout.fileno(), 1 << 20):
            pass
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def least_seconds(rounds, *contestants):
    """The best time of each list of commands. They take turns, so that a busy spell slows all alike."""
    times = [
        [sum(cost(*each).seconds for each in commands) for commands in contestants] for _ in range(rounds)
    ]
    return [min(column) for column in zip(*times, strict=True)]


class Workbench:
    def __init__(self, folder, widths, scale):
        self.folder, self.widths, self._scale = folder, widths, scale
        self._recordings, self._record_full_rates = {}, {}

    def scaled(self, count):
        return max(round(count * self._scale), 1)

    def program(self, name, bits):
        elf = self.folder / f"{list(PROGRAMS).index(name)}-{bits}"
        if not elf.exists():
            elf.with_suffix(".c").write_text(PROGRAMS[name])
            subprocess.run(["gcc", f"-m{bits}", *FLAGS, elf.with_suffix(".c"), "-o", elf], check=True)
        return elf

    def recording(self, name, bits, steps):
        """The trace's path, and the cost of the whole `framewatch record` command."""
        elf = self.program(name, bits)
        path = elf.with_name(f"{elf.name}-{steps}.trace")
        if path not in self._recordings:
            self._recordings[path] = cost(
                FRAMEWATCH, "record", elf, "--max-steps", steps, "--json", "-o", path
            )
        return path, self._recordings[path]

    def record_full_rate(self, name, bits):
        """Instructions a second, those of libraries included, and without gdb's start-up."""
        if (name, bits) not in self._record_full_rates:
            setup = ["handle SIGALRM stop", "set record full insn-number-max unlimited", "record full"]
            seconds, said = self._time_in_gdb(name, bits, self.scaled(3), setup, "continue")
            count = re.search(r"SIGALRM.*Log contains (\d+) instructions", said, re.DOTALL)
            if not count:
                sys.exit(f"`record full` stopped early:\n{said}")
            self._record_full_rates[name, bits] = int(count[1]) / seconds
        return self._record_full_rates[name, bits]

    def stepi_rate(self, name, bits):
        count = self.scaled(10_000)
        return count / self._time_in_gdb(name, bits, 0, [], f"stepi {count}")[0]

    def _time_in_gdb(self, name, bits, alarm, setup, timed):
        commands = ["tbreak work", f"run {alarm}", *setup, _CLOCK, timed, _CLOCK, "info record"]
        said = subprocess.run(
            [*BARE_GDB, *(word for each in commands for word in ("-ex", each)), self.program(name, bits)],
            env=os.environ | _RECORDABLE,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout
        start, end = map(float, re.findall(r"^clock (\S+)", said, re.MULTILINE))
        return end - start, said
