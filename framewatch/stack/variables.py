"""Find a call's variables: in its frame, in a register, or absent for a reason."""

from collections.abc import Iterator

from framewatch.abi import SP
from framewatch.binary import expression
from framewatch.binary.dwarf import Variable, at
from framewatch.binary.expression import Computed, InMemory, InPieces, InRegister, Unavailable
from framewatch.binary.instruction import Flow, Register
from framewatch.binary.types import Expression, Type
from framewatch.phrase import Phrase, phrase
from framewatch.stack import slots
from framewatch.stack.activation import Activation
from framewatch.stack.blueprint import blueprint
from framewatch.stack.slots import Place

_LARGEST_UNPLACED = 1024


class Variables:
    """`places` are in order of their claim to the bytes. `steady` says that only a move of the stack
    pointer or a change of scope can alter them."""

    def __init__(self, call: Activation, bottom: int, top: int) -> None:
        self._call, self._bottom, self._top = call, bottom, top
        self._plan = plan = blueprint(call.function)
        self.steady = True
        self.places: list[Place] = []
        self.spare: list[Place] = []
        """Room that belongs to a variable which is not there now."""
        live = call.variables
        for variable in live:
            if variable in plan.fixed:
                self.places += self._fixed(variable)
            else:
                self.steady = self.steady and not variable.locations
                self.places.append(self._moving(variable))
        if len(live) < len(plan.variables):
            for variable in (each for each in plan.fixed if each not in live):
                self._reserve(variable, phrase("padding.scope", variable.name))

    def _fixed(self, variable: Variable) -> Iterator[Place]:
        call = self._call
        address = call.address(self._plan.fixed[variable])
        inside = self._holds(address, variable.type.size)
        if variable.parameter and address < call.slot and not variable.inlined:
            parts, since = self._plan.arrivals(variable), call.since(address)
            unset = any(call.state.packed_marks(address + offset, 1)[0] < since for offset, _ in parts)
            if unset if inside else call.in_prologue:
                self.steady = False
                self._reserve(variable, phrase("padding.waiting", variable.name))
                yield self._arriving(variable, parts)
                return
        if inside:
            place = self._place(variable, variable.type, address)
            place.since, place.foreign = call.since(address), self._plan.foreign.get(variable, place.foreign)
            yield place

    def _arriving(self, variable: Variable, parts: list[tuple[int, Register | int]]) -> Place:
        """A parameter that the prologue has yet to store where the debug information says."""
        call, size = self._call, variable.type.size
        place = self._place(variable, variable.type, None)
        starts = {source - offset for offset, source in parts if isinstance(source, int)}
        if len(starts) == 1 and self._holds(address := call.address(starts.pop()), size):
            place.address = address
            return place
        registers = [(offset, source) for offset, source in parts if isinstance(source, Register)]
        if not registers or size > _LARGEST_UNPLACED:
            place.absent = phrase("absent.uncopied")
            return place
        data, known = bytearray(size), bytearray(size)
        for offset, source in registers:
            part = call.register_bytes(source.full, at_entry=True)[: min(source.size, size - offset)]
            data[offset : offset + len(part)], known[offset : offset + len(part)] = part, b"\1" * len(part)
        place.data, place.known = bytes(data), bytes(known)
        place.register = ":".join(self._part(source.full, size) for _, source in registers)
        return place

    def _moving(self, variable: Variable) -> Place:
        call, kind = self._call, variable.type
        place = self._place(variable, kind, None)
        try:
            if variable.constant is not None:
                found: expression.Place = Computed(_constant(variable.constant, kind.size))
            elif not variable.locations and variable.parameter and kind.is_empty:
                raise Unavailable("absent.empty")
            elif kind.declared_only:
                raise Unavailable("absent.declared")
            elif not variable.locations and not call.function.optimised:
                raise Unavailable("absent.unused")
            else:
                found = expression.locate(code := at(variable.locations, call.pc - call.bias), call)
                if isinstance(found, Computed) and kind.kind != "pointer" and self._lacks_load(code):
                    raise Unavailable("absent.unsupported")
            if isinstance(found, InRegister) and not call.function.optimised:
                self._check_register(variable, found.name)
            if variable.lengths:
                place = self._place(variable, kind := self._sized(variable), None)
            if isinstance(found, InMemory) and self._holds(found.address, kind.size):
                if self._may_be_reused(variable, found.address):
                    raise Unavailable("absent.reused")
                place.address = found.address
                # A location list starts where a value arrives; an array's starts where its room is made.
                listed = variable.locations[0][0] is not None and kind.kind != "array"
                place.since = 0 if listed else call.since(found.address)
            elif variable.lengths or (
                isinstance(found, InMemory) and variable.locations[0][0] is None and call.in_prologue
            ):
                raise Unavailable("absent.unset")
            elif kind.size > _LARGEST_UNPLACED:
                raise Unavailable("absent.elsewhere")
            else:
                self._read(place, found)
        except Unavailable as reason:
            place.absent = phrase(self._reason(variable, reason.args[0]))
        return place

    def _reason(self, variable: Variable, found: str) -> str:
        """Unoptimised clang leaves gaps in its lists of locations, and nothing is optimised out there."""
        unlisted = found == "absent.optimised" and not self._call.function.optimised
        if variable.lengths and (unlisted or found == "absent.unset"):
            return "absent.no_room"
        if variable.parameter and found == "absent.unset":
            return "absent.uncopied"
        return "absent.unlisted" if unlisted else found

    def _check_register(self, variable: Variable, name: str) -> None:
        """gcc gives a `register` variable its register from the function's first instruction to its last."""
        function = self._call.function
        change = function.last_change(name, self._call.pc)
        if change is None and not (variable.parameter and name in function.abi.argument_registers):
            raise Unavailable("absent.unset")
        if change and (change.flow is Flow.CALL or function.phases.get(change.address) == "epilogue"):
            raise Unavailable("absent.register")

    def _may_be_reused(self, variable: Variable, address: int) -> bool:
        """At 32 bits, clang may go on naming a spill's slot after it has spilt something else there."""
        call, pc = self._call, self._call.pc - self._call.bias
        span = next((span for span, _ in variable.locations if span and span.holds(pc)), None)
        if span is None or not call.function.by_clang or call.abi.bits != 32:
            return False
        if address > call.slot or variable.lengths:
            return False
        mark, uses = call.state.mark(address), call.function.survey.uses
        spill = not any(use.taken and call.address(place) == address for place, use in uses.items())
        return spill and mark is not None and span.holds(call.state.run.sites[mark.site].address - call.bias)

    def _lacks_load(self, code: Expression) -> bool:
        """clang may work a value out from the address that it was spilt to, and not from what lies there."""
        call, names = self._call, [each.op_name for each in code if each]
        bases = [SP, *[call.abi.bp] * (call.function.survey.frame_pointer is not None)]
        framed = {f"DW_OP_breg{call.abi.dwarf_registers.index(call.abi.registers[n])}" for n in bases}
        return call.function.by_clang and names[0] in framed and not any("deref" in name for name in names)

    def _read(self, place: Place, found: expression.Place) -> None:
        pieces = found.pieces if isinstance(found, InPieces) else ((found, place.size),)
        data = known = b""
        for where, size in pieces:
            try:
                part = self._bytes(where, size)
            except Unavailable:
                if len(pieces) == 1:
                    raise
                part = b""
            is_set = (
                self._call.known(where.address, len(part))
                if isinstance(where, InMemory)
                else b"\1" * len(part)
            )
            data, known = data + part.ljust(size, b"\0"), known + is_set.ljust(size, b"\0")
        place.data, place.known = (each[: place.size].ljust(place.size, b"\0") for each in (data, known))
        names = [self._part(where.name, size) for where, size in pieces if isinstance(where, InRegister)]
        place.register = ":".join(names) or None
        if isinstance(found, InMemory):
            place.note = phrase("note.elsewhere", self._call.abi.hex(found.address))
        elif not names:
            place.note = phrase("note.computed")
        if not any(place.known):
            raise Unavailable("absent.unset" if isinstance(found, InMemory) else "absent.optimised")

    def _bytes(self, where: InMemory | InRegister | Computed | None, size: int) -> bytes:
        match where:
            case InMemory(address):
                return self._call.load(address, size)
            case InRegister(name):
                return self._call.register_bytes(name)[:size]
            case Computed(data):
                return data[:size]
        return b""

    def _sized(self, variable: Variable) -> Type:
        call, counts = self._call, []
        for length in variable.lengths:
            if length is None:
                raise Unavailable("absent.optimised")
            if isinstance(length, tuple):
                locations, is_place, addend = length
                code = at(locations, call.pc - call.bias)
                if is_place and not isinstance(found := expression.locate(code, call), InPieces):
                    length = int.from_bytes(self._bytes(found, 4), "little") + addend
                else:
                    length = call.abi.signed(expression.number(code, call)) + addend
            counts.append(length)
        return variable.type.sized(counts)

    def _place(self, variable: Variable, kind: Type, address: int | None) -> Place:
        abi, array = self._call.abi, kind.kind == "array"
        least = abi.array_alignment if array and kind.size >= abi.array_alignment else 1
        return Place(
            slots.PARAMETER if variable.parameter else slots.LOCAL,
            address,
            kind.size,
            slots.DWARF,
            variable.name,
            phrase("note.declared") if kind.declared_only and address else None,
            type=kind,
            inlined=variable.inlined,
            alignment=max(variable.alignment, least),
            buffer=array,
        )

    def _reserve(self, variable: Variable, why: Phrase) -> None:
        address, size = self._call.address(self._plan.fixed[variable]), variable.type.size
        if self._holds(address, size):
            room = Place(slots.PADDING, address, size, slots.DWARF, note=why, alignment=variable.alignment)
            room.since = 1 << 64
            self.spare.append(room)

    def _holds(self, address: int, size: int) -> bool:
        return size > 0 and self._bottom <= address and address + size <= self._top

    def _part(self, register: str, size: int) -> str:
        """`edi` for an `int` in `rdi`."""
        if size > 4 or register[0] != "r":
            return register
        return register + "d" if register[1].isdigit() else "e" + register[1:]


def _constant(value: int | bytes, size: int) -> bytes:
    size = min(size, _LARGEST_UNPLACED)
    return value if isinstance(value, bytes) else (value % (1 << 8 * size)).to_bytes(size, "little")
