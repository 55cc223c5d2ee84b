"""A saved trace holds nothing of the environment but what was named or asked for."""

import os

import pytest

from framewatch.trace import chunks
from tests.corpus import PRELUDE
from tests.running import framewatch, run_json, slot
from tests.steps import checkpoints, frame_of, notes

SECRET = "Zq7-hunter2-Xv93kkLmw0-the-rest-of-a-long-token"
FIND = """
    int main(int argc, char **argv, char **envp) {
        char copy[128] = "", *found = 0;
        for (char **each = envp; *each; each++) if (!strncmp(*each, "MY_TOKEN", 8)) found = *each;
        %s;
        getpid();
        return 0;
    }
"""
USES = {
    "pointer": "",
    "strcpy": "strcpy(copy, found)",
    "sprintf": 'sprintf(copy, "<%s>", found + 9)',
    "loop": "for (int i = 0; found[i]; i++) copy[i] = found[i]",
    "words": "for (int i = 0; i < 5; i++) ((long *)copy)[i] = ((long *)found)[i]",
    "heap": "char *kept = strdup(found); strlen(kept)",
    "puts": "puts(found)",
    "bytewise": "for (char *p = found; *p; p++) write(1, p, 1)",
}


def saved(source, bits, text, *options):
    path = source(PRELUDE + text)
    trace = path.with_name("saved.trace")
    env = {**os.environ, "MY_TOKEN": SECRET, "LD_LIBRARY_PATH": "/no/Zq7-hunter2-folder"}
    assert framewatch("record", path, "--bits", bits, "-o", trace, *options, env=env).returncode == 0
    return trace


def everything_in(trace):
    """All its byte strings in order, and the low byte of each register from step to step."""

    def leaves(value):
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list):
            return b"".join(map(leaves, value))
        if isinstance(value, int):
            return value.to_bytes(8, "little") if value >> 24 > 0 else b""
        return value.encode() if isinstance(value, str) else value if isinstance(value, bytes) else b""

    with trace.open("rb") as file:
        parts = [chunks.unpack(file, "", chunk, object) for chunk in chunks.scan(file, "")]
    return leaves(parts)


@pytest.mark.parametrize("use", USES)
def test_no_use_of_the_environment_leaks_it(use, source, bits):
    trace = saved(source, bits, FIND % USES[use])
    run = run_json(trace)
    shown = b"".join(bytes.fromhex(each["bytes"]) for each in checkpoints(run)[0]["frames"][0]["slots"])
    for found in (everything_in(trace), shown, run.output()):
        assert b"hunter2" not in found and b"Xv93" not in found
    assert not any(
        step["registers"].get("rax", step["registers"].get("eax")) == hex(ord("X")) for step in run.steps
    )


def test_a_withheld_variable_says_why_it_is_absent(source, bits):
    text = FIND % "char exact[16]; memcpy(exact, found + 12, argc * 16)"
    run = run_json(saved(source, bits, text))
    exact = slot(frame_of(checkpoints(run)[0], "main"), "exact")
    assert exact["value"] is None and "environment" in exact["absent"]
    assert "withholds" in notes(run)


def test_a_variable_that_the_program_asks_for_is_kept(source, bits):
    text = 'int main(void) { char copy[64], *p = getenv("MY_TOKEN"); strcpy(copy, p); puts(p); getpid(); }'
    run = run_json(saved(source, bits, text))
    main = frame_of(checkpoints(run)[0], "main")
    assert SECRET in slot(main, "copy")["value"] and SECRET in slot(main, "p")["value"]
    assert run.output() == SECRET.encode() + b"\n"


def test_a_variable_that_env_names_is_kept(source, bits):
    run = run_json(saved(source, bits, FIND % USES["loop"], "--env", "MY_TOKEN=given-by-hand"))
    assert slot(checkpoints(run)[0]["frames"][0], "copy")["value"] == '"MY_TOKEN=given-by-hand"'


def test_text_that_the_input_also_holds_is_not_withheld(source, tmp_path):
    (tmp_path / "input").write_text("hunter2-Xv93kk\n")
    text = "int main(void) { char line[32]; fgets(line, 32, stdin); getpid(); }"
    run = run_json(saved(source, 64, text, "--stdin", tmp_path / "input"))
    assert slot(checkpoints(run)[0]["frames"][0], "line")["value"] == '"hunter2-Xv93kk\\n"'


def test_a_row_of_one_letter_is_nobodys_secret(source, monkeypatch):
    monkeypatch.setenv("SERIAL", "0000000000000042")
    assert run_json(saved(source, 64, 'int main(void) { printf("%020d", 7); }')).output() == b"%020d" % 7


def test_a_program_may_ask_an_empty_environment_for_a_variable(source, tmp_path):
    program = source('char *getenv(const char *); int main(void) { return getenv("DEBUG") != 0; }')
    assert framewatch("record", program, "--clean-env", "-o", tmp_path / "empty.trace").returncode == 0
