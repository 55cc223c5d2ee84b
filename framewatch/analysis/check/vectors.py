"""Write a real run as an emulator's trace, to serve as test vectors."""

from collections.abc import Iterator
from typing import Any

from framewatch.abi import PC, SP
from framewatch.analysis.check import contents, model_values
from framewatch.analysis.check.emulator import RETURN
from framewatch.analysis.check.events import real_events
from framewatch.analysis.notation import short_name
from framewatch.stack import slots
from framewatch.stack.activation import Activation
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.slots import Frame, Slot
from framewatch.trace import facts
from framewatch.trace.reader import Reader

Line = dict[str, Any]
_LISTED_FRAMES = 2
"""So that a line does not grow with the depth of the stack."""


def by_instruction(reader: Reader) -> Iterator[Line]:
    abi = reader.run.abi
    general = [(name, abi.index(name)) for name in abi.shown[:-2]]
    texts: dict[int, str] = {}
    for n, record in enumerate(reader.records_from(0)):
        values, site = record.registers, record.site
        if site and site not in texts:
            texts[site] = reader.run.instruction(site).text()
        writes = [each[:2] for each in record.writes if each[2] in (facts.STORED, facts.LIBRARY)]
        writes = writes if n else _given(reader)
        yield {
            **({"note": texts.get(site, "")} if n else {"bits": abi.bits}),
            "pc": hex(values[PC]),
            "sp": hex(values[SP]),
            "bp": hex(values[abi.bp]),
            "registers": {name: hex(values[position]) for name, position in general},
            "writes": [{"address": hex(address), "bytes": data.hex()} for address, data in writes],
        }


def _given(reader: Reader) -> list[tuple[int, bytes]]:
    """The first function's return address and stack parameters, from which an emulator can start."""
    state = reader.state_before(0)
    reader.apply(state, next(reader.records_from(0)))
    sp, top = state.registers[SP], Activation(state, len(state.calls) - 1).top
    return [(sp, state.memory.read(sp, top - sp))] if top > sp else []


def by_event(reader: Reader) -> Iterator[Line]:
    memo, first = Memo(), {"bits": reader.run.abi.bits}
    for kind, _, state in real_events(reader):
        stack = Stack(state.copy(), memo)
        frames = [_frame(frame) for frame in stack[-_LISTED_FRAMES:] if not frame.library]
        line: Line = {**first, "event": kind, "sp": hex(state.floor), "frames": frames}
        function = stack.activation(len(stack) - 1).function
        if kind == RETURN and function.debug and (data := model_values.returned(function, state)):
            line["value"] = int.from_bytes(data, "little", signed=function.result.is_signed)
        yield line
        first = {}


def _frame(frame: Frame) -> Line:
    own = (each for each in frame.slots if each.address is not None and not each.inlined)
    return {"function": frame.function, "slots": [_slot(each) for each in own]}


def _slot(slot: Slot) -> Line:
    found: Line = {"name": short_name(slot), "address": hex(slot.address or 0), "size": slot.size}
    if slot.kind == slots.SAVED_FRAME_POINTER:
        found["value"] = hex(int.from_bytes(slot.head, "little"))
    elif slot.kind in (slots.LOCAL, slots.PARAMETER) and (number := contents.whole_number(slot)) is not None:
        found["value"] = number
    return found
