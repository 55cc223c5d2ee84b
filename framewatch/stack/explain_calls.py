"""Explain the steps at which a frame begins or ends, or a library runs."""

from framewatch.abi import AX, DX, PC, SP
from framewatch.binary import libc
from framewatch.binary.instruction import Flow
from framewatch.binary.types import INTEGERS, Type
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import pointers, slots, values
from framewatch.stack.frames import Stack
from framewatch.stack.operands import Operands
from framewatch.trace import facts
from framewatch.trace.facts import LibraryCall
from framewatch.trace.state import State

_SHOWN_PARAMETERS = 4


def arrival(stack: Stack) -> Phrase:
    """A step that no instruction of the program's led to."""
    state = stack.state
    if not state.calls or not state.record.entered:
        return phrase("do.resume", _where(stack))
    entry, name, sp = state.calls[-1].entry, _signature(stack), state.run.abi.registers[SP]
    if entry.interrupted_sp is not None:
        return phrase("do.signal", entry.name or "", name)
    if state.n:
        return phrase("do.called_by_library", name)
    return phrase("do.entry_point" if entry.return_address is None else "do.enter", name, sp)


def transfer(step: Operands) -> Phrase:
    it, after = step.it, step.after
    record = after.state.record
    if it.flow is Flow.RETURN:
        said = _return(step)
    elif record.library:
        said = _library(step, record.library)
    elif it.flow is Flow.CALL and step.program.is_thunk(it.target):
        return phrase("do.thunk", step.pc)
    elif it.flow is Flow.CALL:
        back = pointers.target(after, it.end, slots.RETURN_ADDRESS) or ""
        return phrase("do.call", _signature(after), phrase("valued", step.abi.hex(it.end), back))
    elif record.entered and record.entered[-1].kind == facts.JUMPED:
        return phrase("do.tail_call", _signature(after))
    else:
        said = (
            phrase("do.unwound", record.dropped, _where(after))
            if record.dropped
            else phrase("sentence", phrase("do.other", it.mnemonic))
        )
    entry = record.entered[-1] if record.entered else None
    if entry and entry.interrupted_sp is not None:
        return phrase("then", said, phrase("do.signal", entry.name or "", _signature(after)))
    if entry and entry.kind in (facts.CALLED_BACK, facts.CALLED):
        return phrase("then", said, phrase("do.calls_back", _signature(after)))
    return said


def _return(step: Operands) -> Phrase:
    abi, before = step.abi, step.before.state
    back, entry = before.word(before.registers[SP]), before.calls[-1].entry if before.calls else None
    if entry is None or entry.return_address != back:
        damaged = entry is not None and entry.return_slot == before.registers[SP]
        return phrase(
            "do.return_damaged" if damaged else "do.return_astray", step.pointer(back), step.pc, step.sp
        )
    said = phrase("do.return", abi.hex(back), step.pc, pointers.target(step.after, back) or abi.hex(back))
    if (pops := step.it.sp_change - abi.word) > 0:
        said = phrase("then", said, phrase("do.callee_cleans", pops))
    kind = step.before.activation(len(step.before) - 1).function.result
    result = None if step.after.state.record.library else _result(kind, before)
    return phrase("then", said, phrase("do.result", *result)) if result else said


def _result(kind: Type, state: State) -> tuple[str, str] | None:
    """A scalar's value, and where the System V ABI returns it."""
    abi, names = state.run.abi, state.run.abi.registers
    if kind.kind == "float" and kind.size in (4, 8):
        if abi.argument_registers:
            return values.real(state.floats[10 : 10 + kind.size]), "xmm0"
        return values.narrowed(state.floats[:10], kind.size), "st0"
    if kind.kind not in (*INTEGERS, "pointer") or not 0 < kind.size <= 2 * abi.word:
        return None
    data = b"".join(state.registers[n].to_bytes(abi.word, "little") for n in (AX, DX))[: kind.size]
    where = f"{names[DX]}:{names[AX]}" if kind.size > abi.word else names[AX] if kind.size > 4 else "eax"
    return values.rendered(kind, data, b"\1") or "", where


def _library_result(name: str, state: State) -> tuple[str, str]:
    abi, kind = state.run.abi, libc.RESULTS.get(name)
    whole = values.number_text(state.registers[AX].to_bytes(abi.word, "little")), abi.registers[AX]
    return (kind and _result(kind, state)) or whole


def _library(step: Operands, call: LibraryCall) -> Phrase:
    state = step.after.state
    name = call.name.removeprefix(facts.SYSCALL)
    shown, kind = _call_text(step, name, call), "syscall" if step.it.flow is Flow.SYSCALL else "library"
    jumps, calls = step.it.flow is Flow.JUMP, step.before.state.calls
    dropped = [each.entry.kind for each in calls[len(calls) - state.record.dropped :]]
    if call.returned and len(dropped) - dropped.count(facts.IN_LIBRARY) > jumps:
        return phrase("do.library_unwinds", shown, len(dropped), _where(step.after))
    if call.returned and jumps and len(dropped) > 1:
        return phrase("do.library_tail", shown, _where(step.after))
    if not call.returned:
        return phrase(f"do.{kind}_running", shown)
    elsewhere = state.registers[PC] != step.it.end or name in libc.NEVER_RETURN
    if step.it.flow is Flow.CALL and elsewhere and not state.record.entered:
        return phrase("do.library_resumes", shown, _where(step.after))
    result, where = _library_result(libc.usual_name(name), state)
    said = phrase(f"do.{kind}", shown, where, result)
    wrote: list[Words] = [
        phrase("wrote", size, pointers.target(step.after, at) or hex(at)) for at, size in call.wrote
    ]
    return phrase("then", said, phrase("do.wrote", listed(wrote[:_SHOWN_PARAMETERS]))) if wrote else said


def _call_text(step: Operands, name: str, call: LibraryCall) -> Words:
    """`read(0, buf, 256)`, where the function is one that we know."""
    usual = libc.usual_name(name)
    if usual not in libc.SIGNATURES or not call.arguments or name.endswith("_chk"):
        return name
    shown: list[Words] = []
    for letter, number in zip(libc.SIGNATURES[usual], call.arguments, strict=False):
        found, word = step.before.find(number), step.abi.word
        if letter == ".":
            shown.append("…")
        elif letter in "in":
            shown.append(values.number_text(number.to_bytes(word, "little")[: 4 if letter == "i" else word]))
        elif found:
            shown.append(pointers.part_of(found[1], number, 0))
        else:
            text = pointers.text_at(step.before, number, certain=True) if letter == "s" else None
            shown.append(text or step.program.name_at(number) or hex(number))
    return phrase("call", usual, listed(shown))


def _signature(stack: Stack) -> Words:
    """`SUM(a=1, b=2)`, for a function that has just been entered."""
    frame = stack[-1]
    call = stack.activation(len(stack) - 1)
    debug = None if call.library else call.function.debug
    given = {
        slot.name: slot.value for slot in frame.slots if slot.kind == slots.PARAMETER and not slot.inlined
    }
    names = [each.name for each in debug.variables if each.parameter and not each.inlined] if debug else []
    if not names:
        return frame.function
    values_ = ((name, given.get(name) or "?") for name in names[:_SHOWN_PARAMETERS])
    shown = [f"{name}={value if len(value) < 24 else '…'}" for name, value in values_]
    return phrase("call", frame.function, ", ".join(shown + ["…"] * (len(names) > len(shown))))


def _where(stack: Stack) -> Words:
    pc = stack.state.registers[PC]
    return pointers.target(stack, pc) or stack.state.run.abi.hex(pc)
