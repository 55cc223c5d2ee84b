"""Compare what a model's slots hold with what the real ones do."""

from framewatch.abi import AX
from framewatch.analysis.check import contents
from framewatch.analysis.check.emulator import ModelSlot
from framewatch.analysis.check.pairing import Pairing
from framewatch.analysis.check.reading import spelt_number
from framewatch.binary.function import Function
from framewatch.binary.program import mapping_at
from framewatch.binary.types import INTEGERS
from framewatch.phrase import Words, listed
from framewatch.stack import slots, values
from framewatch.stack.slots import Slot
from framewatch.trace.state import State


def judge(frame: Pairing, frames: list[Pairing]) -> None:
    """`frames` are all that the model lists, for a pointer from one into another."""
    for model, real in frame.pairs:
        if real is None:
            _missing(frame, model)
            continue
        if model.value is not None and not _value(frame, model, real, frames):
            continue
        frame.held(model)


def returned(function: Function, state: State) -> bytes:
    """A function's result just before its epilogue, if that is an integer in one register."""
    word, kind = function.abi.word, function.result if function.debug else None
    if kind and (kind.kind not in INTEGERS or kind.size > word):
        return b""
    return state.registers[AX].to_bytes(word, "little")[: kind.size if kind else 4]


def result(frame: Pairing, claimed: contents.Value) -> None:
    data, number = returned(frame.function, frame.call.state), _as_number(claimed)
    slot = ModelSlot("return", 0, None, claimed)
    if data and contents.equal(number, data, None):
        frame.held(slot)
    elif data:
        frame.wrong(slot, "result", frame.real.function, values.number_text(data), contents.written(number))


def _missing(frame: Pairing, model: ModelSlot) -> None:
    """A variable that is merely out of scope now is no difference."""
    if model.name in ("sfp", "canary") or model.name in frame.call.abi.callee_saved:
        frame.chosen(model, "not_kept", model.name, frame.real.function)
    elif frame.function.debug and model.name not in frame.types:
        names: list[Words] = [*list(frame.types)[:12], "ret", "sfp", "padding"]
        frame.wrong(model, "unknown", frame.real.function, model.name, listed(names))


def _as_number(value: contents.Value) -> contents.Value:
    number = spelt_number(value) if isinstance(value, str) else None
    return value if number is None else number


def _value(frame: Pairing, model: ModelSlot, real: Slot, frames: list[Pairing]) -> bool:
    """Whether it agrees, or is the model's own to choose."""
    assert model.value is not None
    kind, state = frame.types.get(model.name), frame.call.state
    claimed = model.value if kind and kind.kind == "array" else _as_number(model.value)
    number = int.from_bytes(real.head[: frame.word], "little")
    if real.value is None:
        frame.chosen(model, "no_value", model.name, real.absent or "")
        return False
    if real.kind == slots.RETURN_ADDRESS:
        name = state.run.program.name_at(number)
        same, shown = (
            not (name and isinstance(claimed, str)) or claimed in (name, name.rpartition("+")[0]),
            name or "",
        )
    elif real.kind in slots.CONTROL or (real.points_to and mapping_at(state.mappings, number)):
        wanted = _in_model(number, frames)
        same, shown = wanted in (None, claimed) or isinstance(claimed, str), hex(wanted or 0)
        claimed = hex(claimed) if isinstance(claimed, int) else claimed
    else:
        same, shown = contents.equal(claimed, real.bytes, kind), real.value
    if not same:
        frame.wrong(
            model,
            "value",
            model.name,
            shown,
            claimed if isinstance(claimed, str) else contents.written(claimed),
        )
    return same


def _in_model(address: int, frames: list[Pairing]) -> int | None:
    for frame in reversed(frames):
        for model, real in frame.pairs:
            if real and real.address and 0 <= address - real.address < real.size:
                return model.address + address - real.address
    return None
