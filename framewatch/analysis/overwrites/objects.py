"""The objects in a function's frame, and the slots that hold its way back, as places (see `survey`)."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache

from framewatch.analysis.overwrites.plainness import is_plain, is_wasteful
from framewatch.binary.function import Function
from framewatch.binary.instruction import Flow, Instruction, Memory, Operand, Register
from framewatch.binary.program import Program
from framewatch.binary.survey import REALIGNED, Purpose, Use
from framewatch.binary.types import Type
from framewatch.stack.blueprint import blueprint

FAR = 1 << 24
"""No pointer into an object is further from it than this."""
_SHARED_SIZE = 32
"""From this size on, even unoptimising gcc lets a block's variable share room with a temporary."""
_BEFORE_CALL, _BEFORE_STORE = 12, 3
"""Instructions that may come between an address's making and its use."""


@dataclass(slots=True)
class Extent:
    """One object. An inferred one grows as the run shows that what lies above is a part of it."""

    place: int
    size: int
    inferred: bool = False
    type: Type | None = None

    @property
    def end(self) -> int:
        return self.place + self.size

    def member_end(self, offset: int) -> int:
        """Where the bytes that start at this offset end: at a struct's inner array, or else with the object.

        The first member cannot be told from the whole, and the last may run on by design.
        """
        inner = self.type.members[1:-1] if self.type and self.type.kind == "struct" else []
        texts = (each for each in inner if each.type.element and each.type.element.size == 1)
        return next((offset + each.type.size for each in texts if 0 < each.offset == offset), self.size)


class Objects:
    def __init__(self, function: Function, program: Program) -> None:
        self.function, self.survey, self._program = function, function.survey, program
        self._word, found = function.abi.word, function.survey
        copies = (pc for pc, role in found.roles.items() if role.purpose is Purpose.COPY_RETURN_ADDRESS)
        self._ceiling = function.ceiling
        walls = {
            self._ceiling,
            *found.saved,
            found.canary,
            *((found.sp_before[pc] or 0) - self._word for pc in copies),
        }
        self._walls = sorted(wall for wall in walls if wall is not None and wall <= self._ceiling)
        """The return address, the saved registers and the canary."""
        self._inferred: dict[int, Extent] = {}
        self.declared = lru_cache(maxsize=256)(self._declared)

    @cached_property
    def plain(self) -> bool:
        return is_plain(self.function)

    @cached_property
    def wasteful(self) -> bool:
        return self.plain and is_wasteful(self.function)

    def named_by(self, it: Instruction, place: int) -> Extent | None:
        """The object whose address an instruction takes, where its code leaves no doubt."""
        if not self.plain or (self.survey.allocates and it.mnemonic == "mov" and not it.stores):
            return None
        extent = self.extent(place, it.address)
        indexes = any(isinstance(each, Memory) and each.scaled is not None for each in it.operands)
        # Even without optimising, clang turns `(buf + 16)[-i]` into one operand, which starts beyond `buf`.
        if extent and indexes and self.function.by_clang:
            is_scalar = extent.type is not None and extent.type.kind not in ("array", "struct")
            return None if is_scalar or place != extent.place or self._negates(it) else extent
        return extent

    def place_of(self, it: Instruction, memory: Memory) -> int | None:
        """For an operand that is based on the stack pointer or the frame pointer, without its index."""
        abi, found = self.function.abi, self.survey
        bases = {abi.sp: found.sp_before.get(it.address), abi.bp: found.frame_pointer}
        base = bases.get(-1 if memory.base is None else memory.base)
        if base is None and memory.scaled == abi.bp and memory.scale == 1:
            base = found.frame_pointer
        return None if base is None else base + memory.displacement

    def indexed_base(self, it: Instruction, register: Operand, amount: int) -> int | None:
        """For an array of structs, gcc adds the index to the frame's top, then subtracts the depth."""
        found, frame = self.survey, self.survey.frame_pointer
        added = found.instructions.get(found.came_from.get(it.address, 0))
        earlier = added and found.instructions.get(found.came_from.get(added.address, 0))
        if (
            frame is None
            or not added
            or not earlier
            or (added.mnemonic, *added.operands[:1]) != ("add", register)
        ):
            return None
        other = added.operands[1]
        framed = isinstance(other, Register) and other.position == self.function.abi.bp
        match earlier.mnemonic, earlier.operands:
            case "lea", (to, Memory(scaled=None) as source) if framed and to == register:
                return frame + source.displacement - amount
            case "lea", (to, Memory(scaled=None) as source) if to == other:
                top = self.place_of(earlier, source)
                return top - amount if top is not None and amount >= self._word else None
        return frame - amount if framed else None

    def place_at(self, address: int, slot: int) -> int:
        top = self.survey.address(REALIGNED, slot) if self.survey.realignment else address
        return REALIGNED + address - top if address < top else address - slot

    def is_wall(self, place: int, size: int) -> bool:
        return any(-size < place - wall < self._word for wall in self._walls)

    def room(self, address: int, slot: int) -> tuple[int, int]:
        """The addresses between the walls around this one. If it is on a wall, they start above it."""
        walls, at = self._walls, self.survey.address
        n = bisect_right(walls, self.place_at(address, slot))
        low = at(walls[n - 1], slot) + self._word if n else address - FAR
        return low, at(walls[n], slot) if n < len(walls) else low

    def extent(self, place: int, pc: int) -> Extent | None:
        """The object that an address comes from, when the instruction at `pc` takes it."""
        if self.function.debug:
            return self.declared(place, pc)
        use = self.survey.uses.get(place)
        if place >= self._ceiling or use is None or not use.taken or self.is_wall(place, 1):
            return None
        if place not in self._inferred:
            self._inferred[place] = Extent(place, self.edge_above(place) - place, inferred=True)
        return self._inferred[place]

    def edge_above(self, place: int) -> int:
        """The next place at which, without debug information, something else credibly starts."""
        return self._edges[bisect_right(self._edges, min(place, self._ceiling - 1))]

    def use(self, place: int) -> Use:
        return self.survey.uses.get(place, Use())

    def follows_text(self, place: int) -> bool:
        """Whether this byte, which the code only ever writes, is the one just beyond an array of bytes."""
        use = self.use(place)
        if use.size != 1 or use.loaded or use.taken or not self.plain:
            return False
        spans = [(each.type, place - start) for each, start in blueprint(self.function).fixed.items()]
        beyond = any(kind.element and kind.element.size == 1 and kind.size == at for kind, at in spans)
        return beyond and not any(0 <= at < kind.size for kind, at in spans)

    def _negates(self, it: Instruction) -> bool:
        """Whether the index was just negated, as for `end[-i]`."""
        for _ in range(_BEFORE_STORE):
            it = self.survey.instructions.get(self.survey.came_from.get(it.address, 0), it)
            if it.mnemonic == "neg" or (it.mnemonic == "sub" and not isinstance(it.operands[1], int)):
                return True
        return False

    def _declared(self, place: int, pc: int) -> Extent | None:
        plan, pc = blueprint(self.function), pc - self.function.bias
        around = {each: start for each, start in plan.fixed.items() if 0 <= place - start < each.type.size}
        live = {each: start for each, start in around.items() if each.in_scope(pc)}
        if not live:
            return None if around else self._allocated(place)
        # An optimiser moves code out of its scope, so any variable that shares these bytes may be meant.
        meant = live if self.plain else around
        low, high = min(meant.values()), max(start + each.type.size for each, start in meant.items())
        first = next(iter(meant))
        if first.scope is not None and first.type.kind == "struct" and first.type.size >= _SHARED_SIZE:
            high = min(start for start in (*plan.fixed.values(), *self._walls, max(high, 0)) if start >= high)
        return Extent(low, high - low, type=first.type if len(meant) == 1 else None)

    def _allocated(self, place: int) -> Extent | None:
        """All that lies below the fixed frame, taken as one: the variable-length arrays and `alloca`."""
        plan = blueprint(self.function)
        if not self.survey.allocates or place >= plan.body_sp:
            return None
        kept = (each for each, use in self.survey.uses.items() if use.loaded)
        top = min(each for each in (*plan.fixed.values(), *kept, *self._walls) if each >= plan.body_sp)
        return Extent(place, min(top, REALIGNED if place < REALIGNED else 0) - place)

    @cached_property
    def _edges(self) -> list[int]:
        found = self.survey
        variables = (place for place, use in found.uses.items() if use.loaded > 1)
        return sorted({*self._walls, REALIGNED, *found.arrivals, *variables, *self._handed()})

    def _handed(self) -> set[int]:
        """The places whose address goes straight to a call. An optimiser would fold `buf + 5` into one."""
        if not self.wasteful:
            return set()
        found, instructions = set(), self.survey.instructions
        for lea in (it for it in instructions.values() if it.mnemonic == "lea"):
            it, source = lea, lea.operands[1]
            for _ in range(_BEFORE_CALL):
                if it.flow is Flow.NEXT and not it.repeats and not _moves_on(it, lea):
                    it = instructions.get(it.end, it)
            # gcc fills the start of an array itself, and hands the rest to memset.
            handed = it.flow is Flow.CALL and self._program.callee_name(it) != "memset"
            if handed and isinstance(source, Memory) and (place := self.place_of(lea, source)) is not None:
                found.add(place)
        return found


def _moves_on(it: Instruction, lea: Instruction) -> bool:
    return it.mnemonic in ("add", "sub", "and") and lea.operands[0] in it.operands


objects_of = lru_cache(maxsize=2048)(Objects)
