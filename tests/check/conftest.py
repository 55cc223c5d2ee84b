"""Runs that many checks share, so that each is recorded once."""

import runpy
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

import framewatch

PROGRAMS = {
    "fib": """
int fib(int n) {
    if (n < 2)
        return n;
    return fib(n - 1) + fib(n - 2);
}
int unused(void) { return 0; }
int main(void) { return fib(4); }
""",
    "buffer": """
#include <string.h>
int vuln(int key) {
    char buf[32];
    double ratio = 0.1;
    int numbers[2] = {5, -6};
    strcpy(buf, key ? "hello" : "bye");
    return numbers[0];
}
int main(void) { return vuln(7); }
""",
    "mixed": r"""
#include <stdio.h>
#include <stdlib.h>
struct point { char tag; int x; double weight; };
int total;
struct point make(char tag, short x) { struct point p; p.tag = tag; p.x = x; p.weight = 1.5; return p; }
void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
long many(int a, int b, int c, int d, int e, int f, int g, long h) {
    char text[200] = {0};
    int sized[a + 2];
    sized[0] = g;
    return sized[0] + h + sprintf(text, "%d", b);
}
int main(int argc, char **argv) {
    int x = 1, y = -9000, *heap = malloc(16);
    swap(&x, &y);
    heap[1] = make('a', 7).x;
    total = heap[1] + many(1, 2, 3, 4, 5, 6, 7, 8);
    return argv[0][0] == 0;
}
""",
}


@pytest.fixture(scope="session")
def real(tmp_path_factory):
    """The trace of a sample or of one of `PROGRAMS`."""
    folder = tmp_path_factory.mktemp("programs")

    @cache
    def trace(name, bits, **options):
        target = folder / f"{name}.c" if name in PROGRAMS else name
        if name in PROGRAMS:
            target.write_text(PROGRAMS[name])
        return cleanup.enter_context(framewatch.open(target, bits=bits, stdin=b"hi\n", **options))

    with ExitStack() as cleanup:
        yield trace


@pytest.fixture(scope="session")
def example():
    """The names that a script of examples/ defines."""
    folder = Path(__file__).parents[2] / "examples"
    return cache(lambda name: SimpleNamespace(**runpy.run_path(folder / f"{name}.py")))


@pytest.fixture(scope="session")
def words():
    """A report's text as one line, whatever its wrapping."""
    return lambda report: " ".join(str(report).split())
