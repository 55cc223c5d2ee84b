"""Unicorn agrees with the real process, and each fault seeded into its trace is caught at its own step."""

import pytest

import framewatch

LESSONS = ["cdecl_sum", "cdecl_aligned", "sum64", "multiply", "call_chain", "off_by_one", "unset_local"]


@pytest.mark.parametrize("name", [*LESSONS, "fib", "mixed"])
def test_unicorn_agrees(real, example, bits, name):
    trace = real(name, bits)
    report = framewatch.check(trace, example("unicorn_emulator").emulate(trace))
    report.assert_holds()
    assert report.last_step == len(trace) - 1


@pytest.mark.parametrize("name", ["push_pop", "max", "max_unbalanced"])
def test_unicorn_agrees_on_assembly(real, example, name):
    trace = real(name, 64)
    framewatch.check(trace, example("unicorn_emulator").emulate(trace)).assert_holds()


class Line:
    """One of Unicorn's, with ways to spoil it."""

    def __init__(self, lines, n, bits):
        self.lines, self.n, self.word = lines, n, bits // 8
        self.registers, self.writes, self.prefix = lines[n]["registers"], lines[n]["writes"], "er"[bits == 64]

    def move(self, name, by):
        self.registers[self.prefix + name] += by

    def keep(self, name):
        self.registers[self.prefix + name] = self.lines[self.n - 1]["registers"][self.prefix + name]

    def store(self, change):
        data = self.writes[0]["bytes"]
        self.writes[0]["bytes"] = change(int.from_bytes(data, "little")).to_bytes(len(data), "little")

    def rewrite(self, key, change):
        self.writes[0][key] = change(self.writes[0][key])

    def erase(self):
        self.writes.append(
            {"address": self.registers[self.prefix + "sp"] - self.word, "bytes": bytes(self.word)}
        )


FAULTS = {
    "a push of the wrong size": ("push", lambda it: it.move("sp", it.word // 2), "register"),
    "a push that goes up": ("push", lambda it: it.move("sp", 2 * it.word), "register"),
    "a push that writes before it moves": (
        "push",
        lambda it: it.rewrite("address", it.word.__add__),
        "write_address",
    ),
    "a push that writes half": ("push", lambda it: it.rewrite("bytes", lambda data: data[:2]), "write_size"),
    "a wrong saved frame pointer": ("push", lambda it: it.store(it.word.__add__), "write_value"),
    "an off-by-one return address": ("call", lambda it: it.store(lambda value: value + 1), "write_value"),
    "the call's own address as RET": ("call", lambda it: it.store(lambda value: value - 5), "write_value"),
    "a call that lands late": ("call", lambda it: it.move("ip", 1), "register"),
    "a lost write": ("mov dword ptr [", lambda it: it.writes.clear(), "write_lost"),
    "a big-endian store": (
        "mov dword ptr [",
        lambda it: it.rewrite("bytes", lambda data: data[::-1]),
        "write_value",
    ),
    "a frame pointer that is not set": ("mov ?bp, ?sp", lambda it: it.keep("bp"), "register"),
    "a wrong sum": ("add eax", lambda it: it.move("ax", 1), "register"),
    "a clobbered register": ("add eax", lambda it: it.move("bx", 1), "register"),
    "a leave that does not restore": ("leave", lambda it: it.keep("bp"), "register"),
    "a ret that erases": ("ret", Line.erase, "write_extra"),
    "a ret that does not pop": ("ret", lambda it: it.keep("sp"), "register"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught_wherever_it_is_put(real, example, bits, fault):
    start, spoil, cause = FAULTS[fault]
    trace, start = real("call_chain", bits), start.replace("?", "er"[bits == 64])
    steps = [step.n for step in trace[1:] if step.instruction.text().startswith(start)]
    assert steps
    for n in steps:
        lines = list(example("unicorn_emulator").emulate(trace))
        spoil(Line(lines, n, bits))
        report = framewatch.check(trace, lines)
        assert not report, f"step {n}"
        assert (report.first_difference.step, report.first_difference.claim.cause) == (n, cause)
