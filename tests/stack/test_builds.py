"""Under every kind of build, the call chain and its return slots are those of plain gdb's backtrace."""

import subprocess

import pytest

from tests.backtrace import gdb_backtrace, shown_backtrace
from tests.corpus import PRELUDE
from tests.native import stripped, symbols
from tests.running import run_json, slot
from tests.steps import address, ending, entry, frame_of, reported

CALLS = """
    volatile int sink;
    KEEP int leaf(volatile int *place) { return sink = *place; }
    KEEP int down(int n) {
        volatile int mine = n;
        sink = n ? down(n - 1) : leaf(&mine);
        return sink + mine;
    }
    KEEP int through(int (*function)(int)) {
        volatile int marker = 4321;
        SHOW(marker);
        sink = function(2);
        return marker;
    }
    int main(void) { return through(down) != 4321; }
"""

CHAIN = ["main", "through", "down", "down", "down", "leaf"]

BUILDS = [
    "gcc -O0 -fno-pie -no-pie -gdwarf-4",
    "gcc -O0 -fpie -pie -gdwarf-5 -gz -fstack-protector-all -fcf-protection=full",
    "gcc -O0 -fomit-frame-pointer -g",
    "gcc -O1 -fno-omit-frame-pointer -gdwarf-4 -gz",
    "gcc -O2 -fomit-frame-pointer -g -fstack-protector-all",
    "gcc -O2 -g -fno-asynchronous-unwind-tables",
    "gcc -O3 -fno-pie -no-pie -g -fcf-protection=full",
    "gcc -Os -g",
    "gcc -O0 -g -static",
    "gcc -O2 -g -static-pie",
    "clang -O0 -fno-pie -no-pie -gdwarf-5",
    "clang -O0 -fpie -pie -gdwarf-4 -gz -fstack-protector-all -fcf-protection=full",
    "clang -O1 -fno-omit-frame-pointer -g",
    "clang -O2 -fomit-frame-pointer -g",
    "clang -O3 -fno-pie -no-pie -gdwarf-4",
    "clang -Os -g -fstack-protector-all",
]

STRIPPED_BUILDS = ["gcc -O0 -fno-pie -no-pie", "gcc -O2 -fpie -pie", "clang -O0 -fpie -pie", "clang -O2"]


@pytest.fixture
def built(build, bits):
    def compile_(command):
        compiler, *flags = command.split()
        elf = build(PRELUDE + CALLS, bits, *flags, cc=compiler)
        truth = gdb_backtrace(elf, "leaf")
        assert [call.function for call in truth] == CHAIN
        return elf, truth

    return compile_


@pytest.mark.parametrize("command", BUILDS)
def test_the_chain_and_a_callers_variable_are_right(command, built):
    elf, truth = built(command)
    run = run_json(elf)
    step = entry(run, "leaf")
    assert shown_backtrace(step) == truth
    marker = slot(frame_of(step, "through"), "marker")
    assert (address(marker), marker["value"]) == (reported(run)["marker"], "4321")
    assert (ending(run), run.findings) == (("exit", 0), [])


@pytest.mark.parametrize("command", STRIPPED_BUILDS)
def test_a_stripped_copy_has_the_chain_of_its_original(command, built):
    elf, truth = built(command)
    names = {name: f"sub_{place:x}" for name, place in symbols(elf).items()}
    step = entry(run_json(stripped(elf)), names["leaf"])
    assert shown_backtrace(step) == [call._replace(function=names[call.function]) for call in truth]


def test_the_chain_needs_neither_frame_pointers_nor_call_frame_information(built):
    elf, truth = built("gcc -O2 -fomit-frame-pointer")
    subprocess.run(
        ["objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", elf], check=True, capture_output=True
    )
    assert shown_backtrace(entry(run_json(elf), "leaf")) == truth
