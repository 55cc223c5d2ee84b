"""A variable is declared as its source declares it, and a member is named as its source would name it."""

import pytest

from tests.corpus import PLAIN, PRELUDE
from tests.running import framewatch, json_lines, run_json, slot
from tests.steps import checkpoints

DECLARATIONS = {
    "compare": "int (*compare)(const void *, const void *)",
    "nothing": "void (*nothing)(void)",
    "unknown": "int (*unknown)()",
    "print": "int (*print)(const char *, ...)",
    "table": "char *(*table[2])(int)",
    "install": "void (*(*install)(int, void (*)(int)))(int)",
    "row": "int (*(*row)(double))[3]",
    "fixed": "char *const fixed",
    "words": "const char *const *words",
    "flag": "volatile int *volatile flag",
    "named": "const text named",
}

FAMILY = """
    struct Empty {};
    struct Person : Empty { int age; int id; };
    struct Student : Person { int year; union { int grade; float mark; }; };
    struct Teacher : Person { int id; };
    int main() {
        Student student;
        Teacher teacher;
        student.age = 20, student.id = 1, student.year = 2, student.grade = 0;
        teacher.age = 50, teacher.Person::id = 3, teacher.id = 4;
        getpid();
    }
"""


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_declaration_reads_as_in_the_source(cc, build, bits):
    body = "".join(f"{each} = {{0}};" for each in DECLARATIONS.values())
    program = f"{PRELUDE}typedef char *text; int main(void) {{ {body} getpid(); }}"
    (step,) = checkpoints(run_json(build(program, bits, *PLAIN, cc=cc)))
    assert {name: slot(step["frames"][0], name)["declaration"] for name in DECLARATIONS} == DECLARATIONS


@pytest.fixture(params=["g++", "clang++"])
def family(request, build, bits):
    return build(PRELUDE + FAMILY, bits, *PLAIN, cc=request.param, name="program.cpp")


def test_a_base_class_is_named_only_where_its_member_is_hidden(family):
    run = run_json(family)
    (step,), said = checkpoints(run), " ".join(step["explanation"] for step in run.steps)
    student, teacher = (slot(step["frames"][0], name)["value"] for name in ("student", "teacher"))
    assert student == "{age = 20, id = 1, year = 2, {grade = 0, mark = 0.0}}"
    assert teacher == "{Person = {age = 50, id = 3}, id = 4}"
    assert all(name in said for name in ("student.age", "teacher.Person.id", "teacher.id"))


@pytest.mark.parametrize("member", ["age", "grade"])
def test_why_finds_an_inherited_or_anonymous_member(member, family):
    (answer,) = json_lines(framewatch("why", family, "--slot", f"main:student.{member}", "--json"))
    assert (answer["size"], len(answer["writes"])) == (4, 1)
