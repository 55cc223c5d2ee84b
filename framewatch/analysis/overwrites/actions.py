"""The small functions that are prepared once for an instruction, and then run at each of its steps."""

from collections.abc import Callable

from framewatch.abi import Abi, Registers
from framewatch.binary.instruction import Memory
from framewatch.trace.facts import Record

Action = Callable[[Registers, Record], None]
"""Is given the registers before a step and its record, while the state is still that before the step."""


def locator(memory: Memory, abi: Abi) -> Callable[[Registers], int]:
    """`Memory.address`, made as fast as this operand allows."""
    base, offset, mask = memory.base, memory.displacement, abi.mask
    if base is not None and memory.scaled is None:
        return lambda registers: (registers[base] + offset) & mask
    return lambda registers: memory.address(registers, abi)
