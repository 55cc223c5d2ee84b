"""Whether a part of a trace holds only values that a process can have.

Anyone can write a file with good checksums, so the reader asks here, and the code above it need not doubt.
"""

from collections.abc import Iterable, Sequence

from framewatch.abi import Registers
from framewatch.trace import facts
from framewatch.trace.chunks import Snapshot, Summary
from framewatch.trace.facts import End, Entry, Finding, Output, Piece, Record, Start, Variable
from framewatch.trace.outline import Turn
from framewatch.trace.state import MARK, PAGE_BITS, Run

_LONGEST_STRING = 1 << 17
"""Of the environment: Linux's MAX_ARG_STRLEN."""
_MOST_SEGMENT_STEPS = 1 << 16


class Soundness:
    def __init__(self, run: Run) -> None:
        self._run, self._mask, self._width = run, run.abi.mask, len(run.abi.registers)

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
            and all(0 <= step < end and self._finding(finding) for step, finding in summary.findings)
        )

    def of_records(self, records: list[Record]) -> bool:
        sites, registers = len(self._run.sites), [record.registers for record in records]
        return (
            set(map(len, registers)) <= {self._width}
            and self._words([*map(min, registers), *map(max, registers)])
            and all(0 <= record.site < sites and record.dropped >= 0 for record in records)
            and self._words([address for record in records for address, _, _ in record.writes])
            and all(self._words(record.library.arguments) for record in records if record.library)
            and all(self._entry(entry) for record in records for entry in record.entered)
            and all(self._finding(finding) for record in records for finding in record.findings)
        )

    def of_snapshot(self, snapshot: Snapshot) -> bool:
        pages, sites = snapshot.pages.values(), len(self._run.sites)
        return (
            all(len(data) == 1 << PAGE_BITS and len(marks) == MARK << PAGE_BITS for data, marks in pages)
            and (not snapshot.registers and not snapshot.calls or self._registers(snapshot.registers))
            and self._pieces(snapshot.pieces)
            and all(
                0 <= call.site < sites
                and -1 <= call.step <= facts.MAX_STEPS
                and self._entry(call.entry)
                and self._registers(call.registers)
                and self._pieces(call.callers_pieces)
                for call in snapshot.calls
            )
        )

    def of_turns(self, turns: list[Turn], steps: range) -> bool:
        entered = [each for turn in turns for each in turn.entered if isinstance(each, int)]
        return all(turn.step in steps and turn.kept >= 0 for turn in turns) and self._words(entered)

    def of_outputs(self, outputs: list[Output]) -> bool:
        return all(each.step >= 0 and each.stream in ("stdout", "stderr") for each in outputs)

    def of_end(self, end: End) -> bool:
        return self._words([end.pc, end.fault_address]) and all(map(self._finding, end.findings))

    def _words(self, values: Sequence[int | None]) -> bool:
        mask = self._mask
        return all(value is None or 0 <= value <= mask for value in values)

    def _registers(self, registers: Registers) -> bool:
        return len(registers) == self._width and min(registers) >= 0 and max(registers) <= self._mask

    def _variables(self, variables: Iterable[Variable]) -> bool:
        return all(self._words([each.address]) and 0 <= each.size <= _LONGEST_STRING for each in variables)

    def _pieces(self, pieces: Iterable[Piece]) -> bool:
        return all(self._words([piece.address, piece.size, piece.pc]) for piece in pieces)

    def _entry(self, entry: Entry) -> bool:
        return (
            facts.CALLED <= entry.kind <= facts.IN_LIBRARY
            and self._words([entry.function, entry.return_slot, entry.return_address, entry.interrupted_sp])
            and (entry.registers is None or self._registers(entry.registers))
            and self._pieces(entry.pieces)
        )

    def _finding(self, finding: Finding) -> bool:
        return self._words([finding.address, finding.size])
