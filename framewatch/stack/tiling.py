"""Give every byte of a frame to exactly one place."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.abi import SP
from framewatch.binary.instruction import Register
from framewatch.binary.program import offset_name
from framewatch.binary.survey import Purpose, Role
from framewatch.phrase import Phrase, Words, phrase
from framewatch.stack import slots
from framewatch.stack.activation import Activation
from framewatch.stack.blueprint import Guess, blueprint
from framewatch.stack.padding import padding_reason
from framewatch.stack.slots import INFERRED, OBSERVED, Place
from framewatch.stack.variables import Variables
from framewatch.trace.facts import Piece

_SAVES = {
    Purpose.SAVE_FRAME_POINTER: (slots.SAVED_FRAME_POINTER, None),
    Purpose.SAVE_REGISTER: (slots.SAVED_REGISTER, None),
    Purpose.SAVE_ARGUMENT_POINTER: (slots.SAVED_REGISTER, phrase("note.argument_pointer")),
    Purpose.COPY_RETURN_ADDRESS: (slots.RETURN_ADDRESS_COPY, phrase("note.return_copy")),
}
_UNKNOWN = Role(Purpose.PUSH)


class Tiling(NamedTuple):
    placed: list[Place]
    """From low addresses to high."""
    unplaced: list[Place]
    steady: bool = True

    def at(self, address: int) -> Place | None:
        n = bisect_right(self.placed, address, key=_start) - 1
        return self.placed[n] if n >= 0 and address < self.placed[n].end else None


def tile(call: Activation, bottom: int, top: int) -> Tiling:
    return _library(call, bottom, top) if call.library else _Tiler(call, bottom, top).run()


def purpose_of_argument(call: Activation, role: Role) -> Words:
    """Whom an argument is for: `SUM's b`, or just `printf`."""
    program = call.state.run.program
    it = call.function.survey.instructions.get(role.call or 0)
    name = (it and program.callee_name(it)) or phrase("callee.unknown")
    if it and it.target and program.is_own(it.target):
        place = call.abi.word + role.position
        for start, (parameter, size) in blueprint(program.function(it.target)).incoming.items():
            if 0 <= place - start < size:
                return phrase("of", name, parameter)
    return name


def _start(place: Place) -> int:
    return place.address or 0


def _return_address(call: Activation) -> list[Place]:
    back, word = call.call.entry.return_address, call.abi.word
    if back is None:
        return []
    return [Place(slots.RETURN_ADDRESS, call.slot, word, OBSERVED, saved=back.to_bytes(word, "little"))]


def _library(call: Activation, bottom: int, top: int) -> Tiling:
    """Its return address, its own bytes, and under those the kernel's frame if a signal came."""
    places, handler = _return_address(call), call.callee.entry if call.callee else None
    end, own = call.slot if places else top, phrase("opaque.library", call.name)
    middle, signal = bottom, own
    if handler and handler.interrupted_sp is not None:
        middle = min(max(handler.interrupted_sp, bottom), end) if places else end
        signal = phrase("opaque.signal", handler.name or "")
        own = own if middle > bottom else phrase("opaque.interrupted", call.name, handler.name or "")
    parts = (bottom, middle, signal), (middle, end, own)
    opaque = [
        Place(slots.OPAQUE, low, high - low, OBSERVED, note=note) for low, high, note in parts if low < high
    ]
    return Tiling(opaque + places, [])


class _Tiler:
    def __init__(self, call: Activation, bottom: int, top: int) -> None:
        self.call, self.bottom, self.top, self.word = call, bottom, top, call.abi.word
        self.plan, self.survey = blueprint(call.function), call.function.survey
        self.placed = _return_address(call)
        self.pieces: list[Piece] = []
        for piece in call.pieces:
            if self.pieces and piece.pc in self.survey.repayments:  # the same room as before the call
                whole = self.pieces.pop()
                piece = replace(whole, address=piece.address, size=whole.size + piece.size)
            self.pieces.append(piece)

    def run(self) -> Tiling:
        call, unplaced = self.call, []
        for place in self.control():
            self.claim(place)
        variables = Variables(call, self.bottom, self.top)
        for place in variables.places:
            if place.address is None:
                unplaced.append(place)
            elif not self.claim(place) and place.size <= 64:
                place.data, place.known = call.state.memory.read(place.start, place.size), b"\1" * place.size
                unset = min(call.state.packed_marks(place.start, place.size)) < place.since
                if unset or (place.foreign and not place.inlined):  # an inner block has its room
                    place.absent = phrase("absent.unset")
                place.address, place.note = None, phrase("note.elsewhere", call.abi.hex(place.start))
                unplaced.append(place)
                variables.steady = False
        for place in (*variables.spare, *self.pushed()):
            self.claim(place)
        for guess in self.plan.guesses:
            self.guess(guess)
        self.placed = sorted((*self.placed, *self.gaps()), key=_start)
        self.name_offsets()
        return Tiling(self.placed, unplaced, variables.steady)

    def claim(self, place: Place) -> bool:
        start, end, placed = place.start, place.end, self.placed
        n = bisect_right(placed, start, key=_start)
        taken = (n and placed[n - 1].end > start) or (n < len(placed) and placed[n].start < end)
        if taken or not self.bottom <= start < end <= self.top:
            return False
        placed.insert(n, place)
        return True

    def control(self) -> Iterator[Place]:
        call, survey, word = self.call, self.survey, self.word
        for piece in call.pieces:
            role = survey.roles.get(piece.pc)
            if role and role.purpose in _SAVES:
                kind, note = _SAVES[role.purpose]
                name = role.register if kind == slots.SAVED_REGISTER else None
                yield Place(kind, piece.address, piece.size, OBSERVED, name, note, saved=piece.pushed)
        if survey.canary is not None:
            address = call.address(survey.canary)
            yield Place(slots.CANARY, address, word, OBSERVED, since=call.since(address), alignment=word)
        for place, name in survey.saved.items():
            address = call.address(place)
            if self.piece_at(address)[1].purpose is Purpose.RESERVE:  # stored, and not pushed
                if place == survey.frame_pointer:
                    yield Place(slots.SAVED_FRAME_POINTER, address, word, OBSERVED)
                else:
                    yield Place(
                        slots.SAVED_REGISTER, address, word, OBSERVED, name, since=call.since(address)
                    )

    def pushed(self) -> Iterator[Place]:
        call = self.call
        for piece in call.pieces:
            role = self.survey.roles.get(piece.pc, _UNKNOWN)
            if role.purpose is Purpose.ARGUMENT:
                note = phrase("note.argument", purpose_of_argument(call, role))
                yield Place(slots.ARGUMENT, piece.address, piece.size, OBSERVED, note=note)
            elif role.purpose is Purpose.PUSH and (piece.pushed or piece.pc in self.survey.roles):
                note = phrase("note.pushed", call.state.run.program.name_at(piece.pc) or hex(piece.pc))
                yield Place(slots.TEMPORARY, piece.address, piece.size, OBSERVED, note=note)
            elif not piece.pc:  # what the kernel gives the entry point
                names = ["argc", *(f"argv[{n}]" for n in range(len(call.state.run.start.arguments)))]
                for n, name in enumerate(names):
                    if (address := call.call.registers[SP] + n * self.word) >= piece.address:
                        yield Place(slots.PARAMETER, address, self.word, OBSERVED, name)

    def guess(self, guess: Guess) -> None:
        call, survey = self.call, self.survey
        address, size = call.address(guess.place), guess.size
        if guess.use.passed and address < self.bottom < address + size:  # the callee has named the first ones
            address, size = self.bottom, address + size - self.bottom
        if not self.bottom <= address < self.top:
            return
        n = bisect_right(self.placed, address, key=_start)
        if n and self.placed[n - 1].end > address:
            return
        piece, role = self.piece_at(address)
        if role.purpose is Purpose.REALIGN:
            return
        for_call = range(piece.pc, role.call) if piece and role.call and piece.pc < role.call else None
        if for_call and not any(pc in for_call for pc in guess.use.by):
            return  # another call's argument has the same place as this call's padding
        limit = self.placed[n].start if n < len(self.placed) else self.top
        limit = min(limit, piece.address + piece.size) if piece else limit
        place = Place(
            slots.TEMPORARY, address, min(size, limit - address), INFERRED, since=call.since(address)
        )
        # At the bottom of the frame, a buffer's first value looks like an argument for the next call.
        passed = guess.use.passed and not guess.use.loaded and (call.function.debug or not guess.use.taken)
        if address > call.slot:
            self.name_parameter(place)
        elif passed or role.purpose is Purpose.ALIGN_CALL:
            place.kind = slots.ARGUMENT
        elif call.function.debug:
            place.note = phrase("note.temporary")
        else:
            anchor = call.address(
                call.function.ceiling if survey.frame_pointer is None else survey.frame_pointer
            )
            place.kind, place.name, place.buffer = slots.LOCAL, f"var_{abs(anchor - address):x}", guess.buffer
            source = survey.arrivals.get(guess.place)
            if guess.buffer:
                place.note = phrase("note.buffer", place.size)
            elif isinstance(source, Register) and source.full in call.abi.argument_registers:
                place.kind, place.note = slots.PARAMETER, phrase("note.arrived", source.name)
        self.claim(place)

    def name_parameter(self, place: Place) -> None:
        """One on the stack that the debug information does not place there."""
        call = self.call
        above = place.start - call.slot
        known = (name for start, (name, size) in self.plan.incoming.items() if 0 <= above - start < size)
        if name := next(known, None):
            place.kind, place.note = slots.ARGUMENT, phrase("note.as_passed", name)
        elif above == self.word and call.function.returns_through_pointer:
            place.kind, place.note = slots.ARGUMENT, phrase("note.result_pointer")
        else:
            place.kind, place.name = slots.PARAMETER, f"arg_{above - self.word:x}"

    def piece_at(self, address: int) -> tuple[Piece | None, Role]:
        for piece in self.pieces:
            if 0 <= address - piece.address < piece.size:
                return piece, self.survey.roles.get(piece.pc, _UNKNOWN)
        return None, _UNKNOWN

    def gaps(self) -> Iterator[Place]:
        low, below = self.bottom, None
        for above in (*self.placed, None):
            high = self.top if above is None else above.start
            while low < high:
                gap = self.gap(low, high, below, above)
                yield gap
                low, below = gap.end, None
            if above is not None:
                low, below = above.end, above

    def gap(self, low: int, high: int, below: Place | None, above: Place | None) -> Place:
        """The place that starts at `low`, and ends at `high` or where its piece does."""
        call, word = self.call, self.word
        piece, role = self.piece_at(low)
        if low > call.slot:
            odd = (call.slot - low) % word
            place = Place(slots.PADDING, low, min(high - low, odd or word), INFERRED, since=1 << 64)
            if odd:
                place.note = phrase("padding.word", word)
            else:
                place.since = 0
                self.name_parameter(place)
            return place
        if piece is None:
            high = min(high, call.floor) if low < call.floor else high
        else:
            high = min(high, piece.address + piece.size)
            below = below if low > piece.address else None
        kind, note = self.explain_gap(piece, role, low, high, below, above)
        origin = INFERRED if role.purpose is Purpose.RESERVE or piece is None else OBSERVED
        since = max(call.since(low), kind == slots.PADDING)  # what it held before the trace is no content
        return Place(kind, low, high - low, origin, note=note, since=since)

    def explain_gap(
        self, piece: Piece | None, role: Role, low: int, high: int, below: Place | None, above: Place | None
    ) -> tuple[str, Phrase]:
        call = self.call
        if piece and not piece.pc:
            return slots.OPAQUE, phrase("opaque.start")
        if role.purpose is Purpose.REALIGN:
            return slots.PADDING, phrase("padding.realign", (self.survey.realignment or (0, 16))[1])
        if role.purpose is Purpose.ALIGN_CALL:
            return slots.PADDING, phrase("padding.call", call.alignment_at(role))
        if role.purpose is Purpose.ALLOCATE:
            beside = [
                each
                for each in (below, above)
                if each and each.buffer and piece and each.start < piece.address + piece.size
            ]
            if beside:
                return slots.PADDING, phrase("padding.variable_length", beside[0].name or "")
            return slots.TEMPORARY, phrase("note.alloca")
        if piece and role.purpose is not Purpose.RESERVE:
            return slots.TEMPORARY, phrase(
                "note.made", call.state.run.program.name_at(piece.pc) or hex(piece.pc)
            )
        if call.function.by_hand:
            return slots.PADDING, phrase("padding.unused")
        base = 0 if self.survey.realignment else call.cfa()
        return slots.PADDING, padding_reason(
            low - base, high - low, below, above, base, bool(call.function.debug)
        )

    def name_offsets(self) -> None:
        call, names = self.call, self.call.abi.registers
        pointer, realigned = call.frame_pointer, self.survey.realignment
        # Below a realignment that follows the frame pointer, the code has only the stack pointer to go by.
        cut = (
            call.address(realigned[0])
            if realigned and pointer and pointer >= call.address(realigned[0])
            else 0
        )
        for place in self.placed:
            framed = pointer is not None and place.start >= cut
            name, base = (names[call.abi.bp], pointer) if framed and pointer else (names[SP], call.floor)
            if framed or not call.astray:
                place.offset = offset_name(name, place.start - base)
