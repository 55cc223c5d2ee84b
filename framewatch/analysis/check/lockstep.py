"""Compare an emulator that ran the same machine code with the real run, instruction by instruction."""

from collections.abc import Sequence

from framewatch.abi import FLAGS, PC, SP
from framewatch.analysis.check import mismatches
from framewatch.analysis.check.addresses import Addresses
from framewatch.analysis.check.emulator import Lines, StepReader, Write
from framewatch.analysis.check.inherited import Inherited
from framewatch.analysis.check.mismatches import Mismatches
from framewatch.analysis.check.outcome import HELD, REFUTED, Claim, Outcome
from framewatch.analysis.check.reading import Mistake
from framewatch.analysis.check.shadow import Shadow
from framewatch.binary.instruction import Flow, Register
from framewatch.stack.step import Step
from framewatch.trace import facts
from framewatch.trace.facts import Record
from framewatch.trace.reader import Reader

_ZERO_AND_CARRY = 0x41
"""The flags that are defined after `cmp` and `test` and do not depend on where the stack lies."""


def hold(lines: Lines, reader: Reader, steps: Sequence[Step], outcome: Outcome) -> None:
    read, records = StepReader(outcome.bits), reader.records_from(0)
    run = _Run(reader, next(records))
    for n, (number, line) in enumerate(lines):
        if n == outcome.steps:
            outcome.scenes.append(mismatches.surplus(reader.end, n, number))
            outcome.counts[REFUTED] += 1
            break
        try:
            claims, writes, repeated = read(line, run.advance(next(records)) if n else None)
        except Mistake as mistake:
            raise mistake.at(outcome.against, number) from None
        wrong = run.compare(claims, writes)
        outcome.last_step, run.held = n, run.held + repeated
        if not outcome.differing_steps and writes:
            run.shadow.note(n, writes)
        if wrong:
            if not outcome.differing_steps:
                outcome.scenes.append(run.shadow.scene(steps[n], number, read(line)[0], wrong))
            outcome.differing_steps += 1
            outcome.counts[REFUTED] += len(wrong)
    outcome.counts[HELD] = run.held - run.addresses.anchors


class _Run:
    """The real run, at the step of the emulator's latest line."""

    def __init__(self, reader: Reader, first: Record) -> None:
        self._reader, self._state, self._abi = reader, reader.state_before(0), reader.run.abi
        reader.apply(self._state, first)
        self.addresses = Addresses(self._state)
        self._inherited = Inherited(self._state, self.addresses)
        self.shadow = Shadow(self.addresses)
        self._say = Mismatches(self._state, self.addresses, self._inherited)
        self._sp, self._pc, self._flags = (len(first.registers) + each for each in (SP, PC, FLAGS))
        self._doubted: list[int] = []
        """The registers that differed at the last step."""
        self.held = 0

    def advance(self, record: Record) -> tuple[int, ...] | None:
        """The positions of the registers whose claims may no longer hold; None for all."""
        state = self._state
        self._say.before = before = state.registers
        targets = self._inherited.before(record)
        self._reader.apply(state, record)
        self.addresses.follow(state.run.instruction(record.site), before[SP])
        if record.library or not record.site:
            self._inherited.after_absence()
            return None
        return (self._sp, self._pc, self._flags, *targets, *self._doubted)

    def compare(self, claims: list[tuple[Register, int]], writes: list[Write] | None) -> list[Claim]:
        values, chosen, word = self._state.registers, self._inherited.registers, self._abi.word
        wrong, held, addresses, self._doubted = [], 0, self.addresses, []
        for part, model in claims:
            position = part.position or 0
            real = values[position] if part.size == word else part.value(values) or 0
            if position in chosen:
                same = chosen[position].take(part.size + part.shift * 2, model, real)
            elif position == self._sp:
                same = addresses.same_stack(model, real)
            elif position == self._pc:
                same = addresses.same_code(model, real)
            elif position == self._flags:
                same = self._same_flags(model, real)
            elif model == real:
                same = True
            elif part.size == word:
                same = addresses.same_value(model, real)
            else:
                same = (
                    model == addresses.translated(values[position]) >> part.shift & (1 << 8 * part.size) - 1
                )
            if same:
                held += 1
            elif same is not None:
                self._doubted.append(position)
                wrong.append(self._say.register(part, model, real))
        if writes is not None and self._state.n:
            found = self._compare_writes(writes)
            held, wrong = held + (not found), wrong + found
        self.held += held
        return wrong

    def _same_flags(self, model: int, real: int) -> bool | None:
        compared = self._state.run.instruction(self._state.record.site).mnemonic in ("cmp", "test")
        return not (model ^ real) & _ZERO_AND_CARRY if compared and not self._inherited.tainted else None

    def _compare_writes(self, writes: list[Write]) -> list[Claim]:
        record = self._state.record
        if record.library:
            return self._compare_library(_joined(writes))
        if not writes and not record.writes:
            return []
        if len(writes) == len(record.writes) == 1 and record.writes[0][2] == facts.STORED:
            (model, ours_alone), (address, data, _) = writes[0], record.writes[0]
            if self._same_place(model, address, True) and self._same_bytes(address, ours_alone, data):
                return []
        real = _joined([each[:2] for each in record.writes if each[2] == facts.STORED])
        outside = _joined([each[:2] for each in record.writes if each[2] == facts.ELSEWHERE])
        ours, wrong = _joined(writes), []
        for address, data in real + outside:
            required = (address, data) in real
            found = next((each for each in ours if self._same_place(each[0], address, required)), None)
            if found:
                ours.remove(found)
                if not self._same_bytes(address, found[1], data):
                    wrong.append(self._say.written(address, found[1], data))
            elif ours:
                wrong.append(self._say.misplaced(ours.pop(0)[0], address))
            elif required:
                wrong.append(self._say.lost(address, data))
        return wrong + [self._say.extra(*each) for each in ours[:1]]

    def _compare_library(self, writes: list[Write]) -> list[Claim]:
        """An emulator stands in for a library as it likes, so only what is left in the live frames counts."""
        state, wrong, covered = self._state, [], []
        sp = state.registers[SP]
        for model, whole in writes:
            start = self.addresses.real(model)
            if start is not None and start + len(whole) > sp and self.addresses.is_stack(start):
                address, data = max(start, sp), whole[max(sp - start, 0) :]
                covered.append((address, address + len(data)))
                if not self._same_bytes(address, data, real := state.memory.read(address, len(data))):
                    wrong.append(self._say.written(address, data, real))
        assert state.record.library is not None
        top = state.calls[0].entry.return_slot if state.calls else 0
        for address, size in state.record.library.wrote:
            ours = sp <= address < top and self.addresses.on_stack(address) is not None
            if size and ours and not any(low <= address and address + size <= high for low, high in covered):
                wrong.append(self._say.lost(address, state.memory.read(address, size)))
        return wrong[:8]

    def _same_place(self, model: int, real: int, on_stack: bool) -> bool:
        if self._inherited.stored_outside:
            return True
        return self.addresses.same_stack(model, real) if on_stack else self.addresses.same_value(model, real)

    def _same_bytes(self, address: int, model: bytes, real: bytes) -> bool:
        word, state = self._abi.word, self._state
        if len(model) != len(real):
            return False
        size, choice = self._inherited.memory.get(address, (0, None))
        if choice and size == len(real):
            return choice.take(size, _number(model), _number(real)) is not False
        if self._inherited.tainted:
            return True
        if state.run.instruction(state.record.site).flow is Flow.CALL and not state.record.library:
            return self.addresses.same_code(_number(model), _number(real))
        return model == real or all(
            self.addresses.same_value(_number(model[n : n + word]), _number(real[n : n + word]))
            for n in range(0, len(real), word)
        )


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _joined(writes: list[Write]) -> list[Write]:
    """From low to high, with neighbours as one, so that it does not matter how a write was split."""
    if len(writes) < 2:
        return list(writes)
    runs: list[tuple[int, bytearray]] = []
    for address, data in sorted(writes, key=lambda each: each[0]):
        if runs and address <= runs[-1][0] + len(runs[-1][1]):
            skip = address - runs[-1][0]
            runs[-1][1][skip : skip + len(data)] = data
        else:
            runs.append((address, bytearray(data)))
    return [(address, bytes(data)) for address, data in runs]
