"""The code that the run has met: whose it is, what each instruction needs read, and where to put traps."""

from typing import NamedTuple

from framewatch.abi import Abi
from framewatch.binary import libc
from framewatch.binary.elf import Span
from framewatch.binary.instruction import MAX_LENGTH, Flow, Instruction, Memory
from framewatch.binary.module import Module
from framewatch.binary.program import Mapping, mapping_at
from framewatch.phrase import phrase
from framewatch.record.loading import Loader
from framewatch.record.process import Ended, Process

_THUNK_RETURN = 3
"""The offset of a thunk's `ret`."""
_FEW_FUNCTIONS = 400
"""Each breakpoint slows gdb, so beyond this only functions whose address is stored somewhere get one."""


class Plan(NamedTuple):
    """What to read after an instruction, in the plain values that the agent takes."""

    stores: tuple[tuple[int | None, int | None, int, int, int], ...]
    floats: bool
    element: int
    """The size of what a `rep` instruction stores each time."""
    end: int
    """The next address, for an instruction that must run on to a trap and not be stepped; else 0."""
    reaches: tuple[tuple[int | None, int | None, int, int, int], ...]
    """Its loads and stores that may land in code, and so on a breakpoint."""


def plan_for(it: Instruction, abi: Abi) -> Plan:
    reaches = tuple({each[:5] for each in it.loads + it.stores if each.base not in (abi.sp, abi.bp)})
    if it.repeats:
        return Plan((), False, it.stores[0].size if it.stores else 0, it.end, reaches)
    stores = tuple(each[:5] for each in it.stores if not each.thread_local)
    # Stepping sets the trap flag: pushf would store it, and after popf the kernel would leave it set.
    moves_flags = it.mnemonic.startswith(("pushf", "popf"))
    return Plan(stores, it.changes_floats, 0, it.end * moves_flags, reaches)


def needs_sweep(it: Instruction) -> bool:
    """Whether only comparing memory can tell what it wrote."""
    return it.flow is Flow.SYSCALL or any(not each.size for each in it.stores) or "scatter" in it.mnemonic


class Code:
    def __init__(self, loader: Loader, process: Process) -> None:
        self.loader, self.program, self._process = loader, loader.program, process
        self.known: dict[int, Instruction] = {}
        """The instructions of every function entered so far."""
        self.fresh: list[Instruction] = []
        """Those that no stepper has yet prepared for."""
        self.traps: set[int] = set()
        """Where a library may hand control back: entries, landing pads, and the ends of calls into it."""
        self.foreign: dict[int, bool] = {}
        self.opened: set[Span] = set()
        """Where a file's code is writable or was rewritten, so that the file does not tell what is there."""
        self.changes = 0
        """How often `opened` has changed."""
        self._volatile: set[int] = set()
        self._unloaded: dict[Module, set[int]] = {}
        """Each with the traps that it had."""

    def is_foreign(self, pc: int) -> bool:
        """Whether this is a library's code. A bad address is the program's own affair."""
        if pc not in self.foreign:
            mapping, module = mapping_at(self.loader.mappings, pc), self.program.module_at(pc)
            if module and module.has_code(pc):
                in_thunk = module.is_thunk(pc) or module.is_thunk(pc - _THUNK_RETURN)
                self.foreign[pc] = not module.is_own(pc) and not in_thunk
            elif mapping and "x" in mapping.permissions and "w" not in mapping.permissions and not module:
                self.foreign[pc] = mapping.path.startswith(("/", "[v"))
            else:
                return False
        return self.foreign[pc]

    def own_spans(self) -> list[tuple[int, int]]:
        """The memory in which there may be code of the program's own."""
        runnable = (each for each in self.loader.mappings if "x" in each.permissions)
        return [
            (each.start, each.end)
            for each in runnable
            if self.program.module_at(each.start) or not self.is_foreign(each.start)
        ]

    def at(self, pc: int) -> Instruction:
        """The instruction about to run. One that the program could have written is read anew each time."""
        if pc in self.known and pc not in self._volatile:
            return self.known[pc]
        if self._is_fixed(pc):
            self._volatile.discard(pc)
            self._enter(pc)
        else:
            self._volatile.add(pc)
            self._process.lift(range(pc, pc + MAX_LENGTH))
            self.known[pc] = Instruction(self._process.probe.read(pc, MAX_LENGTH), pc, self.program.abi)
        return self.known[pc]

    def is_volatile(self, pc: int) -> bool:
        return not self._is_fixed(pc)

    def pointer_arguments(self, pc: int) -> tuple[int, ...]:
        """Those of the library function that starts here, if it is one that never calls back."""
        return libc.pointer_arguments((self.program.name_at(pc) or "").removesuffix("@plt"))

    def follow_map(self) -> None:
        """Take note of code that has become writable, has been unloaded, or is back."""
        for module in self.program.modules:
            low, high = module.span
            there = [each for each in self.loader.mappings if each.start < high and low < each.end]
            if module in self._unloaded:
                loaded = any(each.name == module.name for each in there)
            else:  # its file may have been renamed
                loaded = any(each.path.startswith("/") for each in there)
            if not loaded and module is not self.program.modules[0]:
                self._unload(module, there)
                continue
            self.traps |= self._unloaded.pop(module, set())
            for start, end, permissions, *_ in there:
                for span in (Span(max(start, each.start), min(end, each.end)) for each in module.code):
                    if span.start < span.end:
                        self._follow_rights(module, span, "w" in permissions)

    def _follow_rights(self, module: Module, span: Span, writable: bool) -> None:
        if writable:
            if span not in self.opened:
                self.opened.add(span)
                self._volatile.update(filter(span.holds, self.known))
                self.changes += 1
            return
        for closed in [each for each in self.opened if span.holds(each.start)]:
            self._process.lift(filter(closed.holds, self._process.planted))
            start, size = closed.start, closed.end - closed.start
            if self._process.probe.read(start, size) == module.elf.read(start - module.bias, size):
                self.opened.remove(closed)
                self.changes += 1

    def _unload(self, module: Module, instead: list[Mapping]) -> None:
        """A trace gives each address to one file, so it cannot go on once other code has taken the place."""
        gone = {pc for pc in self.traps if module.span.holds(pc)}
        self.traps -= gone
        self._unloaded.setdefault(module, gone)
        self._process.lift(filter(module.span.holds, self._process.planted))
        if any("x" in each.permissions for each in instead):
            raise Ended("limit", phrase("note.replaced", module.name))

    def expect_calls_into(self, module: Module) -> None:
        if module.elf.static and ".symtab" not in module.elf.sections:
            return  # no library is told apart, so none calls back
        entries = module.entries
        if len(entries) > _FEW_FUNCTIONS:
            data = (
                module.elf.read(each.span.start, each.stored)
                for each in module.elf.segments
                if not each.executable
            )
            unit = module.abi.word_code
            stored = {word for part in data for word in memoryview(part[: len(part) & -8]).cast(unit)}
            entries = frozenset(entry for entry in entries if entry - module.bias in stored)
        self.traps |= {entry for entry in entries if not module.is_thunk(entry)}

    def _is_fixed(self, pc: int) -> bool:
        module, opened = self.program.module_at(pc), any(each.holds(pc) for each in self.opened)
        return bool(module and module.has_code(pc) and not opened and module not in self._unloaded)

    def _enter(self, pc: int) -> None:
        function = self.program.function_at(pc)
        if function is None or pc not in function.survey.instructions:
            function = self.program.function(pc)
        assert function.module is not None
        new = [it for address, it in function.survey.instructions.items() if address not in self.known]
        self.known |= function.survey.instructions
        self._volatile.update(it.address for it in new if self.opened and self.is_volatile(it.address))
        self.fresh += [it for it in new if it.address not in self._volatile]
        unwinds = ".gcc_except_table" in function.module.elf.sections
        for it in new:
            if it.flow is Flow.CALL and "setjmp" in (self.program.callee_name(it) or ""):
                self.traps.add(it.end)
            if unwinds and function.survey.came_from.get(it.address) not in (None, *self._before(it)):
                self.traps.add(it.address)
            self._note_function_pointers(it, function.module)

    def _before(self, it: Instruction) -> list[int]:
        """The instructions that fall through into this one and do real work."""
        nearby = (self.known.get(it.address - back) for back in range(1, MAX_LENGTH + 1))
        falls = (each for each in nearby if each and each.end == it.address)
        return [
            each.address for each in falls if each.flow in (Flow.NEXT, Flow.BRANCH) and each.mnemonic != "nop"
        ]

    def _note_function_pointers(self, it: Instruction, module: Module) -> None:
        match it.mnemonic, it.operands:
            case "lea", (_, Memory(base=None, scaled=None, displacement=address)):
                pass
            case "lea", (_, Memory(scaled=None, displacement=offset)) if module.elf.relocatable:
                address = module.elf.got + module.bias + offset  # i386 PIC
            case "mov" | "push", (*_, int(address)):
                pass
            case _:
                return
        # A number may look like code by chance, and a trap inside an instruction would corrupt it.
        framed = module.elf.read(address - module.bias, 4).startswith((b"\x55\x89\xe5", b"\x55\x48\x89\xe5"))
        if address in module.entries or (framed and module.is_own(address) and not module.extent_at(address)):
            self.traps.add(address)
