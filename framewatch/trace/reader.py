"""Open a trace file, and reach any step of it by decoding one segment."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import BinaryIO, NamedTuple

from msgspec import DecodeError, Raw, msgpack
from msgspec.structs import replace

from framewatch import errors
from framewatch.abi import ABIS
from framewatch.trace import chunks
from framewatch.trace.chunks import Chunk, Snapshot, Summary
from framewatch.trace.facts import End, Output, Record, Start
from framewatch.trace.outline import Turn
from framewatch.trace.packed_calls import PackedCalls
from framewatch.trace.pages import Pages
from framewatch.trace.soundness import Soundness
from framewatch.trace.state import PAGE_BITS, Call, Run, State

_FEW_CALLS = 32


class Segment(NamedTuple):
    first: int
    """Its first step."""
    summary: Summary
    parts: dict[bytes, Chunk]


class Reader:
    """Owns the file from now on. Nothing in the file is executed, and no other file is read."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name
        found = chunks.scan(file, name)
        if not found or found[0].kind != chunks.START:
            raise self._damaged("it ends before its first step")
        start = self._unpack(found[0], Start)
        if start.bits not in ABIS:
            raise self._damaged("unknown width")
        self.run = Run(start)
        self._sound = Soundness(self.run)
        if not self._sound.of_start(start):
            raise self._damaged("impossible values at its start")
        self.segments: list[Segment] = []
        self.steps = 0
        parts: dict[bytes, Chunk] = {}
        for chunk in found[1:]:
            parts[chunk.kind] = chunk
            if chunk.kind == chunks.SUMMARY:
                self._add_segment(parts)
                parts = {}
        if not self.steps or not self.run.program.modules:
            raise self._damaged("it ends before its first step")
        end = parts.get(chunks.END)
        self.end = self._unpack(end, End, self._sound.of_end) if end else End("unfinished", self.steps)
        self.notes = [note for segment in self.segments for note in segment.summary.notes]
        self.findings = [finding for segment in self.segments for finding in segment.summary.findings]
        """Each with its step."""
        self.records = lru_cache(maxsize=4)(self._records)
        self.turns = lru_cache(maxsize=128)(self._turns)
        self._snapshots: dict[int, Snapshot[Raw]] = {}
        """Those that the last state was restored from, most of which its neighbours need too."""
        self._marks = lru_cache(maxsize=256)(partial(chunks.unpack_marks, name))
        self._state_before = lru_cache(maxsize=4)(self._restore)

    def close(self) -> None:
        self._file.close()

    def segment_of(self, step: int) -> int:
        if not 0 <= step < self.steps:
            raise errors.NoSuchStep(step, self.steps - 1)
        return bisect_right(self.segments, step, key=lambda segment: segment.first) - 1

    def output(self, segment: int) -> list[Output]:
        """What was written while it was open, which may include the last step's of the segment before.

        The output of a step that was never finished counts as the last step's.
        """
        chunk = self.segments[segment].parts.get(chunks.OUTPUT)
        found = self._unpack(chunk, list[Output], self._sound.of_outputs) if chunk else []
        return [replace(each, step=min(each.step, self.steps - 1)) for each in found]

    def state_before(self, step: int) -> State:
        """A state of the caller's own, to which the step's record is yet to be applied."""
        number = self.segment_of(step)
        state = self._state_before(number).copy()
        for record in self.records(number)[: step - self.segments[number].first]:
            self.apply(state, record)
        return state

    def records_from(self, step: int) -> Iterator[Record]:
        for number in range(self.segment_of(step), len(self.segments)):
            yield from self.records(number)[max(step - self.segments[number].first, 0) :]

    def apply(self, state: State, record: Record) -> None:
        try:
            state.apply(record)
        except (IndexError, OverflowError) as error:
            raise self._damaged(f"step {state.n} contradicts those before it") from error

    def _add_segment(self, parts: dict[bytes, Chunk]) -> None:
        summary = self._unpack(
            parts[chunks.SUMMARY], Summary, lambda it: self._sound.of_summary(it, self.steps)
        )
        if chunks.SNAPSHOT not in parts or chunks.RECORDS not in parts:
            raise self._damaged(f"a part of step {self.steps} is missing")
        self.run.learn(summary.learned)
        self.run.input += b"".join(each.data for each in summary.inputs)
        self.segments.append(Segment(self.steps, summary, parts))
        self.steps += summary.steps

    def _records(self, number: int) -> list[Record]:
        first, summary, parts = self.segments[number]
        records = self._unpack(parts[chunks.RECORDS], list[Record], self._sound.of_records)
        if len(records) != summary.steps:
            raise self._damaged(f"the steps from {first} on do not fit the rest")
        return records

    def _turns(self, number: int) -> list[Turn]:
        first, summary, parts = self.segments[number]
        chunk, steps = parts.get(chunks.TURNS), range(first, first + summary.steps)
        return self._unpack(chunk, list[Turn], lambda it: self._sound.of_turns(it, steps)) if chunk else []

    def _restore(self, number: int) -> State:
        known, self._snapshots = self._snapshots, {}
        for n in range(number, -1, -1):
            chunk = self.segments[n].parts[chunks.SNAPSHOT]
            self._snapshots[n] = known.get(n) or self._unpack(chunk, Snapshot[Raw], self._sound.of_snapshot)
            if self._snapshots[n].whole:
                break
        snapshots = list(self._snapshots.values())
        state, pages = State(self.run), dict[int, tuple[bytes, bytes]]()
        calls: list[Raw] = []
        for snapshot in reversed(snapshots):
            pages |= snapshot.pages
            calls[snapshot.calls_kept :] = snapshot.calls
        state.calls = (
            PackedCalls(calls, self._call) if len(calls) > _FEW_CALLS else list(map(self._call, calls))
        )
        state.memory = Pages(PAGE_BITS, {n: data for n, (data, _) in pages.items()})
        state.marks = Pages(PAGE_BITS + 3, beneath=lambda n: self._marks(pages[n][1]) if n in pages else None)
        last = snapshots[0]
        state.registers, state.floats, state.pieces = last.registers, last.floats, last.pieces
        state.astray, state.samples, state.mappings = last.astray, last.samples, last.mappings
        state.n = state.outer_change = self.segments[number].first - 1
        return state

    def _call(self, packed: Raw) -> Call:
        with suppress(DecodeError, UnicodeDecodeError, RecursionError):
            if self._sound.of_call(call := msgpack.decode(packed, type=Call)):
                return call
        raise self._damaged("impossible values in a frame")

    def _unpack[T](self, chunk: Chunk, shape: type[T], sound: Callable[[T], bool] | None = None) -> T:
        value = chunks.unpack(self._file, self._name, chunk, shape)
        if sound and not sound(value):
            raise self._damaged(f"impossible values at byte {chunk.offset}")
        return value

    def _damaged(self, how: str) -> errors.DamagedTrace:
        return errors.DamagedTrace(self._name, how)
