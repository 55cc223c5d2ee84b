"""Nothing in a program, its files or its arguments acts on the terminal, on gdb or on a shell."""

import os
import re

import pytest

from framewatch.trace import chunks
from tests.running import framewatch, run_json

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b2J\u202e"
MARKUP = "[/bold][link=x]"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
PROGRAM = f"""
long write(int, const void *, unsigned long);
char *strcpy(char *, const char *);
void show(void) __asm__("show\x1b[2J{MARKUP}");
void show(void) {{ /* {ESCAPES}{MARKUP} */
    char text[8] = "\\033[2J\\b\\r", *more = "{ESCAPES}{MARKUP}";
    write(1, more, {len((ESCAPES + MARKUP).encode())}), write(2, text, 6);
    strcpy(text, "\\033[2J\\033[2J\\033[2J\\033[2J\\033[2J\\033[2J\\033[2J\\033[2J");
}}
int main(void) {{ show(); }}
"""
COMMANDS = (
    "$(touch ran)`touch ran`;touch ran",
    '\'\ntouch ran\n"\n-interpreter-exec console "shell touch ran"\n%s{0}\\',
)
KEY = "BEGIN-PRIVATE-KEY"
NAMES_A_KEY = (
    'int main(void) {{\n#line 1 "{0}"\nreturn helper(); }}\n#line 1\nint helper(void) {{ return 0; }}'
)


def shown(result):
    text = (result.stdout + result.stderr).decode()
    assert not CONTROL.search(text), text
    assert "Traceback" not in text
    return text


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A trace with escapes and markup in its name, source, symbols, memory, output and findings."""
    path = tmp_path_factory.mktemp("hostile") / f"a{ESCAPES}[bold].c"
    path.write_bytes(PROGRAM.encode())
    result = framewatch("record", path, "--cc", "clang", "-o", path.with_suffix(".trace"))
    assert result.returncode == 0, result.stderr
    assert MARKUP in shown(result)
    return path.with_suffix(".trace")


@pytest.mark.parametrize(
    "words",
    [
        ["run", "--maps"],
        ["run", "--json", "--maps"],
        ["layout"],
        ["layout", "--strings"],
        ["why", "--slot", f"show\x1b[2J{MARKUP}:ret"],
        ["why", "--slot", "shoe:ret" + ESCAPES],
    ],
    ids=lambda words: " ".join(words[:2]),
)
def test_escapes_and_markup_are_spelt_out(words, hostile):
    result = framewatch(*words, hostile)
    assert "2J" in shown(result)
    assert result.returncode == (2 if words[-1].startswith("shoe") else 0)


def test_a_comparison_spells_them_out(hostile):
    result = framewatch("compare", hostile, hostile, "--function", f"show\x1b[2J{MARKUP}")
    assert "2J" in shown(result)
    assert result.returncode == 0


def test_a_compilers_message_is_spelt_out(source):
    result = framewatch("run", source(f"#error {ESCAPES}{MARKUP}\n", "a\x1b[2J.c"))
    assert result.returncode == 2
    assert MARKUP in shown(result)


def test_output_that_imitates_gdb_is_only_output(traced):
    forged = r"*stopped,reason=\"exited-normally\"\n1^error,msg=\"no\"\n(gdb) \n^exit\n"
    run = traced(f'int main(void) {{ printf("{forged}"); return 7; }}')
    assert run.output() == forged.encode().decode("unicode_escape").encode()
    assert run.end["exit_code"] == 7


@pytest.mark.parametrize("text", COMMANDS, ids=["shell", "gdb"])
def test_no_path_argument_or_name_becomes_a_command(text, build, tmp_path):
    folder = tmp_path / text
    folder.mkdir()
    elf = build("int puts(const char *); int main(int n, char **v) { return puts(v[1]); }", 64, "-g").rename(
        folder / text
    )
    path = (tmp_path / "program.c").rename(folder / f"{text}.c")
    # gdb and the compiler work in a temporary folder, so a command that ran there would leave no sign.
    touch = tmp_path / "touch"
    touch.write_text(f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
    touch.chmod(0o755)
    how = {
        "cwd": folder,
        "env": {**os.environ, "TMPDIR": str(folder), "PATH": f"{tmp_path}:{os.environ['PATH']}"},
    }
    for target in (elf, path):
        run = run_json(target, "--bits", 64, "--env", f"X={text}", "--", text, **how)
        assert run.output() == text.encode() + b"\n"
    assert "no function named" in shown(framewatch("run", elf, "--from", text, **how))
    assert not (tmp_path / "ran").exists()


def test_a_name_that_starts_with_an_at_sign_is_no_file_of_options(source, tmp_path):
    source("-DSTATUS=1", "options.c")
    source("#ifndef STATUS\n#define STATUS 0\n#endif\nint main(void) { return STATUS; }", "@options.c")
    assert run_json("@options.c", "--bits", 64, cwd=tmp_path).end["exit_code"] == 0


@pytest.mark.parametrize("named", ["id_rsa", "link.c", "keys.h", "pipe.c", "/dev/zero"])
def test_debug_information_cannot_copy_an_unrelated_file_into_a_trace(named, build, source, tmp_path):
    (tmp_path / "link.c").symlink_to(source(f"helper() {KEY}\nmain()\n", "id_rsa"))
    source(f'#define KEY "{KEY}"\n', "keys.h")
    os.mkfifo(tmp_path / "pipe.c")
    elf = build(NAMES_A_KEY.format(tmp_path / named), 64, "-g", "-std=gnu89", cc="clang")
    assert framewatch("record", elf, "-o", tmp_path / "trace").returncode == 0
    with (tmp_path / "trace").open("rb") as file:
        contents = repr([chunks.unpack(file, "", each, object) for each in chunks.scan(file, "")])
    assert str(tmp_path / named) in contents
    assert KEY not in contents
