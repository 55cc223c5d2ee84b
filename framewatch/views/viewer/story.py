"""What a step did, in words: its instruction, explanation, output and findings."""

from bisect import bisect_left
from functools import lru_cache

from framewatch.stack.step import Step
from framewatch.views import labels
from framewatch.views.lines import Line, Look, wrapped
from framewatch.views.text import changed_registers, heading, paragraph
from framewatch.views.viewer.output import latest
from framewatch.views.viewer.pane import Pane, Recording
from framewatch.views.wording import say, word

_INDENT = " " * 4


class Story(Pane):
    def __init__(self, trace: Recording, look: Look) -> None:
        super().__init__(trace, look)
        self.lines = lru_cache(maxsize=1)(self._lines)
        """All of them, which the screen counts before it gives the story its room."""

    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        lines = self._scrolled(self.lines(step, width), height, [0])
        if self.following and (more := self.hidden[1]):
            lines[-1:] = [[(_INDENT + word("view.more", self.look.lang, more + 1), "pointer")]]
        return lines

    def _lines(self, step: Step, width: int) -> list[Line]:
        look, trace = self.look._replace(width=width), self.trace

        said = [
            (_INDENT + say(labels.explanation(step, look), look.lang), ""),
            ("  " + changed_registers(step), "faint"),
        ]
        lines = [*heading(step, look), *wrapped(said, width, len(_INDENT))]
        first, last = (bisect_left(trace.findings, n, key=lambda each: each[0]) for n in (step.n, step.n + 1))
        for _, finding in trace.findings[first:last]:
            lines += paragraph(finding.text, look, "damage", " !! ")
        if output := next(latest(trace.reader, step.n, back_to=step.n), None):
            text = output.data[-4 * width :].decode(errors="surrogateescape").removesuffix("\n")
            lines.append([(f"{_INDENT}{output.stream} │ ", "good"), (text.rpartition("\n")[2], "")])
        for note in trace.notes:
            lines += (
                paragraph(note.text, look, "changed", _INDENT)
                if min(note.step, len(trace) - 1) == step.n
                else []
            )
        if step.n == len(trace) - 1:
            style = "damage" if trace.end.reason == "signal" else "title"
            lines += paragraph(trace.end.explanation, look, style, _INDENT)
        return lines
