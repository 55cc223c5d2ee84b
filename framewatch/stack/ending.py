"""Say how a run ended, and for a crash, why."""

from typing import NamedTuple

from framewatch.abi import PC, SP, STACK_ALIGNMENT
from framewatch.binary.instruction import Flow, Instruction, Memory, Register
from framewatch.binary.program import mapping_at
from framewatch.phrase import Phrase, Words, phrase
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
    if address is None:
        return _protection(end, pc, stack)
    mapped, sp = mapping_at(state.mappings, address), state.registers[SP]
    if address == pc:
        return phrase("crash.not_code" if mapped else "crash.unmapped_code", pointers.described(stack, pc))
    if stack and not state.astray and sp - _NEAR_SP < address <= state.calls[-1].entry.return_slot:
        return phrase("crash.exhausted", len(stack))
    return phrase("crash.forbidden" if mapped else "crash.unmapped", _touched(stack, pc, address))


def _protection(end: End, pc: int, stack: Stack) -> Phrase | None:
    """A general protection fault names no address, so the instruction or the library call must tell."""
    state, abi = stack.state, stack.state.run.abi
    registers, it = state.registers, state.run.program.instruction(pc)
    if end.library and state.calls:
        entered = state.calls[-1].entry.return_slot + abi.word
        if abi.bits == 64 and entered % STACK_ALIGNMENT:
            return phrase("crash.misaligned", end.library, entered % STACK_ALIGNMENT)
    elif pc == registers[PC]:
        for address in (each.address(registers, abi) for each in _accesses(it)):
            if not _canonical(address):
                return phrase("crash.not_canonical", _touched(stack, pc, address))
        if (target := _destination(it, stack)) is not None and not _canonical(target):
            return phrase("crash.return", pointers.described(stack, target), it.mnemonic)
    return phrase("crash.protection") if abi.bits == 64 else None


def _touched(stack: Stack, pc: int, address: int) -> Words:
    """The address of a bad access. What the input supplied is the register that it was worked out from."""
    state, abi = stack.state, stack.state.run.abi
    own = _accesses(state.run.program.instruction(pc)) if pc == state.registers[PC] else []
    last = state.run.instruction(state.record.site)
    for access in own:
        if access.base in (None, abi.sp) or access.address(state.registers, abi) != address:
            continue
        assert access.base is not None
        name, base = abi.registers[access.base], state.registers[access.base]
        adjusted = name in last.written and not last.mnemonic.startswith(("mov", "pop", "leave"))
        if base == address:
            return pointers.described(stack, address, adjusted)
        through = name, pointers.described(stack, base, adjusted)
        return phrase("crash.through", pointers.described(stack, address, computed=True), *through)
    handed = state.record.library.arguments if state.record.library and not own else ()
    return pointers.described(stack, address, computed=address not in handed)


def _accesses(it: Instruction) -> list[Memory]:
    return [each for each in (*it.loads, *it.stores) if not each.thread_local]


def _destination(it: Instruction, stack: Stack) -> int | None:
    """Where a `ret` or an indirect call or jump is about to go, if that was recorded."""
    state = stack.state
    if it.flow is Flow.RETURN:
        return state.word(state.registers[SP])
    match it.operands if it.flow in (Flow.CALL, Flow.JUMP) else ():
        case (Register() as register,):
            return register.value(state.registers)
        case (Memory() as place,) if stack.find(address := place.address(state.registers, state.run.abi)):
            return state.word(address)
    return None


def _canonical(address: int) -> bool:
    return address >> 47 in (0, (1 << 17) - 1)
