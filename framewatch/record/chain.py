"""Keep the call chain as it happens: a frame begins at a call, and ends by returning or being unwound."""

from collections.abc import Callable

from framewatch.abi import PC, SP, Registers
from framewatch.binary import libc
from framewatch.binary.program import Program
from framewatch.trace import facts
from framewatch.trace.facts import Entry
from framewatch.trace.pages import Pages


class Chain:
    """Collects the changes of one step, which `take` hands over."""

    def __init__(self, program: Program, memory: Pages, callers: Callable[[Registers], list[Entry]]) -> None:
        """`callers` unwinds from the entry of a function."""
        self._callers = callers
        self._program, self._memory, self._word = program, memory, program.abi.word
        self.entries: list[Entry] = []
        self._dropped = 0
        self._entered: list[Entry] = []

    def take(self) -> tuple[int, tuple[Entry, ...]]:
        change = self._dropped, tuple(self._entered)
        self._dropped, self._entered = 0, []
        return change

    def enter(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._entered.append(entry)

    def begin(
        self, kind: int, at: Registers, name: str | None = None, interrupted_sp: int | None = None
    ) -> None:
        """A frame whose return address is on top of the stack."""
        self.enter(Entry(kind, at[PC], at[SP], self._word_at(at[SP]), name, interrupted_sp))

    def drop_to(self, depth: int) -> None:
        while len(self.entries) > depth:
            self.entries.pop()
            if self._entered:
                self._entered.pop()
            else:
                self._dropped += 1

    @property
    def in_library(self) -> bool:
        return bool(self.entries) and self.entries[-1].kind == facts.IN_LIBRARY

    def returned(self, before: Registers, after: Registers, library: str | None) -> None:
        """After `ret`. `library` names where it led, if that is a library's code."""
        top = self.entries[-1] if self.entries else None
        if top and (top.return_slot == before[SP] or top.return_address == after[PC]):
            self.drop_to(len(self.entries) - 1)
            if self._is_back(top, after[PC]):
                return
        elif self._unwind(after):
            return
        self._return_into(after, library)

    def goes_back(self, pc: int) -> bool:
        """Whether a `ret` to this address takes the innermost frame back to its caller."""
        return bool(self.entries) and self._is_back(self.entries[-1], pc)

    def jumped(self, after: Registers, library: str | None) -> None:
        """After a jump that may have left the function: a tail call, or the end of a `longjmp`."""
        top = self.entries[-1] if self.entries else None
        if top and top.return_slot == after[SP] and (library or self._is_tail_call(top, after[PC])):
            self.drop_to(len(self.entries) - 1)
            self.begin(facts.IN_LIBRARY if library else facts.JUMPED, after, library)
        elif library:
            self.begin(facts.IN_LIBRARY, after, library)
        elif top and after[SP] > top.return_slot:
            self._unwind(after)

    def came_back(self, after: Registers) -> bool:
        """The program's own code runs again. Say whether that is a return, and not a call back."""
        entries, depth = self.entries, len(self.entries)
        while depth and entries[depth - 1].return_slot < after[SP]:
            depth -= 1
        # The kernel's frame under a handler has no return address, and `function` is where it resumes.
        resumes = any(after[PC] == (each.return_address or each.function) for each in entries[depth:])
        if not resumes and not self._program.starts_function(after[PC]) and self._unwind(after):
            return True
        forged = resumes and after[PC] == entries[depth].return_address
        self.drop_to(depth)
        while not resumes and self._has_returned_unseen():
            self.drop_to(len(entries) - 1)
        depth = len(entries)
        if forged:
            self._return_into(after, None)
        if resumes:
            return True
        if self._resume_coroutine(after):
            return False
        replaces = self.in_library and entries[-1].return_slot == after[SP]
        kind = facts.CALLED if replaces and self._links_to(entries[-1], after[PC]) else facts.CALLED_BACK
        self.drop_to(depth - replaces)
        self.begin(kind, after)
        return False

    def _has_returned_unseen(self) -> bool:
        """A library function that a callback jumped to returns to the library, where we do not watch."""
        if len(self.entries) < 2 or not self.in_library or self.entries[-2].kind != facts.IN_LIBRARY:
            return False
        top = self.entries[-1]
        overwritten = top.return_address not in (None, self._word_at(top.return_slot))
        return overwritten or libc.never_calls_back(top.name or "")

    def _word_at(self, address: int) -> int:
        return int.from_bytes(self._memory.read(address, self._word), "little")

    def _resume_coroutine(self, after: Registers) -> bool:
        """Find the frames again that were dropped when `swapcontext` left their stack."""
        function, slot = self._program.function_at(after[PC]), after[SP] - self._word
        if function is None or function.entry == after[PC]:
            return False
        found = self._callers((*after[:SP], slot))
        for entry in found:
            self.enter(entry)
        return bool(found)

    def _links_to(self, stub: Entry, pc: int) -> bool:
        """Whether a PLT entry led here, and not to a function that has returned to a library since."""
        program = self._program
        return (
            program.module_at(stub.function) is not program.module_at(pc)
            or stub.name == program.function(pc).name
        )

    def _is_back(self, entry: Entry, pc: int) -> bool:
        return pc == entry.return_address and entry.kind != facts.RETURNED_INTO

    def _return_into(self, after: Registers, library: str | None) -> None:
        """A return that leads to the start of a function, or into a library, is a forged call."""
        if library or self._program.starts_function(after[PC]):
            while self.entries and 0 <= after[SP] - self.entries[-1].return_slot < 1 << 16:
                self.drop_to(len(self.entries) - 1)
            self.begin(facts.IN_LIBRARY if library else facts.RETURNED_INTO, after, library)

    def _is_tail_call(self, top: Entry, pc: int) -> bool:
        return pc != top.function and self._program.starts_function(pc)

    def _unwind(self, after: Registers) -> bool:
        """Drop frames down to the one that this code and this stack pointer belong to, if there is one."""
        for depth in range(len(self.entries), 0, -1):
            entry = self.entries[depth - 1]
            if entry.kind == facts.IN_LIBRARY or entry.return_slot < after[SP]:
                continue
            if self._program.function(entry.function).holds(after[PC]):
                self.drop_to(depth)
                return True
        return False
