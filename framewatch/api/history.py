"""Tell who wrote a slot."""

import re

from framewatch import errors
from framewatch.api.layouts import unknown_function
from framewatch.binary.program import mapping_at
lazy from framewatch.analysis import choice, subject
lazy from framewatch.analysis.history import History, history
lazy from framewatch.api.trace import Trace

MOST_WRITES = 20
_ATT_OFFSET = re.compile(r"(-?)(\w*)\(%(\w+)\)")
_ADDRESS = re.compile(r"0[xX][0-9a-fA-F]{1,16}")


def parsed(slot: str | int) -> tuple[str, str] | int:
    """A function and a name in its frame, or an address. It lets a mistake show before the program runs."""
    if isinstance(slot, int) or _ADDRESS.fullmatch(slot):
        return slot if isinstance(slot, int) else int(slot, 16)
    function, _, name = slot.rpartition(":")
    if not function or not name:
        raise errors.BadOption(
            "--slot", "give FUNCTION:NAME, such as main:key, vuln:ret or main:ebp-12, or an address"
        )
    name = name.replace(" ", "")
    att = _ATT_OFFSET.fullmatch(name)
    return function, att[3] + (att[2] and (att[1] or "+") + att[2]) if att else name


def why(trace: Trace, slot: str | int, *, at: int | None = None, most: int = MOST_WRITES) -> History:
    """The last `most` writes to a slot (`vuln:ret`, `main:key`, `main:ebp-12`) or to a stack address.

    A slot belongs to one call: the last in which it was overwritten, or else the function's last. With `at`,
    it is the call that is live at that step, and later writes are left out.
    """
    reader, wanted = trace.reader, parsed(slot)
    if most < 1:
        raise errors.BadOption("--last", "give a number from 1 up")
    if at is not None and not 0 <= at < len(trace):
        raise errors.NoSuchStep(at, len(trace) - 1)
    if isinstance(wanted, int):
        found = subject.of_address(trace, wanted, at)
        state = trace[found.last].state
        mapping = mapping_at(state.mappings, wanted)
        if not (mapping and mapping.path == "[stack]") and not state.mark(wanted):
            raise errors.BadOption(
                "--slot",
                f"{wanted:#x} is not on this run's stack; check --bits and --clean-env",
            )
        return history(trace, reader, found, most)
    functions = choice.named(reader.run, wanted[0])
    if not functions:
        raise unknown_function(wanted[0], [reader.run])
    return history(trace, reader, subject.of_slot(trace, reader, functions, wanted[1], at), most)
