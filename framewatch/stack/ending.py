"""Say how a run ended, and for a crash, why."""

from typing import NamedTuple

from framewatch.abi import PC, SP
from framewatch.binary.instruction import Flow
from framewatch.binary.program import mapping_at
from framewatch.phrase import Phrase, phrase
from framewatch.stack import pointers
from framewatch.stack.frames import Stack
from framewatch.trace.facts import End, Finding

_NEAR_SP = 1 << 16
_CAUSES = {"SIGFPE": "crash.arithmetic", "SIGILL": "crash.instruction", "SIGABRT": "crash.abort"}


class Ending(NamedTuple):
    reason: str
    """exit, signal, returned, exec, limit or unfinished."""
    steps: int
    explanation: Phrase
    exit_code: int | None
    signal: str | None
    pc: int | None
    """Where the signal struck."""
    path: str | None
    """Of the program that `exec` ran."""
    findings: tuple[Finding, ...]
    """Of an instruction that faulted, and so made no step."""


def ending(end: End, stack: Stack) -> Ending:
    """`stack` is that of the last step."""
    said = _explain(end, stack)
    return Ending(end.reason, end.steps, said, end.exit_code, end.signal, end.pc, end.path, end.findings)


def _explain(end: End, stack: Stack) -> Phrase:
    if end.reason != "signal":
        return phrase("end." + end.reason, end.path or end.exit_code or 0, end.steps - 1)
    state, signal = stack.state, end.signal or ""
    if end.pc is None:
        return phrase("end.killed", signal)
    where = end.library or state.run.program.name_at(end.pc) or state.run.abi.hex(end.pc)
    said = phrase("end.signal", signal, where)
    cause = _fault(end, end.pc, stack) if signal in ("SIGSEGV", "SIGBUS") else None
    cause = cause or (phrase(_CAUSES[signal]) if signal in _CAUSES else None)
    return phrase("then", said, cause) if cause else said


def _fault(end: End, pc: int, stack: Stack) -> Phrase | None:
    state, address = stack.state, end.fault_address
    abi, sp = state.run.abi, state.registers[SP]
    it = state.run.program.instruction(pc)
    if address == pc:
        key = "crash.not_code" if mapping_at(state.mappings, pc) else "crash.unmapped_code"
        return phrase(key, pointers.described(stack, pc))
    growing = (
        address is not None and bool(stack) and sp - _NEAR_SP < address <= state.calls[-1].entry.return_slot
    )
    if growing and not state.astray:
        return phrase("crash.exhausted", len(stack))
    if address is not None:
        key = "crash.forbidden" if mapping_at(state.mappings, address) else "crash.unmapped"
        return phrase(key, pointers.described(stack, address))
    if pc == state.registers[PC] and it.flow is Flow.RETURN and not _canonical(state.word(sp)):
        return phrase("crash.return", pointers.described(stack, state.word(sp)))
    if pc == state.registers[PC] and it.mnemonic == "leave" and not _canonical(state.registers[abi.bp]):
        return phrase("crash.leave", pointers.described(stack, state.registers[abi.bp]))
    return phrase("crash.protection") if abi.bits == 64 else None


def _canonical(address: int) -> bool:
    return address >> 47 in (0, (1 << 17) - 1)
