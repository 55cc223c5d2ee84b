"""One plain sentence on what an instruction did, with the actual values."""

from collections.abc import Callable

from framewatch.abi import AX, CX, DX, FLAGS, PC, Registers
from framewatch.binary.instruction import Flow, Memory, Register
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import contents, explain_calls, explain_room, pointers, slots
from framewatch.stack.frames import Stack
from framewatch.stack.operands import Operands

_ARITHMETIC = {
    **{name: name for name in ("add", "sub", "and", "or", "xor", "shl", "shr", "adc", "sbb")},
    "imul": "mul",
    "sal": "shl",
    "sar": "shr",
    "pxor": "xor",
    "xorps": "xor",
    **{name + size: name for name in ("add", "sub", "mul", "div") for size in ("ss", "sd")},
}
_CONDITIONS = {
    **dict.fromkeys(("e", "z"), "equal"),
    **dict.fromkeys(("ne", "nz"), "unequal"),
    "l": "less",
    "le": "at_most",
    "g": "greater",
    "ge": "at_least",
    "s": "negative",
    "ns": "not_negative",
    "b": "below",
    "be": "not_above",
    "a": "above",
    "ae": "not_below",
    "loop": "nonzero",
}
_OF_REALS = {"below": "less", "not_above": "at_most", "above": "greater", "not_below": "at_least"}
_UNORDERED = 4
"""The parity flag, which says that one of the two was a NaN."""
_SINCE_COMPARISON = 4
_MOVES = "mov movzx movsx movsxd movss movsd movd movq movaps movapd movups movupd movdqa movdqu"
_WIDENS = {"cdqe": "rax", "cwde": "eax", "cbw": "ax", "cdq": "edx", "cqo": "rdx", "cwd": "dx"}


def explain(before: Stack | None, after: Stack) -> Phrase:
    """`before` is None at step 0."""
    record = after.state.record
    if before is None or not record.site:
        return explain_calls.arrival(after)
    it = after.state.run.instruction(record.site)
    step = Operands(it, before, after)
    if record.library or it.flow in (Flow.CALL, Flow.RETURN) or record.entered or record.dropped:
        return explain_calls.transfer(step)
    if step.sp in it.written and (said := explain_room.sp_move(step)):
        return said
    if it.repeats:
        return _repeat(step)
    if it.flow in (Flow.BRANCH, Flow.JUMP):
        return _jump(step)
    return _BY_MNEMONIC.get(it.mnemonic, _other)(step)


def _move(step: Operands) -> Phrase:
    if (
        len(step.it.operands) != 2
        or isinstance(step.it.operands[0], type(step.it.operands[1]))
        and isinstance(step.it.operands[0], Memory)
    ):
        return _other(step)
    to, source = step.it.operands
    if isinstance(to, Memory):
        return _store(step, to)
    if isinstance(source, int):
        target = step.constant_at(source)
        return phrase(
            "do.put", phrase("valued", step.new(to), target) if target else step.new(to), step.name(to)
        )
    if isinstance(source, Register):
        if isinstance(to, Register) and (to.name, source.name) == (step.bp, step.sp) and step.after:
            call = step.after.activation(len(step.after) - 1)
            if call.frame_pointer is not None:
                return phrase("do.set_frame", step.old(source), step.bp, call.name)
        return phrase("do.copy", step.old(source), step.name(to))
    found = step.place(source)
    since = found[1].since if found and found[1].kind == slots.LOCAL else 0
    unset = since and max(step.after.state.packed_marks(step.address(source), source.size)) < since
    if found and unset and not contents.was_lent(found[1], step.after.state):
        return phrase("do.load_unset", step.new(to), step.name(source), step.name(to))
    value = (source.size == to.size and step.value(source, step.before)) if isinstance(to, Register) else None
    return phrase("do.load", value or step.new(to), step.name(source), step.name(to))


def _store(step: Operands, to: Memory) -> Phrase:
    found, source = step.place(to), step.it.operands[-1]
    said = phrase("do.store", step.new(to), step.name(to))
    if found is None:
        return said
    depth, place = found
    call = step.after.activation(depth)
    if step.it.address in call.function.survey.set_up and isinstance(source, Register):
        if place.kind == slots.CANARY:
            return phrase("do.canary", step.new(to))
        said = phrase("do.spill", step.new(to), source.name, step.name(to))
    framed = to.base is not None and step.abi.registers[to.base] in (step.sp, step.bp)
    below = framed and call.callee is None and step.address(to) < call.floor
    return phrase("then", said, phrase("do.red_zone", step.sp)) if below else said


def _lea(step: Operands) -> Phrase:
    to, source = step.it.operands
    assert isinstance(source, Memory)
    address = step.address(source)
    call = step.after.activation(len(step.after) - 1) if step.after else None
    if (
        call
        and call.function.survey.realignment
        and address == call.slot + step.abi.word
        and call.in_prologue
    ):
        return phrase("do.argument_pointer", step.abi.hex(address), step.name(to))
    text = None if step.place(source) else pointers.text_at(step.after, address, certain=False)
    if target := text or (address > 0xFFFF and pointers.target(step.after, address)):
        return phrase("do.address", target, step.abi.hex(address), step.name(to))
    return phrase("do.compute", step.new(to), step.name(to))


def _arithmetic(step: Operands) -> Phrase:
    operands, operation = step.it.operands, _ARITHMETIC[step.it.mnemonic]
    if len(operands) == 1:
        return _other(step)
    if operation in ("xor", "sub") and operands[0] == operands[1]:
        return phrase("do.zero", step.name(operands[0]))
    said = phrase("do." + operation, step.old(operands[-2]), step.old(operands[-1]))
    return phrase("so", said, _now(step))


def _divide(step: Operands) -> Phrase:
    divisor = step.it.operands[0]
    if isinstance(divisor, int) or divisor.size < 4:
        return _other(step)
    bits, names = 8 * divisor.size, ("eax", "edx") if divisor.size == 4 else ("rax", "rdx")

    def number(registers: Registers, *parts: int) -> int:
        data = b"".join((registers[n] % (1 << bits)).to_bytes(divisor.size, "little") for n in parts)
        return int.from_bytes(data, "little", signed=step.it.mnemonic == "idiv")

    old, new = step.before.state.registers, step.after.state.registers
    dividend = phrase("valued", f"{names[1]}:{names[0]}", number(old, AX, DX))
    return phrase(
        "do.divide", dividend, step.old(divisor), number(new, AX), names[0], number(new, DX), names[1]
    )


def _unary(step: Operands) -> Phrase:
    return phrase("so", phrase("do." + step.it.mnemonic, step.old(step.it.operands[0])), _now(step))


def _now(step: Operands) -> Phrase:
    return phrase("now", step.name(step.it.operands[0]), step.new(step.it.operands[0]))


def _compare(step: Operands) -> Phrase:
    left, right = step.it.operands
    if step.it.mnemonic == "test":
        return phrase("do.test_zero" if left == right else "do.test", step.old(left), step.old(right))
    return phrase("do.cmp", step.old(left), step.old(right))


def _jump(step: Operands) -> Phrase:
    it, pc = step.it, step.after.state.registers[PC]
    where = step.program.name_at(pc) or step.abi.hex(pc)
    if it.flow is Flow.JUMP:
        return phrase("do.jump", where)
    condition = _CONDITIONS.get(it.mnemonic.removeprefix("j"))
    if condition in _OF_REALS and _compared_reals(step):
        condition = None if step.before.state.registers[FLAGS] & _UNORDERED else _OF_REALS[condition]
    test: Words = phrase("if." + condition) if condition else phrase("if.other", it.mnemonic)
    said = phrase("do.fall_through", test) if pc == it.end != it.target else phrase("do.branch", test, where)
    if it.mnemonic != "loop":
        return said
    return phrase("then", phrase("do.count", step.abi.registers[CX], step.after.state.registers[CX]), said)


def _compared_reals(step: Operands) -> bool:
    """Whether the flags come from a floating-point comparison, which sets them as an unsigned one does."""
    function, it = step.program.function_at(step.it.address), step.it
    for _ in range(_SINCE_COMPARISON):
        it = step.program.instruction(function.survey.came_from.get(it.address, 0) if function else 0)
        if it.mnemonic != "fstp" and it.flow is not Flow.BRANCH:
            break
    return "comi" in it.mnemonic


def _repeat(step: Operands) -> Phrase:
    stores = [(address, data) for address, data, _ in step.after.state.record.writes[:1] if step.it.stores]
    if not stores:
        return _other(step)
    address, data = stores[0]
    return phrase(
        "do.fill" if "stos" in step.it.mnemonic else "do.copy_block", len(data), step.pointer(address)
    )


def _fstore(step: Operands) -> Phrase:
    to = step.it.operands[0]
    return phrase("do.fstore", step.new(to), step.name(to)) if isinstance(to, Memory) else _other(step)


def _other(step: Operands) -> Phrase:
    """Whatever it is, say what it changed."""
    abi, old, new = step.abi, step.before.state.registers, step.after.state.registers
    changes: list[Words] = []
    for name in abi.shown:
        if name in step.it.written and old[abi.index(name)] != new[abi.index(name)]:
            changes.append(phrase("now", name, step.new(Register(name, name, abi.index(name), abi.word, 0))))
    changes += [phrase("now", step.name(each), step.new(each)) for each in step.it.stores]
    said = phrase("do.other", step.it.mnemonic)
    return phrase("so", said, listed(changes)) if changes else phrase("sentence", said)


_BY_MNEMONIC: dict[str, Callable[[Operands], Phrase]] = {
    **dict.fromkeys(_MOVES.split(), _move),
    **dict.fromkeys(_ARITHMETIC, _arithmetic),
    **dict.fromkeys(("inc", "dec", "neg", "not"), _unary),
    **dict.fromkeys(("cmp", "test", "comiss", "comisd", "ucomiss", "ucomisd"), _compare),
    **dict.fromkeys(("fst", "fstp", "fistp"), _fstore),
    **dict.fromkeys(_WIDENS, lambda step: phrase("do.widen", _WIDENS[step.it.mnemonic])),
    **dict.fromkeys(("endbr32", "endbr64"), lambda step: phrase("do.endbr")),
    **dict.fromkeys(("div", "idiv"), _divide),
    "lea": _lea,
    "nop": lambda step: phrase("do.nop"),
    "fld": lambda step: phrase("do.fload", step.old(step.it.operands[-1])),
}
