"""Source as editors save it, and as people name it, gives the same frames as a clean copy."""

import codecs
from functools import cache

import pytest

from tests.running import chain, framewatch, run_json

C = """// 두 수의 합
#define TWICE(x) \\
    ((x) + (x))
int main(void)
{
    int sum = TWICE(2); /* 합 */
    return sum;
}
"""
GAS = """/* 스택에 넣고 꺼낸다: rax */
    .globl main
main:
    push %ebp  /* 저장 */
    pop %ebp
    ret
"""
NASM = """; 스택에 넣고 꺼낸다: rax
global main
main:
    push ebp  ; 저장
    pop ebp
    ret
"""
TEXTS = {".c": C, ".cpp": C, ".s": GAS, ".S": "#define ebp ebx\n" + GAS, ".asm": NASM}
WAYS = {
    "Notepad": ("-내 '과제' \"1\" $x", lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()),
    "CP949": ("@과제 1", lambda text: text.replace("\n", "\r\n").rstrip().encode("cp949")),
}
OLD_EXERCISES = {
    "implicit.c": 'main() { char buf[16]; gets(buf); printf("%s", buf); exit(0); }',
    "void_main.c": "#include <stdio.h>\nvoid main() { char b[16]; for (int n = 1; n--;) gets(b); puts(b); }",
    "prototypes.c": """typedef int bool; void show();
        int main() { char b[16]; int *p = b; gets(p); show(b); return; }
        void show(text) char *text; { puts(text); }""",
    "gets.cpp": "#include <stdio.h>\nint main() { char buf[16]; gets(buf); puts(buf); }",
}


def shape(run):
    """Each step without its addresses, which the length of the program's name moves."""
    return [
        (
            step["source"]["line"],
            step["source"]["text"].split()[0],
            [[(slot["kind"], slot["name"], slot["size"]) for slot in it["slots"]] for it in step["frames"]],
        )
        for step in run.steps
    ]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    @cache
    def shape_of(suffix):
        path = tmp_path_factory.mktemp("clean") / f"clean{suffix}"
        path.write_bytes(TEXTS[suffix].encode())
        return shape(run_json(path, "--bits", 32))

    return shape_of


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("suffix", TEXTS)
def test_a_file_as_people_save_it_gives_the_frames_of_a_clean_copy(suffix, way, clean, tmp_path):
    stem, encoded = WAYS[way]
    name = stem + (suffix.upper() if way == "Notepad" and suffix != ".s" else suffix)
    folder = tmp_path / "바탕 화면's"
    folder.mkdir()
    (folder / name).write_bytes(encoded(TEXTS[suffix]))
    width = ["--bits", 32] if suffix in (".c", ".cpp") else []
    assert shape(run_json(f"./{name}", *width, cwd=folder)) == clean(suffix)


def test_assembly_with_a_byte_order_mark_finds_the_file_that_it_includes(source):
    source("#define KEPT %ebp\n", "kept.h")
    path = source("", "marked.S")
    path.write_text('#include "kept.h"\n' + GAS.replace("pop %ebp", "pop KEPT"), encoding="utf-8-sig")
    assert run_json(path).steps[2]["instruction"]["text"] == "pop ebp"


def test_a_name_that_is_not_utf8_keeps_its_source(tmp_path):
    path = tmp_path / "과제.c".encode("cp949").decode(errors="surrogateescape")
    path.write_bytes(C.encode())
    assert "TWICE(2)" in run_json(path, "--bits", 64).steps[3]["source"]["text"]


def test_utf16_is_named_with_the_remedy(tmp_path):
    (tmp_path / "wide.c").write_text(C, encoding="utf-16")
    result = framewatch("run", tmp_path / "wide.c")
    assert result.returncode == 2
    assert b"Save it as UTF-8" in result.stderr


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize("name", OLD_EXERCISES)
def test_an_old_exercise_compiles_and_runs(name, cc, source):
    run = run_json(source(OLD_EXERCISES[name], name), "--bits", 32, "--cc", cc, input=b"typed\n")
    assert chain(run.steps[0]) == ["main"]
    assert run.output().strip() == b"typed"


def test_a_compilers_own_library_is_not_stepped_wherever_it_lies(build):
    library = build("int helper(void) { return 0; }", 64, "-g", "-shared", "-fpic", name="libstdc++.so.6.c")
    run = run_json(build("int helper(void); int main(void) { return helper(); }", 64, "-g", library))
    assert {name for step in run.steps for name in chain(step)} == {"main"}
