"""Write a run's events to a file, one segment at a time."""

import time
from typing import BinaryIO

from framewatch.trace import chunks
from framewatch.trace.facts import End, Event, Input, Learned, Note, Output, Record, Start
from framewatch.trace.outline import outlined
from framewatch.trace.state import State

SEGMENT_STEPS = 2048
_SEGMENT_BYTES = 4 << 20
_SEGMENT_SECONDS = 2.0
"""So that a slow run that is killed loses little."""


class Writer:
    """Give it each event, with the state that the event leaves. It holds one segment in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._snapshot = b""
        self._previous: State | None = None
        self._since_whole = 0
        self._records: list[Record] = []
        self._output: list[Output] = []
        self._summary = _empty_summary()
        self._bulk = 0
        self._due = time.monotonic() + _SEGMENT_SECONDS

    def add(self, event: Event, state: State) -> None:
        if type(event) is Record:
            self._records.append(event)
            if event.library is not None or event.findings:
                self._summary.findings += [(state.n, finding) for finding in event.findings]
                self._bulk += sum(len(data) for _, data, _ in event.writes)
            count = len(self._records)
            if (
                count >= SEGMENT_STEPS
                or self._bulk > _SEGMENT_BYTES
                or not count & 127
                and time.monotonic() > self._due
            ):
                self.flush(state)
            return
        summary = self._summary
        match event:
            case Start():
                self._file.write(chunks.HEADING + chunks.pack(chunks.START, event))
                self._snapshot = self._take_snapshot(state)[0]
            case Learned():
                summary.learned.sites += event.sites
                summary.learned.modules += event.modules
                summary.learned.names |= event.names
                summary.learned.variables += event.variables
            case Output():
                self._output.append(event)
                self._bulk += len(event.data)
                if self._bulk > _SEGMENT_BYTES:
                    self.flush(state)
            case Input():
                summary.inputs.append(event)
            case Note():
                summary.notes.append(event)
            case End():
                self.flush(state)
                self._file.write(chunks.pack(chunks.END, event))
                self._file.flush()

    def flush(self, state: State) -> None:
        """Close the segment. `state` is the one after its last record."""
        records, summary, snapshot, self._snapshot = self._records, self._summary, self._snapshot, b""
        if not snapshot:  # the last flush was interrupted, and nothing can follow on from it
            return
        summary.steps = len(records)
        summary.functions = sorted({entry.function for record in records for entry in record.entered})
        following, summary.pages = self._take_snapshot(state)
        summary.outline, turns = outlined(records, state.n, len(state.calls))
        parts = [snapshot, chunks.pack(chunks.RECORDS, records)]
        parts += [chunks.pack(chunks.TURNS, turns)] if turns else []
        parts += [chunks.pack(chunks.OUTPUT, self._output)] if self._output else []
        self._records, self._output, self._summary, self._bulk = [], [], _empty_summary(), 0
        self._due = time.monotonic() + _SEGMENT_SECONDS
        self._file.write(b"".join((*parts, chunks.pack(chunks.SUMMARY, summary))))
        self._file.flush()
        self._snapshot = following

    def _take_snapshot(self, state: State) -> tuple[bytes, list[int]]:
        """The next segment's snapshot, and the pages written since the last."""
        previous, self._previous = self._previous, state.copy()
        memory, marks = state.memory.table, state.marks.table
        old = previous.memory.table if previous else {}
        written = [number for number, page in memory.items() if old.get(number) is not page]
        kept = min(len(state.calls), len(previous.calls)) if previous else 0
        while previous and kept and state.calls[kept - 1] is not previous.calls[kept - 1]:
            kept -= 1
        # A whole one is due when the partial ones have cost as much, so a reader never goes far back.
        self._since_whole += len(written) + 8
        whole = previous is None or self._since_whole > len(memory)
        if whole:
            self._since_whole = kept = 0
        pages = {n: (bytes(memory[n]), chunks.pack_marks(marks[n])) for n in (memory if whole else written)}
        rest = state.registers, state.floats, state.pieces, state.astray, state.samples, state.mappings
        snapshot = chunks.Snapshot(whole, pages, kept, state.calls[kept:], *rest)
        return chunks.pack(chunks.SNAPSHOT, snapshot), written


def _empty_summary() -> chunks.Summary:
    return chunks.Summary(0, Learned(), [], [], [], [], [])
