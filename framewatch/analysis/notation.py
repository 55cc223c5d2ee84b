"""Write a frame as the line that learners write: `buf[256] + dummy[8] + sfp[4] + ret[4]`."""

from itertools import dropwhile
from typing import NamedTuple

from framewatch.stack import slots
from framewatch.stack.slots import Frame, Slot

DUMMY = "dummy"
_NAMES = {
    slots.RETURN_ADDRESS: "ret",
    slots.RETURN_ADDRESS_COPY: "ret_copy",
    slots.SAVED_FRAME_POINTER: "sfp",
    slots.PADDING: DUMMY,
    slots.TEMPORARY: "temp",
    slots.ARGUMENT: "arg",
}


class Term(NamedTuple):
    name: str
    size: int
    """In bytes, whatever the type."""

    def __str__(self) -> str:
        return f"{self.name}[{self.size}]"


def short_name(slot: Slot) -> str:
    """A variable's or a saved register's own name, or else the learners' word for its kind."""
    return slot.name or _NAMES.get(slot.kind, slot.kind)


def terms(frame: Frame, first: Slot | None = None) -> list[Term]:
    """From low addresses to high, parameters included, with each run of padding as one term.

    They start at `first`, or else at the lowest slot that is neither padding nor part of a call to come.
    """
    rising = (slot for slot in reversed(frame.slots) if slot.offset or slot.address is not None)
    kept = dropwhile(
        lambda slot: slot is not first if first else slot.kind in (slots.PADDING, slots.ARGUMENT), rising
    )
    found: list[Term] = []
    for slot in kept:
        joins = slot.kind == slots.PADDING and found and found[-1].name == DUMMY
        found.append(Term(short_name(slot), slot.size + (found.pop().size if joins else 0)))
    return found


def notation(frame: Frame, first: Slot | None = None) -> str:
    return " + ".join(map(str, terms(frame, first)))
