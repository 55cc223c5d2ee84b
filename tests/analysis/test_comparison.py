"""One frame under several builds."""

import subprocess

import pytest
from rich.cells import cell_len

import framewatch
from tests import running
from tests.running import json_lines


def said(comparison):
    return {each.kind: str(each.text) for each in comparison.differences}


def test_the_two_widths_are_compared_by_default_and_the_change_of_distance_is_accounted_for():
    (found,) = json_lines(running.framewatch("compare", "buffer_to_parameter", "--json"))
    texts = {each["kind"]: each["text"] for each in found["differences"]}
    assert (found["function"], [each["layout"]["bits"] for each in found["builds"]]) == ("vuln", [32, 64])
    assert "44 bytes from RET in 32-bit, and 40 in 64-bit: dummy 8→0, sfp 4→8" in texts["distance"]
    assert "stores key in its own frame" in texts["stored_parameters"]


def test_one_build_is_compared_with_the_usual_one_at_each_width():
    found = framewatch.compare("guard_value", builds=["-fstack-protector-all"], stdin=b"")
    assert [[each.layout.bits for each in one.builds] for one in found] == [[32, 32], [64, 64]]
    for one in found:
        assert said(one)["canary"].startswith("Only -fstack-protector-all has a canary")
        assert "puts arrays next to the canary" in said(one)["order"]


def test_optimisation_is_named_as_the_reason_for_what_has_gone(bits):
    (found,) = framewatch.compare("cdecl_sum", "SUM", builds=["-O0", "-O2"], bits=bits, stdin=b"")
    assert {"saved_frame_pointer", "optimised", "uncalled"} <= set(said(found))


def test_a_build_may_name_its_compiler_and_an_inlined_function_is_said_to_be_missing(source):
    path = source("static int twice(int n) { return 2 * n; }\nint main(void) { return twice(3); }")
    (found,) = framewatch.compare(
        path, "twice", builds=["gcc", "clang", "gcc -O2", "-g3"], bits=64, stdin=b""
    )
    assert found.builds[1].layout.program.commands[0].startswith("clang")
    assert [each.kind for each in found.differences if each.build >= 2] == ["missing", "nothing"]


def test_a_stripped_program_is_matched_with_a_trace_of_the_original(build, bits, tmp_path):
    elf = build(framewatch.samples()["neighbours"].read_text(), bits, "-g")
    framewatch.save(elf, tmp_path / "saved.trace", stdin=b"").close()
    subprocess.run(["strip", elf], check=True)
    (found,) = framewatch.compare([elf, tmp_path / "saved.trace"], "vuln", stdin=b"")
    stripped, original = (each.layout for each in found.builds)
    assert (stripped.address, stripped.function[:4]) == (original.address, "sub_")
    assert stripped.buffers[0].to_return_address == original.buffers[0].to_return_address


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_columns_stay_aligned_within_80_cells(source, lang):
    path = source(
        "int main(void) { char 아주_길고_또_길어서_잘리는_버퍼의_이름[20]; int 수 = 1; return 수; }"
    )
    builds = "--build", "-O0", "--build", "-fstack-protector-all", "--build", "clang"
    lines = (
        running.framewatch("compare", path, "--bits", 32, *builds, "--lang", lang)
        .stdout.decode()
        .splitlines()
    )
    rows = [line for line in lines if "│" in line]
    assert len(rows) > 8 and max(map(cell_len, lines)) <= 80
    assert len({tuple(map(cell_len, row.split("│")[:-1])) for row in rows}) == 1


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("cdecl_sum", "--bits", 32), "add another"),
        (("cdecl_sum", "--build", "O2"), "starts with a dash"),
        (("/bin/true",), "two or more programs"),
        (("/bin/true", "/bin/false", "--build", "-O2"), "--build cannot apply"),
        (("cdecl_sum", "--function", "sum"), "did you mean SUM"),
        (("cdecl_sum", *["--function", "SUM"] * 3), "once for each build"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_a_remedy(arguments, remedy):
    result = running.framewatch("compare", *arguments)
    assert (result.returncode, result.stdout) == (2, b"")
    assert remedy in result.stderr.decode()
