"""Which bytes of the process's memory a trace knows at one step."""

from framewatch.binary.program import mapping_at
from framewatch.trace.state import WITHHELD, State, mark_of

_BELOW_SP = 128
"""The recorder keeps at least this much up to date below the stack pointer."""


def recorded(state: State, address: int, size: int) -> list[int | None]:
    """The value of each byte, or None where it was not recorded."""
    start = state.run.start
    strings = [*start.arguments, *((each.address, each.text) for each in start.environment)]
    sources = [(at, text + b"\0") for at, text in strings if text is not None and at < address + size]
    sources += [*state.samples, (address, state.run.program.constant(address, size))]
    found: list[int | None] = [None] * size
    for at, data in sources:
        low, high = max(at, address), min(at + len(data), address + size)
        if low < high:
            found[low - address : high - address] = data[low - at : high - at]
    watched = _watched(state)
    for at in range(max(watched.start, address), min(watched.stop, address + size)):
        mark = mark_of(state.packed_marks(at, 1)[0])
        found[at - address] = None if mark and mark.owner == WITHHELD else state.memory.read(at, 1)[0]
    return found


def _watched(state: State) -> range:
    """The part of the stack in use that the recorder read. On the main one, it reaches up to the strings."""
    start = state.run.start
    floor, home = state.floor, mapping_at(state.mappings, state.floor)
    low = floor - _BELOW_SP * (not state.astray)
    if home is None or home.path == "[stack]":  # the map does not follow the main stack's growth
        return range(low, min((at for at, _ in start.arguments), default=low))
    slots = (call.entry.return_slot for call in state.calls)
    top = next((each for each in slots if home.start <= each < home.end), floor)
    return range(max(low, home.start), top + state.run.abi.word)
