"""Layouts: distances, inferred buffers, calls that allow too much, and protections."""

import subprocess

import pytest

import framewatch
from tests import running
from tests.running import json_lines, run_json, slot
from tests.steps import address

HEAD = """
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
char *gets(char *);
#define OWN __attribute__((noinline))
"""
# It searches upwards for its own return address, so the truth owes nothing to framewatch.
MEASURED = (
    HEAD
    + """
OWN void show(char *buf, void *ret) {
    int n = 0;
    while (*(void **)(buf + n) != ret) n++;
    printf("%d", n);
}
OWN void vuln(int key) {
    volatile int check = key;
    char buf[44] = "";
    read(0, buf, 0x100);
    show(buf, __builtin_return_address(0));
    if (check == 5) puts(buf);
}
int main(int argc, char **argv) { if (argc > 1) vuln(argc); return 0; }
"""
)
CALLS = (
    HEAD
    + """
void input(char *to, int size) { read(0, to, size); }
void through_helper(void) { char b[24]; input(b, 100); }
void unbounded(void) { char b[24]; gets(b); }
void scanned(void) { char b[24]; scanf("%24s", b); }
void copied(char *text) { char b[24]; strcpy(b, text); }
void in_switch(int k) {
    char b[24];
    switch (k) { case 0: puts("a"); break; case 1: fgets(b, 64, stdin); break; case 2: puts("c"); break;
                 case 3: puts("d"); break; case 4: puts("e"); break; case 5: puts("f"); }
}
void into_number(void) { long b; read(0, &b, 64); }
void member(void) { struct { int id; char b[16]; int admin; } u; memset(&u, 0, sizeof u); read(0, u.b, 20); }
void sound(int n) {
    char b[24]; int x; size_t size = 256;
    struct { char tag[4]; int id; } header;
    if (n) size = 8;
    read(0, &header, sizeof header); memset(&header, 0, sizeof header);
    read(0, b, 24); fgets(b, sizeof b, stdin); scanf("%23s %d", b, &x); strcpy(b, "short");
    sprintf(b, "%d", x); fread(b, 4, 6, stdin); read(0, b, size);
}
void at_run_time(int n) { char b[24]; read(0, b, n * 10); }
int main(int argc, char **argv) { at_run_time(argc + 4); }
"""
)


def by_name(target, **options):
    return {each.function: each for each in framewatch.layouts(target, stdin=b"", **options)}


def excess(layout):
    return [(b.name, w.callee, w.allows) for b in layout.buffers for w in b.writers if w.too_much]


def test_the_command_gives_the_learners_line_and_the_distances_at_both_widths():
    lines = json_lines(running.framewatch("layout", "buffer_to_ret", "--function", "vuln", "--json"))
    assert [(each["type"], each["bits"], each["function"]) for each in lines] == [
        ("layout", 32, "vuln"),
        ("layout", 64, "vuln"),
    ]
    assert lines[0]["notation"].startswith("buf[256] + dummy[8] + sfp[4] + ret[4]")
    keys = "name", "size", "to_canary", "to_saved_frame_pointer", "to_return_address"
    assert [[each["buffers"][0][key] for key in keys] for each in lines] == [
        ["buf", 256, None, 264, 268],
        ["buf", 256, None, 256, 264],
    ]
    assert {"kind": "parameter", "name": "text", "distance": 272} in lines[0]["buffers"][0]["distances"]


@pytest.mark.parametrize(
    "how",
    [
        "gcc -O0 -s -fstack-protector-all",
        "gcc -O2 -g -fstack-protector-all",
        "gcc -O2 -s",
        "clang -O0 -s",
    ],
)
def test_the_distance_to_ret_is_what_the_program_measures_whether_or_not_it_is_reached(build, bits, how):
    cc, *flags = how.split()
    elf = build(MEASURED, bits, *flags, cc=cc)
    found, measured = [], int(subprocess.check_output([elf, "go"], input=b""))
    for arguments in (["go"], []):
        (layout,) = filter(excess, framewatch.layouts(elf, arguments=arguments, stdin=b""))
        (buffer,) = [each for each in layout.buffers if each.writers]
        assert layout.observed == bool(arguments)
        assert all((each.address is not None) == layout.observed for each in layout.slots)
        assert (buffer.to_return_address, buffer.inferred) == (measured, "-s" in flags)
        assert (buffer.to_canary is not None) == ("protector" in how)
        found.append((layout.notation, layout.positions))
    assert found[0] == found[1]


def test_slots_lie_where_the_run_has_them(bits):
    options = "--bits", bits, "--clean-env"
    (layout,) = json_lines(
        running.framewatch("layout", "neighbours", "--function", "vuln", "--json", *options)
    )
    step = next(each for each in run_json("neighbours", *options).steps if each["library_call"] == "read")
    for name in ("buf", "check", "message", "action"):
        assert address(slot(layout, name)) == address(slot(step["frames"][-1], name))
    assert address(slot(layout, kind="return_address")) == address(
        slot(step["frames"][-1], kind="return_address")
    )


@pytest.mark.parametrize("cflags", ["", "-s"])
def test_a_32_bit_main_has_its_real_ret_above_the_copy_and_the_saved_ecx_is_hit_first(cflags):
    (layout,) = framewatch.layouts("main_buffer", "main", bits=32, cflags=cflags, stdin=b"")
    (buffer,) = layout.buffers
    assert [tuple(each) for each in buffer.distances] == [
        ("saved_register", "ecx", 36),
        ("saved_frame_pointer", None, 40),
        ("return_address_copy", None, 44),
        ("return_address", None, 60),
    ]
    assert "hits the saved ecx first, at 36" in " ".join(map(str, layout.remarks))


def test_calls_that_allow_too_much_are_found_and_sound_ones_are_not(source, bits):
    found = by_name(source(CALLS), bits=bits, cflags="-fpie -pie")
    assert {name: excess(each) for name, each in found.items() if excess(each)} == {
        "through_helper": [("b", "read", 100)],
        "unbounded": [("b", "gets", None)],
        "scanned": [("b", "scanf", 25)],
        "copied": [("b", "strcpy", None)],
        "in_switch": [("b", "fgets", 64)],
        "into_number": [("b", "read", 64)],
        "member": [("u.b", "read", 20)],
        "at_run_time": [("b", "read", 50)],
    }
    assert found["member"].buffers[0].writers[-1].reaches == ("local", "u.admin", 16)


def test_without_debug_information_a_number_is_told_from_a_buffer(build, bits):
    text = """int main(void) { int n, many[6]; char c, b[8];
        scanf("%d %s", &n, b); read(0, &c, 1); read(0, many + !c, 4); return *(int *)b; }"""
    (layout,) = framewatch.layouts(build(HEAD + text, bits, "-s"), "main", stdin=b"")
    assert [[each.callee for each in buffer.writers] for buffer in layout.buffers].count(["scanf"]) == 1
    assert sorted(each.size >= 24 for each in layout.buffers) == [False, True]


def test_variables_of_sibling_scopes_are_all_laid_out_each_with_its_own_calls(source, bits):
    text = """void f(int k) { if (k) { char a[40]; gets(a); } else { char b[12]; read(0, b, 50); } }
              int main(void) {}"""
    layout = by_name(source(HEAD + text), bits=bits, cflags="-O2")["f"]
    assert sorted(excess(layout)) == [("a", "gets", None), ("b", "read", 50)]
    assert "shares its bytes with a" in str(layout.remarks[0])


@pytest.mark.parametrize("declaration", ["char buf[n]", "char *buf = alloca(n)"])
def test_room_allocated_at_run_time_is_drawn_as_it_was(source, bits, declaration):
    text = """void f(int n) { %s; read(0, buf, 99);
                  printf("%%d", (int)((char *)__builtin_frame_address(0) - buf)); }
              int main(void) { f(20); }"""
    with framewatch.open(source(HEAD + text % declaration), bits=bits, stdin=b"") as trace:
        (buffer,) = framewatch.layouts(trace, "f")[0].buffers
        assert buffer.to_saved_frame_pointer == int(trace.output())
        assert buffer.writers[0].too_much


def test_a_realigned_frame_says_how_much_depends_on_the_run(source, bits):
    text = "void f(void) { _Alignas(64) char b[32]; gets(b); }\nint main(int c, char **v) { if (c > 1) f(); }"
    path = source(HEAD + text)
    unobserved, observed = (by_name(path, bits=bits, arguments=each)["f"] for each in ([], ["go"]))
    assert "depend on the run" in " ".join(map(str, unobserved.remarks))
    assert "size of the arguments and environment" in " ".join(map(str, observed.remarks))
    difference = observed.buffers[0].to_return_address - unobserved.buffers[0].to_return_address
    assert difference in (-48, -32, -16, 0, 16, 32, 48)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-fno-stack-protector -no-pie -zexecstack -znorelro", (False, False, False, "none")),
        ("-fstack-protector-strong -fpie -pie -zrelro -znow -s", (True, True, True, "full")),
    ],
)
def test_protections_are_read_and_the_canary_is_judged_frame_by_frame(build, bits, flags, expected):
    main, vuln = framewatch.layouts(build(MEASURED, bits, *flags.split()), stdin=b"")[:2]
    assert main.program.protections == expected
    assert str(main.canary).startswith("No canary")
    assert str(vuln.canary).startswith("Canary" if expected[0] else "No canary")


def test_the_addresses_of_strings_are_the_programs_own_and_a_saved_trace_withholds_text(
    source, bits, tmp_path
):
    path = source(HEAD + 'int main(int c, char **v) { printf("%p %p", v[1], getenv("EGG")); }')
    saved, options = tmp_path / "saved.trace", ("--bits", bits, "--env", "EGG=yolk")
    environment = {"PATH": "/usr/bin:/bin", "HIDDEN": "not for others"}
    running.framewatch("record", path, "-o", saved, *options, "--", "first", env=environment)
    live = running.framewatch("layout", path, "--strings", "--json", *options, "--", "first", env=environment)
    strings = {each["source"]: each for each in json_lines(live)[0]["strings"]}
    with framewatch.open(saved) as trace:
        assert trace.output().decode().split() == [
            strings["argv[1]"]["address"],
            strings["env:EGG"]["value_address"],
        ]
    assert "env:HIDDEN" in strings
    shown = running.framewatch("layout", saved, "--strings").stdout.decode()
    assert 'EGG="yolk"' in shown and "withholds" in shown and "HIDDEN" not in shown


def test_a_function_is_named_by_address_and_a_wrong_name_gets_a_suggestion(build, bits):
    elf = build(MEASURED, bits, "-g")
    with framewatch.open(elf, stdin=b"") as trace:
        (by_symbol,) = framewatch.layouts(trace, "vuln")
        assert framewatch.layouts(trace, hex(by_symbol.address + 5))[0].notation == by_symbol.notation
    refused = running.framewatch("layout", elf, "--function", "vlun")
    assert refused.returncode == 2 and b"did you mean vuln" in refused.stderr


def test_strncat_is_judged_from_the_end_of_the_string_that_was_there(source, bits):
    program = 'int main(void) { char b[16] = "abcdefghijkl"; strncat(b, "", 15); }'
    (found,) = framewatch.layouts(source(HEAD + program), "main", bits=bits, cflags="-fno-builtin", stdin=b"")
    (call,) = found.buffers[0].writers
    assert (call.allows, call.room, call.too_much) == (16, 4, True)


def test_the_saved_ecx_is_not_hit_first_behind_a_canary():
    (found,) = framewatch.layouts("main_buffer", "main", bits=32, cflags="-fstack-protector", stdin=b"")
    assert {each.key for each in found.remarks} & {"layout.two_returns", "layout.hit_first"} == {
        "layout.two_returns"
    }


def test_an_array_that_grows_in_a_loop_is_not_held_to_an_earlier_call(source, bits):
    program = "int main(void) { for (int k = 1; k < 4; k++) { char v[k * 9]; memset(v, 1, sizeof v); } }"
    (found,) = framewatch.layouts(source(HEAD + program), "main", bits=bits, stdin=b"")
    assert {call.too_much for each in found.buffers for call in each.writers} == {False}
