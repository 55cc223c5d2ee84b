"""Really compile and trace at both widths, and name the remedy for whatever fails."""

import platform
import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

import framewatch
from framewatch import errors, toolchain
lazy from framewatch.views.lines import printable

EXAMPLES = ("",)


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(args: Namespace) -> int:
    checks: dict[str, Callable[[], str]] = {
        tool: partial(_version, tool) for tool in ("gcc", "g++", "gdb", "nasm")
    }
    for bits in (32, 64):
        checks[f"C, {bits}-bit"] = partial(_trace, "cdecl_sum", bits, "breakpoints")
        checks[f"C++, {bits}-bit"] = partial(_trace, "multiply", bits, "breakpoints")
        checks[f"burst, {bits}-bit"] = partial(_trace, "cdecl_sum", bits, "burst")
    checks["assembly"] = partial(_trace, "max", 64, "breakpoints")
    print(f"ok      {'framewatch':15}{framewatch.__version__}, on Python {platform.python_version()}")
    failed = False
    for name, check in checks.items():
        try:
            verdict, said = "ok", check()
        except errors.BurstUnavailable as error:
            verdict, said = "slow", str(error)
        except errors.FramewatchError as error:
            verdict, said, failed = "FAILED", str(error), True
        print(f"{verdict:8}{name:15}{printable(said)}", flush=True)
    return 2 if failed else 0


def _version(tool: str) -> str:
    done = subprocess.run(
        [toolchain.require(tool), "--version"], capture_output=True, stdin=subprocess.DEVNULL
    )
    return done.stdout.decode(errors="replace").partition("\n")[0]


def _trace(sample: str, bits: int, stepper: str) -> str:
    with framewatch.open(framewatch.samples()[sample], bits=bits, stepper=stepper, stdin=b"") as trace:
        if trace.end.reason != "exit" or max(len(step.frames) for step in trace) != 2:
            raise errors.CannotStart(sample, trace.end.explanation)
        return " ".join(
            [f"traced {sample} in {len(trace)} steps.", *(str(note.text) for note in trace.notes)]
        )
