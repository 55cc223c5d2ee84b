"""Recording, printing and seeking, each against its target. Each function yields lines of the table."""

import subprocess
import sys

from benchmarks.table import MEMORY, RATE, TIME, beside, under
from benchmarks.workbench import BARE_GDB, FRAMEWATCH, cost, least_seconds
from framewatch.record.target import samples
from framewatch.toolchain import FLAGS

_KINDS = ("calls", "loops", "library", "1 MB buffer", "depth 10,000")
_HEAVY_AND_LIGHT = (("depth 10,000", "depth 10"), ("1 MB buffer", "64-byte buffer"))
_SLOWEST_SEEK = """
import random, sys, time, framewatch
with framewatch.open(sys.argv[1]) as trace:
    times = []
    for n in random.Random(0).sample(range(len(trace)), 40):
        start = time.perf_counter()
        trace[n].frames[-1].slots
        times.append(time.perf_counter() - start)
print(max(times) * 1000)
"""


def _recording_rate(bench, name, bits):
    steps = bench.scaled(400_000)
    return steps / bench.recording(name, bits, steps)[1].seconds


def record(bench):
    """the whole `record` command, against gdb's `record full`"""
    for name in _KINDS:
        for bits in bench.widths:
            ours, theirs = _recording_rate(bench, name, bits), bench.record_full_rate(name, bits)
            yield beside(f"`record`, {name}, {bits}-bit", RATE, ours, theirs, "`record full`", at_least=2)


def stepi(bench):
    """each stepper, against gdb's `stepi`, which saves nothing"""
    for bits in bench.widths:
        theirs, steps = bench.stepi_rate("calls", bits), bench.scaled(4000)
        options = (
            "--stepper",
            "breakpoints",
            "--max-steps",
            steps,
            "--json",
            "-o",
            bench.folder / "slow.trace",
        )
        slow = steps / cost(FRAMEWATCH, "record", bench.program("calls", bits), *options).seconds
        for stepper, ours in (("auto", _recording_rate(bench, "calls", bits)), ("breakpoints", slow)):
            yield beside(f"`record --stepper {stepper}`, {bits}-bit", RATE, ours, theirs, "`stepi`")


def start(bench):
    """from the command to the last frame of a small sample"""
    elf = bench.folder / "sample"
    bare = [
        ["gcc", *FLAGS, samples()["cdecl_sum"], "-o", elf],
        [*BARE_GDB, "-ex", "break main", "-ex", "run", elf],
    ]
    both = [FRAMEWATCH, "run", "cdecl_sum"]
    theirs, one, two = (
        1000 * each for each in least_seconds(bench.scaled(20), bare, [[*both, "--bits", 64]], [both])
    )
    yield beside("`run --bits 64`, a small sample", TIME, one, theirs, "gcc, then gdb to `main`", at_most=2.6)
    yield beside("`run`, both widths", TIME, two, one, "one width", at_most=1.5)


def show(bench):
    """`run`, printing full frames into a pipe"""
    for name in _KINDS:
        for bits in bench.widths:
            for options, share in (((), 1 / 8), (("--json",), 1 / 4)):
                # JSON holds every frame and byte, which is 2 MB a step beside the large buffer.
                steps = bench.scaled(1000 if options and name == "1 MB buffer" else 10_000)
                command = FRAMEWATCH, "run", bench.program(name, bits), "--max-steps", steps, *options
                what = f"`{' '.join(('run', *options))}`, {name}, {bits}-bit"
                ours, theirs = steps / cost(*command).seconds, bench.record_full_rate(name, bits)
                yield beside(what, RATE, ours, theirs, "`record full`", at_least=share)


def seek(bench):
    """one step of a saved trace"""
    for bits in bench.widths:
        sizes = bench.scaled(1_000_000), 1000
        paths = [bench.recording("calls", bits, steps)[0] for steps in sizes]
        commands = ([[FRAMEWATCH, "run", path, "--at", n - 1]] for path, n in zip(paths, sizes, strict=True))
        long, short = (1000 * each for each in least_seconds(bench.scaled(10), *commands))
        yield beside(
            f"`run --at`, {sizes[0]:,} steps, {bits}-bit", TIME, long, short, "1,000 steps", at_most=1.5
        )
        others = {name: bench.recording(name, bits, bench.scaled(400_000))[0] for name in _KINDS[3:]}
        for name, path in {"calls": paths[0], **others}.items():
            slowest = float(subprocess.check_output([sys.executable, "-c", _SLOWEST_SEEK, path]))
            yield under(f"`trace[n]`, slowest of 40, {name}, {bits}-bit", TIME, slowest, 50)


def memory(bench):
    """the peak while recording and while reading"""
    sizes = bench.scaled(1_000_000), bench.scaled(100_000)
    reading = "import sys, framewatch; all(framewatch.open(sys.argv[1]))"
    for bits in bench.widths:
        paths, recorded = zip(*(bench.recording("calls", bits, steps) for steps in sizes), strict=True)
        read = [cost(sys.executable, "-c", reading, path) for path in paths]
        for doing, (long, short) in (("recording", recorded), ("reading", read)):
            what = f"Memory, {doing} {sizes[0]:,} steps, {bits}-bit"
            yield beside(what, MEMORY, long.megabytes, short.megabytes, f"{sizes[1]:,} steps", at_most=1.2)
        peak = max(bench.recording(name, bits, bench.scaled(400_000))[1].megabytes for name in _KINDS)
        yield under(f"Memory, the most of any recording, {bits}-bit", MEMORY, peak, 200)


def size(bench):
    """bytes a step in the file"""
    steps = bench.scaled(400_000)
    for bits in bench.widths:
        ours = bench.recording("calls", bits, steps)[0].stat().st_size / steps
        yield under(f"File size, `fib`, {bits}-bit", "{:.1f} bytes a step", ours, 8)


def scale(bench):
    """the cost of a step in a deep stack or a large frame"""
    for heavy, light in _HEAVY_AND_LIGHT:
        for bits in bench.widths:
            ours, theirs = (1e6 / _recording_rate(bench, name, bits) for name in (heavy, light))
            yield beside(f"A recorded step, {heavy}, {bits}-bit", "{:.1f} µs", ours, theirs, light, at_most=2)
