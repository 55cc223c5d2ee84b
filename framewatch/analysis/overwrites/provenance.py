"""Know which object of which frame each pointer came from, in registers and in memory."""

from collections.abc import Callable

from msgspec import Struct

from framewatch.abi import AX, SP, Registers
from framewatch.analysis.overwrites.actions import Action, locator
from framewatch.analysis.overwrites.objects import FAR, Extent, Objects
from framewatch.binary.instruction import Instruction, Memory, Operand, Register
from framewatch.trace.facts import Record
from framewatch.trace.state import Call, State

_MOST_CELLS = 1 << 16
_ADJUSTS = ("add", "sub", "inc", "dec", "and")


class Origin(Struct, eq=False, gc=False):
    """One taking of an address in a frame. Every pointer that is worked out from it shares this."""

    low: int
    high: int
    """Equal to `low` where the object is not known. If a member's address was taken, its end."""
    call: Call
    depth: int
    extent: Extent | None


class Provenance:
    def __init__(self, state: State) -> None:
        self._state, self._abi = state, state.run.abi
        self.origins: list[Origin | None] = [None] * len(self._abi.registers)
        """Of each register."""
        self._cells: dict[int, tuple[int, Origin]] = {}
        """The pointers in memory. Each counts only while its value is still there."""
        self._sp = self._abi.sp

    def of_argument(self, where: str | int, value: int) -> Origin | None:
        """By the register that it is in, or by its address."""
        if isinstance(where, str):
            return self.origins[self._abi.index(where)]
        held, origin = self._cells.get(where, (None, None))
        return origin if held == value else None

    def came_back(self, before: Registers, after: Registers, lent: Origin | None) -> None:
        """From code that we did not watch. A result within the first argument's object is of it."""
        for n, name in enumerate(self._abi.registers if any(self.origins) else ()):
            if name not in self._abi.callee_saved or before[n] != after[n]:
                self.origins[n] = None
        self.origins[AX] = lent if lent and lent.low <= after[AX] < lent.high else None

    def plan(self, it: Instruction, objects: Objects | None) -> Action | None:
        word, operands = self._abi.word, it.operands
        to = self._position(operands[0]) if operands else None
        top = Memory(self._sp, None, 1, 0, word)
        if objects and to is not None and (taken := self._taken(it, objects)) is not None:
            return self._take(to, it, objects, taken)
        match it.mnemonic, operands:
            case "mov", (Memory(size=size), source) if size == word:
                return self._store(source)
            case "push", (source,):
                return self._store(source)
            case "mov", (_, source) if to is not None:
                return self._load(to, source)
            case "pop", _ if to is not None:
                return self._load(to, top)
            case "lea", (_, Memory(base=base, scaled=scaled, scale=scale)) if to is not None:
                return self._derive(to, base, scaled if scale == 1 else None)
            case mnemonic, (Memory(size=size), *_) if mnemonic in _ADJUSTS and size == word:
                return self._adjust
            case "add", (_, Register(position=source)) if to is not None:
                return self._derive(to, to, source)
            case "add", (_, Memory() as source) if to is not None:
                return self._add_loaded(to, source)
            case "shr", _ if to is not None and objects and objects.survey.allocates:
                return None  # gcc aligns a variable-length array by shifting its address down and up again
            case mnemonic, _ if mnemonic in (*_ADJUSTS, "shl") and to is not None:
                return self._derive(to, to, None)
        return None if it.repeats else self._forget(it)

    def taker(self, it: Instruction, objects: Objects, place: int) -> Callable[[], Origin | None]:
        """Gives the origin of an address that an instruction takes in its own frame."""
        state, address = self._state, objects.survey.address
        extent = objects.named_by(it, place)
        member = extent.member_end(place - extent.place) if extent and extent.type else None

        def take() -> Origin | None:
            calls = state.calls
            if not calls:
                return None
            low = address(extent.place if extent else place, calls[-1].base)
            return Origin(
                low, low + (member or extent.size) if extent else low, calls[-1], len(calls) - 1, extent
            )

        return take

    def _position(self, operand: Operand) -> int | None:
        """Of a register that can hold a pointer to an object."""
        whole = isinstance(operand, Register) and operand.size == self._abi.word
        return (
            operand.position
            if isinstance(operand, Register) and whole and operand.position != self._sp
            else None
        )

    def _taken(self, it: Instruction, objects: Objects) -> int | None:
        """The place whose address this instruction takes."""
        if objects.function.phases.get(it.address) in ("prologue", "epilogue"):
            return None
        match it.mnemonic, it.operands:
            case "lea", (_, Memory() as source):
                return objects.place_of(it, source)
            case "mov", (_, Register(position=self._sp)):
                return objects.survey.sp_before[it.address] or 0
            case "sub", (to, int(amount)) if objects.plain:
                return objects.indexed_base(it, to, amount)
        return None

    def _take(self, to: int, it: Instruction, objects: Objects, place: int) -> Action:
        origins, take = self.origins, self.taker(it, objects, place)

        def act(_: Registers, __: Record) -> None:
            origins[to] = take()

        return act

    def _derive(self, to: int, first: int | None, second: int | None) -> Action:
        """A pointer plus a number is of the same object. The distance between two pointers is of none."""
        origins = self.origins

        def derive(_: Registers, record: Record) -> None:
            origin = (first is not None and origins[first]) or (second is not None and origins[second])
            origins[to] = origin if origin and -FAR < record.registers[to] - origin.low < FAR else None

        return derive

    def _add_loaded(self, to: int, source: Memory) -> Action:
        origins, cells, locate, mask = self.origins, self._cells, locator(source, self._abi), self._abi.mask

        def add(before: Registers, record: Record) -> None:
            value, cell = record.registers[to], cells.get(locate(before))
            origin = cell[1] if cell and (value - before[to]) & mask == cell[0] else origins[to]
            origins[to] = origin if origin and -FAR < value - origin.low < FAR else None

        return add

    def _load(self, to: int, source: Operand) -> Action:
        if not isinstance(source, Memory):
            return self._derive(to, self._position(source), None)
        origins, cells, locate = self.origins, self._cells, locator(source, self._abi)

        def load(before: Registers, record: Record) -> None:
            cell = cells.get(locate(before))
            origins[to] = cell[1] if cell and cell[0] == record.registers[to] else None

        return load

    def _store(self, source: Operand) -> Action:
        origins, cells, position = self.origins, self._cells, self._position(source)
        locate = locator(source, self._abi) if isinstance(source, Memory) else None

        def store(before: Registers, record: Record) -> None:
            if not record.writes:
                return
            if position is not None and (origin := origins[position]):
                cell: tuple[int, Origin] | None = before[position], origin
            else:
                cell = cells.get(locate(before)) if locate else None
            if cell is None:
                cells.pop(record.writes[0][0], None)
                return
            if len(cells) >= _MOST_CELLS:
                cells.clear()
            cells[record.writes[0][0]] = cell

        return store

    def _adjust(self, _: Registers, record: Record) -> None:
        """As `p++` does, in memory."""
        for address, data, _kind in record.writes[:1]:
            if cell := self._cells.pop(address, None):
                value = int.from_bytes(data, "little")
                if abs(value - cell[0]) < FAR and self._state.word(address) in (cell[0], 0):
                    self._cells[address] = value, cell[1]

    def _forget(self, it: Instruction) -> Action | None:
        origins, names = self.origins, self._abi.registers
        written = [n for n, name in enumerate(names[:SP]) if name in it.written]

        def forget(_: Registers, __: Record) -> None:
            for position in written:
                origins[position] = None

        return forget if written else None
