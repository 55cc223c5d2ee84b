"""One machine instruction: its operands, where it goes next and what it writes."""

from enum import Enum
from functools import cache, cached_property
from typing import Any, NamedTuple

import iced_x86 as iced

from framewatch.abi import Abi, Registers

MAX_LENGTH = 15


class Flow(Enum):
    NEXT = "next"
    BRANCH = "branch"
    JUMP = "jump"
    CALL = "call"
    RETURN = "return"
    SYSCALL = "syscall"
    TRAP = "trap"
    HALT = "halt"


class Register(NamedTuple):
    name: str
    """As written: `al`, `eax`, `xmm0`."""
    full: str
    """The whole register of which it is a part."""
    position: int | None
    """In `Registers`; None unless it is a general register."""
    size: int
    shift: int

    def value(self, registers: Registers) -> int | None:
        if self.position is None:
            return None
        return (registers[self.position] >> self.shift) & ((1 << 8 * self.size) - 1)


class Memory(NamedTuple):
    """`base` and `scaled` are positions in `Registers`."""

    base: int | None
    scaled: int | None
    scale: int
    displacement: int
    size: int
    thread_local: bool = False

    def address(self, registers: Registers, abi: Abi) -> int:
        base = 0 if self.base is None else registers[self.base]
        scaled = 0 if self.scaled is None else registers[self.scaled] * self.scale
        return (base + scaled + self.displacement) & abi.mask


Operand = Register | Memory | int


def _names(module: Any) -> dict[int, str]:
    return {value: name.lower() for name, value in vars(module).items() if name.isupper()}


_MNEMONICS, _REGISTERS, _KINDS, _FLOWS, _ACCESSES = map(
    _names, (iced.Mnemonic, iced.Register, iced.OpKind, iced.FlowControl, iced.OpAccess)
)
_FLOW = {
    "conditional_branch": Flow.BRANCH,
    "unconditional_branch": Flow.JUMP,
    "indirect_branch": Flow.JUMP,
    "call": Flow.CALL,
    "indirect_call": Flow.CALL,
    "return": Flow.RETURN,
    "exception": Flow.HALT,
}
_SPECIAL = {"syscall": Flow.SYSCALL, "sysenter": Flow.SYSCALL, "int3": Flow.TRAP, "hlt": Flow.HALT}
_INTERRUPTS = {b"\xcd\x80": Flow.SYSCALL, b"\xcd\x03": Flow.TRAP}
_INFO = iced.InstructionInfoFactory()


@cache
def _register(number: Any, general: tuple[str, ...]) -> Register:
    name, info = _REGISTERS[number].replace("_", ""), iced.RegisterInfo(number)
    name = name[:-1] + "b" if name[0] == "r" and name[-1] == "l" else name
    full = _REGISTERS[info.full_register].replace("zmm", "xmm")
    full = full if full in general or full[0] != "r" else "e" + full[1:]
    position = general.index(full) if full in general else None
    return Register(name, full, position, info.size, 8 * (name in ("ah", "bh", "ch", "dh")))


@cache
def _formatter(syntax: str, x87: bool) -> iced.Formatter:
    """iced's Intel dialect writes the x87's implied `st`, which gdb and assemblers leave out."""
    intel = iced.FormatterSyntax.MASM if x87 else iced.FormatterSyntax.INTEL
    formatter = iced.Formatter(iced.FormatterSyntax.GAS if syntax == "att" else intel)
    formatter.masm_add_ds_prefix32 = False
    formatter.hex_prefix, formatter.hex_suffix, formatter.uppercase_hex = "0x", "", False
    formatter.space_after_operand_separator = True
    formatter.branch_leading_zeros = formatter.show_branch_size = False
    formatter.rip_relative_addresses = True
    if syntax != "att":
        formatter.memory_size_options = iced.MemorySizeOptions.ALWAYS
    return formatter


class Instruction:
    def __init__(self, code: bytes, address: int, abi: Abi) -> None:
        """Decode the instruction with which `code` starts; an invalid one halts."""
        self._decoded = decoded = iced.Decoder(abi.bits, code, ip=address).decode()
        self._abi, self._texts = abi, dict[str, str]()
        self.address = address
        self.code = code[: decoded.len or 1]
        self.end = address + len(self.code)
        self.mnemonic = _MNEMONICS[decoded.mnemonic]
        self.operands = tuple(self._operand(n) for n in range(decoded.op_count))
        flow = _FLOW.get(_FLOWS[decoded.flow_control], Flow.NEXT)
        self.flow = _SPECIAL.get(self.mnemonic) or _INTERRUPTS.get(self.code, flow)
        self.target: int | None = decoded.near_branch_target or None
        """Of a direct call or jump."""
        if self.flow is Flow.CALL and self.target == self.end:  # clang's way to read eip: a push, no call
            self.flow = Flow.NEXT
        self.sp_change: int = decoded.stack_pointer_increment
        """By a push, pop, call or return."""
        self.repeats = decoded.is_string_instruction and (decoded.has_rep_prefix or decoded.has_repne_prefix)

    def text(self, syntax: str = "intel") -> str:
        if syntax not in self._texts:
            self._texts[syntax] = _formatter(syntax, self.mnemonic[0] == "f").format(self._decoded)
        return self._texts[syntax]

    @cached_property
    def stores(self) -> tuple[Memory, ...]:
        """The memory that it writes, from the registers before it; for `rep`, one element."""
        return self._used_memory("write")

    @cached_property
    def loads(self) -> tuple[Memory, ...]:
        return self._used_memory("read")

    @cached_property
    def written(self) -> frozenset[str]:
        """The full names of the registers that it writes."""
        return self._used_registers("write")

    @cached_property
    def read(self) -> frozenset[str]:
        return self._used_registers("read")

    @cached_property
    def changes_floats(self) -> bool:
        return self.mnemonic[0] == "f" or any(name.startswith(("xmm", "mm")) for name in self.written)

    @cached_property
    def restores_sp(self) -> bool:
        """Whether it takes the stack pointer from a register that remembers the frame, as `leave` does."""
        sp = self._abi.sp
        match self.mnemonic, self.operands:
            case "leave", _:
                return True
            case "mov", (Register(position=to), Register(position=source)):
                return to == sp and source == self._abi.bp
            case "lea", (Register(position=to), Memory(base=base)):
                return to == sp and base != sp
        return False

    @cached_property
    def _info(self) -> iced.InstructionInfo:
        return _INFO.info(self._decoded)

    def _used_registers(self, how: str) -> frozenset[str]:
        used = (each for each in self._info.used_registers() if how in _ACCESSES[each.access])
        return frozenset(_register(each.register, self._abi.registers).full for each in used)

    def _used_memory(self, how: str) -> tuple[Memory, ...]:
        return tuple(
            self._memory(used.base, used.index, used.scale, used.displacement, used.segment, used.memory_size)
            for used in self._info.used_memory()
            if how in _ACCESSES[used.access]
        )

    def _memory(self, base: Any, scaled: Any, scale: int, offset: int, segment: Any, size: Any) -> Memory:
        base, scaled = (
            None
            if _REGISTERS[each] in ("none", "rip", "eip")
            else _register(each, self._abi.registers).position
            for each in (base, scaled)
        )
        length = iced.MemorySizeExt.size(size) or iced.MemorySizeExt.size(self._decoded.memory_size)
        return Memory(
            base, scaled, scale, self._abi.signed(offset), length, _REGISTERS[segment] in ("fs", "gs")
        )

    def _operand(self, n: int) -> Operand:
        it = self._decoded
        kind = _KINDS[it.op_kind(n)]
        if kind == "register":
            return _register(it.op_register(n), self._abi.registers)
        if kind == "memory":
            parts = it.memory_base, it.memory_index, it.memory_index_scale, it.memory_displacement
            return self._memory(*parts, it.memory_segment, it.memory_size)
        if kind.startswith("memory"):
            base = iced.Register.RSI if kind.endswith("si") else iced.Register.RDI
            return self._memory(base, iced.Register.NONE, 1, 0, iced.Register.NONE, it.memory_size)
        if kind.startswith("immediate"):
            value = it.immediate(n)
            return value - (1 << 64) if value >> 63 else value
        return it.near_branch_target
