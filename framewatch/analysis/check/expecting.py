"""Hold a prediction against a run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from framewatch.abi import PC
from framewatch.analysis.check import frame_line, places
from framewatch.analysis.check.claims import Judge, Judged, described
from framewatch.analysis.check.history import History
from framewatch.analysis.check.moments import Visit, functions_named, walk
from framewatch.analysis.check.outcome import HELD, REFUTED, Cell, Claim, Outcome, Row, Scene, worst
from framewatch.analysis.check.prediction import ANY, EVERY, Expectation, Prediction
from framewatch.analysis.check.reading import Mistake, near, registers, shown
from framewatch.analysis.check.statements import FrameLine, RegisterValue, StackValue
from framewatch.binary.program import Program
from framewatch.phrase import Words, listed, phrase
from framewatch.stack.frames import Memo, Stack
from framewatch.stack.step import Step
from framewatch.trace.reader import Reader
from framewatch.trace.state import State

_MOST_SLOTS = 24
"""Of a larger frame, only the claimed slots are drawn."""


@dataclass(eq=False)
class _Watch:
    """An expectation, and the hit of it that the report will show."""

    expectation: Expectation
    hits: int = 0
    settled: bool = False
    kept: tuple[int, Stack, list[Judged]] | None = None

    def hit(self, state: State, visit: Visit | None, past: History, memo: Memo) -> None:
        self.hits, wanted = self.hits + 1, self.expectation.hit
        if wanted not in (self.hits, EVERY, ANY):
            return
        judge = Judge(stack := Stack(state.copy(), memo), visit, past)
        judged = [judge(statement) for _, statement in self.expectation.statements]
        held = all(each.held for each in judged)
        self.settled = wanted == self.hits or held == (wanted == ANY)
        if self.settled or self.kept is None:
            self.kept = self.hits, stack, judged


def hold(prediction: Prediction, reader: Reader, steps: Sequence[Step], outcome: Outcome) -> None:
    program, past, memo = reader.run.program, History(reader, steps), Memo()
    watches = [_Watch(each) for each in prediction.expectations(outcome.bits)]
    waiting: dict[places.Trigger, list[_Watch]] = defaultdict(list)
    for watch in watches:
        with prediction.placing(watch.expectation.index):
            _check_functions(watch.expectation, program)
            for trigger in places.triggers(program, watch.expectation.at):
                waiting[trigger].append(watch)
    for state, innermost, passed in walk(reader):
        reached: list[tuple[places.Trigger, Visit | None]] = [(state.registers[PC], innermost)]
        reached += [((moment, each.function.entry), each) for moment, each in passed if each.function]
        for trigger, visit in reached:
            if trigger in waiting:
                for watch in waiting[trigger]:
                    if not watch.settled:
                        watch.hit(state, visit, past, memo)
                if all(watch.settled for watch in waiting[trigger]):
                    del waiting[trigger]
        if not waiting:
            break
    for watch in watches:
        line = prediction.line_of(watch.expectation.index, "at")
        scene = _scene(watch, line, steps) or _unreached(watch, line, reader)
        outcome.scenes.append(scene)
        outcome.counts.update(claim.verdict for claim in scene.claims)


def _check_functions(expectation: Expectation, program: Program) -> None:
    for key, statement in expectation.statements:
        name = statement.value.function if isinstance(statement, StackValue | RegisterValue) else None
        if name and not program.functions_named(name):
            if like := near(name, [*registers(program.abi.bits), "entry", "ready", "exit"]):
                raise Mistake(f"no register or function is named {shown(name)}{like}", "Mend the name", key)
            functions_named(program, name)


def _scene(watch: _Watch, line: int, steps: Sequence[Step]) -> Scene | None:
    if watch.kept is None:
        return None
    (hit, stack, judged), expectation = watch.kept, watch.expectation
    title: Words = expectation.at if expectation.hit == 1 else phrase("check.hit", expectation.at, hit)
    if not watch.settled:
        title = phrase(f"check.hits_{expectation.hit}", expectation.at, watch.hits)
    rows, single = list[Row](), list[Judged]()
    for (_, statement), each in zip(expectation.statements, judged, strict=True):
        if not isinstance(statement, FrameLine):
            single.append(each)
        elif stack:
            rows += frame_line.rows(statement.terms, stack[-1], each.held)
    rows += _rows(stack, single)
    n = stack.state.n
    return Scene(title, line, n, steps[n], [each.claim() for each in judged], rows, expectation.note)


def _rows(stack: Stack, judged: list[Judged]) -> list[Row]:
    """The frames that the claims touch, each claim beside its slot; then the claims about anything else."""
    groups: dict[Words, list[Judged]] = defaultdict(list)
    for each in judged:
        groups[each.subject].append(each)
    beside: dict[int, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    others: dict[str, list[Row]] = defaultdict(list)
    for subject, same in groups.items():
        address, verdict = same[0].address, worst([_verdict(each) for each in same])
        row = Row(Cell(subject, listed([each.expected for each in same[:2]])), verdict=verdict)
        if address and (found := stack.find(address)):
            beside[found[0]][found[1].start].append(row)
        else:
            is_register = subject in registers(stack.state.run.abi.bits)
            title = "check.registers" if is_register else "check.outside"
            others[title].append(row._replace(actual=Cell(subject, same[-1].actual)))
    rows: list[Row] = []
    for depth in sorted(beside):
        frame = stack[depth]
        rows.append(Row(title=frame.function))
        for slot in frame.slots:
            first, *rest = beside[depth].get(slot.address or 0, [Row()])
            if first.expected or len(frame.slots) <= _MOST_SLOTS:
                rows += [first._replace(actual=slot), *rest]
    return rows + [row for title, members in others.items() for row in (Row(title=phrase(title)), *members)]


def _verdict(judged: Judged) -> str:
    return HELD if judged.held else REFUTED


def _unreached(watch: _Watch, line: int, reader: Reader) -> Scene:
    expectation = watch.expectation
    reason = phrase("check.too_few", watch.hits, expectation.hit) if watch.hits else phrase("check.unreached")
    if reader.end.reason in ("limit", "unfinished", "signal"):
        reason = phrase(
            "then",
            reason,
            phrase("check.cut_" + reader.end.reason, reader.steps - 1, reader.end.signal or ""),
        )
    claims = [
        Claim(REFUTED, *described(statement), cause="unreached", reason=reason)
        for _, statement in expectation.statements
    ]
    return Scene(expectation.at, line, None, None, claims, [], expectation.note)
