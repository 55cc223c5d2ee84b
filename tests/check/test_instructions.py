"""An emulator's trace with a line for each instruction, in addresses of its own."""

import tracemalloc

import pytest

import framewatch
from framewatch import errors


def write(address, value):
    return {"address": address, "bytes": value.to_bytes(4, "little").hex()}


def by_hand():
    """cdecl_sum at 32 bits, up to SUM's store, as a person would work it out."""
    return [
        {"sp": "0x1000", "bp": "0x2000"},
        {"sp": "0xffc", "writes": [write("0xffc", 0x2000)]},
        {"bp": "0xffc", "writes": []},
        {"sp": 0xFEC},
        {"writes": [write(0xFE8, 2)]},
        {"sp": "0xFE4", "writes": [write("0xfe4", 1)]},
        {"pc": "0x100", "writes": [write("0xfe0", 0x125)]},
        {"writes": [write("0xfdc", 0xFFC)]},
        {"sp": "0xfdc", "bp": "0xfdc", "pc": 0x103},
        {},
        {"registers": {"edx": 1}},
        {"registers": {"EAX": "0x2", "dl": 1}},
        {"registers": {"eax": 3}},
        {"writes": [{"address": "0xfd8", "bytes": "03"}, {"address": "0xfd9", "bytes": "00 00 00"}]},
    ]


def moved(trace, stack, code):
    """The real run's vectors with every address of the stack and of the program shifted."""
    word, top, span = trace.bits // 8, trace[0].sp, trace[0].state.run.program.modules[0].span

    def shift(value):
        return value + (stack - top if -4096 < value - top < 64 else code if span.holds(value) else 0)

    def pointer(text):
        data = bytes.fromhex(text)
        return shift(int.from_bytes(data, "little")).to_bytes(word, "little") if len(data) == word else data

    return [
        {
            **{name: shift(int(line[name], 16)) for name in ("sp", "bp", "pc")},
            "writes": [
                {"address": shift(int(each["address"], 16)), "bytes": pointer(each["bytes"])}
                for each in line["writes"]
            ],
        }
        for line in framewatch.vectors(trace)
    ]


def test_a_hand_written_trace_holds_as_far_as_it_goes(real, words):
    report = framewatch.check(real("cdecl_sum", 32), by_hand())
    assert "The emulator agrees" in words(report) and "up to step 13 of 21" in words(report)


@pytest.mark.parametrize(
    ("n", "line", "said"),
    [
        (1, {"writes": [write("0xffc", 0)]}, "the emulator has 0, and should have 0x2000"),
        (1, {"sp": "0xff8"}, "for a 64-bit emulator, give --bits 64"),
        (1, {"sp": "0x1004"}, "grows towards lower addresses"),
        (4, {"writes": []}, "the write at 0xfe8: the emulator has none, and should have 2"),
        (
            6,
            {"pc": "0x100", "writes": [write("0xfe0", 0x120)]},
            "RET is the address of the instruction after",
        ),
        (7, {"writes": [write("0xfdc", 0x1000)]}, "the emulator has 0x1000, and should have 0xffc"),
        (9, {"pc": "0x107"}, "goes on at SUM+6; the emulator is off by +1"),
        (11, {"registers": {"edx": 2}}, "This step does not change edx"),
        (13, {"writes": [{"address": "0xfd8", "bytes": "00000003"}]}, "little-endian"),
    ],
)
def test_a_difference_is_told_in_the_emulators_own_addresses(real, words, n, line, said):
    lines = by_hand()
    lines[n] = line
    report = framewatch.check(real("cdecl_sum", 32), lines)
    assert (report.first_difference.step, report.differing_steps) == (n, 1)
    assert said in words(report)


def test_both_states_are_drawn_and_the_rest_is_counted(real, words):
    lines = by_hand()
    lines[7], lines[12] = {"writes": [write("0xfdc", 0x1000)]}, {"registers": {"eax": 4}}
    trace = real("cdecl_sum", 32)
    text = words(framewatch.check(trace, lines))
    assert f"0xfe8 2 │ {trace[4].sp:#x} esp+12 int b 2" in text
    assert f"✗ 0xfdc 0x1000 │ {trace[7].sp:#x} esp SFP" in text
    assert "first differs at step 7, and then at 1 more step" in text


@pytest.mark.parametrize("fields", [["sp"], ["bp"], ["pc"], ["writes"], ["sp", "bp", "pc", "writes"]])
@pytest.mark.parametrize("name", ["call_chain", "cdecl_aligned"])
def test_any_of_the_fields_will_do_and_a_fault_in_it_shows(real, bits, name, fields):
    trace = real(name, bits)
    lines = [{key: line[key] for key in fields} for line in moved(trace, 0x8000, 0x100000)]
    framewatch.check(trace, lines).assert_holds()
    n = max(step.n for step in trace if step.instruction and step.instruction.text().startswith("mov dword"))
    holder, key = (lines[n]["writes"][0], "address") if fields == ["writes"] else (lines[n], fields[0])
    holder[key] += 4
    assert framewatch.check(trace, lines).first_difference.step == n


def test_a_return_address_that_is_nearly_the_real_one_is_a_slip_and_not_another_address(real, bits):
    trace = real("cdecl_sum", bits)
    lines = [{"writes": line["writes"]} for line in moved(trace, 0x8000, 1)]
    assert trace[framewatch.check(trace, lines).first_difference.step].instruction.mnemonic == "call"


def test_a_stack_that_is_aligned_otherwise_realigns_by_its_own_amount(real):
    trace = real("cdecl_aligned", 32)
    assert trace[2].instruction.mnemonic == "and" and trace[1].sp - trace[2].sp == 12
    pointers = [0x1004, 0x1004, *(0x1000 + step.sp - trace[2].sp for step in trace[2:-2]), 0x1004, 0x1008]
    framewatch.check(trace, [{"sp": each} for each in pointers]).assert_holds()
    pointers[2] -= 4
    assert framewatch.check(trace, [{"sp": each} for each in pointers]).first_difference.step == 2


def test_an_inherited_value_is_free_but_excuses_no_other(real):
    """At 64 bits main's rbp starts as 1, which is also SUM's first argument."""
    trace = real("cdecl_sum", 64)
    n = next(step.n for step in trace if step.changed_registers.get("rdx", (0, 0))[1] == 1)
    lines = [{"bp": 0, "sp": 0x1000}, {"writes": [{"address": 0xFF8, "bytes": bytes(8)}]}, *[{}] * (n - 2)]
    assert framewatch.check(trace, [*lines, {"registers": {"edx": 1}}])
    assert not framewatch.check(trace, [*lines, {"registers": {"edx": 0}}])


def test_a_canary_is_the_emulators_own_but_must_stay_the_same(real, bits):
    trace = real("cdecl_sum", bits, cflags="-fstack-protector-all")
    n, name = next(step.n for step in trace[1:] if "s:[" in step.instruction.text()), "er"[bits == 64] + "ax"
    lines = [*[{}] * n, {"registers": {name: 0xC0FFEE00}}]
    for value, holds in ((0xC0FFEE00, True), (0xC0FFEE01, False)):
        stored = {"writes": [{"address": 0x1000, "bytes": value.to_bytes(bits // 8, "little")}]}
        report = framewatch.check(trace, [*lines, stored, {"registers": {"eax": 0}}])
        assert report.holds == holds


def test_the_arguments_of_a_traced_call_are_not_free(real, bits):
    trace = real("cdecl_sum", bits, start="SUM")
    n = next(step.n for step in trace[1:] if step.instruction.mnemonic == "add")
    assert framewatch.check(trace, [*[{}] * n, {"registers": {"eax": 3}}])
    assert not framewatch.check(trace, [*[{}] * n, {"registers": {"eax": 4}}])


def test_what_a_library_leaves_in_a_frame_is_checked(real, bits):
    trace = real("main_buffer", bits)
    n = next(step.n for step in trace if step.library_call == "read")
    lines = moved(trace, 0x8000, 0)
    lines[n]["writes"] = lines[n]["writes"][1:]
    assert framewatch.check(trace, lines)
    lines[n]["writes"][0]["bytes"] = b"ho\n"
    assert framewatch.check(trace, lines).first_difference.claim.cause == "write_value"
    lines[n]["writes"] = []
    assert framewatch.check(trace, lines).first_difference.claim.cause == "write_lost"


def test_the_zero_flag_is_checked_after_a_comparison(real, bits):
    trace = real("fib", bits)
    lines = [{"registers": {"eflags": step.registers["eflags"]}} for step in trace]
    assert framewatch.check(trace, lines)
    n = next(step.n for step in trace[1:] if step.instruction.mnemonic == "cmp")
    lines[n]["registers"]["eflags"] ^= 0x40
    assert framewatch.check(trace, lines).first_difference.step == n


def test_a_register_that_the_emulator_forgets_to_change_is_caught_and_stays_wrong(real):
    lines = [{"registers": {"eax": 2}} for _ in range(14)]
    report = framewatch.check(real("cdecl_sum", 32), lines)
    assert (report.first_difference.step, report.differing_steps) == (12, 2)


def test_a_trace_that_outlasts_the_run_differs_even_if_it_never_ends(real, bits):
    trace = real("cdecl_sum", bits)
    report = framewatch.check(trace, iter(dict, None))
    assert (report.first_difference.step, report.first_difference.claim.cause) == (len(trace), "surplus")


@pytest.mark.parametrize(
    "lines",
    [
        [],
        [{}],
        [{}, {}],
        [{"registers": {}}] * 3,
        [{"sp": 8, "bp": 8, "pc": 8, "writes": []}],
        [{}, {"sp": 8}],
        [{"registers": {"eflags": 2}}] * 3,
    ],
)
def test_a_trace_that_claims_nothing_is_an_error(real, lines):
    with pytest.raises(errors.BadFile, match="claims nothing"):
        framewatch.check(real("cdecl_sum", 32), lines)


def test_memory_does_not_grow_with_the_trace(source):
    program = source("int f(int n) { return n + 1; } int main(void) { for (int n = 0;;) n = f(n); }")
    with framewatch.open(program, max_steps=6000, stdin=b"") as trace:
        lines, used = list(framewatch.vectors(trace)), []

        def measured():
            for n, line in enumerate(lines):
                used.extend(tracemalloc.get_traced_memory()[:1] * (n in (1000, 6000)))
                yield line

        tracemalloc.start()
        try:
            assert framewatch.check(trace, measured())
        finally:
            tracemalloc.stop()
    assert used[1] - used[0] < 250_000  # keeping the lines' states would take megabytes
