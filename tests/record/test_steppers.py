"""Every stepper records the same trace."""

import pytest

from framewatch.abi import FLAGS, PC, SP
from framewatch.record import session
from framewatch.trace import facts
from framewatch.trace.facts import End, Input, Output, Record
from tests.corpus import CORPUS, PRELUDE, compiled
from tests.recording import events_of, replayed

NEARBY = 4096
PARITY_AND_ADJUST = 0x14
WITHOUT_SCRATCH = ("shape", "call", "stores", "pc and flags", "stdout")
"""What a library leaves in registers and below the stack depends on whether it had to wait for a thread."""


def facts_of(events):
    """What a trace says, as a value for each (step, subject), with no value larger than a word."""
    found = {}
    for event, state in replayed(events):
        if isinstance(event, Record):
            found |= {(state.n, *subject): value for subject, value in facts_of_step(event, state)}
        elif isinstance(event, Output | Input):
            key = event.step, getattr(event, "stream", "stdin")
            found[key] = found.get(key, b"") + event.data
        elif isinstance(event, End):
            found["end"] = event
    return found


def facts_of_step(record, state):
    abi, site, call = state.run.abi, state.run.sites[record.site], record.library
    yield ("shape",), (site, record.dropped, record.entered, state.pieces, state.astray)
    yield ("call",), call and (call.name, call.returned, call.wrote, call.consumed)
    yield ("stores",), [(at, len(data)) for at, data, kind in record.writes if kind <= facts.ELSEWHERE]
    yield ("samples",), [(at, len(data)) for at, data in state.samples]
    yield ("mappings",), [each for each in state.mappings if each.path != "[stack]"]
    yield from (((name,), record.registers[abi.index(name)]) for name in abi.shown)
    # A single bit that comes of a random value, as parity may, would too often look settled.
    compares = state.run.program.instruction(site.address).mnemonic in ("cmp", "test")
    yield ("pc and flags",), (record.registers[PC], compares and record.registers[FLAGS] & ~PARITY_AND_ADJUST)
    for offset in range(10, len(state.floats), 8):
        yield ("xmm", offset), state.floats[offset : offset + 8]
    low = record.registers[SP] - abi.red_zone
    for address in range(low, low + NEARBY, abi.word) if record.writes else ():
        yield (hex(address),), state.word(address)


def assert_steppers_agree(elf, bits, subjects=None, **options):
    """Canaries, process ids and clocks are whatever differs between a first and a last reference run."""
    steppers = "breakpoints", "burst", "auto", "breakpoints"
    first, burst, auto, last = (facts_of(events_of(elf, bits, stepper=each, **options)) for each in steppers)
    settled = {key: value for key, value in first.items() if last.get(key) == value}
    assert "end" in settled and len(settled) > 0.9 * len(first)
    if subjects:
        settled = {key: value for key, value in settled.items() if key == "end" or key[1] in subjects}
    differences = [
        (key, value, other.get(key))
        for other in (burst, auto)
        for key, value in settled.items()
        if other.get(key) != value
    ]
    # A word with a single random byte is the same in two runs once in 256 times.
    for _ in range(3 if differences else 0):
        again = facts_of(events_of(elf, bits, stepper="breakpoints", **options))
        differences = [each for each in differences if again.get(each[0]) == each[1]]
    assert differences[:3] == []


@pytest.fixture(autouse=True)
def early_handover(monkeypatch):
    monkeypatch.setattr(session, "_SHORT_RUN", 9)


@pytest.mark.parametrize("name", [name for name, program in CORPUS.items() if program.repeatable])
def test_the_steppers_agree_on_the_corpus(name, bits, tmp_path):
    program = CORPUS[name]
    subjects = WITHOUT_SCRATCH if "-pthread" in program.flags else None
    assert_steppers_agree(compiled(name, bits, tmp_path), bits, subjects, stdin=program.input)


@pytest.mark.parametrize("flags", ["-static", "-O2 -fpie -pie -s", "-fstack-protector-all"])
def test_the_steppers_agree_on_other_builds(flags, build, bits):
    assert_steppers_agree(build(PRELUDE + CORPUS["qsort"].text, bits, *flags.split()), bits)


def test_the_steppers_agree_on_a_late_call_and_at_a_limit(bits, tmp_path):
    elf = compiled("nested_callbacks", bits, tmp_path)
    assert_steppers_agree(elf, bits, start="outer")
    assert_steppers_agree(elf, bits, max_steps=25)


@pytest.mark.parametrize("command", [["/bin/ls", "/usr"], ["/usr/bin/sort"]])
def test_the_steppers_agree_on_a_system_program(command):
    given = {"arguments": command[1:], "stdin": b"pear\nfig\n", "clean_env": True, "max_steps": 1500}
    assert_steppers_agree(command[0], 64, **given)
