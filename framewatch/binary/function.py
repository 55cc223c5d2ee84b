"""One function of the program: its name, variables, calling convention and the phases of its code."""

from collections.abc import Iterator
from functools import cached_property

from framewatch.binary.dwarf import Subprogram, at
from framewatch.binary.instruction import MAX_LENGTH, Flow, Instruction, Memory, Register
from framewatch.binary.module import Module
from framewatch.binary.survey import AFTER_PROLOGUE, Survey
from framewatch.binary.surveyor import Author, Code, survey
from framewatch.binary.types import VOID, Type

_BEFORE_LEAVING = 3
_SHUFFLES = ("endbr32", "endbr64", "lea", "mov", "movaps", "movapd", "movq", "movd", "movzx", "movsx")


class Function:
    def __init__(self, entry: int, module: Module | None, code: Code) -> None:
        """`module` is None for code that lies in no file, such as on the stack."""
        self.entry, self.module, self._code, self.abi = entry, module, code, code.abi
        self.bias = module.bias if module else 0
        self.extent = module.extent_at(entry) if module else None
        symbol = module.symbol_at(entry) if module else None
        # A compiler gives each function a size, or call-frame information.
        if module and symbol and symbol.address + self.bias == entry:
            self.name, self.by_hand = module.plain(symbol.name), self.extent is None
        else:
            self.name, self.by_hand = f"sub_{entry - self.bias:x}", False

    def __repr__(self) -> str:
        return f"<Function {self.name}>"

    @cached_property
    def survey(self) -> Survey:
        author = Author.HAND if self.by_hand else Author.CLANG if self.by_clang else Author.OTHER
        return survey(self.entry, self.extent, self._code, author) if self.module else Survey()

    @property
    def is_entry_point(self) -> bool:
        return self.module is not None and self.entry == self.module.elf.entry + self.bias

    @cached_property
    def ceiling(self) -> int:
        """The place above its own room: its return slot. The entry point may pop what the kernel gave it."""
        return max(place or 0 for place in self.survey.sp_before.values()) if self.is_entry_point else 0

    @cached_property
    def by_clang(self) -> bool:
        return self.module is not None and self.module.is_by_clang(self.entry)

    @cached_property
    def debug(self) -> Subprogram | None:
        """What DWARF says of it. Its addresses are the file's: add `bias`."""
        declaration = self.module and self.module.dwarf.declaration_at(self.entry - self.bias)
        if not self.module or not declaration:
            return None
        found = self.module.dwarf.subprogram(declaration)
        return found if found and found.frame_base else None  # an assembler's has names alone

    @cached_property
    def optimised(self) -> bool:
        """Whether its variables may move or vanish. Without debug information, that cannot be ruled out."""
        if self.debug is None or self.survey.frame_pointer is None or self.debug.inlined:
            return True
        placed = [each for each in self.debug.variables if each.locations]
        # Even unoptimised, clang lists the locations of a variable-length array or a class passed by address.
        plain = (
            each for each in placed if not (each.lengths or (each.parameter and each.type.kind == "struct"))
        )
        if any(len(each.locations) > 1 or each.locations[0][0] for each in plain):
            return True
        # gcc -O0 omits unused ones.
        return len(placed) < len(self.debug.variables) and self.said_optimised is not False

    @cached_property
    def said_optimised(self) -> bool | None:
        """By its compiler; None if that keeps no such record."""
        return self.module.dwarf.was_optimised(self.entry - self.bias) if self.module else None

    @cached_property
    def result(self) -> Type:
        """What it leaves for its caller. An optimiser may drop that from a local function or a clone."""
        debug = self.debug
        local = debug and (not debug.external or "." in self.name)
        dropped = local and self.said_optimised is not False and self.optimised
        return VOID if debug is None or dropped else debug.returns

    @cached_property
    def returns_through_pointer(self) -> bool:
        """Whether its caller may pass an address for the result, as i386's always does for these."""
        kind = self.debug.returns if self.debug else VOID
        return kind.kind == "struct" or (kind.kind in ("complex", "void") and kind.size > 2 * self.abi.word)

    @cached_property
    def argument_bytes(self) -> int | None:
        """What a caller must push, if gcc's debug information places every parameter. It needs no survey."""
        debug, start, ends = self.debug, self.entry - self.bias, [0]
        if debug is None or debug.variadic or self.returns_through_pointer or self.by_clang:
            return None
        for each in (each for each in debug.variables if each.parameter and not each.inlined):
            if each.type.kind == "float" and each.type.size == 4:  # old C passes it as a double
                return None
            match [(op.op_name, *op.args) for op in at(each.locations, start) if op]:
                case [("DW_OP_fbreg", int(offset))] if offset >= 0:  # gcc counts from the first argument
                    ends.append(offset + each.type.size)
                case [(str(name),)] if name.startswith("DW_OP_reg"):
                    pass
                case _:
                    return None
        return max(ends) + -max(ends) % self.abi.word

    def last_change(self, register: str, pc: int) -> Instruction | None:
        """On one path from its entry: the last instruction before `pc` that may have changed a register."""
        found, kept = self.survey, register in self.abi.callee_saved
        pc = next((each for each in range(pc, pc - MAX_LENGTH, -1) if each in found.instructions), self.entry)
        while pc != self.entry and (it := found.instructions.get(pc := found.came_from.get(pc, 0))):
            if register in it.written or (it.flow is Flow.CALL and not kept):
                return it
        return None

    def holds(self, address: int) -> bool:
        return bool(self.extent and self.extent.holds(address)) or address in self.survey.instructions

    @cached_property
    def switches_frames(self) -> bool:
        """Whether it loads the stack pointer and then leaves, as `longjmp` and an exception's unwinder do."""
        code, sp = self.survey.instructions, self.abi.registers[-1]
        for it in code.values():
            if it.mnemonic == "mov" and sp in it.written and not it.restores_sp:
                after = code.get(it.end)
                if after and after.flow is Flow.RETURN:
                    return True
                for _ in range(_BEFORE_LEAVING):
                    after = code.get(after.end) if after and after.flow is Flow.NEXT else after
                if after and after.flow is Flow.JUMP and after.target is None:
                    return True
        return False

    @cached_property
    def convention(self) -> str:
        """As its code shows it."""
        abi, found = self.abi, self.survey
        used = [name for name in abi.optional_argument_registers if name in found.argument_registers]
        if used:
            return "regparm" if "eax" in used else "fastcall"
        return "stdcall" if found.pops > abi.word * self.returns_through_pointer else abi.convention

    @cached_property
    def phases(self) -> dict[int, str]:
        """For each instruction outside the body: prologue, call, clean-up or epilogue."""
        found, phases = self.survey, {}
        for address, role in found.roles.items():
            if role.purpose not in AFTER_PROLOGUE:
                phases[address] = "prologue"
            elif role.call is not None:
                phases[address] = "call"
        phases |= dict.fromkeys(self._prologue(), "prologue") | dict.fromkeys(found.repayments, "clean-up")
        with_arguments = {role.call for role in found.roles.values()}
        for it in found.instructions.values():
            if it.flow is Flow.RETURN or (it.flow is Flow.JUMP and self._leaves(it)):
                phases |= dict.fromkeys(self._epilogue(it), "epilogue")
        for it in found.instructions.values():
            if it.flow is Flow.CALL and not self._code.is_thunk(it.target):
                phases[it.address], after = "call", found.instructions.get(it.end)
                phases |= {address: phases.get(address, "call") for address in self._loads_arguments(it)}
                if after and it.address in with_arguments and self._releases(after) and not after.restores_sp:
                    phases[it.end] = "clean-up"
        return phases

    def _prologue(self) -> list[int]:
        """From the entry to the last instruction that sets the frame up, where only moves come between."""
        found, run, length = self.survey, list[int](), 0
        it, after_thunk = found.instructions.get(self.entry), False
        while it is not None:
            role, thunk = found.roles.get(it.address), self._code.is_thunk(it.target)
            builds = bool(role and role.purpose not in AFTER_PROLOGUE) or it.address in found.set_up
            if builds or thunk or after_thunk or (it.address in found.copies and self._on_first_line(it)):
                length = len(run) + 1
            elif it.mnemonic not in _SHUFFLES or it.stores:
                break
            run.append(it.address)
            it, after_thunk = found.instructions.get(it.end), thunk
        return run[:length]

    def _loads_arguments(self, call: Instruction) -> Iterator[int]:
        """The instructions just before a call that put its arguments in registers."""
        found, it = self.survey, call
        while (
            before := found.instructions.get(found.came_from.get(it.address, 0))
        ) and before.end == it.address:
            variadic = it is call and before.written == {"rax"} and before.operands[1:] == (0,)  # no floats
            if before.flow is not Flow.NEXT or not (
                variadic or before.written & set(self.abi.argument_registers)
            ):
                return
            yield (it := before).address

    def _on_first_line(self, it: Instruction) -> bool:
        if self.module is None or self.debug is None:
            return False
        line_at = self.module.dwarf.line_at
        return line_at(it.address - self.bias) == line_at(self.entry - self.bias)

    def _leaves(self, jump: Instruction) -> bool:
        return self.survey.sp_before[jump.address] == 0 and not (jump.target and self.holds(jump.target))

    def _epilogue(self, last: Instruction) -> list[int]:
        run = [last.address]
        while (before := self.survey.instructions.get(self.survey.came_from.get(run[-1], 0))) is not None:
            if before.end != run[-1] or not (self._releases(before) or self._reloads(before)):
                break
            run.append(before.address)
        return run if len(run) > 1 or last.flow is Flow.RETURN else []

    def _releases(self, it: Instruction) -> bool:
        sp = self.abi.registers[-1]
        if it.mnemonic == "pop":
            return isinstance(it.operands[0], Register) and it.operands[0].full in self.survey.saved.values()
        return it.flow is Flow.NEXT and sp in it.written and it.address not in self.survey.roles

    def _reloads(self, it: Instruction) -> bool:
        match it.mnemonic, it.operands, self.survey.frame_pointer:
            case "mov", (Register(full=name), Memory(base=self.abi.bp, displacement=offset)), int(frame):
                return self.survey.saved.get(frame + offset) == name
        return False
