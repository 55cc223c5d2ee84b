"""One step of a run: the instruction, and the process after it."""

from functools import cached_property

from framewatch import errors
from framewatch.abi import FLAGS, PC, SP
from framewatch.binary.dwarf import Line
from framewatch.binary.function import Function
from framewatch.binary.instruction import Instruction
from framewatch.binary.program import Mapping, offset_name
from framewatch.phrase import Phrase
from framewatch.stack.ending import Ending
from framewatch.stack.explain import explain
from framewatch.stack.frames import Stack
from framewatch.stack.leftovers import leftovers
from framewatch.stack.recorded import recorded
from framewatch.stack.slots import Leftover, Slot
from framewatch.trace import facts
from framewatch.trace.facts import Finding, Note, Output, Start


class Step:
    """Nothing is worked out until it is asked for, and a step stays valid while later ones are made."""

    def __init__(self, before: Stack | None, frames: Stack) -> None:
        self.before = before
        """The frames of the step before; None at step 0."""
        self.frames = frames
        """From the outermost to the innermost."""
        self.state = state = frames.state
        self.n: int = state.n
        self.pc: int = state.registers[PC]
        """Of the instruction that runs next."""
        self.sp: int = state.registers[SP]
        self.bp: int = state.registers[state.run.abi.bp]
        self.instruction: Instruction | None = (
            state.run.instruction(state.record.site) if state.record.site else None
        )
        """The one that has just run; None at step 0, and where a signal or a library entered the program."""
        self.findings: tuple[Finding, ...] = state.record.findings

    def __repr__(self) -> str:
        return f"<Step {self.n} {self.location}>"

    @property
    def bits(self) -> int:
        return self.state.run.abi.bits

    @property
    def address(self) -> int:
        """Of its instruction, or else of the next."""
        return self.instruction.address if self.instruction else self.pc

    @cached_property
    def _function(self) -> Function | None:
        stack, program = self.before if self.instruction else self.frames, self.state.run.program
        calls = stack.state.calls if stack is not None else []
        running = program.function(calls[-1].entry.function) if calls else None
        if running and calls[-1].entry.kind != facts.IN_LIBRARY and running.holds(self.address):
            return running
        return program.function_at(self.address)

    @property
    def function(self) -> str | None:
        """That the instruction belongs to."""
        return self._function.name if self._function else None

    @property
    def location(self) -> str:
        """Of the instruction: `SUM+14`."""
        found = self._function
        if found and found.extent and not found.extent.holds(self.address):  # in its cold part
            found = self.state.run.program.function_at(self.address) or found
        return offset_name(found.name, self.address - found.entry) if found else hex(self.address)

    @property
    def callee(self) -> str | None:
        """The name of the place that a direct call or jump leads to."""
        it, program = self.instruction, self.state.run.program
        return program.name_at(it.target) if it and it.target else None

    @property
    def phase(self) -> str | None:
        """prologue, body, call, clean-up or epilogue."""
        return (
            self._function.phases.get(self.address, "body") if self._function and self.instruction else None
        )

    @property
    def line(self) -> Line | None:
        return self.state.run.program.line_at(self.address)

    @property
    def source(self) -> str | None:
        """The text of `line`."""
        line = self.line
        return line and self.state.run.program.source_text(line)

    @cached_property
    def explanation(self) -> Phrase:
        return explain(self.before, self.frames)

    @property
    def registers(self) -> dict[str, int]:
        abi, values = self.state.run.abi, self.state.registers
        named = dict(zip(abi.registers, values, strict=True))
        return {name: named[name] for name in (*abi.shown, abi.registers[PC], abi.registers[FLAGS])}

    @property
    def changed_registers(self) -> dict[str, tuple[int, int]]:
        """The general ones, each with its old and its new value."""
        old, new = self.before.state.registers if self.before is not None else (), self.state.registers
        changes = {
            name: (a, b) for name, a, b in zip(self.state.run.abi.registers, old, new, strict=False) if a != b
        }
        return {name: changes[name] for name in self.state.run.abi.shown if name in changes}

    @cached_property
    def writes(self) -> list[tuple[int, bytes]]:
        """What it wrote to live stack memory: each address, and the bytes now there."""
        return [write[:2] for write in self.state.record.writes if write[2] in (facts.STORED, facts.LIBRARY)]

    def wrote(self, slot: Slot) -> bool:
        start = slot.address
        return start is not None and any(-len(data) < at - start < slot.size for at, data in self.writes)

    @property
    def leftovers(self) -> tuple[Leftover, ...]:
        return leftovers(self.frames)

    @property
    def library_call(self) -> str | None:
        """The library function or system call that ran at full speed within this step."""
        return self.state.record.library.name if self.state.record.library else None

    @property
    def changes_frames(self) -> bool:
        """Whether it is a call or a return, or the first step."""
        record = self.state.record
        return bool(record.entered or record.dropped or record.library)

    @property
    def sp_astray(self) -> bool:
        """Whether the stack pointer has leapt out of the innermost frame."""
        return self.state.astray

    @property
    def memory_map(self) -> tuple[Mapping, ...]:
        """As last read, after a library call; the kernel grows the stack to hold the frames."""
        page = self.state.floor & -4096
        return tuple(
            each._replace(start=page) if each.path == "[stack]" and 0 < each.start - page < 1 << 26 else each
            for each in self.state.mappings
        )

    def read(self, address: int, size: int) -> bytes:
        """Memory as it is after this step. Raises `LookupError` where the trace does not know it."""
        found = recorded(self.state, address, size)
        if None in found:
            raise errors.NotRecorded(address + found.index(None), self.n)
        return bytes(each or 0 for each in found)


Event = Start | Step | Output | Note | Ending
"""A run is one `Start`, its steps with output and notes between them, and one `Ending`."""
