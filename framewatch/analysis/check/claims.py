"""Judge each statement of a prediction at one step, and give the reason where it fails."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from framewatch.abi import SP, Registers
from framewatch.analysis.check import contents, frame_line, history
from framewatch.analysis.check.moments import Visit
from framewatch.analysis.check.outcome import HELD, REFUTED, Claim
from framewatch.analysis.check.reading import fits
from framewatch.analysis.check.statements import (
    Amount,
    FrameLine,
    RegisterValue,
    StackSlot,
    StackValue,
    Statement,
    VariableValue,
    plain_word,
)
from framewatch.analysis.notation import short_name
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import pointers, slots, values
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Place, Slot
from framewatch.trace.state import PAGE_BITS, WITHHELD

_SIZES = (1, 2, 4, 8)


class Judged(NamedTuple):
    held: bool
    subject: Words
    expected: Words
    actual: Words = ""
    cause: str = "value"
    reason: Callable[[], Phrase | None] = lambda: None
    """Put off, since a place may be tried thousands of times and is reported once."""
    address: int | None = None

    def claim(self) -> Claim:
        if self.held:
            return Claim(HELD, self.subject, self.expected, self.actual)
        return Claim(REFUTED, self.subject, self.expected, self.actual, self.cause, self.reason())


class _TooEarly(Exception):
    """The call has not passed the moment that a statement refers to."""


class Judge:
    def __init__(self, stack: Stack, visit: Visit | None, past: history.History) -> None:
        self._stack, self._state, self._abi = stack, stack.state, stack.state.run.abi
        self._earlier: dict[str, Registers] = visit.registers if visit else {}
        self._past = past

    def __call__(self, statement: Statement) -> Judged:
        try:
            match statement:
                case StackValue(place, value):
                    return self._stack_value(place, value)
                case StackSlot(place, word):
                    return self._stack_slot(place, word)
                case RegisterValue():
                    return self._register(statement)
                case VariableValue(name, claimed):
                    return self._variable(name, claimed)
                case FrameLine(terms):
                    frame = self._stack[-1] if self._stack else slots.Frame("", ())
                    actual, reason = frame_line.compared(terms, frame)
                    return Judged(reason is None, *described(statement), actual, "frame", lambda: reason)
        except _TooEarly as early:
            reason = phrase("check.too_early", early.args[0])
            return Judged(False, *described(statement), cause="unreached", reason=lambda: reason)

    def _amount(self, amount: Amount) -> int:
        if amount.function:
            return self._state.run.program.functions_named(amount.function)[0].entry + amount.offset
        if amount.register is None:
            return amount.offset
        if amount.moment and amount.moment not in self._earlier:
            raise _TooEarly(amount.moment)
        registers = self._earlier[amount.moment] if amount.moment else self._state.registers
        return ((amount.register.value(registers) or 0) + amount.offset) & self._abi.mask

    def _agrees(self, amount: Amount, data: bytes) -> bool:
        wanted = self._amount(amount)
        if not amount.relation:
            return contents.equal(wanted, data, None)
        real = int.from_bytes(data, "little", signed=not (amount.register or amount.function))
        return real < wanted if amount.relation == "<" else real > wanted

    def _in_kind(self, amount: Amount, data: bytes) -> str:
        """The real value, written the way that the claim was."""
        real, base = int.from_bytes(data, "little"), self._amount(amount) - amount.offset
        if amount.function:
            return self._state.run.program.name_at(real) or hex(real)
        if amount.register and abs(distance := self._abi.signed(real - base)) < 1 << 24:
            return amount.moved(distance)
        return hex(real) if "0x" in amount.text else values.number_text(data)

    def _register(self, statement: RegisterValue) -> Judged:
        (register, value), n = statement, self._state.n
        real = register.value(self._state.registers) or 0
        data = real.to_bytes(register.size, "little")

        def reason() -> Phrase:
            moved = self._past.of_register(register, n)
            base = self._amount(value) - value.offset
            rose = value.relation == ">" or (value.offset > 0 and not value.relation)
            of_sp = value.register == register and value.moment and register.full == self._abi.registers[SP]
            return (
                phrase("then", phrase("check.grows_down", register.name), moved)
                if of_sp and rose and real < base
                else moved
            )

        return Judged(
            self._agrees(value, data), register.name, value.text, self._in_kind(value, data), reason=reason
        )

    def _stack_value(self, where: Amount, value: Amount) -> Judged:
        address, state = self._amount(where), self._state
        found, mark = self._stack.find(address), state.mark(address)
        if not (found or address >> PAGE_BITS in state.memory.table) or (mark and mark.owner == WITHHELD):
            reason = phrase("check.unrecorded", self._abi.hex(address))
            return Judged(
                False, where.text, value.text, cause="unrecorded", reason=lambda: reason, address=address
            )
        size = (
            self._abi.word if value.register or value.function else self._size_at(address, found and found[1])
        )
        size = next((each for each in _SIZES if each >= size and fits(value.offset, each)), 8)
        data = state.memory.read(address, size)
        return Judged(
            self._agrees(value, data),
            where.text,
            value.text,
            self._in_kind(value, data),
            reason=lambda: self._past.of_memory(self._stack, address),
            address=address,
        )

    def _size_at(self, address: int, place: Place | None) -> int:
        """Of the scalar that starts here; where no slot tells, of the last write."""
        if place and place.type:
            offset = address - place.start
            for size in reversed(_SIZES):
                _, kind, rest = pointers.path_in(place.type, offset, size)
                if not rest and kind.size == size and kind.kind not in ("array", "struct"):
                    return size
        elif place and place.start == address and place.size in _SIZES and place.kind != slots.PADDING:
            return place.size
        marks = self._state.packed_marks(address, self._abi.word)
        return len(list(takewhile(marks[0].__eq__, marks)))

    def _stack_slot(self, where: Amount, word: str) -> Judged:
        address = self._amount(where)
        found = self._stack.find(address)
        slot = found and contents.slot_around(self._stack[found[0]], address)
        if not found or not slot:
            actual = pointers.target(self._stack, address) or self._abi.hex(address)
        else:
            actual = pointers.part_of(found[1], found[1].start if slot.kind == slots.PADDING else address, 0)
        held = bool(slot and _is(slot, word) and (slot.address == address or slot.kind == slots.PADDING))
        if found and not held:  # a member or an element
            held = word in (pointers.part_of(found[1], address, size) for size in (0, *_SIZES))

        def reason() -> Phrase:
            frames = self._stack[-1:] + ([self._stack[found[0]]] if found else [])
            said = self._whereabouts([each for frame in frames for each in frame.slots], word, where)
            return (
                phrase("then", phrase("check.about", actual, slot.note), said) if slot and slot.note else said
            )

        return Judged(held, where.text, word, actual, "slot", reason, address)

    def _whereabouts(self, candidates: Sequence[Slot], word: str, where: Amount) -> Phrase:
        slot = next((each for each in candidates if _is(each, word)), None)
        if slot is None:
            names: list[Words] = [*dict.fromkeys(map(short_name, candidates))]
            return phrase("check.no_slot", word, listed(names[:12])) if names else phrase("label.no_frames")
        if slot.address is None:
            return (
                phrase("check.in_register", word, slot.register)
                if slot.register
                else phrase("check.about", word, slot.absent or slot.note or "")
            )
        return phrase("check.is_at", word, where.moved(slot.address - self._amount(where) + where.offset))

    def _variable(self, name: str, claimed: contents.Value) -> Judged:
        expected, stack = contents.written(claimed), self._stack
        slot = contents.slot_named(stack, name) if stack else None
        if slot is None:
            said = self._whereabouts(
                [each for frame in stack[-1:] for each in frame.slots if each.name], name, Amount("")
            )
            return Judged(False, name, expected, cause="slot", reason=lambda: said)
        if slot.value is None:
            return Judged(False, name, expected, slot.absent or "", "absent", address=slot.address)
        tiling, address = stack.tiling(len(stack) - 1), slot.address
        kind = next(
            each.type
            for each in (*tiling.placed, *tiling.unplaced)
            if (each.name, each.address) == (name, address)
        )
        return Judged(
            contents.equal(claimed, slot.bytes, kind),
            name,
            expected,
            slot.value,
            reason=lambda: self._past.of_memory(stack, address) if address else None,
            address=address,
        )


def described(statement: Statement) -> tuple[Words, Words]:
    """What it is about, and what it claims."""
    match statement:
        case StackValue(place, value):
            return place.text, value.text
        case StackSlot(place, word):
            return place.text, word
        case RegisterValue(register, value):
            return register.name, value.text
        case VariableValue(name, claimed):
            return name, contents.written(claimed)
        case FrameLine(terms):
            return phrase("check.frame"), " + ".join(map(str, terms))


def _is(slot: Slot, word: str) -> bool:
    passed = slot.note == phrase("note.as_passed", word)
    return short_name(slot) in (word, plain_word(word)) or slot.kind == word or passed
