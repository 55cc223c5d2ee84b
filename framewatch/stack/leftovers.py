"""What the program's own instructions left just below the innermost frame."""

from functools import lru_cache
from itertools import groupby

from framewatch.binary.instruction import Flow
from framewatch.stack import values
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Leftover
from framewatch.trace.state import LENT, MARK, WITHHELD, Run, mark_of

_BYTES, _MOST = 64, 4


def leftovers(stack: Stack) -> tuple[Leftover, ...]:
    """One for each write that survives, from high addresses to low."""
    state = stack.state
    if not state.calls or state.astray:
        return ()
    placed = stack.tiling(len(stack) - 1).placed
    low = (placed[0].start if placed else state.floor) - _BYTES
    return _found(state.run, low, state.memory.read(low, _BYTES), state.marks.read(low * MARK, _BYTES * MARK))


@lru_cache(maxsize=1)
def _found(run: Run, low: int, data: bytes, marks: bytes) -> tuple[Leftover, ...]:
    found, end = [], _BYTES
    for packed, same in groupby(reversed(memoryview(marks).cast("Q").tolist())):
        start = end - len(list(same))
        mark = mark_of(packed)
        if (
            mark
            and mark.owner not in (LENT, WITHHELD)
            and (one := _one(run, mark.site, low + start, data[start:end]))
        ):
            found.append(one)
            if len(found) == _MOST:
                break
        end = start
    return tuple(found)


@lru_cache(maxsize=1024)
def _one(run: Run, site: int, address: int, data: bytes) -> Leftover | None:
    it = run.instruction(site)
    returns = it.flow is Flow.CALL and int.from_bytes(data, "little") == it.end  # the rest is a library's
    if not returns and it.flow is not Flow.NEXT:
        return None
    text = values.untyped(data, b"\1" * len(data), len(data), returns) or ""
    return Leftover(address, len(data), data, text, run.program.name_at(it.address) or hex(it.address))
