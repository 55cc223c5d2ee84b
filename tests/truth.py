"""Hold a trace of a generated program against what that program printed about itself."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from io import BytesIO

from tests.c_types import ENUMERATORS
from tests.generator import MARK, generate
from tests.running import chain, run_json, slot

GENERATED_NAME = re.compile(r"(main|f\d+)_(v\d+|argc|argv)")
TOKEN = re.compile(r"""\.\.\.|"[^"]*"|'[^']*'|0x[0-9a-f]+|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|\S""")
WORDS = {**ENUMERATORS, "false": 0, "true": 1, "NULL": 0}
FOLDS = {"...", "…"}


@dataclass(frozen=True)
class TrueVariable:
    """`address` is 0 where the program never took it; `bytes` is empty for a scalar."""

    address: int
    size: int
    text: str
    bytes: bytes


@dataclass(frozen=True)
class TrueFrame:
    function: str
    entry: int
    load_address: int
    return_slot: int
    return_address: int
    variables: dict[str, TrueVariable]


def checkpoints(output):
    """Yield the live frames, outermost first, at each checkpoint of a program's output."""
    stream, frames, variables = BytesIO(output), [], {}
    while line := stream.readline().decode():
        kind, level, name, rest = line.rstrip("\n").split(" ", 3)
        if kind == "V":
            address, size, length, text = rest.split(" ", 3)
            variables[level, name] = TrueVariable(int(address, 16), int(size), text, stream.read(int(length)))
        else:
            words = rest.split()
            addresses = [int(word, 16) for word in words[:4]]
            frame = TrueFrame(name, *addresses, {each: variables[level, each] for each in words[4:]})
            frames = [*frames[: int(level) - 1], frame]
            yield frames


def is_marked(step):
    registers = step["registers"]
    return int(registers.get("rax") or registers["eax"], 16) == MARK


def meaning(token):
    if token.startswith("0x"):
        return int(token, 16)
    return Decimal(token) if token.lstrip("-")[:1].isdigit() else WORDS.get(token, token)


def says(shown, true):
    """Whether a shown value starts with the true one, or agrees with it up to a fold."""
    ours, theirs = ([meaning(token) for token in TOKEN.findall(text)] for text in (shown, true))
    length = next((index for index, token in enumerate(ours) if token in FOLDS), len(theirs))
    return ours[: min(length, len(theirs))] == theirs[:length]


def expected_name(frame, build):
    if build.symbols != "stripped":
        return frame.function
    return f"sub_{frame.entry - (frame.load_address if build.linking == 'pie' else 0):x}"


def compare_variable(slots, true, build, counts, where):
    """A parameter may have two slots: where it arrived, and the copy that the function works on."""
    shown = [each for each in slots if each["value"] is not None]
    placed = [each for each in slots if each["address"] and int(each["address"], 16) == true.address]
    where = f"{where} is {true}, but we show {slots}"
    if build.shows_every_variable:
        assert shown and (placed or not true.address), where
    for each in shown:
        assert says(each["value"], true.text), where
        # An optimiser may describe a parameter by its incoming slot alone, and a scalar by a copy.
        exact = each["kind"] == "local" and (true.bytes or build.level == "-O0")
        if exact and true.address and each["address"]:
            assert each in placed, where
    for each in placed:
        assert each["size"] == true.size, where
        assert not true.bytes or each["bytes"] == true.bytes.hex(), where
    counts["values"] += bool(shown and (true.text or placed))
    counts["addresses"] += bool(placed)
    counts["absent variables"] += not shown


def compare_frame(frame, true, build, counts, where):
    ret = slot(frame, kind="return_address")
    found = int(ret["address"], 16), int.from_bytes(bytes.fromhex(ret["bytes"]), "little")
    assert found == (true.return_slot, true.return_address), f"{where}: RET is {ret} in {true}"
    counts["return slots"] += 1
    for each in frame["slots"]:
        if name := GENERATED_NAME.fullmatch(each["name"] or ""):
            assert name[1] == true.function, f"{where}: another function's variable, {each}"
            if build.shows_every_variable and name[0] not in true.variables:
                assert each["value"] is None, f"{where}: unset or out of scope, but we show {each}"
                counts["unset variables"] += 1
    for name, variable in true.variables.items():
        slots = [each for each in frame["slots"] if each["name"] == name]
        compare_variable(slots, variable, build, counts, f"{where}: {name}")


def compare(run, build):
    """Assert that a run agrees with its own output and has no findings, and count what was compared."""
    assert (run.end["reason"], run.end.get("exit_code")) == ("exit", 0), run.end
    assert run.findings == [], run.findings
    marked, truths = [step for step in run.steps if is_marked(step)], list(checkpoints(run.output()))
    assert len(marked) == len(truths) > 0, f"{len(truths)} checkpoints printed, {len(marked)} traced"
    counts = Counter({"programs": 1, "steps": len(run.steps), "call chains": len(marked)})
    for step, frames in zip(marked, truths, strict=True):
        names = [expected_name(frame, build) for frame in frames]
        assert chain(step) == names, f"step {step['n']}: the chain is {names}, but we show {chain(step)}"
        for frame, true in zip(step["frames"], frames, strict=True):
            compare_frame(frame, true, build, counts, f"step {step['n']}, {true.function}")
    return counts


def check_build(seed, build, folder):
    """Generate, build, trace and compare one program, leaving its files in the folder."""
    source = folder / f"seed{seed}.c"
    source.write_text(generate(seed))
    return compare(run_json(build.compile(source)), build)
