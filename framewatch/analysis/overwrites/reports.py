"""Add a bad write's findings to its step, without burying the reader, and remember the damage."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.analysis.overwrites import damage
from framewatch.analysis.overwrites.damage import Hit, Writer
from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.provenance import Origin
from framewatch.analysis.overwrites.transfers import after
from framewatch.phrase import Phrase, phrase
from framewatch.stack import pointers, slots
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.slots import Place
from framewatch.trace.facts import Finding, Record
from framewatch.trace.state import Call, State

STRIDE = 64
"""A loop that runs off an array lands no further than this from its last write."""
_MOST_STEPS = 64
"""With findings, for one instruction."""
_MOST_SLOTS = 256
"""Told of for one write."""
_MOST_HARMS, _MOST_RUNS = 1024, 8


class Write(NamedTuple):
    record: Record
    start: int
    end: int
    library: str | None = None


class Harm(NamedTuple):
    """A slot that holds the way back was overwritten."""

    call: Call
    place: Place
    step: int
    finding: Finding


@dataclass(slots=True)
class _Run:
    """A slot that a loop is writing its way through."""

    site: int
    owner: tuple[int, Call] | None
    """The depth and the call of its frame."""
    slot: range
    start: int
    end: int
    """What has been written so far."""


class Reports:
    def __init__(self, state: State, follower: Follower) -> None:
        self._state, self._follower, self._memo = state, follower, Memo()
        self._told = Counter[int]()
        self._runs = deque[_Run](maxlen=_MOST_RUNS)
        self.harms: dict[int, dict[int, Harm]] = {}
        """By the step at which the frame began, and then by address."""

    def outside(self, write: Write, origin: Origin, high: int) -> None:
        """Every slot that the write touches, other than the object from `origin.low` to `high`."""
        if self._is_old_news(write):
            return
        stack = Stack(self._state, self._memo)
        below = damage.hits(stack, write.start, min(write.end, origin.low))
        above = damage.hits(stack, max(write.start, high), write.end)
        self._tell(stack, write, chain(below, above), _overflow(stack, write, origin, high))

    def control(self, write: Write, frames: int) -> None:
        """The slots that hold the way back of the outermost `frames` frames, where the write changes them."""
        if self._is_old_news(write):
            return
        state, stack = self._state, Stack(self._state, self._memo)

        def is_changed(hit: Hit) -> bool:
            depth, place, start, end = hit
            if depth is None or depth >= frames or place.kind not in slots.CONTROL:
                return False
            if write.library and stack.activation(depth).library:
                return False  # libraries call and return among themselves unseen, reusing the slot
            if stack.activation(depth).function.switches_frames:
                return False  # an unwinder puts the handler's registers where it saved its own
            old, new = state.memory.read(start, end - start), after(state, write.record, start, end - start)
            return old != new and state.packed_marks(start, 1)[0] >= place.since

        self._tell(stack, write, filter(is_changed, damage.hits(stack, write.start, write.end)), None)

    def _is_old_news(self, write: Write) -> bool:
        """Whether it only goes on through a slot that was told of, or its instruction has had its say."""
        for run in self._continued(write):
            if write.start in run.slot and write.end - 1 in run.slot:
                run.start, run.end = min(run.start, write.start), max(run.end, write.end)
                return True
        return self._told[write.record.site] >= _MOST_STEPS

    def _continued(self, write: Write) -> Iterator[_Run]:
        calls = self._state.calls
        for run in self._runs:
            gap = max(write.start - run.end, run.start - write.end)
            live = run.owner is None or (run.owner[0] < len(calls) and calls[run.owner[0]] is run.owner[1])
            if live and 0 <= gap <= STRIDE * (run.site == write.record.site):
                yield run

    def _tell(self, stack: Stack, write: Write, hits: Iterable[Hit], opening: Phrase | None) -> None:
        state, record = self._state, write.record
        writer, found = Writer.of(state, record, write.library), []
        continued = [run.slot for run in self._continued(write)]
        told = {each.address for each in record.findings}
        for hit in islice(hits, _MOST_SLOTS):
            owner = None if hit.depth is None else (hit.depth, state.calls[hit.depth])
            slot = range(hit.place.start, hit.place.end)
            self._runs.append(_Run(record.site, owner, slot, hit.start, hit.end))
            finding = damage.finding(stack, record, hit, writer, self._follower)
            if slot not in continued and finding.address not in told:
                found.append(finding)
                if owner and hit.place.kind in slots.CONTROL:
                    self._remember(Harm(owner[1], hit.place, state.n + 1, finding))
        if not found:
            return
        if opening and not continued:
            found[0] = replace(found[0], text=phrase("then", opening, found[0].text))
        self._told[record.site] += 1
        if self._told[record.site] == _MOST_STEPS:
            found[-1] = replace(found[-1], text=phrase("then", found[-1].text, phrase("overwrite.last")))
        record.findings += tuple(found)

    def _remember(self, harm: Harm) -> None:
        if len(self.harms) >= _MOST_HARMS:
            del self.harms[next(iter(self.harms))]
        self.harms.setdefault(harm.call.step, {})[harm.place.start] = harm


def _overflow(stack: Stack, write: Write, origin: Origin, high: int) -> Phrase | None:
    """Which object the write left, and by how much."""
    in_member = bool(origin.extent and origin.extent.type and high < origin.low + origin.extent.size)
    inside = min(max(write.start, origin.low), high - 1) if in_member else origin.low
    if (found := stack.find(inside)) is None or found[1].name is None:
        return None
    depth, place = found
    name = damage.slot_words(stack, depth, place)
    if write.start < origin.low:
        return phrase("overflow.below", name, origin.low - write.start)
    if in_member and place.type:
        path = pointers.path_in(place.type, inside - place.start, 1)[0].rpartition("[")[0]
        member = phrase("of", stack.activation(depth).name, f"{place.name}{path}")
        return phrase("overflow.member", member, write.end - high)
    inferred = origin.extent is not None and origin.extent.inferred
    size = high - origin.low if inferred else place.size
    return phrase("overflow.inferred" if inferred else "overflow.above", name, size, write.end - origin.low)
