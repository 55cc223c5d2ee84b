"""The commands that answer a question, the viewer and the page. Each function yields lines of the table."""

import os
import pty
import random
import select
import shutil
import statistics
import subprocess
import time

from playwright.sync_api import sync_playwright

from benchmarks.table import TIME, beside, under
from benchmarks.workbench import FRAMEWATCH, cost, least_seconds

_SETTLED = 0.05
"""Seconds without output, after which the viewer has drawn all that it will."""


def answers(bench):
    """`layout`, `why` and `check`"""
    for bits in bench.widths:
        target = "buffer_to_parameter", "--bits", bits, "--cyclic", 60
        others = {"layout": (), "why": ("--slot", "vuln:ret")}
        recording, *times = least_seconds(
            bench.scaled(5),
            [[FRAMEWATCH, "record", *target, "--json", "-o", bench.folder / "small.trace"]],
            *([[FRAMEWATCH, name, *target, *options]] for name, options in others.items()),
        )
        for name, ours in zip(others, times, strict=True):
            what = f"`{name}`, an exercise, {bits}-bit"
            yield beside(what, TIME, 1000 * ours, 1000 * recording, "`record`", at_most=2)
        steps = bench.scaled(1_000_000)
        ours = cost(FRAMEWATCH, "why", bench.recording("calls", bits, steps)[0], "--slot", "fib:n").seconds
        yield under(f"`why`, a trace of {steps:,} steps, {bits}-bit", TIME, 1000 * ours, 1000)
        steps, vectors = bench.scaled(100_000), bench.folder / "vectors.jsonl"
        path, recorded = bench.recording("calls", bits, steps)
        for whose, options in (("an emulator's", ()), ("a model's frames in", ("--frames",))):
            cost(FRAMEWATCH, "check", path, "--write", vectors, *options)
            ours = cost(FRAMEWATCH, "check", path, "--against", vectors).seconds
            what = f"`check`, {whose} {steps:,} steps, {bits}-bit"
            yield beside(what, TIME, 1000 * ours, 1000 * recorded.seconds, "`record`", at_most=1)


def viewer(bench):
    """from a key to the new screen, in a real terminal"""
    for name, steps in (("calls", bench.scaled(1_000_000)), ("depth 10,000", bench.scaled(400_000))):
        times = _key_times(bench.recording(name, bench.widths[-1], steps)[0], steps)
        for how, pick in (("median", statistics.median), ("slowest", max)):
            yield under(f"`view`, {name}, {steps:,} steps, {how} of {len(times)} keys", TIME, pick(times), 50)


def page(bench):
    """the size of an exported page, and the time until it can be used"""
    steps, path = bench.scaled(10_000), bench.folder / "page.html"
    source = bench.program("calls", bench.widths[-1]).with_suffix(".c")
    cost(FRAMEWATCH, "export", source, "--max-steps", steps, "-o", path)
    yield under(f"Page, {steps:,} steps at each width", "{:,.0f} kB", path.stat().st_size / 1000, 2000)
    with sync_playwright() as playwright:
        browser, times = playwright.chromium.launch(executable_path=shutil.which("chromium")), []
        for _ in range(3):
            tab, start = browser.new_page(), time.perf_counter()
            tab.goto(path.as_uri())
            tab.wait_for_selector("body.ready")
            times.append(1000 * (time.perf_counter() - start))
    yield under("Opening that page, median of 3", TIME, statistics.median(times), 1000)


def _key_times(trace, steps):
    """In milliseconds: a jump to each of ten random steps, and there each way of moving."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    def press(keys, patience=_SETTLED):
        start = last = time.perf_counter()
        os.write(ours, keys.encode())
        while select.select([ours], [], [], patience if last > start else 2)[0]:
            os.read(ours, 1 << 16)
            last = time.perf_counter()
        return 1000 * (last - start)

    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "40"}
    with subprocess.Popen([FRAMEWATCH, "view", trace], env=environment, **streams):
        press("", patience=1)
        times = []
        for n in random.Random(0).sample(range(steps), 10):
            press(f"g{n}")
            times += [press(key) for key in "\riIsSoOnNfF"]
        press("q")
    os.close(ours), os.close(theirs)
    return times
