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
from framewatch.trace.pages import Pages
from framewatch.trace.state import PAGE_BITS

_FRAMES, _SLOTS, _BYTES = 2, 24, 16


class Shadow:
    def __init__(self, addresses: Addresses) -> None:
        self._addresses = addresses
        self._memory, self._known = Pages(PAGE_BITS), Pages(PAGE_BITS)
        self._latest: list[Write] = []

    def note(self, writes: list[Write] | None) -> None:
        self._latest = writes or []
        for address, data in self._latest:
            real = self._addresses.real(address)
            if real is not None and self._addresses.is_stack(real):
                self._memory.write(address, data)
                self._known.write(address, b"\1" * len(data))

    def scene(self, step: Step, line: int, claims: list[tuple[Register, int]], wrong: list[Claim]) -> Scene:
        rows: list[Row] = []
        writes_differ = any(claim.cause != "register" for claim in wrong)
        for frame in step.frames[-_FRAMES:]:
            drawn = [self._row(step, slot, writes_differ) for slot in frame.slots if slot.address is not None]
            rows += [
                Row(title=frame.function),
                *(row for n, row in enumerate(drawn) if n < _SLOTS or row.verdict),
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
        known = self._known.read(address, size)
        text = data_text(self._memory.read(address, size)) if any(known) else ""
        written = step.wrote(slot) or any(-len(data) < at - address < slot.size for at, data in self._latest)
        hidden = slot.kind == slots.PADDING and not written
        verdict = REFUTED if written and writes_differ else None
        return Row(Cell(hex(address), "" if hidden else text), slot, verdict)
