"""Sort the differences in a model's layout into broken rules and a compiler's choices."""

from itertools import pairwise

from framewatch.analysis.check.emulator import ModelSlot
from framewatch.analysis.check.outcome import CHOICE, REFUTED
from framewatch.analysis.check.pairing import NAMELESS, Pairing
from framewatch.analysis.notation import DUMMY, short_name
from framewatch.phrase import Words, listed, phrase
from framewatch.stack import slots
from framewatch.stack.slots import Slot

_WORDS = (4, 8)
_EXTRAS = (slots.CANARY, slots.SAVED_REGISTER, slots.RETURN_ADDRESS_COPY, slots.TEMPORARY)


def grows_up(frames: list[Pairing]) -> bool:
    """If so, it is the one difference reported, since every other place follows from it."""
    for caller, callee in pairwise(frames):
        outer, inner = ([slot.address for slot in each.named.values()] for each in (caller, callee))
        if outer and inner and min(inner) > max(outer):
            callee.wrong(callee.pairs[0].model, "direction")
            return True
    for frame in frames:
        groups = frame.variables(True), [frame.ret], [frame.sfp], frame.variables(False)
        spans = [[slot.address for slot in group if slot] for group in groups if any(group)]
        if (
            frame.ret
            and len(spans) > 2
            and all(max(first) < min(second) for first, second in pairwise(spans))
        ):
            frame.wrong(frame.ret, "direction")
            return True
    return False


def judge(frame: Pairing, sp: int | None) -> None:
    """`sp` is the model's, where it gives one for this frame."""
    _way_back(frame)
    _arguments(frame)
    _sizes(frame)
    if any(claim.verdict == REFUTED for _, claim in frame.claims):
        return
    _registers(frame)
    _order(frame)
    _gaps(frame)
    _red_zone(frame, sp)
    if not any(claim.verdict == CHOICE for _, claim in frame.claims):
        for model, real, _ in [each for each in frame.placed if not _in_place(frame, each[0], each[2])][:1]:
            frame.chosen(model, "offset", model.name, real.offset or "")


def _model_word(frame: Pairing) -> int:
    ret, sfp = frame.ret, frame.sfp
    sizes = (ret and ret.size, ret and sfp and ret.address - sfp.address)
    return next((size for size in sizes if size in _WORDS and size), frame.word)


def _way_back(frame: Pairing) -> None:
    """`call` pushes RET, so it lies below what the caller pushed and above all that the callee adds."""
    ret, sfp, locals_ = frame.ret, frame.sfp, frame.variables(False)
    if ret:
        above = [each.name for each in (sfp, *locals_) if each and each.address >= ret.address]
        below = [
            each.name
            for each in frame.variables(True)
            if each.address <= ret.address and frame.is_above_ret(each)
        ]
        if above or below:
            frame.wrong(
                ret, "return_place", phrase("model.above" if above else "model.below", (above or below)[0])
            )
            return
    if sfp and (above := [each.name for each in locals_ if each.address >= sfp.address]):
        frame.wrong(sfp, "frame_pointer_place", above[0])
    elif ret and sfp and not frame.function.survey.realignment:
        real = next((address for model, _, address in frame.placed if model is sfp), None)
        if real and ret.address - sfp.address not in (_model_word(frame), frame.call.slot - real):
            frame.wrong(sfp, "frame_pointer_gap", frame.call.slot - real, ret.address - sfp.address)


def _pushed(frame: Pairing) -> list[ModelSlot]:
    """The parameters that the model passes on the stack, in the order of their declaration."""
    floor = frame.ret or frame.sfp
    given = frame.variables(True)
    return [
        each for each in given if (each.address > floor.address if floor else each.name in frame.on_stack)
    ]


def _arguments(frame: Pairing) -> None:
    pushed = _pushed(frame)
    for first, second in pairwise(pushed):
        if first.address > second.address:
            frame.wrong(first, "argument_order", first.name, second.name)
            return
    if frame.ret and _model_word(frame) == frame.word and all(each.name in frame.on_stack for each in pushed):
        for each in pushed:
            if (ours := each.address - frame.ret.address) != frame.on_stack[each.name]:
                frame.wrong(each, "argument_place", each.name, frame.on_stack[each.name], ours)
                return


def _sizes(frame: Pairing) -> None:
    rising = sorted(frame.model.slots, key=lambda each: each.address)
    for low, high in pairwise(rising):
        if low.address + (low.size or 1) > high.address:
            frame.wrong(high, "overlap", low.name, high.name)
            return
    word = _model_word(frame)
    if frame.ret and word != frame.word:
        frame.chosen(frame.ret, "word", frame.word * 8, frame.word, word)
    for model, real in frame.pairs:
        if real is None or model.size in (None, real.size) or (real.size, model.size) == (frame.word, word):
            continue
        roomy = real.kind not in slots.CONTROL and (model.size or 0) > real.size
        (frame.chosen if roomy else frame.wrong)(model, "size", model.name, real.size, model.size or 0)


def _registers(frame: Pairing) -> None:
    moved = [
        each for each in _pushed(frame) if each.name not in frame.on_stack and not frame.is_above_ret(each)
    ]
    for each in moved:
        frame.chosen(each, "register_argument", each.name, frame.function.convention)
    for model, real in frame.pairs:
        if real and real.address is None and model not in moved:
            why = (
                phrase("label.in_register", real.register)
                if real.register
                else real.absent or real.note or ""
            )
            frame.chosen(model, "no_slot", model.name, why)


def _order(frame: Pairing) -> None:
    real = [model for model, slot, _ in frame.placed if slot.kind == slots.LOCAL]
    ours = sorted(real, key=lambda each: -each.address)
    if ours != real:
        names: list[Words] = [each.name for each in real[:12]]
        frame.chosen(next(a for a, b in zip(ours, real, strict=True) if a != b), "local_order", listed(names))


def _in_place(frame: Pairing, model: ModelSlot, address: int) -> bool:
    anchor, _, real = frame.placed[0]
    return model.address - anchor.address == address - real


def _gaps(frame: Pairing) -> None:
    """What the compiler added between the model's slots; and below them, if the model lists them all."""
    placed = frame.placed
    if not placed:
        return
    shift, paired = placed[0][0].address - placed[0][2], [real for _, real, _ in placed]
    fillers = [each for each in frame.model.slots if each.name in NAMELESS]
    others = [each for each in frame.real.slots if each.address and each not in paired]
    whole = not any(each.kind in (slots.LOCAL, slots.PARAMETER, slots.SAVED_FRAME_POINTER) for each in others)
    for slot in others:
        address = slot.address or 0
        under = next((each for each in placed if each[2] < address), None)
        listed_by_model = any(_overlap(each, slot, shift, frame.word) for each in fillers)
        if (
            address > placed[0][2]
            or listed_by_model
            or (_in_place(frame, under[0], under[2]) if under else not whole)
        ):
            continue
        if slot.kind == slots.PADDING:
            frame.chosen(slot, "padding", slot.size, slot.offset or "", slot.note or "")
        elif slot.kind in _EXTRAS:
            frame.chosen(slot, "extra", phrase("kind." + slot.kind), slot.offset or "")
    for each in fillers:
        if each.name == DUMMY and not any(
            short_name(slot) == DUMMY and _overlap(each, slot, shift, frame.word) for slot in others
        ):
            frame.chosen(each, "no_padding")


def _overlap(model: ModelSlot, real: Slot, shift: int, word: int) -> bool:
    return -(model.size or word) < model.address - shift - (real.address or 0) < real.size


def _red_zone(frame: Pairing, sp: int | None) -> None:
    below = [model for model, _, address in frame.placed if address < frame.call.floor]
    if inside := [each for each in below if sp is None or each.address >= sp]:
        names: list[Words] = [each.name for each in inside[:12]]
        frame.chosen(inside[0], "red_zone", listed(names))
    if sp is not None and not frame.call.abi.red_zone:
        for each in [model for model, _ in frame.pairs if model.address < sp][:1]:
            frame.wrong(each, "stack_pointer", each.name)
