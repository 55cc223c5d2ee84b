"""What every call of one function has in common: where its variables lie, relative to its return slot."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from framewatch.abi import SP
from framewatch.binary import expression
from framewatch.binary.dwarf import Variable, at
from framewatch.binary.expression import InMemory, Unavailable
from framewatch.binary.function import Function
from framewatch.binary.instruction import Register
from framewatch.binary.survey import AFTER_PROLOGUE, REALIGNED, Use

_SLOT, _ALIGNED, _REACH = 0x70000000, 0x50000000, 0x10000000
"""A made-up return slot and realigned stack pointer, in which to evaluate locations once."""
_LARGEST_SCALAR_ROOM = 24
"""With more room than this above it, something whose address is taken is thought to be an array."""
_FURTHEST_ARGUMENT = 1024


class Guess(NamedTuple):
    """A slot as the code's use of the frame suggests it."""

    place: int
    size: int
    use: Use
    buffer: bool


class Blueprint:
    def __init__(self, function: Function) -> None:
        self.function, self.abi = function, function.abi
        self.survey, self.bias = function.survey, function.bias
        found = self.survey
        built = (
            found.instructions[pc].end
            for pc, role in found.roles.items()
            if role.purpose not in AFTER_PROLOGUE
        )
        self.body_sp = min((found.sp_before.get(pc) or 0 for pc in built), default=0)
        """The place of the stack pointer once the prologue is done."""
        self.fixed: dict[Variable, int] = {}
        """The variables that keep one place throughout."""
        self.variables: list[Variable] = []
        self._scopes: dict[int, tuple[Variable, ...]] = {}
        for variable in function.debug.variables if function.debug else ():
            self._sort(variable)
        for variable in [each for each in self.fixed if each.type.declared_only]:
            self._fill_room(variable)

    def in_scope(self, pc: int) -> tuple[Variable, ...]:
        """In order of their claim to a slot."""
        if pc not in self._scopes:
            live = [each for each in self.variables if each.in_scope(pc - self.bias)]
            self._scopes[pc] = tuple(sorted(live, key=_claim))
        return self._scopes[pc]

    @cached_property
    def guesses(self) -> list[Guess]:
        """From low places to high."""
        found, word, ceiling = self.survey, self.abi.word, self.function.ceiling
        furthest = ceiling if self.function.is_entry_point else _FURTHEST_ARGUMENT
        walls = {ceiling, *found.saved, *self.fixed.values(), *[found.canary] * (found.canary is not None)}
        places = sorted({*found.uses, *(wall for wall in walls if wall is not None)})
        guesses, n = [], 0
        while n < len(places):
            place, n = places[n], n + 1
            if place in walls or place > furthest:
                continue
            use = found.uses[place]
            filled = place + use.size
            while use.taken and place < ceiling and n < len(places) and places[n] not in walls:
                part = found.uses[places[n]]
                one_byte = part.size == 1 and not (part.loaded and part.written)
                initialises = places[n] <= filled and part.loaded <= 1 and use.loaded <= 1
                if part.taken or not (one_byte or initialises or places[n] < filled):
                    break
                filled, n = max(filled, places[n] + part.size) if places[n] <= filled else filled, n + 1
            room = (places[n] if n < len(places) else place + max(use.size, word)) - place
            room = min(room, REALIGNED - place) if place < REALIGNED else room
            scalar = use.loaded > 1 and not use.indexed and room < _LARGEST_SCALAR_ROOM
            buffer = use.taken and not scalar and place < ceiling
            guesses.append(Guess(place, room if buffer else min(use.size or word, room), use, buffer))
        return guesses

    @cached_property
    def parameter_bytes(self) -> int:
        """How far above its return address its parameters reach."""
        ends = [place + variable.type.size for variable, place in self.fixed.items()]
        ends += [guess.place + guess.size for guess in self.guesses if guess.use.size]
        ends += [place + size for place, (_, size) in self.incoming.items()]
        word = self.abi.word
        return -(-max(max(ends, default=0) - word, self.survey.pops, 0) // word) * word

    @cached_property
    def incoming(self) -> dict[int, tuple[str, int]]:
        """The name and size of the parameter that the caller puts at each place."""
        found = {}
        for variable in self.variables:
            place = self.fixed.get(variable)
            if place is None and variable.parameter:
                place = self._place(variable, self.function.entry - self.bias)
            source = place if place is None or place > 0 else self.survey.arrivals.get(place)
            if variable.parameter and not variable.inlined and isinstance(source, int):
                found[source] = variable.name, variable.type.size
        return found

    def arrivals(self, variable: Variable) -> list[tuple[int, Register | int]]:
        """Where the parts of a parameter come from, each by its offset in the parameter."""
        place, size = self.fixed[variable], variable.type.size
        parts = ((start - place, source) for start, source in self.survey.arrivals.items())
        return sorted((part for part in parts if 0 <= part[0] < size), key=lambda part: part[0])

    @cached_property
    def foreign(self) -> dict[Variable, frozenset[int]]:
        """For a variable that shares its bytes with others, the instructions that are theirs alone."""
        scoped = [(each, place) for each, place in self.fixed.items() if each.scope is not None]
        found = {}
        for variable, place in self.fixed.items():
            size = variable.type.size
            rivals = [
                each
                for each, start in scoped
                if each is not variable and -each.type.size < start - place < size
            ]
            if rivals:
                found[variable] = frozenset(
                    pc for pc in self.survey.instructions if _displaced(variable, rivals, pc - self.bias)
                )
        return found

    @cached_property
    def red_zone(self) -> int | None:
        """The lowest place that it uses below the stack pointer."""
        places = [*self.fixed.values(), *[self.survey.red_zone] * (self.survey.red_zone is not None)]
        below = [place for place in places if place and 0 < self.body_sp - place <= self.abi.red_zone]
        return min(below, default=None)

    def _sort(self, variable: Variable) -> None:
        locations = variable.locations
        if len(locations) == 1 and locations[0][0] is None:
            operations = [operation.op_name for operation in locations[0][1] if operation]
            if any("addr" in name for name in operations) and "DW_OP_stack_value" not in operations:
                return  # a static variable, which is in no frame
            if not variable.lengths and (place := self._place(variable, 0)) is not None:
                if variable.type.is_empty and self.abi.argument_registers and place > 0:
                    variable = replace(variable, locations=())  # g++ places it on bytes that are the caller's
                else:
                    self.fixed[variable] = place
        self.variables.append(variable)

    def _fill_room(self, variable: Variable) -> None:
        """Take an object of unknown size to reach the next thing above it."""
        found, place = self.survey, self.fixed.pop(variable)
        # Code reaches inside the object if it is optimised, for an element, and by `add` for a virtual base.
        uses = {} if self.function.optimised or variable.type.element else found.uses
        adds = {pc for pc, it in found.instructions.items() if it.mnemonic == "add"}
        used = (each for each, use in uses.items() if use.size or adds.isdisjoint(use.by))
        walls = 0, REALIGNED, found.canary or 0, *found.saved, *self.fixed.values(), *used
        size = min((each for each in walls if each > place), default=place + self.abi.word) - place
        sized = replace(variable, type=replace(variable.type, size=size))
        self.variables[self.variables.index(variable)], self.fixed[sized] = sized, place

    def _place(self, variable: Variable, pc: int) -> int | None:
        try:
            found = expression.locate(at(variable.locations, pc), self)
        except Unavailable:
            return None
        for base, origin in ((_SLOT, 0), (_ALIGNED, REALIGNED)):
            if isinstance(found, InMemory) and abs(found.address - base) < _REACH:
                return found.address - base + origin
        return None

    # As a machine for DWARF expressions, it knows only what no call can change.

    def register(self, name: str) -> int:
        names = self.abi.registers
        place = {names[self.abi.bp]: self.survey.frame_pointer, names[SP]: self.body_sp}.get(name)
        if place is None:
            raise Unavailable("absent.register")
        return place + (_SLOT if place > REALIGNED // 2 else _ALIGNED - REALIGNED)

    def entry_register(self, name: str) -> int:
        raise Unavailable("absent.register")

    def load(self, address: int, size: int) -> bytes:
        raise Unavailable("absent.unrecorded")

    def cfa(self) -> int:
        return _SLOT + self.abi.word

    def frame_base(self) -> int:
        assert self.function.debug is not None
        locations = self.function.debug.frame_base
        if (
            locations[0][0] is not None
        ):  # old gcc lists one for each step of the prologue, all the same address
            first = expression.number(locations[0][1], self)
            return first - self.register(self.abi.registers[SP]) + _SLOT
        return expression.number(locations[0][1], self)


def _claim(variable: Variable) -> tuple[bool, float]:
    """A function's own comes before an inlined call's, and an inner block's before an outer one's: gcc lets
    a variable that is declared after a block share its room."""
    reach = math.inf if variable.scope is None else sum(end - start for start, end in variable.scope)
    return variable.inlined is not None, reach


def _displaced(variable: Variable, rivals: list[Variable], pc: int) -> bool:
    live = [each for each in rivals if each.in_scope(pc)]
    return any(not variable.in_scope(pc) or _claim(each) < _claim(variable) for each in live)


blueprint = lru_cache(maxsize=2048)(Blueprint)
