"""A write that leaves its object is found at its step, and so is what follows from it."""

import pytest

import framewatch
from tests.running import run_json

HEADERS = "#include <stdio.h>\n#include <string.h>\n#include <unistd.h>\n"


def findings(target, bits, stdin, **options):
    with framewatch.open(target, bits=bits, stdin=stdin, **options) as trace:
        return [each for _, each in trace.findings]


def summary(found):
    return [(each.slot_name or each.slot_kind, each.input and each.input.offset) for each in found]


def test_json_has_one_finding_for_each_slot_at_the_step_of_the_call():
    run = run_json("buffer_to_parameter", "--bits", 32, input=b"A" * 52)
    (step,) = [step for step in run.steps if step.get("library_call") == "read"]
    assert [(each["slot"], each["input"]["offset"]) for each in step["findings"]] == [
        ({"kind": "padding", "name": None}, 32),
        ({"kind": "saved_frame_pointer", "name": None}, 40),
        ({"kind": "return_address", "name": None}, 44),
        ({"kind": "parameter", "name": "key"}, 48),
    ]
    key = step["findings"][-1]
    assert (key["kind"], key["function"], key["writer"]) == ("overwrite", "vuln", "read")
    assert (key["old"], key["new"]) == ("44332211", "41414141")
    assert all(part in key["text"] for part in ("buffer_to_parameter.c:11", "0x11223344", "offset 48"))
    assert (run.findings[-1]["kind"], run.findings[-1]["input"]["offset"]) == ("wrong_return", 44)


@pytest.mark.parametrize("flags", ["", "-s"], ids=["debug", "stripped"])
def test_a_neighbour_is_found_with_or_without_its_name(bits, flags):
    (role,) = findings("two_arrays", bits, b"A" * 12 + b"\n", cflags=flags)
    assert (role.writer, role.input.offset, role.old[:2], role.new[:2]) == ("fgets", 10, b"gu", b"AA")
    *_, check = findings("neighbours", bits, b"A" * {32: 24, 64: 32}[bits], cflags=flags)
    assert (check.slot_kind, check.old, check.new) == ("local", bytes(4), b"AAAA")
    (below,) = findings("negative_index", bits, b"<<<xy\n", cflags=flags)
    assert (below.input.offset, below.new[:1]) == (3, b"x") and "3 bytes below" in str(below.text)
    assert findings("two_arrays", bits, b"A" * 8 + b"\n", cflags=flags) == []


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_an_integer_that_is_never_set_is_found_above_a_stripped_buffer(source, bits, cc):
    program = "int main(void) { int crap, check; char buf[20]; fgets(buf, 45, stdin); _exit(check == 7); }"
    named, stripped = (
        findings(source(HEADERS + program), bits, b"A" * 28, cc=cc, cflags=flags) for flags in ("", "-s")
    )
    (check,) = [each for each in named if each.slot_name == "check"]
    assert (check.new, check.input) in [(each.new, each.input) for each in stripped]


def test_a_byte_loop_gives_one_finding_for_each_slot(source, bits):
    program = "void f(void) { char buf[16]; static int n; for (n = 0; n < 200; n++) buf[n] = 1; _exit(0); }"
    found = findings(source(HEADERS + program + "int main(void) { f(); }"), bits, b"")
    assert len({each.address for each in found}) == len(found) < 12
    assert [each.function for each in found if each.slot_kind == "return_address"] == ["f", "main"]
    assert "mov byte ptr" in str(found[0].text) and "program.c:4" in str(found[0].text)


def test_a_fault_that_repeats_falls_silent(source):
    program = "void f(int n) { char buf[4]; buf[n] = 1; } int main(void) { for (int n = 500; n--;) f(-1); }"
    found = findings(source(program), 64, b"")
    assert len(found) == 64 and "not told" in str(found[-1].text)


@pytest.mark.parametrize(
    ("body", "victim"),
    [
        ('struct { char name[8]; int admin; } user; strcpy(user.name, getenv("X"));', "user"),
        ("long key = 1; struct { int a, b, c; } all[2]; int n = 2; all[n].a = all[n].c = 0;", "padding"),
        ('long key = 1; char buf[8]; snprintf(buf, 9, "%d", 123456789);', "key"),
        ('long key = 1; char small; sscanf("1", "%d", &small);', "key"),
        ("long key = 1; int n = 8; char buf[n]; memset(buf, 0, 70);", "n"),
        (
            "long key = 1; int n = 8; char buf[n]; for (static_n = 0; static_n < 70;) buf[static_n++] = 0;",
            "temporary",
        ),
        ("char buf[24]; buf[24] = 0;", "temporary"),
        ("((void **)__builtin_frame_address(0))[1] = 0;", "return_address"),
    ],
    ids=["member", "structs", "one byte", "too wide", "vla", "vla loop", "constant index", "aimed"],
)
def test_other_ways_to_leave_an_object(source, bits, body, victim):
    program = f"char *getenv(); int static_n; void f(void) {{ {body} _exit(0); }} int main(void) {{ f(); }}"
    found = findings(source(HEADERS + program), bits, b"", env={"X": "123456789"})
    assert victim in [name for name, _ in summary(found)]


def test_an_optimised_loop_is_caught_as_it_leaves_its_array(source, bits):
    program = """
        int main(void) {
            volatile char a[16], b[16];
            for (int n = 0, c; (c = getchar()) != EOF; n++) a[n] = b[n] = c;
        }
    """
    found = findings(source(HEADERS + program), bits, b"A" * 17, cflags="-O2")
    assert {each.input.offset for each in found if each.kind == "overwrite"} == {16}


def test_an_off_by_one_is_followed_to_the_false_frame(bits):
    with framewatch.open(
        "off_by_one", bits=bits, stdin=b"1\n" + b"A" * 32 + b"\n2\n", clean_env=True
    ) as trace:
        (step, damage), (_, resumed) = trace.findings[:2]
    assert (damage.function, damage.slot_kind, damage.new[0]) == ("keep", "saved_frame_pointer", 0)
    assert (resumed.kind, resumed.function) == ("false_frame_pointer", "menu")
    assert f"step {step}" in str(resumed.text)


def test_the_saved_ecx_of_a_realigned_main_is_blamed_for_the_leap():
    *damage, leap, wrong = findings("main_buffer", 32, b"A" * 40)
    assert summary(damage)[-1] == ("ecx", 36)
    assert (leap.kind, leap.input.offset, wrong.kind) == ("stack_pointer_leap", 36, "wrong_return")
    assert "saved ecx" in str(leap.text) and "0x4141413d" in str(wrong.text)


@pytest.mark.parametrize("flags", ["", "-s -fpie -pie"], ids=["debug", "stripped"])
def test_a_damaged_canary_explains_the_abort(bits, flags):
    found = findings("buffer_to_parameter", bits, b"A" * 44, cflags="-fstack-protector-all " + flags)
    damage, abort = [each for each in found if each.slot_kind == "canary"]
    assert (damage.kind, abort.kind, abort.input) == ("overwrite", "canary_check", damage.input)
    assert abort is found[-1] and abort.function == damage.function


def test_a_format_string_that_writes_over_ret_is_blamed_on_printf(source, bits):
    program = 'int main(void) { printf("abc%hhn", (void **)__builtin_frame_address(0)); _exit(0); }'
    (found,) = findings(source(HEADERS + program), bits, b"")
    assert (found.writer, found.slot_kind, found.new[0]) == ("printf", "saved_frame_pointer", 3)


def test_findings_are_kept_in_a_saved_trace_and_have_korean_words(tmp_path):
    live = findings("buffer_to_ret", 64, b"", arguments=["A" * 270], clean_env=True)
    with framewatch.save("buffer_to_ret", tmp_path / "t", arguments=["A" * 270], clean_env=True) as trace:
        assert summary(each for _, each in trace.findings) == summary(live)
    assert "argv[1], 오프셋 264" in framewatch.say(live[1].text, "ko")


def test_a_call_that_runs_off_the_stack_still_tells_its_damage(source, bits):
    program = "int main(void) { char buf[8]; gets(buf); gets(buf); }"
    found = findings(
        source(HEADERS + "char *gets();" + program), bits, b"x\n" + b"A" * 40_000, clean_env=True
    )
    offsets = [each.input.offset - each.address for each in found if each.input and each.old != each.new]
    assert found and {each.writer for each in found} == {"gets"}
    assert offsets and max(offsets) - min(offsets) < 8


@pytest.mark.parametrize("body", ["put(buf + n);", "buf[n] = 1, other[n] = 2;", "buf[2 * n] = 1;"])
def test_no_shape_of_loop_gives_a_finding_for_each_byte(source, body):
    program = f"""
        void put(char *to) {{ *to = 1; }}
        int main(void) {{ char above[64], other[8], buf[8]; static int n; for (; n < 30; n++) {body} }}
    """
    names = [each.slot_name for each in findings(source(program), 32, b"")]
    assert set(names) == {"other", "above"} and len(names) <= 3


@pytest.mark.parametrize("fill", ["read(0, u.name, 12);", "for (int n = 0; n < 12; n++) u.name[n] = 'A';"])
def test_input_or_a_byte_loop_that_leaves_an_inner_member_is_found(source, bits, fill):
    declared = "struct { int id; char name[8]; int admin; } u = {1};"
    program = source(f"{HEADERS} int main(void) {{ {declared} {fill} memset(u.name, 0, 12); }}")
    (found,) = findings(program, bits, b"A" * 12)
    assert "beyond the member main's u.name" in str(found.text) and "u.admin" in str(found.text)
