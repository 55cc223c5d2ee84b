"""What a check found: claims with their verdicts, and the drawings that show them."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from framewatch.phrase import Phrase, Words
from framewatch.stack.slots import Slot
from framewatch.stack.step import Step

HELD, REFUTED, CHOICE = "held", "refuted", "choice"
"""A choice is a difference that another compiler, or other flags, might not have made."""
PREDICTION, INSTRUCTIONS, FRAMES = "prediction", "instructions", "frames"


class Claim(NamedTuple):
    verdict: str
    subject: Words
    expected: Words = ""
    actual: Words = ""
    cause: str | None = None
    """The kind of difference, for scripts."""
    reason: Phrase | None = None


class Cell(NamedTuple):
    place: Words
    text: Words


class Row(NamedTuple):
    """One line of a drawing. With a `title`, it begins a frame."""

    expected: Cell | None = None
    actual: Cell | Slot | None = None
    verdict: str | None = None
    title: Words | None = None


class Scene(NamedTuple):
    """The claims about one moment of the run."""

    title: Words
    line: int
    """Of the file that made them."""
    n: int | None
    """The step's number; None for a place that the run never reached."""
    step: Step | None
    claims: list[Claim]
    rows: list[Row]
    note: str = ""


class Difference(NamedTuple):
    step: int | None
    line: int
    claim: Claim


@dataclass(repr=False)
class Outcome:
    kind: str
    program: str
    bits: int
    against: str
    steps: int
    """Of the real run."""
    strict: bool = False
    scenes: list[Scene] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """Of claims by verdict, those in no scene included."""
    last_step: int | None = None
    """How far an emulator's trace went."""
    differing_steps: int = 0

    @property
    def differences(self) -> list[Difference]:
        """Those that fail the check, in the order of the run."""
        failing = (REFUTED, CHOICE) if self.strict else (REFUTED,)
        found = [
            Difference(scene.n, scene.line, claim)
            for scene in self.scenes
            for claim in scene.claims
            if claim.verdict in failing
        ]
        return sorted(found, key=lambda each: self.steps if each.step is None else each.step)

    @property
    def first_difference(self) -> Difference | None:
        return next(iter(self.differences), None)

    @property
    def holds(self) -> bool:
        return not self.differences


def worst(verdicts: list[str]) -> str | None:
    return next((verdict for verdict in (REFUTED, CHOICE, HELD) if verdict in verdicts), None)


def side_by_side(expected: list[tuple[str, Row]], actual: list[tuple[str, Slot]]) -> list[Row]:
    """Each side keeps its own order, and those with the same key share a row where that allows."""
    keys = [key for key, _ in expected], [key for key, _ in actual]
    rows: list[Row] = []
    for _, start, end, first, last in SequenceMatcher(None, *keys).get_opcodes():
        left, right = [row for _, row in expected[start:end]], [slot for _, slot in actual[first:last]]
        if keys[0][start:end] == keys[1][first:last]:
            rows += [row._replace(actual=slot) for row, slot in zip(left, right, strict=True)]
        else:
            rows += [*left, *(Row(actual=slot) for slot in right)]
    return rows
