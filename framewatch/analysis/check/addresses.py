"""Map the real stack and code onto the addresses that an emulator chose for them."""

from framewatch.abi import SP
from framewatch.binary.instruction import MAX_LENGTH, Instruction
from framewatch.trace.state import State

_BELOW, _ABOVE = 1 << 28, 1 << 22
"""How far the stack may reach from where the run began."""
_RED_ZONE = 128


class Addresses:
    """The first claim about each of the two fixes its distance from the real one, and so proves nothing."""

    def __init__(self, state: State) -> None:
        self._state, self._mask, self._program = state, state.run.abi.mask, state.run.program
        self._top = state.registers[SP]
        self._stack: list[tuple[int, int]] = []
        """From high to low: a real address, and the shift of all that lies below it."""
        self._realigned: tuple[int, int] | None = None
        """The same, if the emulator's stack turns out to be aligned otherwise than the real one."""
        self._code: int | None = None
        self.anchors = 0

    def on_stack(self, real: int) -> int | None:
        """The emulator's address for a real one."""
        for limit, shift in reversed(self._stack):
            if real < limit:
                return (real + shift) & self._mask
        return None

    def in_code(self, real: int) -> int | None:
        return None if self._code is None else (real + self._code) & self._mask

    def real(self, model: int) -> int | None:
        """Near the stack pointer."""
        return (model - self._stack[-1][1]) & self._mask if self._stack else None

    def translated(self, real: int) -> int:
        """What the emulator should hold for a real value, pointer or not."""
        if self.is_stack(real):
            return self.on_stack(real) or real
        return (self._program.module_at(real) and self.in_code(real)) or real

    def is_moved(self, real: int) -> bool:
        """Whether it is an address in the live stack or in the program, which the emulator has elsewhere."""
        if self._state.registers[SP] - _RED_ZONE <= real <= self._top + _RED_ZONE:
            return self.on_stack(real) != real
        return bool(self._code and self._program.module_at(real))

    def is_stack(self, real: int) -> bool:
        return -_BELOW < real - self._top < _ABOVE

    def same_stack(self, model: int, real: int) -> bool:
        if len(self._stack) == 1 and model - real == self._stack[0][1] and not self._realigned:
            return True
        if not self._stack:
            self._stack, self.anchors = [(self._mask + 1, model - real)], self.anchors + 1
            return True
        same = self.on_stack(real) == model
        if self._realigned and real <= self._realigned[0]:
            limit, shift = self._realigned
            if not same and model == (real + shift) & self._mask:
                self._stack.append((limit + 1, shift))
                same = True
            self._realigned = None
        # Where the real `and` moved nothing, one real address is both above the gap and below it.
        return same or (
            len(self._stack) > 1 and real + 1 == self._stack[-1][0] and model == real + self._stack[-2][1]
        )

    def same_code(self, model: int, real: int) -> bool:
        if self._code is None:
            # No one moves code by less than an instruction: that is the real address, and a slip.
            moved = abs(model - real) > MAX_LENGTH
            self._code, self.anchors = (model - real) * moved, self.anchors + (moved or model == real)
        return (real + self._code) & self._mask == model

    def same_value(self, model: int, real: int) -> bool:
        """A number that only looks like an address stays as it is, so either reading will do."""
        if model == real:
            return True
        if self.is_stack(real):
            near = self._state.registers[SP] - _RED_ZONE <= real <= self._top + _RED_ZONE
            return bool(self._stack or near) and self.same_stack(model, real)
        return self._program.module_at(real) is not None and self.same_code(model, real)

    def follow(self, it: Instruction, before: int) -> None:
        """After each step. `and esp, -16` skips as many bytes as each stack's own alignment asks for."""
        sp = self._state.registers[SP]
        while len(self._stack) > 1 and sp >= self._stack[-1][0]:
            self._stack.pop()
        if self._realigned and sp > self._realigned[0]:
            self._realigned = None
        if it.mnemonic == "and" and self._state.run.abi.registers[SP] in it.written:
            model, mask = self.on_stack(before), it.operands[1]
            if model is not None and isinstance(mask, int):
                self._realigned = sp, (model & mask) - sp
