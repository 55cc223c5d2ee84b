"""Add a bad write's findings to its step, without burying the reader, and remember the damage."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from framewatch.analysis import damage
from framewatch.analysis.damage import Hit, Writer
from framewatch.analysis.follower import Follower
from framewatch.analysis.provenance import Origin
from framewatch.analysis.transfers import after
from framewatch.phrase import Phrase, phrase
from framewatch.stack import pointers, slots
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.slots import Place
from framewatch.trace.facts import Finding, Record
from framewatch.trace.state import Call, State

MOST_STEPS = 64
"""With findings, for one instruction."""
_MOST_SLOTS = 256
"""Told of for one write."""
_REMEMBERED = 1024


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


class _Run(NamedTuple):
    """A slot that one call is writing its way through."""

    writer: Call | None
    low: int
    high: int
    start: int
    end: int


class Reports:
    def __init__(self, state: State, follower: Follower) -> None:
        self._state, self._follower, self._memo = state, follower, Memo()
        self._told = Counter[int]()
        self._run = _Run(None, 0, 0, 0, 0)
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
            is_set = state.packed_marks(start, 1)[0] >= place.since
            return is_set and state.memory.read(start, end - start) != after(
                state, write.record, start, end - start
            )

        self._tell(stack, write, filter(is_changed, damage.hits(stack, write.start, write.end)), None)

    def _is_old_news(self, write: Write) -> bool:
        """Whether it only goes on through a slot that was told of, or its instruction has had its say."""
        if (
            self._goes_on(write.start, write.end)
            and self._run.low <= write.start < write.end <= self._run.high
        ):
            self._run = self._run._replace(start=write.start, end=write.end)
            return True
        return self._told[write.record.site] >= MOST_STEPS

    def _goes_on(self, start: int, end: int) -> bool:
        run, calls = self._run, self._state.calls
        return bool(calls) and run.writer is calls[-1] and (start == run.end or end == run.start)

    def _tell(self, stack: Stack, write: Write, hits: Iterable[Hit], opening: Phrase | None) -> None:
        state, record = self._state, write.record
        writer, found = Writer.of(state, record, write.library), []
        goes_on, earlier = self._goes_on(write.start, write.end), self._run
        told = {each.address for each in record.findings}
        for hit in islice(hits, _MOST_SLOTS):
            place = hit.place
            low, high = (
                (0, 1 << 64) if hit.depth is None and place.start > state.floor else (place.start, place.end)
            )
            low = 0 if hit.depth is None else low
            self._run = _Run(state.calls[-1] if state.calls else None, low, high, write.start, write.end)
            finding = damage.finding(stack, record, hit, writer, self._follower)
            if (goes_on and (earlier.low, earlier.high) == (low, high)) or finding.address in told:
                continue
            found.append(finding)
            if hit.depth is not None and place.kind in slots.CONTROL:
                self._remember(Harm(state.calls[hit.depth], place, state.n + 1, finding))
        if not found:
            return
        if opening and not goes_on:
            found[0] = replace(found[0], text=phrase("then", opening, found[0].text))
        self._told[record.site] += 1
        if self._told[record.site] == MOST_STEPS:
            found[-1] = replace(found[-1], text=phrase("then", found[-1].text, phrase("overwrite.last")))
        record.findings += tuple(found)

    def _remember(self, harm: Harm) -> None:
        if len(self.harms) >= _REMEMBERED:
            del self.harms[next(iter(self.harms))]
        self.harms.setdefault(harm.call.step, {})[harm.place.start] = harm


def _overflow(stack: Stack, write: Write, origin: Origin, high: int) -> Phrase | None:
    """Which object the write left, and by how much."""
    inside = min(max(write.start, origin.low), high - 1) if high < origin.high else origin.low
    if (found := stack.find(inside)) is None or found[1].name is None:
        return None
    depth, place = found
    name = damage.slot_words(stack, depth, place)
    if high < origin.high:
        member = phrase("of", stack.activation(depth).name, pointers.part_of(place, inside, high - inside))
        return phrase("overflow.member", member, write.end - high)
    if write.start < origin.low:
        return phrase("overflow.below", name, origin.low - write.start)
    inferred = origin.extent is not None and origin.extent.inferred
    size = high - origin.low if inferred else place.size
    return phrase("overflow.inferred" if inferred else "overflow.above", name, size, write.end - origin.low)
