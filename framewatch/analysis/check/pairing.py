"""Match the slots of a model's frame with the real ones."""

from functools import cached_property
from typing import NamedTuple

from framewatch.analysis.check import contents
from framewatch.analysis.check.emulator import ModelFrame, ModelSlot
from framewatch.analysis.check.outcome import CHOICE, HELD, REFUTED, Claim
from framewatch.analysis.check.statements import plain_word
from framewatch.analysis.notation import DUMMY, short_name
from framewatch.binary.types import Type
from framewatch.phrase import Words, phrase
from framewatch.stack import slots
from framewatch.stack.blueprint import blueprint
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Slot

NAMELESS = (DUMMY, "temp", "arg")
"""A frame may have several of each, so these are matched by place alone."""


class Pair(NamedTuple):
    model: ModelSlot
    real: Slot | None


class Pairing:
    """One frame, and the claims made about it so far."""

    def __init__(self, model: ModelFrame, stack: Stack, depth: int) -> None:
        self.model, self.real, self.call = model, stack[depth], stack.activation(depth)
        self.function, self.word = self.call.function, self.call.abi.word
        debug = self.function.debug
        variables = [each for each in debug.variables if not each.inlined] if debug else []
        self.types: dict[str, Type] = {plain_word(each.name): each.type for each in variables}
        self.parameters = [plain_word(each.name) for each in variables if each.parameter]
        """In the order of their declaration."""
        incoming = blueprint(self.function).incoming
        self.on_stack = {plain_word(name): place for place, (name, _) in incoming.items()}
        """The parameters that the caller really pushes, each with its distance from RET."""
        self.named = {slot.name: slot for slot in model.slots if slot.name not in NAMELESS}
        self.ret, self.sfp = self.named.get("ret"), self.named.get("sfp")
        real = {plain_word(short_name(slot)): slot for slot in reversed(self.real.slots)}
        self.pairs = [Pair(each, real.get(name) or self._by_place(each)) for name, each in self.named.items()]
        self.claims: list[tuple[object, Claim]] = []
        """Each with the slot that it is about, the model's or the real one."""

    @cached_property
    def placed(self) -> list[tuple[ModelSlot, Slot, int]]:
        """The pairs that are in memory, with the real address, from high to low."""
        found = [(model, real, real.address) for model, real in self.pairs if real and real.address]
        return sorted(found, key=lambda each: -each[2])

    def variables(self, parameters: bool) -> list[ModelSlot]:
        """The model's slots for the function's parameters, or for its locals."""
        names = (
            self.parameters if parameters else [each for each in self.types if each not in self.parameters]
        )
        return [self.named[name] for name in names if name in self.named]

    def is_above_ret(self, slot: ModelSlot) -> bool:
        """Really. A compiler may work on a copy of a pushed parameter, among the locals."""
        return any(model is slot and address > self.call.slot for model, _, address in self.placed)

    def held(self, slot: ModelSlot) -> None:
        self.claims.append((slot, Claim(HELD, self.subject(slot.name))))

    def wrong(self, slot: ModelSlot, cause: str, *values: Words) -> None:
        self._differs(REFUTED, slot, slot.name, cause, values)

    def chosen(self, slot: ModelSlot | Slot, cause: str, *values: Words) -> None:
        self._differs(CHOICE, slot, short_name(slot) if isinstance(slot, Slot) else slot.name, cause, values)

    def subject(self, name: str) -> Words:
        return phrase("of", self.real.function, name)

    def _differs(self, verdict: str, slot: object, name: str, cause: str, values: tuple[Words, ...]) -> None:
        reason = phrase("model." + cause, *values)
        self.claims.append((slot, Claim(verdict, self.subject(name), cause=cause, reason=reason)))

    def _by_place(self, slot: ModelSlot) -> Slot | None:
        """Without debug information, an argument is known by its distance from RET."""
        if self.function.debug or self.ret is None:
            return None
        address = self.call.slot + slot.address - self.ret.address
        found = contents.slot_around(self.real, address)
        return found if found and found.kind == slots.PARAMETER and found.address == address else None
