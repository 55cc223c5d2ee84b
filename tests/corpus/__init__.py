"""Small programs that each exercise one kind of run-time behaviour."""

import subprocess

from tests.corpus import calls, kernel, memory, processes, signals
from tests.running import run_json

# SHOW and SHOW_RETURN_SLOT print what tests.steps.reported reads. KEEP stops an optimiser from
# merging a function into its callers.
PRELUDE = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define REPORT(name, number) printf("%s %lx\n", name, (unsigned long)(number))
#define SHOW(variable) REPORT(#variable, &(variable))
#define SHOW_RETURN_SLOT() REPORT(__func__, (char *)__builtin_dwarf_cfa() - sizeof(void *))
#define KEEP __attribute__((noinline, noipa))
"""

BARE = ("-O0", "-fno-stack-protector", "-fno-pie", "-no-pie", "-fcf-protection=none")
PLAIN = ("-g", *BARE)

CORPUS = calls.PROGRAMS | signals.PROGRAMS | processes.PROGRAMS | memory.PROGRAMS | kernel.PROGRAMS


def compiled(name, bits, folder):
    program = CORPUS[name]
    path = folder / ("program.cpp" if program.cpp else "program.c")
    path.write_text(PRELUDE + program.text)
    elf = path.with_suffix("")
    compiler = "g++" if program.cpp else "gcc"
    subprocess.run([compiler, f"-m{bits}", "-w", *PLAIN, path, "-o", elf, *program.flags], check=True)
    return elf


def recorded(name, bits, folder, *options):
    return run_json(compiled(name, bits, folder), *options, input=CORPUS[name].input)
