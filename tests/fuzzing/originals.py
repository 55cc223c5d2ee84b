"""Sound programs and traces to start from, and ways to damage their bytes."""

import io
from functools import cache

import framewatch
from framewatch.trace import chunks, facts
from framewatch.trace.outline import Turn
from framewatch.trace.state import Call

PROGRAM = r"""
long read(int, void *, unsigned long);
int puts(const char *);
void qsort(void *, unsigned long, unsigned long, int (*)(const void *, const void *));
enum colour { RED, GREEN };
typedef struct { enum colour colour; int flag : 3; double weight; char tag[4]; struct next *next; } item;

int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

__attribute__((noinline)) int sorted(int n, item first) {
    int numbers[n];
    numbers[0] = first.flag, numbers[1] = n;
    qsort(numbers, 2, sizeof(int), order);
    return numbers[0];
}

__attribute__((noinline)) void ask(void) {
    char name[8];
    read(0, name, 64);
    puts("asked");
}

int main(int argc, char **argv) {
    item first = {GREEN, 3, 1.5, "abc"};
    int least = sorted(argc + 1, first);
    ask();
    return least;
}
"""
BUILDS = [
    *(("program.c", bits, flags) for bits in (32, 64) for flags in ("", "-O2", "-gdwarf-3 -pie -fpie", "-s")),
    ("multiply", 32, ""),
    ("max", None, ""),
]
SHAPES = {
    chunks.START: facts.Start,
    chunks.SNAPSHOT: chunks.Snapshot[Call],
    chunks.RECORDS: list[facts.Record],
    chunks.TURNS: list[Turn],
    chunks.OUTPUT: list[facts.Output],
    chunks.SUMMARY: chunks.Summary,
    chunks.END: facts.End,
}
EDGES = [0, 1, 2, 3, 0x7F, 0x80, 0xFF, 0xFFFF, 2**24, 2**28 - 1, 2**31, 2**32 - 1, 2**47, 2**63, 2**64 - 1]


@cache
def recorded(build, folder):
    """The kind and the contents of each part of a trace. Its input overwrites a return address."""
    name, bits, flags = build
    (folder / "program.c").write_text(PROGRAM)
    target, path = framewatch.samples().get(name, folder / name), folder / "original.trace"
    framewatch.save(target, path, bits=bits, cflags=flags, stdin=b"A" * 40, clean_env=True).close()
    with path.open("rb") as file:
        return [(it.kind, chunks.unpack(file, "", it, SHAPES[it.kind])) for it in chunks.scan(file, "")]


@cache
def program(build, folder):
    """The bytes of the ELF file that was traced."""
    summary = next(value for kind, value in recorded(build, folder) if kind == chunks.SUMMARY)
    return summary.learned.modules[0].data


def damaged(data, chance, start=0, end=None):
    """With a few bytes between two offsets flipped, made extreme, or copied from nearby."""
    file, end = io.BytesIO(data), len(data) if end is None else end
    for _ in range(chance.choice((1, 1, 2, 4)) if start < end else 0):
        place, size = chance.randrange(start, end), chance.choice((1, 1, 2, 4, 8))
        file.seek(place)
        news = (
            bytes([data[place] ^ 1 << chance.randrange(8)]),
            chance.randbytes(size),
            chance.choice(EDGES).to_bytes(8, "little")[:size],
            data[chance.randrange(start, end) :][:size],
        )
        file.write(chance.choice(news)[: end - place])
    return file.getvalue()
