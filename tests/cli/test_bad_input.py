"""What cannot be traced gets one plain line and status 2; what merely goes wrong is a result."""

import os
import struct
from pathlib import Path

import pytest

from tests.corpus import PLAIN, compiled
from tests.running import chain, framewatch

PROGRAM = "int compute(void) { return 0; } int main(void) { return compute(); }"
ENDLESS = "int main(void) { for (;;) {} }"

FOREIGN = {
    "PE": b"MZ".ljust(0x3C, b"\0") + struct.pack("<I4sH", 0x40, b"PE", 0x8664) + bytes(256),
    "Mach-O": struct.pack("<4I", 0xFEEDFACF, 0x01000007, 3, 2) + bytes(256),
    "script": b"#!/bin/sh\ntouch script-ran\n",
    "empty": b"",
}


@pytest.fixture
def refusal(tmp_path):
    """Run a command that must fail, and give its message without the folder, whose name is the test's."""

    def refuse(*arguments, one_line=True, **how):
        result = framewatch("run", *arguments, cwd=tmp_path, **how)
        message = result.stderr.decode().replace(str(tmp_path), "")
        assert result.returncode == 2, message
        assert "Traceback" not in message
        assert not one_line or len(message.splitlines()) == 1, message
        return message

    return refuse


def path_without(tool, folder):
    """An environment whose PATH has every program of ours but one."""
    folder.mkdir()
    for directory in filter(Path.is_dir, map(Path, os.get_exec_path())):
        for program in directory.iterdir():
            if program.name != tool and not (folder / program.name).is_symlink():
                (folder / program.name).symlink_to(program)
    return {**os.environ, "PATH": str(folder)}


def test_a_compile_error_shows_the_compilers_message(refusal, source):
    message = refusal(source("int main(void) {\n    return nowhere;\n}\n"), one_line=False)
    assert all(word in message for word in ("program.c:2", "nowhere", "undeclared"))


def test_a_link_error_shows_the_linkers_message(refusal, source):
    message = refusal(source("int nowhere(void); int main(void) { return nowhere(); }"), one_line=False)
    assert "undefined reference" in message


@pytest.mark.parametrize("name", ["absent.c", "./absent"])
def test_a_missing_file_is_named(name, refusal):
    assert "absent" in refusal(name)


def test_a_missing_input_file_is_named(refusal, source):
    assert "absent.txt" in refusal(source(PROGRAM), "--stdin", "absent.txt")


def test_a_folder_is_named(refusal, tmp_path):
    (tmp_path / "mystery").mkdir()
    assert "mystery" in refusal("mystery")


def test_an_unknown_function_gets_near_names(refusal, source, bits):
    message = refusal(source(PROGRAM), "--bits", bits, "--from", "compote")
    assert "compote" in message
    assert "compute" in message


@pytest.mark.parametrize(
    ("tool", "name", "text"),
    [("gdb", "program.c", PROGRAM), ("gcc", "program.c", PROGRAM), ("nasm", "program.asm", "mov eax, 1\n")],
    ids=["gdb", "gcc", "nasm"],
)
def test_a_missing_tool_is_named_with_the_remedy(tool, name, text, refusal, source, tmp_path):
    message = refusal(source(text, name), env=path_without(tool, tmp_path / "bin"))
    assert tool in message
    assert "install" in message.lower()


def test_an_unknown_compiler_is_named(refusal, source):
    assert "no-such-cc" in refusal(source(PROGRAM), "--cc", "no-such-cc")


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_file_of_another_format_is_called_what_it_is(kind, refusal, tmp_path):
    (tmp_path / "mystery").write_bytes(FOREIGN[kind])
    (tmp_path / "mystery").chmod(0o755)
    message = refusal("./mystery")
    assert "mystery" in message
    assert kind in message
    assert not (tmp_path / "script-ran").exists()


@pytest.mark.parametrize(("width", "machine", "name"), [(64, 183, "AArch64"), (32, 40, "ARM")])
def test_an_elf_of_another_architecture_is_called_what_it_is(width, machine, name, refusal, build):
    elf = build(PROGRAM, width, name="mystery.c")
    image = bytearray(elf.read_bytes())
    struct.pack_into("<H", image, 18, machine)  # e_machine
    elf.write_bytes(image)
    message = refusal(elf)
    assert "mystery" in message
    assert name.lower() in message.lower()


def test_an_object_file_is_called_what_it_is(refusal, build, bits):
    message = refusal(build(PROGRAM, bits, "-c", name="mystery.c"))
    assert "mystery" in message
    assert "object" in message


@pytest.mark.parametrize("length", [10, 100, 5000])
def test_a_truncated_elf_is_called_what_it_is(length, refusal, build, bits):
    elf = build(PROGRAM, bits, name="mystery.c")
    os.truncate(elf, length)
    message = refusal(elf)
    assert "mystery" in message
    assert "truncated" in message or "cut short" in message


def test_a_missing_loader_is_named(refusal, build, bits):
    message = refusal(build(PROGRAM, bits, "-Wl,--dynamic-linker=/nonexistent/ld-gone.so", name="mystery.c"))
    assert "mystery" in message
    assert "ld-gone.so" in message


def test_a_missing_library_is_named(refusal, build, bits, tmp_path):
    library = build("int gone(void) { return 0; }", bits, "-shared", "-fpic", name="libgone.so.c")
    elf = build(
        "int gone(void); int main() { return gone(); }", bits, f"-L{tmp_path}", "-lgone", name="mystery.c"
    )
    library.unlink()
    message = refusal(elf)
    assert "mystery" in message
    assert "libgone.so" in message


def test_a_crash_is_a_result_with_the_last_frames_and_the_signal(bits, tmp_path):
    result = framewatch("run", compiled("null_store", bits, tmp_path))
    last_lines = "\n".join(result.stdout.decode().splitlines()[-40:])
    assert result.returncode == 0
    assert all(word in last_lines for word in ("main", "store", "place", "SIGSEGV"))


def test_an_endless_loop_stops_at_the_step_limit(traced):
    run = traced(ENDLESS, "--max-steps", 50)
    assert run.end["reason"] == "limit"
    assert len(run.steps) in (50, 51)
    assert chain(run.steps[-1]) == ["main"]


def test_the_step_limit_is_told_with_the_option_that_raises_it(build, bits):
    result = framewatch("run", build(ENDLESS, bits, *PLAIN), "--max-steps", 5)
    assert result.returncode == 0
    assert b"--max-steps" in result.stdout + result.stderr


def test_an_argument_in_the_place_of_a_file_is_sent_behind_the_dashes(refusal):
    assert "after `--`" in refusal("cdecl_sum", "hello")


def test_flags_that_suit_one_width_alone_name_the_other(refusal):
    message = refusal("cdecl_sum", "--cflags=-mpreferred-stack-boundary=2", one_line=False)
    assert "for 64-bit code" in message and "--bits" in message


def test_options_before_the_command_are_sent_behind_it():
    assert b"the command comes first" in framewatch("--bits", 32, "run", "cdecl_sum").stderr
