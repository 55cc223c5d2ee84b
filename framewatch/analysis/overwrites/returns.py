"""Tell the consequences: a return that goes wrong, a false frame, a leap of the stack pointer, an abort."""

from collections.abc import Iterator

from framewatch.abi import PC, SP, Registers
from framewatch.analysis.overwrites.damage import first_input, input_words
from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.reports import Harm
from framewatch.binary.instruction import Flow
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import pointers, slots
from framewatch.stack.frames import Stack
from framewatch.trace import facts
from framewatch.trace.facts import Finding, Record
from framewatch.trace.state import Call, State

_NAMED_PUSHES = 6
_CANARY_FAILURES = ("__stack_chk_fail", "__stack_chk_fail_local")


class Returns:
    def __init__(self, state: State, follower: Follower, harms: dict[int, dict[int, Harm]]) -> None:
        self._state, self._follower, self._harms, self._abi = state, follower, harms, state.run.abi
        self._misled: tuple[Call, Harm] | None = None
        """The frame that last resumed with a false frame pointer, and why."""
        self.wary = False
        """Whether any has."""

    def check(self, _: Registers, record: Record) -> None:
        """For a `ret`."""
        calls = self._state.calls
        if not calls:
            return
        if record.registers[PC] != calls[-1].entry.return_address:
            record.findings += self._wrong(record.registers[PC])
        elif self._harms:
            record.findings += tuple(self._resumed(record.registers))

    def outside(self, record: Record) -> None:
        """For a step that leaves the program's own code."""
        state = self._state
        if record.library and record.library.name in _CANARY_FAILURES:
            record.findings += self._aborted()
        elif record.site and state.calls and state.run.instruction(record.site).flow is Flow.RETURN:
            record.findings += self._wrong(state.word(state.registers[SP]))

    def faulted(self) -> tuple[Finding, ...]:
        state = self._state
        if not state.calls:
            return ()
        sp, name = state.registers[SP], self._name(state.calls[-1])
        if state.astray and Stack(state).find(sp) is None:
            text = phrase("found.no_return", name, self._abi.registers[SP], self._abi.hex(sp))
            return (Finding("wrong_return", name, text, slots.RETURN_ADDRESS, None, sp, self._abi.word),)
        return self._wrong(state.word(sp))

    def leap(self) -> tuple[Finding, ...]:
        """For the step that has just sent the stack pointer astray."""
        state, sp = self._state, self._state.registers[SP]
        stack, call = Stack(state), state.calls[-1]
        if self._is_unwinding():
            return ()
        name = stack.activation(len(stack) - 1).name
        text = phrase(
            "found.leap", self._abi.registers[SP], pointers.described(stack, sp, computed=True), name
        )
        read = state.run.instruction(state.record.site).read
        causes = [harm for harm in self._harms_of(call) if harm.place.name in read]
        causes += [self._misled[1]] if self._misled and self._misled[0] is call else []
        for harm in causes[:1]:
            text = phrase("then", text, self._cause(harm))
        source = causes[0].finding.input if causes else None
        return (Finding("stack_pointer_leap", name, text, address=sp, input=source),)

    def _is_unwinding(self) -> bool:
        """Whether the program's own `longjmp` or unwinder has moved the stack pointer into a live frame."""
        state, calls = self._state, self._state.calls
        within = calls[-1].entry.return_slot < state.registers[SP] <= calls[0].entry.return_slot
        return within and state.run.program.function(calls[-1].entry.function).switches_frames

    def _wrong(self, back: int) -> tuple[Finding, ...]:
        """For a `ret` that is about to take this address."""
        state, abi = self._state, self._abi
        entry, sp = state.calls[-1].entry, state.registers[SP]
        if back == entry.return_address or entry.kind == facts.IN_LIBRARY or entry.return_address is None:
            return ()
        if self._is_unwinding():
            return ()
        stack, program = Stack(state), state.run.program
        name, taken = self._name(state.calls[-1]), pointers.described(stack, back)
        if sp == entry.return_slot or state.astray:
            text = phrase("found.wrong_return", name, taken, pointers.described(stack, entry.return_address))
            source = first_input(self._follower, sp, abi.word)
            text = phrase("then", text, input_words(source)) if source else text
            return (
                Finding("wrong_return", name, text, slots.RETURN_ADDRESS, None, sp, abi.word, input=source),
            )
        if state.pieces and state.pieces[-1].pushed and program.starts_function(back):
            return ()  # a push and a ret are one way to jump
        key = "found.lower" if sp < entry.return_slot else "found.higher"
        text = phrase(key, name, abi.registers[SP], abs(entry.return_slot - sp), taken)
        undone: list[Words] = [
            phrase("valued", program.instruction(piece.pc).text(), program.name_at(piece.pc) or hex(piece.pc))
            for piece in state.pieces[-_NAMED_PUSHES:]
        ]
        text = phrase("then", text, phrase("found.never_undone", listed(undone))) if undone else text
        return (Finding("unbalanced_return", name, text, address=sp, size=abi.word),)

    def _resumed(self, registers: Registers) -> Iterator[Finding]:
        """The registers that a caller gets back from slots that were overwritten."""
        state, abi = self._state, self._abi
        harms, caller = self._harms_of(state.calls[-1]), state.calls[-2] if len(state.calls) > 1 else None
        name: Words = self._name(caller) if caller else phrase("found.caller", self._name(state.calls[-1]))
        for harm in harms:
            place, is_frame = harm.place, harm.place.kind == slots.SAVED_FRAME_POINTER
            register = abi.registers[abi.bp] if is_frame else place.name
            if register not in abi.callee_saved or not place.saved:
                continue
            value, true = registers[abi.index(register)], int.from_bytes(place.saved, "little")
            if value == true:
                continue
            kind = "false_frame_pointer" if is_frame else "false_register"
            text = phrase("found." + kind, name, register, abi.hex(value), abi.hex(true))
            if is_frame and caller:
                self._misled, self.wary = (caller, harm), True
            function = self._name(caller) if caller else None
            yield self._consequence(kind, function, text, harm)

    def _aborted(self) -> tuple[Finding, ...]:
        """The check fails in the innermost frame, or in its caller where a stripped stub stands between."""
        for call in self._state.calls[:-3:-1]:
            for harm in (each for each in self._harms_of(call) if each.place.kind == slots.CANARY):
                name = self._name(call)
                return (self._consequence("canary_check", name, phrase("found.canary", name), harm),)
        return ()

    def _consequence(self, kind: str, function: str | None, text: Phrase, harm: Harm) -> Finding:
        place, cause = harm.place, harm.finding
        text = phrase("then", text, self._cause(harm))
        return Finding(
            kind, function, text, place.kind, place.name, place.start, place.size, input=cause.input
        )

    def _cause(self, harm: Harm) -> Phrase:
        slot = phrase("of", self._name(harm.call), pointers.part_of(harm.place, harm.place.start, 0))
        said, source = phrase("found.cause", harm.finding.writer or "?", slot, harm.step), harm.finding.input
        return phrase("then", said, input_words(source)) if source else said

    def _harms_of(self, call: Call) -> list[Harm]:
        return [harm for harm in self._harms.get(call.step, {}).values() if harm.call is call]

    def _name(self, call: Call) -> str:
        entry = call.entry
        return (
            (entry.name or "?")
            if entry.kind == facts.IN_LIBRARY
            else self._state.run.program.function(entry.function).name
        )
