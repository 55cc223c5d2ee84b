"""Without debug information or symbols, functions are found as they are called and slots are inferred."""

import subprocess

import pytest

from tests.corpus import BARE, PLAIN, PRELUDE
from tests.native import stripped, symbols
from tests.running import chain, run_json, slot
from tests.steps import address, checkpoints, content, covering, ending, notes, reported

WORK = """
    int work(int first, int second) {
        int local = first + second;
        SHOW(local);
        getpid();
        return local;
    }
    int main(void) { return work(12, 30); }
"""


def unnamed(elf, *functions):
    return [f"sub_{symbols(elf)[function]:x}" for function in functions]


def origins(run):
    return {each["origin"] for step in run.steps for frame in step["frames"] for each in frame["slots"]}


def test_symbols_name_the_functions_where_there_is_no_debug_information(build, bits):
    run = run_json(build(PRELUDE + WORK, bits, *BARE))
    assert [chain(step) for step in checkpoints(run)] == [["main", "work"]]
    assert "dwarf" not in origins(run)


@pytest.mark.parametrize("flags", ["-fno-pie -no-pie", "-fpie -pie", "-fpie -pie -fcf-protection=full"])
def test_main_is_found_and_library_calls_are_named(flags, build, bits):
    elf = build(PRELUDE + WORK, bits, *flags.split())
    run = run_json(stripped(elf))
    assert chain(run.steps[0]) == unnamed(elf, "main")
    assert [chain(step) for step in checkpoints(run)] == [unnamed(elf, "main", "work")]
    assert [step["library_call"] for step in run.steps if step.get("library_call")] == ["printf", "getpid"]
    assert ending(run) == ("exit", 42)


def test_main_is_found_in_a_stripped_static_program(build, bits):
    elf = build("int leaf(void) { return 3; } int main(void) { return leaf(); }", bits, *BARE, "-static")
    run = run_json(stripped(elf), "--from", "main")
    assert run.steps[0]["pc"] == hex(symbols(elf)["main"])
    assert unnamed(elf, "main", "leaf") in [chain(step)[-2:] for step in run.steps]


def test_from_main_works_on_a_stripped_pie(build, bits):
    elf = build(PRELUDE + WORK, bits, "-fpie", "-pie")
    run = run_json(stripped(elf), "--from", "main")
    assert chain(run.steps[0]) == unnamed(elf, "main")
    assert run.end["reason"] == "returned"


@pytest.mark.parametrize(
    ("flag", "anchor"),
    [("-fno-omit-frame-pointer", "saved_frame_pointer"), ("-fomit-frame-pointer", "return_address")],
)
def test_a_local_is_inferred_and_named_after_its_distance(flag, anchor, build, bits):
    run = run_json(stripped(build(PRELUDE + WORK, bits, *BARE, flag)))
    work, place = checkpoints(run)[0]["frames"][-1], reported(run)["local"]
    local = covering(work, place)
    assert (address(local), local["size"], content(local)) == (place, 4, 42)
    assert local["name"] == f"var_{address(slot(work, kind=anchor)) - place:x}"
    assert local["origin"] == "inferred"


def test_stack_arguments_are_inferred(build):
    (step,) = checkpoints(run_json(stripped(build(PRELUDE + WORK, 32, *BARE))))
    arguments = [slot(step["frames"][-1], name) for name in ("arg_0", "arg_4")]
    assert [(content(each), each["origin"]) for each in arguments] == [(12, "inferred"), (30, "inferred")]


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev"])
def test_damaged_debug_information_degrades_and_says_so(section, build, bits, tmp_path):
    elf = build(PRELUDE + WORK, bits, *PLAIN)
    (tmp_path / "noise").write_bytes(bytes(range(255, 0, -3)))
    subprocess.run(["objcopy", "--update-section", f"{section}={tmp_path / 'noise'}", elf], check=True)
    run = run_json(elf)
    assert "debug information" in notes(run)
    assert [chain(step) for step in checkpoints(run)] == [["main", "work"]]
    assert "dwarf" not in origins(run)
    assert ending(run) == ("exit", 42)


def test_a_buffer_at_the_stack_pointer_is_no_argument(build):
    text = 'int main(void) { char line[40] = "first"; SHOW(line); read(0, line, 9); getpid(); return 0; }'
    run = run_json(stripped(build(PRELUDE + text, 64, "-O2")))
    line = covering(checkpoints(run)[0]["frames"][-1], reported(run)["line"])
    assert (line["kind"], line["offset"], line["value"]) == ("local", "rsp", '"first"')
