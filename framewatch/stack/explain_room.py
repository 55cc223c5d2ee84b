"""Explain the instructions that make room on the stack, or give it back."""

import math
from collections import Counter

from framewatch.abi import SP, STACK_ALIGNMENT
from framewatch.binary.instruction import Flow, Memory, Register
from framewatch.binary.survey import Purpose
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import pointers, slots, values
from framewatch.stack.operands import Operands
from framewatch.stack.tiling import purpose_of_argument

_SAVES = {
    Purpose.SAVE_FRAME_POINTER: "do.save_frame",
    Purpose.SAVE_REGISTER: "do.save",
    Purpose.SAVE_ARGUMENT_POINTER: "do.save_argument_pointer",
    Purpose.COPY_RETURN_ADDRESS: "do.copy_return",
}
_LOWERS: dict[Purpose | None, str] = {
    Purpose.RESERVE: "do.reserve",
    Purpose.ALIGN_CALL: "do.align_call",
    Purpose.ALLOCATE: "do.allocate",
}


def sp_move(step: Operands) -> Phrase | None:
    """None where no frame is live, or where the stack pointer is just another operand."""
    it = step.it
    if not step.after or not step.before:
        return None
    if it.mnemonic == "leave":
        return _leave(step)
    if it.mnemonic == "enter":
        return phrase("do.enter_frame", step.sp, step.bp, -it.sp_change - step.abi.word)
    if it.mnemonic in ("pusha", "pushad", "popa", "popad"):
        return phrase("do.push_all" if it.sp_change < 0 else "do.pop_all", step.sp, abs(it.sp_change))
    if it.sp_change:
        return _push(step) if it.sp_change < 0 else _pop(step)
    call = step.after.activation(len(step.after) - 1)
    role = call.function.survey.roles.get(it.address)
    if step.after.state.astray or step.before.state.astray:
        return phrase(
            "do.leap", step.sp, pointers.described(step.after, step.after.state.registers[SP], True)
        )
    if role and role.purpose is Purpose.REALIGN and isinstance(mask := it.operands[-1], int):
        return phrase("do.realign", step.sp, -step.abi.signed(mask), -step.rise)
    if step.rise < 0:
        below = step.after.find(call.floor)
        for_argument = (
            role and role.purpose is Purpose.ALIGN_CALL and below and below[1].kind == slots.ARGUMENT
        )
        key = "do.room_for_argument" if for_argument else _LOWERS.get(role and role.purpose, "do.lower")
        key = "do.repay" if it.address in call.function.survey.repayments else key
        detail = call.alignment_at(role) if role and key == "do.align_call" else call.name
        return phrase(key, step.sp, -step.rise, detail)
    return _release(step) if step.rise else None


def _push(step: Operands) -> Phrase:
    it, call, state = step.it, step.after.activation(len(step.after) - 1), step.after.state
    role, size = call.function.survey.roles.get(it.address), -it.sp_change
    pushed = values.untyped(state.record.writes[0][1], b"\1" * size, size) if state.record.writes else None
    source = it.operands[0] if it.mnemonic == "push" else None
    what: Words = pushed or phrase("operand.unrecorded")
    if isinstance(source, Register | Memory):
        what = phrase("valued", step.name(source), what)
    elif source is not None and (target := step.constant_at(source)):
        what = phrase("valued", what, target)
    if it.mnemonic == "call":
        return phrase("do.call_next", what)
    if role and role.purpose in _SAVES:
        return phrase(_SAVES[role.purpose], what, call.name, step.bp, step.sp)
    if role and role.purpose is Purpose.ARGUMENT:
        return phrase("do.push_argument", what, purpose_of_argument(call, role), step.sp, size)
    if role and role.purpose is Purpose.RESERVE:
        return phrase("do.reserve", step.sp, size, call.name)
    if role and role.purpose is Purpose.ALIGN_CALL:
        return phrase("do.align_call", step.sp, size, call.alignment_at(role))
    return phrase("do.push", what, step.sp, size)


def _pop(step: Operands) -> Phrase | None:
    if step.it.mnemonic != "pop":
        return None
    to, found = step.it.operands[0], step.before.find(step.before.state.registers[SP])
    kind = found[1].kind if found else None
    popped, name = (step.new(to), step.name(to), step.sp, step.it.sp_change), step.name(to)
    if found and kind == slots.SAVED_REGISTER and found[1].name != name:
        return phrase("then", phrase("do.pop", *popped), phrase("do.pop_other", found[1].name or ""))
    pointer = step.before.activation(len(step.before) - 1).frame_pointer
    last = name == step.bp and step.program.instruction(step.it.end).flow is Flow.RETURN
    if last and pointer and (above := pointer - step.before.state.registers[SP]) > 0:
        return phrase("then", phrase("do.pop", *popped), phrase("do.pop_missed", above))
    key = {slots.SAVED_FRAME_POINTER: "do.pop_frame", slots.SAVED_REGISTER: "do.restore"}.get(
        kind or "", "do.pop"
    )
    return phrase(key, *popped)


def _leave(step: Operands) -> Phrase:
    abi, old, new = step.abi, step.before.state.registers, step.after.state.registers
    if step.after.state.astray:
        return phrase("do.leave_astray", step.sp, step.bp, step.pointer(old[abi.bp]), abi.hex(new[abi.bp]))
    return phrase("do.leave", step.sp, step.bp, step.rise - abi.word, abi.hex(new[abi.bp]))


def _release(step: Operands) -> Phrase:
    """Name what goes, since `add esp, 0x10` often removes more than was pushed."""
    low, high = step.before.state.registers[SP], step.after.state.registers[SP]
    call = step.before.activation(len(step.before) - 1)
    sizes = Counter[str]()
    for place in step.before.tiling(call.depth).placed:
        if (size := min(place.end, high) - max(place.start, low)) > 0:
            aligning = place.note is not None and place.note.key in ("padding.call", "padding.realign")
            sizes["arguments" if place.kind == slots.ARGUMENT else "alignment" if aligning else "frame"] += (
                size
            )
    source = step.it.operands[-1]
    if (
        step.it.restores_sp
        and call.function.survey.realignment
        and high == call.slot
        and isinstance(source, Memory)
    ):
        return phrase("do.unalign", step.sp, step.abi.registers[source.base or 0])
    last = step.program.instruction(call.function.survey.came_from.get(step.it.address, 0))
    ends = "frame" in sizes and (
        last.flow is not Flow.CALL or call.function.phases.get(step.it.address) == "epilogue"
    )
    if "arguments" not in sizes or step.it.restores_sp or ends:
        return phrase("do.release", step.sp, step.rise)
    popped = (step.program.callee_pops(last) or 0) if last.flow is Flow.CALL else 0
    alignment = math.gcd(low - popped, STACK_ALIGNMENT)
    parts: list[Words] = [phrase("gone." + kind, size, alignment) for kind, size in sizes.items()]
    callee = (last.flow is Flow.CALL and step.program.callee_name(last)) or phrase("callee.unknown")
    return phrase("do.clean_up", callee, step.sp, step.rise, listed(parts, "and"))
