"""Align a model's calls and returns with the real ones, and compare its frames at each."""

from collections.abc import Iterator, Sequence

from framewatch.analysis.check import emulator, model_layout, model_values
from framewatch.analysis.check.contents import written
from framewatch.analysis.check.emulator import CALL, RETURN, Event, Lines, ModelSlot
from framewatch.analysis.check.moments import EXIT, READY, functions_named, functions_run, walk
from framewatch.analysis.check.outcome import (
    CHOICE,
    HELD,
    REFUTED,
    Cell,
    Claim,
    Outcome,
    Row,
    Scene,
    side_by_side,
    worst,
)
from framewatch.analysis.check.pairing import Pairing
from framewatch.analysis.check.reading import Mistake
from framewatch.analysis.notation import short_name
from framewatch.binary.function import Function
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.step import Step
from framewatch.trace.reader import Reader
from framewatch.trace.state import Run, State

RealEvents = Iterator[tuple[str, Function, State]]
_EVENTS = {READY: CALL, EXIT: RETURN}
"""A model makes a frame in one go, so it is compared after the prologue and before the epilogue."""
_MOST_SCENES, _DRAWN_FRAMES, _MOST_SLOTS = 12, 2, 40


def real_events(reader: Reader) -> RealEvents:
    for state, _, passed in walk(reader):
        for moment, visit in passed:
            if moment in _EVENTS and visit.function:
                yield _EVENTS[moment], visit.function, state


def hold(lines: Lines, reader: Reader, steps: Sequence[Step], outcome: Outcome) -> None:
    real = real_events(reader)
    aligner = _Aligner(real, reader.run, steps, outcome)
    for number, line in lines:
        try:
            if not aligner.take(emulator.event(line), number):
                return
        except Mistake as mistake:
            raise mistake.at(outcome.against, number) from None
    if outcome.last_step is not None and next(real, None) is None:
        outcome.last_step = len(steps) - 1


class _Aligner:
    def __init__(self, real: RealEvents, run: Run, steps: Sequence[Step], outcome: Outcome) -> None:
        self._program, self._steps, self._outcome = run.program, steps, outcome
        self._real, self._memo = real, Memo()
        self._ran = set(functions_run(run))
        self._inlined = {name for each in self._ran if each.debug for name, _ in each.debug.inlined}
        self._optimised = any(each.debug and each.optimised for each in self._ran)
        self._imported = {name for module in self._program.modules for name in module.elf.imports.values()}
        self._named: dict[str, list[Function]] = {}
        self._followed: set[tuple[str, Function]] = set()
        """The model may leave out a function or a kind of event, but not some of those that it has shown."""
        self._reported: set[object] = set()

    def take(self, event: Event, line: int) -> bool:
        """Whether the two are still aligned."""
        name = event.frames[-1].function
        functions, title = self._functions(name), phrase("model.at_" + event.kind, name)
        if not self._ran.intersection(functions):
            removed = name in self._inlined or (self._optimised and functions)
            if removed:
                claim = Claim(CHOICE, name, cause="inlined", reason=phrase("model.inlined", name))
                self._report(title, line, self._outcome.last_step or 0, [claim], None)
            if removed or not functions:
                return True
        for kind, function, state in self._real:
            if kind == event.kind and function in functions:
                self._followed.add((kind, function))
                self._compare(event, title, line, Stack(state.copy(), self._memo))
                return True
            if (kind, function) in self._followed and function.name not in self._inlined:
                reason = phrase("model.sequence", phrase("model.at_" + kind, function.name), title)
                self._report(
                    title, line, state.n, [Claim(REFUTED, name, cause="sequence", reason=reason)], None
                )
                return False
        claim = Claim(
            REFUTED, name, cause="unreached", reason=phrase("model.unreached", title, len(self._steps) - 1)
        )
        self._report(title, line, len(self._steps) - 1, [claim], None)
        return False

    def _functions(self, name: str) -> list[Function]:
        """None for a library's, or for one that is left only inside others."""
        if name not in self._named:
            absent = name in self._inlined or name in self._imported
            self._named[name] = (
                self._program.functions_named(name) if absent else functions_named(self._program, name)
            )
        return self._named[name]

    def _compare(self, event: Event, title: Phrase, line: int, stack: Stack) -> None:
        frames, claims = self._paired(event, stack)
        innermost, self._outcome.last_step = frames[-1], stack.state.n
        if len(stack) > 1 or event.kind == RETURN:  # that the first function is called goes without saying
            claims.append(Claim(HELD, title))
        upward = model_layout.grows_up(frames)
        for frame in frames:
            if not upward:
                model_layout.judge(frame, event.sp if frame is innermost else None)
            model_values.judge(frame, frames)
        if event.bp is not None and innermost.sfp and event.bp != innermost.sfp.address:
            innermost.wrong(innermost.sfp, "frame_pointer", hex(event.bp), hex(innermost.sfp.address))
        if event.value is not None:
            model_values.result(innermost, event.value)
        claims += [claim for frame in frames for _, claim in frame.claims]
        self._report(title, line, stack.state.n, claims, frames)

    def _paired(self, event: Event, stack: Stack) -> tuple[list[Pairing], list[Claim]]:
        """From the innermost outwards, for as far as the model lists frames."""
        own = (depth for depth in reversed(range(len(stack))) if not stack.activation(depth).library)
        frames: list[Pairing] = []
        depth = next(own, None)
        for model in reversed(event.frames):
            functions = self._functions(model.function)
            if depth is not None and stack.activation(depth).function in functions:
                frames.append(Pairing(model, stack, depth))
                depth = next(own, None)
            elif functions and model.function not in self._inlined:
                chain: list[Words] = [frame.function for frame in stack[-8:]]
                optimised = stack.activation(len(stack) - 1).function.debug and any(
                    each.tail_call for each in stack[-8:]
                )
                reason = phrase(
                    "model.tail_call" if optimised else "model.chain", model.function, listed(chain)
                )
                return frames[::-1], [
                    Claim(CHOICE if optimised else REFUTED, model.function, cause="chain", reason=reason)
                ]
        return frames[::-1], []

    def _report(
        self, title: Phrase, line: int, n: int, claims: list[Claim], frames: list[Pairing] | None
    ) -> None:
        """A difference is told once, however many calls repeat it."""
        outcome, reported = self._outcome, self._reported
        firsts = {claim.verdict for claim in claims if not outcome.counts[claim.verdict]}
        outcome.counts.update(claim.verdict for claim in claims)
        if len(outcome.scenes) >= _MOST_SCENES and not firsts:
            return
        new = {
            _identity(claim): claim
            for claim in claims
            if claim.verdict != HELD and _identity(claim) not in reported
        }
        if new or title not in reported:
            reported.update((title, *new))
            rows = [row for frame in (frames or [])[-_DRAWN_FRAMES:] for row in _rows(frame)]
            outcome.scenes.append(Scene(title, line, n, self._steps[n], list(new.values()), rows))


def _identity(claim: Claim) -> object:
    return claim.verdict, claim.cause, claim.subject, claim.reason if claim.cause == "padding" else None


def _rows(frame: Pairing) -> list[Row]:
    def verdict(slot: object) -> str | None:
        return worst([claim.verdict for about, claim in frame.claims if about is slot])

    keys = {id(model): short_name(real) for model, real in frame.pairs if real}
    ours = sorted(frame.model.slots, key=lambda each: -each.address)[:_MOST_SLOTS]
    expected = [(keys.get(id(each), each.name), Row(_cell(each), verdict=verdict(each))) for each in ours]
    rows = side_by_side(expected, [(short_name(each), each) for each in frame.real.slots[:_MOST_SLOTS]])
    return [
        Row(title=frame.real.function),
        *(row._replace(verdict=row.verdict or verdict(row.actual)) for row in rows),
    ]


def _cell(slot: ModelSlot) -> Cell:
    if slot.value is None:
        return Cell(hex(slot.address), slot.name)
    pointer = slot.name in ("ret", "sfp") and isinstance(slot.value, int)
    value = (
        hex(int(slot.value))
        if pointer
        else slot.value[:40]
        if isinstance(slot.value, str)
        else written(slot.value)
    )
    return Cell(hex(slot.address), f"{slot.name} = {value}")
