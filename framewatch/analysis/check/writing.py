"""Write a prediction that a real run fulfils, as a start to edit or as a regression test."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from framewatch import errors
from framewatch.abi import AX, SP
from framewatch.analysis import notation
from framewatch.analysis.check import contents
from framewatch.analysis.check.moments import ENTRY, EXIT, READY, RETURN, Visit, functions_named, walk
from framewatch.analysis.check.reading import Mistake
from framewatch.analysis.check.statements import WORD
from framewatch.binary.function import Function
from framewatch.binary.types import INTEGERS
from framewatch.stack import slots
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Frame
from framewatch.trace.reader import Reader

_MOST_FUNCTIONS, _MOST_SLOTS = 40, 80
_STEADY = 1 << 20
"""A larger number may be an address or a time, which the next run would not repeat."""


def predicted(reader: Reader, names: Sequence[str]) -> str:
    """About the first call of each of these functions, or of each that ran."""
    try:
        wanted = {each for name in names for each in functions_named(reader.run.program, name)}
    except Mistake as mistake:
        raise errors.BadOption("--function", mistake.args[0]) from None
    chosen: dict[str, Visit] = {}
    hits, lines = Counter[str](), list[str]()
    for state, _, passed in walk(reader):
        for moment, visit in passed:
            function = visit.function
            assert function is not None
            hits[at := f"{function.name}:{moment}"] += 1
            if moment == ENTRY:
                if function.module and (function in wanted if names else len(chosen) < _MOST_FUNCTIONS):
                    chosen.setdefault(function.name, visit)
            elif chosen.get(function.name) is visit:
                lines += ["", "[[expect]]", f"at = {_quoted(at)}", *[f"hit = {hits[at]}"] * (hits[at] > 1)]
                lines += _claims(moment, visit, function, Stack(state.copy()))
    if not lines:
        raise errors.BadOption("--function", "the run got through the prologue of no such function")
    heading = f"# What a run of {_quoted(reader.run.start.program)} did. Edit it, or keep it as a test."
    return "\n".join((heading, f"bits = {reader.run.abi.bits}", *lines, ""))


def _claims(moment: str, visit: Visit, function: Function, stack: Stack) -> Iterator[str]:
    abi, values = function.abi, stack.state.registers
    moved = abi.signed(values[SP] - visit.registers[ENTRY][SP])
    # A realigned frame's distance from its RET may change with the size of the environment.
    steady = moved >= 0 or not function.survey.realignment
    registers = {
        abi.registers[SP]: _quoted(f"entry{moved:+}" if moved else "entry") if steady else '"<entry"'
    }
    if moment == RETURN and function.result.kind in INTEGERS:
        result = int.from_bytes(values[AX].to_bytes(abi.word, "little")[:4], "little", signed=True)
        if function.result.size >= 4 and abs(result) < _STEADY:
            registers["eax"] = str(result)
    yield f"registers = {_inline(registers)}"
    if moment == READY:
        yield from _layout(stack[-1], steady)
    elif moment == EXIT and (found := dict(_numbers(stack))):
        yield f"variables = {_inline(found)}"


def _layout(frame: Frame, steady: bool) -> Iterator[str]:
    terms = notation.terms(frame)
    if steady and 0 < len(terms) <= _MOST_SLOTS and all(WORD.fullmatch(each.name) for each in terms):
        yield f"frame = {_quoted(notation.notation(frame))}"
    named = [each for each in frame.slots if each.offset and each.kind != slots.PADDING]
    kept = [each for each in named if WORD.fullmatch(notation.short_name(each))][:_MOST_SLOTS]
    if not steady:
        kept = [each for each in kept if each.kind not in (slots.RETURN_ADDRESS, slots.PARAMETER)]
    if kept:
        yield "[expect.stack]"
        yield from (f"{_quoted(each.offset or '')} = {_quoted(notation.short_name(each))}" for each in kept)


def _numbers(stack: Stack) -> Iterator[tuple[str, str]]:
    for slot in stack[-1].slots[:_MOST_SLOTS]:
        if (
            slot.name
            and slot.kind in (slots.LOCAL, slots.PARAMETER)
            and slot is contents.slot_named(stack, slot.name)
        ):
            number = contents.whole_number(slot)
            if number is not None and abs(number) < _STEADY and slot.points_to is None:
                yield slot.name, str(number)


def _inline(table: dict[str, str]) -> str:
    keys = (key if key.isascii() and key.isidentifier() else _quoted(key) for key in table)
    return (
        "{ " + ", ".join(f"{key} = {value}" for key, value in zip(keys, table.values(), strict=True)) + " }"
    )


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too, apart from DEL and halves of a pair."""
    return json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False).replace("\x7f", "\\u007f")
