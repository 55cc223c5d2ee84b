"""The user's program in the process's address space: which code is its own, and what lies at an address."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framewatch.abi import STACK_ALIGNMENT, Abi
from framewatch.binary import libc
from framewatch.binary.dwarf import Line
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow, Instruction, Memory, Register
from framewatch.binary.module import Module

_LONGEST_GLANCE = 2000


class Mapping(NamedTuple):
    """One line of `/proc/PID/maps`."""

    start: int
    end: int
    permissions: str
    offset: int
    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def offset_name(name: str, offset: int) -> str:
    return f"{name}{offset:+}" if offset else name


class Program:
    """Grows as a run loads libraries of the user's own and calls functions that no symbol announced."""

    def __init__(self, abi: Abi) -> None:
        self.abi = abi
        self.modules: list[Module] = []
        """The executable first."""
        self.sources: dict[str, Sequence[str]] = {}
        """The lines of each source file, by the path that DWARF gives."""
        self.names: dict[int, str] = {}
        """Of the addresses in system libraries that the run met."""
        self._functions: dict[int, Function] = {}
        self._around: dict[int, Function] = {}
        self._lines: dict[int, Line | None] = {}
        self._own_names: dict[int, str] = {}
        self._pops: dict[int, int | None] = {}

    def module_at(self, address: int) -> Module | None:
        for module in self.modules:
            if module.span.start <= address < module.span.end:
                return module
        return None

    def instruction(self, address: int) -> Instruction:
        module = self.module_at(address)
        return module.instruction(address) if module else Instruction(b"", address, self.abi)

    def is_own(self, address: int) -> bool:
        module = self.module_at(address)
        return module is not None and module.is_own(address)

    def is_thunk(self, address: int | None) -> bool:
        module = self.module_at(address) if address else None
        return bool(address and module and module.is_thunk(address))

    def function(self, entry: int) -> Function:
        if entry not in self._functions:
            self._functions[entry] = Function(entry, self.module_at(entry), self)
        return self._functions[entry]

    def starts_function(self, address: int) -> bool:
        module = self.module_at(address)
        return module is not None and address in module.entries

    def function_at(self, address: int) -> Function | None:
        """The function around an address, where the file tells."""
        if address not in self._around:
            if (found := self._find_function(address)) is None:
                return None
            self._around[address] = found
        return self._around[address]

    def _find_function(self, address: int) -> Function | None:
        module = self.module_at(address)
        if module is None or not module.has_code(address) or module.is_stub(address):
            return None
        if extent := module.extent_at(address):
            return self.function(extent.start)
        label = module.label_before(address)
        return self.function(label.address + module.bias) if label else None

    def functions_named(self, name: str) -> list[Function]:
        """By symbol, by `sub_` name, or by address in the process or in the file."""
        found = [address for module in self.modules for address in module.addresses_of(name)]
        digits = name.lower().removeprefix("0x").removeprefix("sub_")
        if not found and digits != name.lower() and digits and not digits.strip("0123456789abcdef"):
            main = self.modules[0]
            found = [
                address for address in (int(digits, 16), int(digits, 16) + main.bias) if self.is_own(address)
            ]
        return [self.function(address) for address in found]

    def callee_name(self, call: Instruction) -> str | None:
        """Whom a call or jump reaches, where the file alone tells."""
        module = self.module_at(call.address)
        if module is None:
            return None
        if call.target is None:
            return module.import_used(call)
        if module.is_stub(call.target):
            return module.import_behind(call.target)
        return self.function(call.target).name

    def callee_pops(self, call: Instruction) -> int | None:
        if self.callee_name(call) in libc.NEVER_RETURN:
            return None
        if self.abi.argument_registers:
            return 0
        if call.target is None or not self.is_own(call.target):
            return self.abi.word * self._returns_struct(call)
        if call.target not in self._pops:
            *_, it = self._up_to_return(call.target)
            self._pops[call.target] = it.sp_change - self.abi.word if it.flow is Flow.RETURN else 0
        return self._pops[call.target]

    def _returns_struct(self, call: Instruction) -> bool:
        """Such a callee pops the result's address, which shows in how unoptimised code cleans up after it."""
        module, after = self.module_at(call.address), self.instruction(call.end)
        if not module or module.dwarf.was_optimised(call.address - module.bias) is not False:
            return False
        match after.mnemonic, after.operands, module.is_by_clang(call.address):
            case "sub", (Register(name="esp"), 4), True:
                return True
            case "add", (Register(name="esp"), int(amount)), False:
                aligns = b"stack-boundary" not in module.dwarf.producer(call.address - module.bias)
                return aligns and (amount + 4) % STACK_ALIGNMENT == 0
        return False

    def argument_bytes(self, call: Instruction) -> int | None:
        if call.target and self.is_own(call.target):
            # Unoptimised code pushes only what its source passes, which old C need not declare.
            callee = self.function(call.target)
            return callee.argument_bytes if callee.said_optimised else None
        count = libc.argument_count(self.callee_name(call) or "")
        return None if count is None else max(count - len(self.abi.argument_registers), 0) * self.abi.word

    def takes_stack(self, call: Instruction) -> bool:
        """By a glance at its code, since a survey of it might need the one that asks."""
        if call.target is None or not self.is_own(call.target):
            return not self.abi.argument_registers
        bases = self.abi.bp, self.abi.sp
        operands = (each for it in self._up_to_return(call.target) for each in it.operands)
        return any(
            isinstance(each, Memory) and each.base in bases and each.displacement > 0 for each in operands
        )

    def _up_to_return(self, address: int) -> Iterator[Instruction]:
        for _ in range(_LONGEST_GLANCE):
            yield (it := self.instruction(address))
            if it.flow is Flow.RETURN or not it.code:
                return
            address = it.end

    def line_at(self, address: int) -> Line | None:
        if address not in self._lines and (module := self.module_at(address)):
            self._lines[address] = module.dwarf.line_at(address - module.bias)
        return self._lines.get(address)

    def source_text(self, line: Line) -> str | None:
        lines = self.sources.get(line.path, ())
        return lines[line.number - 1] if 0 < line.number <= len(lines) else None

    def name_at(self, address: int) -> str | None:
        """`main+15` or `counter`, for an address in the program's code or data."""
        name = self.names.get(address) or self._own_names.get(address)
        if name or (module := self.module_at(address)) is None:
            return name
        if function := self.function_at(address):
            return self._own_names.setdefault(address, offset_name(function.name, address - function.entry))
        if symbol := module.symbol_at(address):
            return offset_name(module.plain(symbol.name), address - module.bias - symbol.address)
        imported = (
            module.import_behind(address) if module.has_code(address) and module.is_stub(address) else None
        )
        return imported and imported + "@plt"

    def constant(self, address: int, size: int) -> bytes:
        """Up to `size` bytes of the program's read-only memory; none anywhere else."""
        module = self.module_at(address)
        segment = module and module.elf.segment_at(address - module.bias)
        return (
            module.elf.read(address - module.bias, size)
            if module and segment and not segment.writable
            else b""
        )


def mapping_at(mappings: Sequence[Mapping], address: int) -> Mapping | None:
    n = bisect_right(mappings, address, key=lambda mapping: mapping.start) - 1
    return mappings[n] if n >= 0 and address < mappings[n].end else None
