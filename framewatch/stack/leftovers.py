"""What the program's own instructions left just below the innermost frame."""

from itertools import groupby

from framewatch.binary.instruction import Flow
from framewatch.stack import values
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Leftover
from framewatch.trace.state import LENT, WITHHELD, mark_of

_BYTES, _MOST = 64, 4


def leftovers(stack: Stack) -> list[Leftover]:
    """One for each write that survives, from high addresses to low."""
    state, found = stack.state, list[Leftover]()
    if not state.calls or state.astray:
        return found
    run, placed = state.run, stack.tiling(len(stack) - 1).placed
    address = placed[0].start if placed else state.floor
    for packed, same in groupby(reversed(state.packed_marks(address - _BYTES, _BYTES))):
        size = len(list(same))
        address -= size
        if (mark := mark_of(packed)) is None or mark.owner in (LENT, WITHHELD):
            continue
        it = run.instruction(mark.site)
        data = state.memory.read(address, size)
        returns = it.flow is Flow.CALL and int.from_bytes(data, "little") == it.end  # the rest is a library's
        if returns or it.flow is Flow.NEXT:
            text = values.untyped(data, b"\1" * size, size, returns) or ""
            found.append(
                Leftover(address, size, data, text, run.program.name_at(it.address) or hex(it.address))
            )
            if len(found) == _MOST:
                break
    return found
