"""How a function builds and uses its frame, as its code shows.

A *place* is a stack address relative to the function's return slot, or, after the function has realigned
the stack pointer, relative to where that left it (plus `REALIGNED`).
"""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from framewatch.binary.instruction import Instruction, Register

REALIGNED = -(1 << 40)


class Purpose(Enum):
    """Why an instruction lowers the stack pointer."""

    SAVE_FRAME_POINTER = 1
    SAVE_REGISTER = 2
    SAVE_ARGUMENT_POINTER = 3
    COPY_RETURN_ADDRESS = 4
    REALIGN = 5
    RESERVE = 6
    ALLOCATE = 7
    ALIGN_CALL = 8
    ARGUMENT = 9
    PUSH = 10


AFTER_PROLOGUE = (Purpose.ALLOCATE, Purpose.ALIGN_CALL, Purpose.ARGUMENT, Purpose.PUSH)
"""The purposes that come and go while the frame stands."""


class Role(NamedTuple):
    purpose: Purpose
    register: str = ""
    call: int | None = None
    """The address of the call that an argument or its padding is for."""
    position: int = 0
    """An argument's distance from the stack pointer at that call."""


@dataclass
class Use:
    """How the code touches one place."""

    size: int = 0
    loaded: int = 0
    """The most bytes read at once."""
    written: bool = False
    indexed: bool = False
    taken: bool = False
    """Its address is computed, or indexed from."""
    passed: bool = False
    """Written just before a call, at the bottom of the stack."""
    by: set[int] = field(default_factory=set)
    """The instructions."""


@dataclass
class Survey:
    instructions: dict[int, Instruction] = field(default_factory=dict)
    came_from: dict[int, int] = field(default_factory=dict)
    """One predecessor of each instruction, so that a path leads back to the entry."""
    sp_before: dict[int, int | None] = field(default_factory=dict)
    roles: dict[int, Role] = field(default_factory=dict)
    set_up: set[int] = field(default_factory=set)
    """The instructions that set the frame pointer, store a register parameter or place the canary."""
    copies: set[int] = field(default_factory=set)
    """The instructions that copy a stack parameter into the frame."""
    repayments: set[int] = field(default_factory=set)
    """The instructions that give the frame back what a callee's `ret N` took of it."""
    uses: dict[int, Use] = field(default_factory=dict)
    frame_pointer: int | None = None
    realignment: tuple[int, int] | None = None
    """The place of the stack pointer before it is realigned, and the alignment."""
    canary: int | None = None
    arrivals: dict[int, Register | int] = field(default_factory=dict)
    """For a place that a parameter is stored in: the register, or the caller's place, that it comes from."""
    argument_registers: set[str] = field(default_factory=set)
    """Those that it reads before it writes them."""
    saved: dict[int, str] = field(default_factory=dict)
    pops: int = 0
    red_zone: int | None = None
    """The lowest place used below the stack pointer."""

    @cached_property
    def allocates(self) -> bool:
        """Whether it makes room of a size that only a run can tell. Ask once the roles are known."""
        return any(role.purpose is Purpose.ALLOCATE for role in self.roles.values())

    def address(self, place: int, return_slot: int) -> int:
        if place > REALIGNED // 2 or self.realignment is None:
            return return_slot + place
        before, alignment = self.realignment
        return ((return_slot + before) & -alignment) + place - REALIGNED

    def use(self, place: int, pc: int) -> Use:
        """Note that an instruction touches a place."""
        found = self.uses.setdefault(place, Use())
        found.by.add(pc)
        return found
