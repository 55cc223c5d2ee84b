"""The process at one step, as the records up to that step leave it."""

from bisect import bisect_left
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.abi import ABIS, SP, Registers
from framewatch.binary.elf import Elf
from framewatch.binary.instruction import Instruction
from framewatch.binary.module import Module
from framewatch.binary.program import Mapping, Program
from framewatch.trace import facts
from framewatch.trace.facts import Entry, Fact, Learned, Piece, Record, Site, Start
from framewatch.trace.pages import Pages

PAGE_BITS = 10
MARK = 8
"""Bytes of `State.marks` for each byte of memory."""
_SITE_BITS = 19
_SITE_MASK = (1 << _SITE_BITS) - 1
LENT, WITHHELD = _SITE_MASK, _SITE_MASK - 1
"""Stand in a mark in place of the owner."""
_FURTHEST_ALLOCATION = 1 << 28
_MOST_PIECES = 1024


class Mark(NamedTuple):
    """Who last wrote a byte."""

    step: int
    site: int
    owner: int
    """The site at which the frame that holds the byte then stood; or `LENT`, or `WITHHELD`."""


def mark_of(packed: int) -> Mark | None:
    if not packed:
        return None
    return Mark((packed >> 2 * _SITE_BITS) - 1, (packed >> _SITE_BITS) & _SITE_MASK, packed & _SITE_MASK)


def first_mark(step: int) -> int:
    """The least packed mark that a write at this step or later leaves."""
    return (step + 1) << 2 * _SITE_BITS


class Call(Fact, frozen=True):
    """A live frame."""

    entry: Entry
    step: int
    """At which it began; -1 if before the trace did."""
    site: int
    """Of the call in its caller."""
    registers: Registers
    """At its entry."""
    floats: bytes
    callers_pieces: tuple[Piece, ...]

    @property
    def base(self) -> int:
        """What its places count from: its return slot, or where the kernel left the entry point's stack."""
        return self.registers[SP] if self.entry.return_address is None else self.entry.return_slot


class Run:
    """What stays the same from step to step, and only grows."""

    def __init__(self, start: Start) -> None:
        self.start, self.abi = start, ABIS[start.bits]
        self.program = Program(self.abi)
        self.sites = [Site(0, b"")]
        self.input = bytearray()
        """What the process has read from standard input."""
        self._instructions: dict[int, Instruction] = {}

    def instruction(self, site: int) -> Instruction:
        if site not in self._instructions:
            self._instructions[site] = Instruction(self.sites[site].code, self.sites[site].address, self.abi)
        return self._instructions[site]

    def learn(self, learned: Learned) -> None:
        self.sites += learned.sites
        self.program.names |= learned.names
        if asked := {each.address: each for each in learned.variables}:
            environment = tuple(asked.get(each.address, each) for each in self.start.environment)
            self.start = replace(self.start, environment=environment)
        for each in learned.modules:
            self.program.modules.append(
                Module(each.name, Elf(each.data, each.name), each.bias, each.demangled)
            )
            self.program.sources |= each.sources


class State:
    """`apply` moves it on by a step, in time that does not depend on the stack's size. `copy` is as cheap."""

    __slots__ = (
        *("run", "n", "record", "registers", "floats", "memory", "marks", "calls", "pieces"),
        *("astray", "samples", "mappings", "outer_change", "_shared_calls"),
    )

    def __init__(self, run: Run) -> None:
        self.run = run
        self.n = -1
        self.record = Record(0, ())
        """The one that led here."""
        self.registers: Registers = ()
        self.floats = b""
        self.memory = Pages(PAGE_BITS)
        self.marks = Pages(PAGE_BITS + 3)
        """For each byte of `memory`, at 8 times its address, a packed `Mark`."""
        self.calls: list[Call] = []
        """Outermost first."""
        self.pieces: tuple[Piece, ...] = ()
        """Of the innermost frame, from high addresses to low."""
        self.astray = False
        """Whether the stack pointer has left the innermost frame by a leap."""
        self.samples: tuple[tuple[int, bytes], ...] = ()
        self.mappings: tuple[Mapping, ...] = ()
        self.outer_change = 0
        """The last step that changed anything that a caller's frame may show."""
        self._shared_calls = False

    def copy(self) -> State:
        twin = State.__new__(State)
        self._shared_calls = twin._shared_calls = True
        twin.run, twin.n, twin.record, twin.registers = self.run, self.n, self.record, self.registers
        twin.floats, twin.calls, twin.pieces, twin.astray = self.floats, self.calls, self.pieces, self.astray
        twin.samples, twin.mappings, twin.outer_change = self.samples, self.mappings, self.outer_change
        twin.memory, twin.marks = self.memory.copy(), self.marks.copy()
        return twin

    @property
    def floor(self) -> int:
        """The bottom of the innermost frame: the stack pointer, unless that is astray."""
        if self.pieces:
            return self.pieces[-1].address
        return self.calls[-1].entry.return_slot if self.calls else self.registers[SP]

    def word(self, address: int) -> int:
        return int.from_bytes(self.memory.read(address, self.run.abi.word), "little")

    def packed_marks(self, address: int, size: int) -> list[int]:
        return memoryview(self.marks.read(address * MARK, size * MARK)).cast("Q").tolist()

    def mark(self, address: int) -> Mark | None:
        """None for a byte that was there before the trace looked."""
        return mark_of(int.from_bytes(self.marks.read(address * MARK, MARK), "little"))

    def newest(self, address: int, size: int) -> tuple[int, int]:
        """The packed mark of the latest write to these bytes, and its address. Lending one is no write."""
        marks = self.packed_marks(address, size)
        packed = max((each for each in set(marks) if each & _SITE_MASK != LENT), default=0)
        return packed, address + (marks.index(packed) if packed else 0)

    def sampled(self, address: int) -> bytes:
        """What is known of the memory from here on, off the stack."""
        found = (data[address - start :] for start, data in self.samples if 0 <= address - start < len(data))
        return max(found, key=len, default=b"")

    def depth_of(self, address: int) -> int:
        """The index in `calls` of the innermost frame whose return slot is at or above an address, or -1."""
        word = self.run.abi.word
        return bisect_left(self.calls, True, key=lambda call: call.entry.return_slot + word <= address) - 1

    def apply(self, record: Record) -> None:
        self.n += 1
        before, self.registers, self.record = self.registers, record.registers, record
        if record.writes:
            self._write(record)
        if record.floats is not None:
            self.floats = record.floats
        if record.samples is not None and record.samples != self.samples:
            self.samples, self.outer_change = record.samples, self.n
        if record.mappings is not None:
            self.mappings = record.mappings
        if record.dropped or record.entered:
            self._change_calls(record, before)
        elif record.registers[SP] == before[SP]:
            return
        if self.calls:
            self._follow_sp(record)

    def _write(self, record: Record) -> None:
        by = first_mark(self.n) | record.site << _SITE_BITS
        innermost = self.calls[-1].entry.return_slot if self.calls else -1
        for address, data, kind in record.writes:
            if kind == facts.ELSEWHERE:
                self._update_samples(address, data)
                continue
            mark = by | record.site
            if address + len(data) > innermost:
                self.outer_change, depth = self.n, self.depth_of(address) + 1
                mark = by | self.calls[depth].site if depth < len(self.calls) else mark
            if kind == facts.FOUND:
                mark = 0
            elif kind == facts.WITHHELD:
                mark = by | WITHHELD
            elif kind == facts.LENT:
                depth = self.depth_of(address)
                if depth < 0 or self.packed_marks(address, 1)[0] >= first_mark(self.calls[depth].step + 1):
                    continue
                mark = by | LENT
            self.memory.write(address, data)
            self.marks.write(address * MARK, mark.to_bytes(MARK, "little") * len(data))

    def _update_samples(self, address: int, data: bytes) -> None:
        for n, (start, old) in enumerate(self.samples):
            skip = address - start
            if -len(data) < skip < len(old):
                new = (old[: max(skip, 0)] + data[max(-skip, 0) :] + old[skip + len(data) :])[: len(old)]
                self.samples = (*self.samples[:n], (start, new), *self.samples[n + 1 :])
                self.outer_change = self.n

    def _change_calls(self, record: Record, before: Registers) -> None:
        if self._shared_calls:
            self.calls, self._shared_calls = self.calls.copy(), False
        calls, site = self.calls, record.site
        if record.dropped:
            self.pieces, site = calls[-record.dropped].callers_pieces, calls[-record.dropped].site
            del calls[-record.dropped :]
        for entry in record.entered:
            if entry.registers is not None:
                calls.append(Call(entry, -1, 0, entry.registers, b"", self.pieces))
            else:
                if self.pieces and entry.return_slot >= self.pieces[-1].address:
                    self.pieces = pieces_above(self.pieces, entry.return_slot + self.run.abi.word)
                registers = before if entry.kind == facts.IN_LIBRARY and before else record.registers
                calls.append(Call(entry, self.n, site, registers, self.floats, self.pieces))
            self.pieces = entry.pieces
        self.astray = False

    def _follow_sp(self, record: Record) -> None:
        sp, floor, site = record.registers[SP], self.floor, self.run.sites[record.site]
        top = self.calls[-1].entry.return_slot
        if not floor <= sp <= top and (
            self.astray or site.restores_sp or sp > top or floor - sp > _FURTHEST_ALLOCATION
        ):
            self.astray = True
            return
        self.astray = False
        if sp > floor:
            self.pieces = pieces_above(self.pieces, sp)
        elif sp < floor:
            pieces, pushed = self.pieces, b""
            if record.writes and record.writes[0][0] == sp and record.writes[0][2] == facts.STORED:
                pushed = record.writes[0][1]
            if pieces and (len(pieces) >= _MOST_PIECES or (pieces[-1].pc == site.address and not pushed)):
                last = pieces[-1]  # a loop that lowers the stack pointer makes one piece
                self.pieces = (*pieces[:-1], Piece(sp, last.address + last.size - sp, last.pc, last.step))
            else:
                self.pieces = (*pieces, Piece(sp, floor - sp, site.address, self.n, pushed))


def pieces_above(pieces: tuple[Piece, ...], sp: int) -> tuple[Piece, ...]:
    """What is left when the stack pointer rises to `sp`."""
    kept = len(pieces)
    while kept and pieces[kept - 1].address < sp:
        kept -= 1
        piece = pieces[kept]
        if piece.address + piece.size > sp:
            return (*pieces[:kept], Piece(sp, piece.address + piece.size - sp, piece.pc, piece.step))
    return pieces[:kept]
