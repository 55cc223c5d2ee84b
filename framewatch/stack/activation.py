"""One live call at one step: where it stands, which bytes are its own, and what its registers hold."""

import math

from framewatch.abi import PC, SP, STACK_ALIGNMENT
from framewatch.binary import expression
from framewatch.binary.dwarf import Variable, at
from framewatch.binary.elf import Span
from framewatch.binary.expression import Unavailable
from framewatch.binary.program import mapping_at
from framewatch.binary.survey import Purpose, Role
from framewatch.stack.blueprint import blueprint
from framewatch.trace import facts
from framewatch.trace.state import State, first_mark

_FURTHEST_CALLEE = 1 << 28
_MAKES_ROOM = (Purpose.RESERVE, Purpose.ALIGN_CALL)
_LENDS_ROOM = (None, Purpose.RESERVE, Purpose.ALLOCATE, Purpose.ALIGN_CALL, Purpose.ARGUMENT, Purpose.PUSH)


class Activation:
    def __init__(self, state: State, depth: int) -> None:
        self.state, self.depth, self.abi = state, depth, state.run.abi
        self.call = call = state.calls[depth]
        self.callee = callee = state.calls[depth + 1] if depth + 1 < len(state.calls) else None
        self.slot = call.entry.return_slot
        self.library = call.entry.kind == facts.IN_LIBRARY
        self.pieces = callee.callers_pieces if callee else state.pieces
        self.function = state.run.program.function(call.entry.function)
        self.bias = self.function.bias
        self.floor = self.pieces[-1].address if self.pieces else self.slot
        """Its stack pointer, or what that was at its call."""
        if callee is None:
            self.pc = state.registers[PC]
        elif callee.entry.return_address is None:
            self.pc = callee.entry.function
        elif callee.site and callee.entry.kind not in (facts.CALLED, facts.IN_LIBRARY):
            self.pc = state.run.sites[callee.site].address
        else:
            self.pc = callee.entry.return_address - 1

    @property
    def name(self) -> str:
        return (self.call.entry.name or "?") if self.library else self.function.name

    @property
    def astray(self) -> bool:
        """Whether its stack pointer has leapt out of it."""
        return self.callee is None and self.state.astray

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those in scope, in order of their claim to a slot."""
        return blueprint(self.function).in_scope(self.pc)

    @property
    def new_stack(self) -> bool:
        if (
            self.depth == 0
            or self.call.entry.kind == facts.IN_LIBRARY
            and self.call.entry.return_address is None
        ):
            return False
        above, mappings = self.state.calls[self.depth - 1].entry.return_slot, self.state.mappings
        floor = self.call.callers_pieces[-1].address if self.call.callers_pieces else above
        if not 0 < floor - self.slot < _FURTHEST_CALLEE:
            return True
        if floor - self.slot <= self.abi.word:
            return False
        ours, theirs = mapping_at(mappings, self.slot), mapping_at(mappings, above)
        return ours is not None and ours != theirs

    @property
    def top(self) -> int:
        """Just above its return address and the parameters that lie beyond that."""
        entry, word = self.call.entry, self.abi.word
        if entry.return_address is None:
            return Activation(self.state, self.depth - 1).lowest if self.library else self.slot
        top = self.slot + word
        if self.library:
            return top
        wanted, debug = top + blueprint(self.function).parameter_bytes, self.function.debug
        if self.depth == 0 or self.new_stack:
            return wanted
        caller = self.state.calls[self.depth - 1].entry
        if caller.kind == facts.IN_LIBRARY or entry.kind == facts.RETURNED_INTO:
            return max(min(wanted, caller.return_slot), top)
        roles = self.state.run.program.function(caller.function).survey.roles
        all_pushed = not self.abi.argument_registers and (debug is None or debug.variadic)
        site = self.state.run.sites[self.call.site].address
        for piece in reversed(self.call.callers_pieces):
            role = roles.get(piece.pc)
            if all_pushed and role and role.call == site and self._is_argument(piece, role):
                wanted = max(wanted, piece.address + piece.size)
            elif piece.address >= wanted or (role and role.purpose) not in _LENDS_ROOM:
                return max(min(wanted, piece.address), top)
        return max(min(wanted, caller.return_slot), top)

    def _is_argument(self, piece: facts.Piece, role: Role) -> bool:
        """A `double` is stored into room that looks like padding when it is made."""
        stored = not piece.pushed and self.state.packed_marks(piece.address, 1)[0] >= first_mark(piece.step)
        return role.purpose is Purpose.ARGUMENT or stored

    @property
    def bottom(self) -> int:
        if self.callee is None:
            return self.lowest
        callee = Activation(self.state, self.depth + 1)
        if not callee.new_stack:
            return callee.top
        interrupted = self.callee.entry.interrupted_sp
        if self.library and self.call.entry.return_address is None:
            return self.top
        return interrupted if self.library and interrupted and interrupted < self.slot else self.lowest

    @property
    def lowest(self) -> int:
        """The floor, or the end of what it keeps in the red zone."""
        plan = None if self.library else blueprint(self.function)
        if plan is None or plan.red_zone is None or self.floor != self.address(plan.body_sp):
            return self.floor
        unready = plan.survey.frame_pointer is not None and self.frame_pointer is None
        return self.floor if unready else self.address(plan.red_zone)

    @property
    def frame_pointer(self) -> int | None:
        """Where its frame pointer should point, once it has one. The register itself may be damaged."""
        place = self.function.survey.frame_pointer
        if place is None or (address := self.address(place)) < self.floor:
            return None
        unset = self.callee is None and self.state.registers[self.abi.bp] != address and self.in_prologue
        return None if unset else address

    @property
    def inlines(self) -> tuple[tuple[str, tuple[Span, ...]], ...]:
        """The calls inlined anywhere in its function."""
        return self.function.debug.inlined if not self.library and self.function.debug else ()

    @property
    def in_prologue(self) -> bool:
        return self.function.phases.get(self.pc) == "prologue"

    def address(self, place: int) -> int:
        return self.function.survey.address(place, self.call.base)

    def alignment_at(self, role: Role) -> int:
        """Of the stack pointer at the call that some padding is for. gcc may ask for less than the ABI."""
        place = self.function.survey.sp_before.get(role.call or 0)
        return STACK_ALIGNMENT if place is None else math.gcd(self.address(place), STACK_ALIGNMENT)

    def since(self, address: int) -> int:
        """The least mark of a write that this call made, or had made, to this address."""
        if self.call.step < 0 or address >= self.slot:
            return 0
        if blueprint(self.function).red_zone is None:
            for piece in self.pieces:
                if piece.address <= address:
                    role = self.function.survey.roles.get(piece.pc)
                    stores = piece.pushed and not (role and role.purpose in _MAKES_ROOM)
                    return first_mark(piece.step + (not stores))
        return first_mark(self.call.step + 1)

    def register_bytes(self, name: str, at_entry: bool = False) -> bytes:
        """Of a caller, only the registers that its callee must preserve are known."""
        abi, state = self.abi, self.state
        registers, floats = (
            (self.call.registers, self.call.floats) if at_entry else (state.registers, state.floats)
        )
        if at_entry and self.call.step < 0:
            raise Unavailable("absent.register")
        if self.callee and not at_entry:
            if name not in abi.callee_saved:
                raise Unavailable("absent.register")
            registers = self.callee.registers
        if name in abi.registers:
            return registers[abi.index(name)].to_bytes(abi.word, "little")
        if name.startswith("xmm"):
            return floats[10 + 8 * int(name[3:]) :][:8]
        raise Unavailable("absent.unsupported")

    # As a machine for DWARF expressions

    def register(self, name: str) -> int:
        if name == self.abi.registers[SP]:  # clang counts from the body's, even where it has since moved
            return self.address(blueprint(self.function).body_sp) if self.function.by_clang else self.floor
        place = self.function.survey.frame_pointer if name == self.abi.registers[self.abi.bp] else None
        if place is not None and (self.function.by_clang or self.frame_pointer is not None):
            return self.address(place)
        return int.from_bytes(self.register_bytes(name), "little")

    def entry_register(self, name: str) -> int:
        return int.from_bytes(self.register_bytes(name, at_entry=True), "little")

    def load(self, address: int, size: int) -> bytes:
        state = self.state
        if not self.lowest <= address < state.calls[0].entry.return_slot + 4096:
            below = self.slot - _FURTHEST_CALLEE < address < self.lowest
            gone = "absent.released" if self.function.phases.get(self.pc) == "epilogue" else "absent.unset"
            raise Unavailable(gone if below else "absent.unrecorded")
        if min(state.packed_marks(address, size), default=0) < self.since(address):
            raise Unavailable("absent.unset")
        return state.memory.read(address, size)

    def known(self, address: int, size: int) -> bytes:
        """A zero for each byte that the caller whose frame it lies in has not set."""
        depth = self.state.depth_of(address)
        owner = Activation(self.state, depth) if 0 <= depth < self.depth else None
        since = owner.since(address) if owner and not owner.library else 0
        return bytes(mark >= since for mark in self.state.packed_marks(address, size))

    def cfa(self) -> int:
        return self.call.base + self.abi.word

    def frame_base(self) -> int:
        assert self.function.debug is not None
        return expression.number(at(self.function.debug.frame_base, self.pc - self.bias), self)
