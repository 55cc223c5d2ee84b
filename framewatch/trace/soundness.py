"""Whether a part of a trace holds only values that a process can have.

Anyone can write a file with good checksums, so the reader asks here, and the code above it need not doubt.
"""

from array import array
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter

from msgspec import Raw

from framewatch.abi import Registers
from framewatch.trace import facts
from framewatch.trace.chunks import Snapshot, Summary
from framewatch.trace.facts import End, Entry, Finding, Output, Piece, Record, Start, Variable
from framewatch.trace.outline import Turn
from framewatch.trace.state import PAGE_BITS, Call, Run

_LONGEST_STRING = 1 << 17
"""Of the environment: Linux's MAX_ARG_STRLEN."""
_MOST_SEGMENT_STEPS = 1 << 16
_PIECE_WORDS = attrgetter("address", "size", "pc")
_ENTRY_WORDS = attrgetter("function", "return_slot", "return_address", "interrupted_sp")
_flat = chain.from_iterable


class Soundness:
    def __init__(self, run: Run) -> None:
        self._run, self._width = run, len(run.abi.registers)

    def of_start(self, start: Start) -> bool:
        words = [start.main, *(address for address, _ in start.arguments)]
        return self._words(words) and self._variables(start.environment)

    def of_summary(self, summary: Summary, first: int) -> bool:
        """`first` is the number of its segment's first step."""
        learned, end = summary.learned, first + summary.steps
        return (
            0 <= summary.steps <= _MOST_SEGMENT_STEPS
            and end <= facts.MAX_STEPS
            and self._words([site.address for site in learned.sites] + summary.functions)
            and self._words([module.bias for module in learned.modules])
            and self._variables(learned.variables)
            and _within([step for step, _ in summary.findings], 0, end - 1)
            and self._findings(finding for _, finding in summary.findings)
        )

    def of_records(self, records: list[Record]) -> bool:
        return (
            self._registers([record.registers for record in records])
            and self._sites([record.site for record in records])
            and min([record.dropped for record in records], default=0) >= 0
            and self._words([address for record in records for address, _, _ in record.writes])
            and self._words(_flat([record.library.arguments for record in records if record.library]))
            and self._entries([entry for record in records for entry in record.entered])
            and self._findings([finding for record in records for finding in record.findings])
        )

    def of_snapshot(self, snapshot: Snapshot[Raw]) -> bool:
        pages = snapshot.pages.values()
        return (
            all(len(data) == 1 << PAGE_BITS for data, _ in pages)
            and (not snapshot.registers and not snapshot.calls or self._registers([snapshot.registers]))
            and self._pieces([snapshot.pieces])
        )

    def of_call(self, call: Call) -> bool:
        return (
            self._pieces([call.callers_pieces])
            and self._sites([call.site])
            and -1 <= call.step <= facts.MAX_STEPS
            and self._entries([call.entry])
            and self._registers([call.registers])
        )

    def of_turns(self, turns: list[Turn], steps: range) -> bool:
        entered = [each for turn in turns for each in turn.entered if isinstance(each, int)]
        return all(turn.step in steps and turn.kept >= 0 for turn in turns) and self._words(entered)

    def of_outputs(self, outputs: list[Output]) -> bool:
        return all(each.step >= 0 and each.stream in ("stdout", "stderr") for each in outputs)

    def of_end(self, end: End) -> bool:
        return self._words([end.pc, end.fault_address]) and self._findings(end.findings)

    def _words(self, values: Iterable[int | None]) -> bool:
        try:
            array(self._run.abi.word_code, list(filter(None, values)))
        except OverflowError:
            return False
        return True

    def _sites(self, sites: list[int]) -> bool:
        return _within(sites, 0, len(self._run.sites) - 1)

    def _registers(self, sets: list[Registers]) -> bool:
        return set(map(len, sets)) <= {self._width} and self._words(_flat(sets))

    def _variables(self, variables: Iterable[Variable]) -> bool:
        return all(self._words([each.address]) and 0 <= each.size <= _LONGEST_STRING for each in variables)

    def _pieces(self, frames: list[tuple[Piece, ...]]) -> bool:
        return self._words(_flat(map(_PIECE_WORDS, _flat(frames))))

    def _entries(self, entries: list[Entry]) -> bool:
        return (
            _within([entry.kind for entry in entries], facts.CALLED, facts.IN_LIBRARY)
            and self._words(_flat(map(_ENTRY_WORDS, entries)))
            and self._registers([entry.registers for entry in entries if entry.registers is not None])
            and self._pieces([entry.pieces for entry in entries])
        )

    def _findings(self, findings: Iterable[Finding]) -> bool:
        return self._words(_flat((each.address, each.size) for each in findings))


def _within(numbers: list[int], least: int, most: int) -> bool:
    return not numbers or least <= min(numbers) <= max(numbers) <= most
