"""Frames and their slots: what every view shows."""

from msgspec import Struct

from framewatch.binary.dwarf import Line
from framewatch.binary.types import Type
from framewatch.phrase import Phrase, Words
from framewatch.trace.pages import Pages

RETURN_ADDRESS, RETURN_ADDRESS_COPY = "return_address", "return_address_copy"
SAVED_FRAME_POINTER, SAVED_REGISTER, CANARY = "saved_frame_pointer", "saved_register", "canary"
PARAMETER, LOCAL, ARGUMENT = "parameter", "local", "argument"
PADDING, TEMPORARY, OPAQUE = "padding", "temporary", "opaque"
CONTROL = frozenset((RETURN_ADDRESS, RETURN_ADDRESS_COPY, SAVED_FRAME_POINTER, SAVED_REGISTER, CANARY))
"""The kinds that hold the way back, which no correct program writes to."""

SHORT = {RETURN_ADDRESS: "ret", SAVED_FRAME_POINTER: "sfp"}

DWARF, OBSERVED, INFERRED = "dwarf", "observed", "inferred"

MOST_BYTES = 8 << 20
"""A whole stack of the usual size. A frame may claim far more before its first store crashes."""


def kind_named(name: str) -> str:
    """A kind by its own name, or by `ret` or `sfp`."""
    return next((kind for kind, short in SHORT.items() if short == name.lower()), name)


class Slot(Struct, frozen=True):
    """A run of bytes with one purpose, or a variable that is not in the frame's memory."""

    kind: str
    name: str | None
    address: int | None
    size: int
    origin: str
    """How we know what it is: `dwarf`, `observed` or `inferred`."""
    head: bytes = b""
    """Its bytes; of a large slot, the first."""
    value: str | None = None
    absent: Phrase | None = None
    """Why there is no value."""
    declaration: str | None = None
    """As in C: `char buf[32]`."""
    offset: str | None = None
    """As the frame's own function addresses it: `ebp-4`."""
    register: str | None = None
    note: Phrase | None = None
    points_to: Words | None = None
    expected: int | None = None
    """What was saved here, if it now holds something else."""
    inlined: str | None = None
    cyclic: int | None = None
    """Where its first bytes stand in pwntools' cyclic pattern, if that was in the input."""
    memory: Pages | None = None
    """Where the rest of a large slot's bytes are."""

    @property
    def bytes(self) -> bytes:
        """In memory order: all of them, up to `MOST_BYTES`."""
        size = min(self.size, MOST_BYTES)
        return self.memory.read(self.address, size) if self.memory and self.address else self.head


class Frame(Struct, frozen=True, eq=False):
    function: str
    slots: tuple[Slot, ...]
    """From high addresses to low, then the variables that have no address."""
    library: bool = False
    convention: str | None = None
    line: Line | None = None
    """Where it stands: for a caller, at its call."""
    inlined: tuple[str, ...] = ()
    tail_call: bool = False
    new_stack: bool = False
    """Whether it lies on another stack than the frame before it."""
    note: Phrase | None = None

    def slot(self, name: str) -> Slot:
        """By a variable's name, by an offset such as `ebp-4`, or by kind (`ret` and `sfp` for short)."""
        kind = kind_named(name)
        named = [slot for slot in self.slots if name in (slot.name, slot.offset)]
        for slot in named or (slot for slot in self.slots if slot.kind == kind):
            return slot
        raise KeyError(name)


class Leftover(Struct, frozen=True):
    """Bytes just below the stack pointer, released but not erased."""

    address: int
    size: int
    bytes: bytes
    value: str
    writer: str
    """The instruction that wrote them: `SUM+14`."""


class Place(Struct, eq=False):
    """A slot before its bytes are read."""

    kind: str
    address: int | None
    size: int
    origin: str
    name: str | None = None
    note: Phrase | None = None
    type: Type | None = None
    since: int = 0
    """The least mark that counts as a write to it; older bytes are leftovers."""
    saved: bytes = b""
    """What a control slot was given."""
    offset: str | None = None
    inlined: str | None = None
    alignment: int = 1
    buffer: bool = False
    """An array, or without debug information something that is used as one."""
    foreign: frozenset[int] = frozenset()
    """Instructions that write here for another variable, in a sibling scope."""
    register: str | None = None
    data: bytes = b""
    """Of a variable that has no address."""
    known: bytes = b""
    absent: Phrase | None = None

    @property
    def start(self) -> int:
        return self.address or 0

    @property
    def end(self) -> int:
        return (self.address or 0) + self.size
