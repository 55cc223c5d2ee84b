"""Say how an emulator's step differs from the real one, in the emulator's own addresses."""

from framewatch.abi import PC, SP, Registers
from framewatch.analysis.check.addresses import Addresses
from framewatch.analysis.check.inherited import Inherited
from framewatch.analysis.check.outcome import REFUTED, Claim, Scene
from framewatch.binary.instruction import Flow, Register
from framewatch.phrase import Phrase, Words, phrase
from framewatch.stack import values
from framewatch.trace.facts import End
from framewatch.trace.state import State

_SHOWN_BYTES = 16


def surplus(end: End, n: int, line: int) -> Scene:
    """For a line that comes after the real run's last step."""
    key = "check.cut_" + (end.reason if end.reason in ("limit", "unfinished", "signal") else "end")
    claim = Claim(
        REFUTED, phrase("check.step", n), cause="surplus", reason=phrase(key, end.steps - 1, end.signal or "")
    )
    return Scene(phrase("check.goes_on"), line, n, None, [claim], [])


class Mismatches:
    def __init__(self, state: State, addresses: Addresses, inherited: Inherited) -> None:
        self._inherited = inherited
        self._state, self._addresses, self._abi = state, addresses, state.run.abi
        self.before: Registers = state.registers

    def register(self, part: Register, model: int, real: int) -> Claim:
        choice = self._inherited.registers.get(part.position or 0)
        names, addresses = self._abi.registers, self._addresses
        wanted = addresses.translated(real) if part.size == self._abi.word else real
        reason: Phrase | None = None
        if choice and choice.claimed:
            wanted, reason = choice.claimed.get(part.size, real), phrase("check.chosen")
        elif part.full == names[SP]:
            reason = self._moved(model, wanted)
        elif part.full == names[PC]:
            reason = phrase(
                "check.goes_to",
                self._state.run.program.name_at(real) or hex(real),
                f"{self._abi.signed(model - wanted):+}",
            )
        elif self._state.record.library:
            reason = phrase("check.result", self._state.record.library.name)
        elif self._state.n and part.value(self.before) == real:
            reason = phrase("check.untouched", part.name)
        return Claim(REFUTED, part.name, hex(model), hex(wanted), "register", reason)

    def written(self, address: int, model: bytes, real: bytes) -> Claim:
        subject, number = self._write_at(address), int.from_bytes(real, "little")
        if len(model) != len(real):
            return Claim(
                REFUTED, subject, phrase("bytes", len(model)), phrase("bytes", len(real)), "write_size"
            )
        wanted = real
        if len(real) == self._abi.word:
            wanted = self._addresses.translated(number).to_bytes(len(real), "little")
        reason, (_, choice) = None, self._inherited.memory.get(address, (0, None))
        if choice and len(real) in choice.claimed:
            wanted, reason = choice.claimed[len(real)].to_bytes(len(real), "little"), phrase("check.chosen")
        if model[::-1] == wanted:
            reason = phrase("check.endian")
        it = self._state.run.instruction(self._state.record.site)
        if it.flow is Flow.CALL and number == it.end and not reason:
            reason = phrase("check.return_address", len(it.code))
        skip = (
            0 if len(real) <= _SHOWN_BYTES else next((n for n in range(len(real)) if model[n] != real[n]), 0)
        )
        subject = self._write_at(address + skip)
        return Claim(
            REFUTED, subject, data_text(model[skip:]), data_text(wanted[skip:]), "write_value", reason
        )

    def misplaced(self, model: int, address: int) -> Claim:
        wanted = self._addresses.translated(address)
        return Claim(REFUTED, phrase("check.write_address"), hex(model), hex(wanted), "write_address")

    def lost(self, address: int, data: bytes) -> Claim:
        return Claim(REFUTED, self._write_at(address), phrase("check.nothing"), data_text(data), "write_lost")

    def extra(self, model: int, data: bytes) -> Claim:
        it = self._state.run.instruction(self._state.record.site)
        reason = (
            phrase("check.only_moves")
            if it.mnemonic in ("pop", "ret", "leave", "add", "sub") and not it.stores
            else None
        )
        subject = phrase("check.write_at", hex(model))
        return Claim(REFUTED, subject, data_text(data), phrase("check.nothing"), "write_extra", reason)

    def _write_at(self, address: int) -> Words:
        return phrase("check.write_at", hex(self._addresses.translated(address)))

    def _moved(self, model: int, wanted: int) -> Phrase:
        abi = self._abi
        real = abi.signed(self._state.registers[SP] - self.before[SP])
        ours = real + abi.signed(model - wanted)
        said = phrase("check.moved", abi.registers[SP], f"{real:+}", f"{ours:+}")
        if real and ours == -real:
            return phrase("then", said, phrase("check.grows_down", abi.registers[SP]))
        if abs(real) == abi.word and abs(ours) == 12 - abi.word:
            return phrase("then", said, phrase("check.word", abi.bits, abi.word, 96 - abi.bits))
        return said


def data_text(data: bytes) -> str:
    if len(data) in (1, 2, 4, 8):
        return (
            values.number_text(data)
            if abs(int.from_bytes(data, "little", signed=True)) < 256
            else hex(int.from_bytes(data, "little"))
        )
    return data[:_SHOWN_BYTES].hex(" ") + "…" * (len(data) > _SHOWN_BYTES)
