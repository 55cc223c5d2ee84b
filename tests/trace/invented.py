"""Invent a run from a seed, save events, and describe a state in plain values."""

import io
import random
import struct

from framewatch.abi import ABIS
from framewatch.phrase import phrase
from framewatch.trace import facts
from framewatch.trace.facts import End, Entry, Finding, Learned, Loaded, Output, Record, Site, Start
from framewatch.trace.reader import Reader
from framewatch.trace.state import PAGE_BITS
from framewatch.trace.writer import Writer
from tests.recording import replayed

TOP = 0x7FFF0000
KINDS = (facts.STORED,) * 6 + tuple(range(facts.WITHHELD + 1))
# An i386 file header, and one segment to load.
SMALLEST_ELF = struct.pack(
    "<4s3B9xHHIII8x3H6x8I", b"\x7fELF", 1, 1, 1, 2, 3, 1, 0x1000, 52, 52, 32, 1, 1, 0, 0x1000, 0, 84, 84, 5, 0
)


def invented(seed, bits, steps):
    """Calls, returns of several frames, large and small writes, and leaps of the stack pointer."""
    chance, abi = random.Random(seed), ABIS[bits]
    events = [
        Start(bits, "invented", (), (), (), None),
        Learned(modules=[Loaded("invented", 0, SMALLEST_ELF)]),
    ]
    slots, sp, sites = [], TOP, 0
    for n in range(steps):
        if not sites or chance.random() < 0.1:
            sites += 1
            events.append(Learned([Site(0x1000 + sites, b"\x90", chance.random() < 0.1)]))
        record, luck = Record(chance.randint(1, sites), ()), chance.random()
        if not slots or luck < 0.2:
            sp -= abi.word
            slots.append(sp)
            record.entered = (Entry(facts.CALLED, 0x1000 + n % 7, sp, n),)
        elif luck < 0.3:
            record.dropped = chance.randint(1, min(3, len(slots)))
            sp, slots = slots[-record.dropped] + abi.word, slots[: -record.dropped]
        elif luck < 0.5:
            sp = slots[-1] - chance.choice([0, 8, 24, 3000])
        shown = 0x41414140 if luck > 0.97 else sp
        record.registers = (*(chance.getrandbits(bits) for _ in abi.registers[1:]), shown)
        _decorate(record, sp, chance)
        events += [record, Output(n, "stdout", b"%d" % n)] if luck > 0.9 else [record]
    return [*events, End("exit", steps, 0)]


def _decorate(record, sp, chance):
    record.writes = tuple(
        (
            chance.randint(sp - 128, TOP),
            chance.randbytes(chance.choice([1, 4, 8, 1500])),
            chance.choice(KINDS),
        )
        for _ in range(chance.randrange(3))
    )
    if chance.random() < 0.05:
        record.floats, record.samples = chance.randbytes(74), ((sp, chance.randbytes(128)),)
        record.findings = (Finding("overwrite", "f", phrase("key", 1, phrase("inner"))),)


def saved(events):
    file = io.BytesIO()
    writer = Writer(file)
    for event, state in replayed(events):
        writer.add(event, state)
    return file.getvalue()


def opened(data, folder):
    path = folder / "trace"
    path.write_bytes(data)
    file = path.open("rb")
    try:
        return Reader(file, "trace")
    except BaseException:
        file.close()
        raise


def described(state):
    memory = {n: bytes(page) for n, page in state.memory.table.items()}
    marks = {n: state.packed_marks(n << PAGE_BITS, 1 << PAGE_BITS) for n in memory}
    small = state.n, state.record, state.registers, state.floats, state.pieces, state.astray
    return *small, list(state.calls), state.samples, state.mappings, memory, marks


def live_states(events):
    return [state.copy() for event, state in replayed(events) if isinstance(event, Record)]


def restored(reader, step):
    state = reader.state_before(step)
    reader.apply(state, next(reader.records_from(step)))
    return state
