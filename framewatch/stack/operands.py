"""Name the operands of the instruction that a step ran, and give their values before and after it."""

from framewatch.abi import SP
from framewatch.binary.instruction import Instruction, Memory, Operand, Register
from framewatch.binary.types import Type
from framewatch.phrase import Words, phrase
from framewatch.stack import pointers, slots, values
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Place
from framewatch.trace import facts


class Operands:
    def __init__(self, it: Instruction, before: Stack, after: Stack) -> None:
        self.it, self.before, self.after = it, before, after
        self.abi, self.program = after.state.run.abi, after.state.run.program
        self.sp, self.bp, self.pc = (self.abi.registers[n] for n in (SP, self.abi.bp, -3))
        self.rise = self.abi.signed(after.state.registers[SP] - before.state.registers[SP])
        """Of the stack pointer."""

    def address(self, operand: Memory) -> int:
        return operand.address(self.before.state.registers, self.abi)

    def place(self, operand: Operand) -> tuple[int, Place] | None:
        """The frame and the place that a memory operand lies in."""
        if not isinstance(operand, Memory) or operand.thread_local:
            return None
        return self.after.find(self.address(operand))

    def name(self, operand: Operand) -> Words:
        if isinstance(operand, Register):
            return operand.name
        if isinstance(operand, int):
            return self.immediate(operand)
        if operand.thread_local:
            return phrase(
                "operand.guard" if operand.displacement == self.abi.canary_offset else "operand.thread"
            )
        address = self.address(operand)
        if (found := self.place(operand)) is None:
            if name := self.program.name_at(address):
                return phrase("operand.static" if "." in name else "operand.global", name)
            released = pointers.target(self.after, address) == phrase("at.released")
            return phrase("operand.released" if released else "operand.memory", self.abi.hex(address))
        depth, place = found
        if place.note and place.note.key == "padding.waiting":
            return phrase("operand.room", *place.note.values)
        if place.type and place.name and not self.it.repeats:
            path, kind, rest = pointers.path_in(place.type, address - place.start, operand.size)
            if kind.kind not in ("array", "struct") and 0 < operand.size < kind.size and operand.size != 10:
                whole = self._named(depth, place, place.name + path)
                halved = 2 * operand.size == kind.size and rest in (0, operand.size)
                key = ("operand.high" if rest else "operand.low") if halved else "operand.part"
                return phrase(key, whole, operand.size, rest)
        return self._named(depth, place, pointers.part_of(place, address, operand.size), address)

    def _named(self, depth: int, place: Place, part: Words, address: int = 0) -> Words:
        if depth != len(self.after) - 1:
            return phrase("of", self.after.activation(depth).name, part)
        if place.name and place.kind in (slots.LOCAL, slots.PARAMETER):
            return phrase("operand." + place.kind, part) if part == place.name else part
        if place.kind in slots.CONTROL:
            return part
        return phrase("operand.slot", phrase("kind." + place.kind), self.abi.hex(address))

    def immediate(self, number: int) -> str:
        size = next((each.size for each in self.it.operands if not isinstance(each, int)), self.abi.word)
        data = (number % (1 << 8 * size)).to_bytes(size, "little")
        kind = self.scalar(self.it.operands[0]) if self.it.mnemonic == "cmp" else None
        return str(number % (1 << 8 * size)) if kind and kind.unsigned else values.number_text(data)

    def scalar(self, operand: Operand) -> Type | None:
        """The type of the variable, element or member that a memory operand is the whole of."""
        found = self.place(operand)
        if not (isinstance(operand, Memory) and found and found[1].type):
            return None
        _, kind, rest = pointers.path_in(found[1].type, self.address(operand) - found[1].start, operand.size)
        return (
            kind if not rest and kind.size == operand.size and kind.kind not in ("array", "struct") else None
        )

    def data(self, operand: Operand, stack: Stack) -> bytes | None:
        """None where that was not recorded."""
        state = stack.state
        if isinstance(operand, Register):
            if (number := operand.value(state.registers)) is not None:
                return number.to_bytes(operand.size, "little")
            if operand.name.startswith("xmm") and self.real_size:
                return state.floats[10 + 8 * int(operand.name[3:]) :][: self.real_size] or None
            return state.floats[:10] if operand.name == "st0" else None
        if isinstance(operand, int):
            return (operand & self.abi.mask).to_bytes(self.abi.word, "little")
        if operand.thread_local:
            return None
        address = self.address(operand)
        if stack is self.after:
            for start, data, kind in state.record.writes:
                if start == address and kind in (facts.STORED, facts.ELSEWHERE):
                    return data
        if self.place(operand):
            return state.memory.read(address, operand.size)
        constant = self.program.constant(address, operand.size)
        return constant if len(constant) == operand.size else None

    def value(self, operand: Operand, stack: Stack) -> str | None:
        if isinstance(operand, int):
            return self.immediate(operand)
        data = self.data(operand, stack)
        if not data:
            return None
        if (kind := self.scalar(operand)) and kind.size == len(data):
            return values.rendered(kind, data, b"\1" * len(data))
        integer = isinstance(operand, Register) and operand.position is not None
        if not integer and len(data) in (self.real_size, 10):
            return values.real(data)
        return values.untyped(data, b"\1" * len(data), len(data))

    def old(self, operand: Operand) -> Words:
        """Its name, with the value that it had: `eax (3)`."""
        value = None if isinstance(operand, int) else self.value(operand, self.before)
        general = (
            isinstance(operand, Register)
            and operand.size == self.abi.word
            and operand.name not in (self.sp, self.bp)
        )
        if (
            general
            and value
            and value.startswith("0x")
            and (target := pointers.target(self.before, int(value, 16)))
        ):
            return phrase("valued", self.name(operand), phrase("pointing", value, target))
        return self.name(operand) if value is None else phrase("valued", self.name(operand), value)

    def new(self, operand: Operand) -> Words:
        return self.value(operand, self.after) or phrase("operand.unrecorded")

    def constant_at(self, number: int) -> str | None:
        """The string or the symbol that an immediate operand is the address of."""
        if number <= 0xFFFF:
            return None
        return pointers.text_at(self.after, number, certain=False) or self.program.name_at(number)

    def pointer(self, address: int) -> Words:
        return pointers.described(self.after, address)

    @property
    def real_size(self) -> int:
        """Of the floating-point number that the instruction works on; 0 if it works on none."""
        mnemonic = self.it.mnemonic
        if mnemonic[0] == "f":
            sizes = (each.size for each in self.it.operands if isinstance(each, Memory))
            size = next(sizes, 10)  # any other size is a control word or a saved state
            return size if size in (4, 8, 10) and not mnemonic.startswith(("fi", "fb")) else 0
        if not any(isinstance(each, Register) and each.full.startswith("xmm") for each in self.it.operands):
            return 0  # `stosd` and the string instruction `movsd` move integers
        return 0 if mnemonic.lstrip("v")[0] == "p" else {"ss": 4, "sd": 8}.get(mnemonic[-2:], 0)
