"""Frames that differ from the textbook's are shown as they are."""

from tests.corpus import PLAIN, PRELUDE, recorded
from tests.native import disassembly
from tests.running import chain, run_json, slot
from tests.steps import (
    address,
    checkpoints,
    content,
    covering,
    ending,
    entry,
    executing,
    frame_of,
    named,
    reported,
    values,
)

SUM_ON_A_USED_STACK = """
    void litter(void) { volatile int junk[16]; for (int i = 0; i < 16; i++) junk[i] = 999; }
    int sum(int a, int b) { int c = a + b; return c; }
    int main(void) { litter(); return sum(12, 30); }
"""

LEAF = """
    void *where;
    int leaf(void) { int local = 77; where = &local; return local; }
    int main(void) { leaf(); REPORT("local", where); return 0; }
"""

SIBLINGS = """
    void work(void) {
        { int first[8] = {1}; SHOW(first); getpid(); first[1] = 1; }
        { int second[8] = {2}; SHOW(second); getpid(); second[1] = 2; }
    }
    int main(void) { work(); return 0; }
"""

VARIABLE_LENGTH = """
    void work(int count) {
        getpid();
        int numbers[count];
        for (int i = 0; i < count; i++) numbers[i] = i + 1;
        SHOW(numbers);
        getpid();
    }
    int main(void) { work(5); work(3); return 0; }
"""

OVER_ALIGNED = """
    void work(void) {
        int aligned __attribute__((aligned(64))) = 1;
        SHOW(aligned);
        getpid();
    }
    int main(void) { work(); return 0; }
"""

CANARY = """
    void work(void) {
        char buffer[16] = "";
        unsigned long canary;
    #ifdef __x86_64__
        __asm__("mov %%fs:0x28, %0" : "=r"(canary));
    #else
        __asm__("mov %%gs:0x14, %0" : "=r"(canary));
    #endif
        REPORT("canary", canary);
        getpid();
    }
    int main(void) { work(); return 0; }
"""

USES_A_GLOBAL = """
    int counter;
    int leaf(void) { SHOW_RETURN_SLOT(); getpid(); return counter; }
    int main(void) { return leaf() + counter; }
"""


def test_a_realigned_main_has_a_copy_of_its_return_address(build):
    elf = build(PRELUDE + "int main(void) { alarm(0); getpid(); return 0; }", 32, *PLAIN)
    assert disassembly(elf, "main")[0] == "lea ecx,[esp+0x4]"
    run = run_json(elf)
    (step,) = checkpoints(run)
    main = step["frames"][0]
    real, copy = slot(main, kind="return_address"), slot(main, kind="return_address_copy")
    assert real["address"] == run.steps[0]["sp"]
    assert (address(copy), copy["offset"]) == (int(step["bp"], 16) + 4, "ebp+4")
    assert copy["bytes"] == real["bytes"]
    assert content(slot(main, kind="saved_register")) == address(real) + 4
    assert [chain(step) for step in run.steps] == [["main"]] * (len(run.steps) - 1) + [[]]
    assert run.findings == []


def test_parameters_are_right_from_the_entry_on(traced):
    steps = traced(SUM_ON_A_USED_STACK).within("sum")
    for name, value in [("a", "12"), ("b", "30")]:
        assert values(steps[:1], name) == values(steps, name) == {value}


def test_a_parameter_is_in_its_register_until_the_prologue_stores_it(build):
    step = entry(run_json(build(SUM_ON_A_USED_STACK, 64, *PLAIN)), "sum")
    (a,) = [each for each in named(step["frames"][-1], "a") if each["value"]]
    assert a["address"] is None
    assert a["register"] in ("edi", "rdi")


def test_stale_bytes_are_never_a_locals_value(traced):
    steps = traced(SUM_ON_A_USED_STACK).within("sum")
    assert values(steps, "c") == {"42"}
    unset = [each for step in steps for each in named(step["frames"][-1], "c") if each["value"] is None]
    assert "not yet set" in unset[0]["absent"]


def test_a_64_bit_leaf_keeps_its_variables_in_the_red_zone(build):
    run = run_json(build(PRELUDE + LEAF, 64, *PLAIN))
    step = run.within("leaf")[-3]
    local = slot(step["frames"][-1], "local")
    assert address(local) == reported(run)["local"] < int(step["sp"], 16)
    assert local["value"] == "77"


def test_of_two_variables_at_one_address_only_the_one_in_scope_is_shown(traced):
    run = traced(PRELUDE + SIBLINGS)
    place = reported(run)["first"]
    assert place == reported(run)["second"]
    assert [covering(step["frames"][-1], place)["name"] for step in checkpoints(run)] == ["first", "second"]


def test_a_variable_length_array_has_the_size_of_its_own_call(traced):
    run = traced(PRELUDE + VARIABLE_LENGTH)
    five, three = (slot(step["frames"][-1], "numbers") for step in checkpoints(run)[1::2])
    assert (five["size"], three["size"]) == (20, 12)
    assert three["bytes"] == "010000000200000003000000"
    assert address(three) == reported(run)["numbers"]


def test_a_variable_length_array_has_no_place_before_its_declaration(traced):
    early = checkpoints(traced(PRELUDE + VARIABLE_LENGTH))[::2]
    assert len(early) == 2
    assert not any(each["address"] for step in early for each in named(step["frames"][-1], "numbers"))


def test_an_over_aligned_local_is_found_whatever_the_environments_size(build, bits):
    elf, distances = build(PRELUDE + OVER_ALIGNED, bits, *PLAIN), set()
    for size in (0, 16, 32):
        run = run_json(elf, "--clean-env", "--env", "FILLER=" + "x" * size)
        work = frame_of(checkpoints(run)[0], "work")
        assert address(slot(work, "aligned")) == reported(run)["aligned"]
        distances.add(address(slot(work, kind="return_address")) - reported(run)["aligned"])
    assert len(distances) == 3


def test_the_canary_is_this_runs_own(build, bits):
    elf, canaries = build(PRELUDE + CANARY, bits, *PLAIN, "-fstack-protector-strong"), set()
    for _ in range(2):
        run = run_json(elf)
        canary = content(slot(frame_of(checkpoints(run)[0], "work"), kind="canary"))
        assert canary == reported(run)["canary"]
        canaries.add(canary)
    assert len(canaries) == 2


def test_gccs_pc_thunk_leaves_no_frame_behind(build):
    elf = build(PRELUDE + USES_A_GLOBAL, 32, "-g", "-fpie", "-pie")
    assert any("get_pc_thunk" in line for line in disassembly(elf, "leaf"))
    run = run_json(elf)
    (step,) = checkpoints(run)
    assert chain(step) == ["main", "leaf"]
    assert address(slot(step["frames"][-1], kind="return_address")) == reported(run)["leaf"]


def test_clangs_call_to_the_next_instruction_is_no_call(build):
    elf = build(PRELUDE + USES_A_GLOBAL, 32, "-g", "-fpie", "-pie", cc="clang")
    assert any(line.startswith("call") and "<leaf+" in line for line in disassembly(elf, "leaf"))
    run = run_json(elf)
    assert {tuple(chain(step)) for step in run.steps} == {("main",), ("main", "leaf"), ()}
    assert run.findings == []


def test_rep_stos_is_one_step(bits, tmp_path):
    (step,) = executing(recorded("rep_stos", bits, tmp_path), "rep stos")
    assert slot(step["frames"][-1], "letters")["bytes"] == (b"z" * 40).hex()


def test_an_alloca_block_belongs_to_the_frame_that_asked_for_it(bits, tmp_path):
    run = recorded("alloca", bits, tmp_path)
    step, truth = entry(run, "leaf"), reported(run)
    assert chain(step) == ["main", "grow", "leaf"]
    assert covering(frame_of(step, "grow"), truth["block"] + 100)["kind"] != "padding"
    assert address(slot(frame_of(step, "leaf"), kind="return_address")) == truth["leaf"]
    assert [chain(step) for step in checkpoints(run)] == [["main"]]


def test_code_on_the_stack_is_stepped(bits, tmp_path):
    run = recorded("code_on_the_stack", bits, tmp_path)
    code = reported(run)["code"]
    (arrival,) = [step for step in run.steps if int(step["pc"], 16) == code]
    load, back = run.steps[arrival["n"] + 1 : arrival["n"] + 3]
    assert len(arrival["frames"]) == 2
    assert load["instruction"]["text"].startswith("mov eax")
    assert (back["instruction"]["text"], chain(back)) == ("ret", ["main"])
    assert ending(run) == ("exit", 42)


def test_the_first_sub_of_a_function_without_locals_is_its_calls_padding(build):
    run = run_json(build(PRELUDE + 'int main(void) { puts("x"); return 0; }', 32, "-g", "-fpie", "-pie"))
    assert [step["phase"] for step in executing(run, "sub esp")] == ["call"]


def test_clangs_variable_length_array_shows_only_what_was_put_in_it(build, bits):
    run = run_json(build(PRELUDE + VARIABLE_LENGTH, bits, *PLAIN, cc="clang"))
    seen = [each for step in run.within("work") for each in named(step["frames"][-1], "numbers")]
    reasons = {None, "variable length: it has no room now", "its slot has been released"}
    assert {each["absent"] for each in seen if not each["address"]} <= reasons
    assert set("".join(each["value"] or "" for each in seen)) == set("{12345?, }")
    late = [slot(frame_of(step, "work"), "numbers")["value"] for step in checkpoints(run)[1::2]]
    assert late == ["{1, 2, 3, 4, 5}", "{1, 2, 3}"]
