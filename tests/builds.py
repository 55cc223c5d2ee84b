"""The matrix of ways to build a program."""

import subprocess
from dataclasses import dataclass
from itertools import product
from random import Random

COMPILERS = {"gcc": [], "clang": ["-fms-extensions"]}
LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"]
LINKING = {"fixed": ["-fno-pie", "-no-pie"], "pie": ["-fpie", "-pie"], "static": ["-fno-pie", "-static"]}
SYMBOLS = {
    "dwarf4": ["-gdwarf-4"],
    "dwarf5": ["-gdwarf-5"],
    "dwarf4-gz": ["-gdwarf-4", "-gz"],
    "dwarf5-gz": ["-gdwarf-5", "-gz"],
    "no-debug": [],
    "stripped": ["-s"],
}


@dataclass(frozen=True)
class Build:
    """The defaults are the flags that framewatch itself compiles with."""

    bits: int
    cc: str = "gcc"
    level: str = "-O0"
    frame_pointer: bool = True
    canary: bool = False
    endbr: bool = False
    linking: str = "fixed"
    symbols: str = "dwarf5"

    def __str__(self):
        extras = [name for name in ("frame_pointer", "canary", "endbr") if getattr(self, name)]
        return "-".join([f"{self.cc}{self.bits}{self.level}", *extras, self.linking, self.symbols])

    @property
    def shows_every_variable(self):
        return self.level == "-O0" and self.symbols.startswith("dwarf")

    def compile(self, source):
        elf = source.with_suffix("")
        flags = [
            f"-m{self.bits}",
            self.level,
            "-fno-omit-frame-pointer" if self.frame_pointer else "-fomit-frame-pointer",
            "-fstack-protector-all" if self.canary else "-fno-stack-protector",
            "-fcf-protection=full" if self.endbr else "-fcf-protection=none",
            *COMPILERS[self.cc],
            *LINKING[self.linking],
            *SYMBOLS[self.symbols],
        ]
        subprocess.run([self.cc, "-w", *flags, source, "-o", elf], check=True)
        return elf


def matrix():
    """Every build but static and stripped at once, where nothing tells printf from the program."""
    either = [True, False]
    axes = product([32, 64], COMPILERS, LEVELS, either, either, either, LINKING, SYMBOLS)
    builds = [Build(*choice) for choice in axes]
    return [build for build in builds if (build.linking, build.symbols) != ("static", "stripped")]


def sample(size, seed):
    builds = matrix()
    return Random(seed).sample(builds, min(size, len(builds)))
