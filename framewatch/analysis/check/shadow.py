"""Keep an emulator's stack as its writes leave it, to draw it beside the real one."""

from framewatch.analysis.check.addresses import Addresses
from framewatch.analysis.check.emulator import Write
from framewatch.analysis.check.mismatches import data_text
from framewatch.analysis.check.outcome import HELD, REFUTED, Cell, Claim, Row, Scene
from framewatch.binary.instruction import Register
from framewatch.phrase import phrase
from framewatch.stack import slots
from framewatch.stack.slots import Slot
from framewatch.stack.step import Step

_FRAMES, _SLOTS, _BYTES = 2, 24, 16


class Shadow:
    def __init__(self, addresses: Addresses) -> None:
        self._addresses = addresses
        self._writes: dict[int, tuple[int, bytes]] = {}
        """The last at each address, with its step."""

    def note(self, n: int, writes: list[Write]) -> None:
        for address, data in writes:
            if address in self._writes or self._addresses.is_stack(self._addresses.real(address) or 0):
                self._writes[address] = n, data

    def scene(self, step: Step, line: int, claims: list[tuple[Register, int]], wrong: list[Claim]) -> Scene:
        rows: list[Row] = []
        writes_differ = any(claim.cause != "register" for claim in wrong)
        for frame in step.frames[-_FRAMES:]:
            drawn = [
                self._row(step, slot, writes_differ)
                for n, slot in enumerate(frame.slots)
                if slot.address and (n < _SLOTS or step.wrote(slot))
            ]
            rows += [
                Row(title=frame.function),
                *drawn,
            ]
        refuted, abi = {claim.subject for claim in wrong}, step.state.run.abi
        pointers = abi.registers[abi.bp], abi.registers[-1]
        shown = {part: model for part, model in claims if part.name in refuted or part.name in pointers}
        rows += [Row(title=phrase("check.registers"))] * bool(shown)
        for part, model in shown.items():
            real = Cell(part.name, hex(part.value(step.state.registers) or 0))
            rows.append(Row(Cell(part.name, hex(model)), real, REFUTED if part.name in refuted else HELD))
        return Scene(phrase("check.first"), line, step.n, step, wrong, rows)

    def _row(self, step: Step, slot: Slot, writes_differ: bool) -> Row:
        address = self._addresses.on_stack(slot.address or 0)
        if address is None:
            return Row(actual=slot)
        size = min(slot.size, _BYTES + 1)
        within = sorted(
            (n, at - address, data)
            for at, (n, data) in self._writes.items()
            if -len(data) < at - address < slot.size
        )
        memory = bytearray(size)
        for _, offset, data in within:
            part = data[max(-offset, 0) :][: max(size - max(offset, 0), 0)]
            memory[max(offset, 0) : max(offset, 0) + len(part)] = part
        text = data_text(bytes(memory)) if within else ""
        written = step.wrote(slot) or (within and within[-1][0] == step.n)
        hidden = slot.kind == slots.PADDING and not written
        verdict = REFUTED if written and writes_differ else None
        return Row(Cell(hex(address), "" if hidden else text), slot, verdict)
