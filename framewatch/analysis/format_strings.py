"""Which `%N$` of a printf-family call reaches each slot."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from framewatch.abi import SP, Abi
from framewatch.binary import libc
from framewatch.binary.dwarf import Line
from framewatch.binary.instruction import Flow, Instruction
from framewatch.binary.program import Program
from framewatch.phrase import Phrase, phrase
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Frame, Slot
from framewatch.stack.step import Step
from framewatch.trace.facts import LibraryCall

_FORMATS = libc.PRINTF_FORMAT | {"asprintf": 1}
_FORTIFY_ARGUMENTS = {"sprintf": 2, "snprintf": 2}
"""That a `_chk` variant takes before its format, where that is not the flag alone."""
_MOST_FRAMES = 16


class Reach(NamedTuple):
    """`%first$` to `%last$` read this slot, which starts `skip` bytes into the first of them."""

    function: str
    slot: Slot
    first: int
    last: int
    skip: int


class FormatCall(NamedTuple):
    callee: str
    location: str
    line: Line | None
    observed: bool
    registers: tuple[str, ...]
    """That `%1$`, `%2$` and so on read, before the stack."""
    reaches: tuple[Reach, ...]
    """From high addresses to low."""
    remarks: tuple[Phrase, ...]


def format_position(name: str) -> int | None:
    """Among the arguments of a function of the printf family; None for any other."""
    usual = libc.usual_name(name).removeprefix("v")
    if usual not in _FORMATS:
        return None
    return _FORMATS[usual] + name.endswith("_chk") * _FORTIFY_ARGUMENTS.get(usual, 1)


def format_call(step: Step) -> FormatCall | None:
    """For a step that calls a function of the printf family."""
    library = step.state.record.library
    if step.before is None or step.instruction is None or library is None:
        return None
    return observed_call(step.before, step.instruction, library)


def observed_call(before: Stack, call: Instruction, library: LibraryCall) -> FormatCall | None:
    """`before` is the stack as the call is about to be made."""
    state, position = before.state, format_position(library.name)
    if position is None or not library.arguments:
        return None
    abi = state.run.abi
    registers, start = _first_arguments(abi, position, call, state.registers[SP])
    if _takes_list(library.name):
        registers, start = (), library.arguments[position + 1]
        if abi.argument_registers:  # a va_list says how many registers are spent (AMD64 supplement, 3.5.7)
            spent = state.word(start) & 0xFFFFFFFF
            registers, start = abi.argument_registers[spent // abi.word :], state.word(start + abi.word)
    frames = before[-_MOST_FRAMES:]
    return _described(state.run.program, call, library.name, registers, start, frames, observed=True)


def unobserved_call(program: Program, call: Instruction, sp: int, frame: Frame) -> FormatCall | None:
    """From the code alone, which tells of the calling frame and of no other."""
    name = program.callee_name(call) or ""
    if (position := format_position(name)) is None or _takes_list(name):
        return None
    registers, start = _first_arguments(program.abi, position, call, sp)
    return _described(program, call, name, registers, start, [frame], observed=False)


def _takes_list(name: str) -> bool:
    return libc.usual_name(name).startswith("v")


def _first_arguments(abi: Abi, position: int, call: Instruction, sp: int) -> tuple[tuple[str, ...], int]:
    """The registers after the format's, and the address of the first argument on the stack after it."""
    words = max(position + 1 - len(abi.argument_registers), 0) + (call.flow is not Flow.CALL)
    return abi.argument_registers[position + 1 :], sp + words * abi.word


def _described(
    program: Program,
    call: Instruction,
    name: str,
    registers: tuple[str, ...],
    start: int,
    frames: Iterable[Frame],
    observed: bool,
) -> FormatCall:
    reaches = tuple(_reaches(frames, start, len(registers) + 1, program.abi.word))
    remarks = [phrase("format.fortified")] * name.endswith("_chk")
    remarks += [phrase("format.unobserved")] * (not observed)
    where, line = program.name_at(call.address) or hex(call.address), program.line_at(call.address)
    return FormatCall(libc.usual_name(name), where, line, observed, registers, reaches, tuple(remarks))


def _reaches(frames: Iterable[Frame], start: int, number: int, word: int) -> Iterator[Reach]:
    for frame in frames:
        for slot in frame.slots:
            if slot.address is not None and slot.address + slot.size > start:
                first, skip = divmod(max(slot.address - start, 0), word)
                last = (slot.address + slot.size - 1 - start) // word
                yield Reach(frame.function, slot, number + first, number + last, skip)
