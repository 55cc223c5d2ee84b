"""Tell which earlier step gave a register or a byte its value."""

from collections.abc import Sequence

from framewatch.binary.instruction import Register
from framewatch.phrase import Phrase, phrase
from framewatch.stack import pointers
from framewatch.stack.frames import Stack
from framewatch.stack.step import Step
from framewatch.trace.reader import Reader

_SEGMENTS = 3
"""How far back to look for a register's change."""


class History:
    def __init__(self, reader: Reader, steps: Sequence[Step]) -> None:
        self._reader, self._steps = reader, steps

    def of_register(self, register: Register, n: int) -> Phrase:
        reader, value = self._reader, register.value(self._steps[n].state.registers)
        for number in range(reader.segment_of(n), -1, -1)[:_SEGMENTS]:
            first = reader.segments[number].first
            for record in reversed(reader.records(number)[: n + 1 - first]):
                if register.value(record.registers) != value:
                    return self._told("check.set_at", register.name, n + 1)
                n -= 1
        return phrase("check.unchanged", register.name, n + 1)

    def of_memory(self, stack: Stack, address: int) -> Phrase:
        mark, found = stack.state.mark(address), stack.find(address)
        name = pointers.target(stack, address) or stack.state.run.abi.hex(address)
        if mark is None:
            return phrase("check.never_written", name)
        if found is None and address < stack.state.floor:
            return self._told("check.not_erased", "", mark.step)
        stale = found and stack.state.packed_marks(address, 1)[0] < found[1].since
        return self._told("check.stale" if stale else "check.set_at", name, mark.step)

    def _told(self, key: str, name: str | Phrase | int, n: int) -> Phrase:
        step = self._steps[n]
        instruction = step.instruction.text() if step.instruction else phrase("label.entry")
        return phrase(key, name, n, step.location, instruction, step.explanation)
