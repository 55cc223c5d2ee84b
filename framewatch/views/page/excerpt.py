"""The part of a run that is exported, and what is said at each of its steps."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from framewatch.binary.instruction import Instruction
from framewatch.binary.program import Program
from framewatch.phrase import Words
from framewatch.stack.ending import Ending
from framewatch.stack.step import Step
from framewatch.trace.facts import Finding, Note, Output, Start
from framewatch.views.lines import Look, printable
from framewatch.views.wording import say, word

_FOLDERS = re.compile(r"'(?:-\w+=?)?/[^']*/|/[^\s']*/")


class Excerpt(NamedTuple):
    start: Start
    numbers: range
    steps: Iterable[Step]
    """Those of `numbers`, to be read once."""
    findings: Sequence[tuple[int, Finding]]
    """Of the whole run, since damage outlasts its step."""
    notes: Sequence[Note]
    outputs: Iterable[Output]
    ending: Ending | None
    """Where the excerpt reaches it."""

    def title(self, lang: str) -> str:
        return printable(word("start", lang, self.start.program, self.start.bits))

    def commands(self) -> list[str]:
        """That built the program, less the folders of the author's machine."""
        shortened = (
            _FOLDERS.sub(lambda found: "'" * found[0].startswith("'") + "…/", command)
            for command in self.start.commands
        )
        return list(map(printable, shortened))

    def messages(self, step: Step, lang: str) -> list[tuple[str, str]]:
        """What is said beside the explanation, each with its tone: `damage`, `note` or `end`."""
        said: list[tuple[str, Words]] = [("damage", each.text) for each in step.findings]
        said += [("note", each.text) for each in self.notes if min(each.step, self._beyond()) == step.n]
        if self.ending and step.n == self.numbers[-1]:
            said += [("damage", each.text) for each in self.ending.findings]
            said.append(("damage" if self.ending.reason == "signal" else "end", self.ending.explanation))
        return [(tone, text(words, lang)) for tone, words in said]

    def _beyond(self) -> int:
        """A note that came after the run's last step is shown with that step."""
        return self.numbers[-1] if self.ending else self.numbers.stop


class Caption(NamedTuple):
    """What stands above a step's diagram."""

    location: str
    instruction: str
    phase: str
    where: str
    """`cdecl_sum.c:7`."""
    source: str


def caption(step: Step, look: Look) -> Caption:
    it, line = step.instruction, step.line
    return Caption(
        printable(step.location),
        instruction_text(it, step.state.run.program, look) if it else word("label.entry", look.lang),
        word("phase." + step.phase, look.lang) if step.phase and step.phase != "body" else "",
        f"{file_name(line.path)}:{line.number}" if line else "",
        printable((step.source or "").strip()),
    )


def instruction_text(it: Instruction, program: Program, look: Look) -> str:
    callee = program.name_at(it.target) if it.target else None
    return printable(it.text(look.syntax) + (f" <{callee}>" if callee else ""))


def file_name(path: str) -> str:
    return printable(posixpath.basename(path))


def text(words: Words | None, lang: str) -> str:
    """Fit for HTML and XML alike, neither of which may hold a control character."""
    return "" if words is None else printable(say(words, lang))
