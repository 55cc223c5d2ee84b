"""A run as text for a terminal or a pipe."""

import codecs
import posixpath
from collections.abc import Iterable, Sequence
from functools import lru_cache

from framewatch.analysis.format_strings import format_call
from framewatch.binary.dwarf import Line as SourceLine
from framewatch.binary.program import Mapping
from framewatch.phrase import Words
from framewatch.stack.ending import Ending
from framewatch.stack.step import Event, Step
from framewatch.trace.facts import Finding, Note, Output, Start
from framewatch.views import labels
from framewatch.views.drawing import Drawing
from framewatch.views.format_strings import format_lines
from framewatch.views.lines import Line, Look, cells, clipped, painted, printable, wrapped
from framewatch.views.memory_map import memory_map
from framewatch.views.wording import say, word

_INDENT = 4


class Text:
    """Give it a run's events in order, and write what it gives back."""

    def __init__(self, look: Look, maps: bool = False, formats: bool = False) -> None:
        self._look, self._maps, self._formats = look, maps, formats
        self._mappings: Sequence[Mapping] = ()
        self._decoders = {
            name: codecs.getincrementaldecoder("utf-8")("surrogateescape") for name in ("stdout", "stderr")
        }
        self._open_stream = ""
        """The one whose last line has not ended."""
        self._started = False
        self._paragraph = lru_cache(maxsize=1024)(self._draw_paragraph)

    def __call__(self, event: Event) -> str:
        if isinstance(event, Output):
            return self._output(event)
        ended, self._open_stream = "\n" * bool(self._open_stream), ""
        if isinstance(event, Step):
            return ended + self._step(event)
        if isinstance(event, Start):
            return ended + self._start(event)
        if isinstance(event, Note):
            return ended + "\n" + self._paragraph(event.text, "changed", "")
        return ended + self._ending(event)

    def _start(self, start: Start) -> str:
        look, first, self._started = self._look, not self._started, True
        self._drawing, self._mappings = Drawing(look, start.bits), ()
        lines = banner(word("start", look.lang, start.program, start.bits), start.commands, look)
        return "\n" * (not first) + painted(lines, look.colour)

    def _step(self, step: Step) -> str:
        look, parts = self._look, ["\n"]
        if self._maps and step.memory_map != self._mappings:
            self._mappings = step.memory_map
            parts += [painted(memory_map(step, look), look.colour), "\n"]
        parts += [
            painted(heading(step, look), look.colour),
            self._paragraph(labels.explanation(step, self._look), "", " " * _INDENT),
        ]
        if changed := changed_registers(step):
            parts.append(self._paragraph(changed, "faint", " " * _INDENT))
        parts += self._findings(step.findings)
        parts += [row.text for row in self._drawing.rows(step)]
        if self._formats and (call := format_call(step)):
            parts.append(painted(format_lines(call, look), look.colour))
        return "".join(parts)

    def _ending(self, end: Ending) -> str:
        style = "damage" if end.reason == "signal" else "title"
        return "".join(["\n", *self._findings(end.findings), self._paragraph(end.explanation, style, "")])

    def _findings(self, findings: Iterable[Finding]) -> list[str]:
        return [self._paragraph(each.text, "damage", "!! ".rjust(_INDENT)) for each in findings]

    def _draw_paragraph(self, words: Words, style: str, lead: str) -> str:
        return painted(paragraph(words, self._look, style, lead), self._look.colour)

    def _output(self, output: Output) -> str:
        """A line is left open, so that the user's answer can follow a prompt."""
        stream, colour, parts = output.stream, self._look.colour, []
        lead = painted([[(f"{stream} │", "good")]], colour).rstrip("\n") + " "
        for n, line in enumerate(lines := self._decoders[stream].decode(output.data).split("\n")):
            last = n == len(lines) - 1
            if line or not last:
                opening = "" if self._open_stream == stream else "\n" * bool(self._open_stream) + lead
                parts.append(opening + printable(line) + "\n" * (not last))
                self._open_stream = stream if last else ""
        return "".join(parts)


def paragraph(words: Words, look: Look, style: str = "", lead: str = "") -> list[Line]:
    return wrapped([(lead + say(words, look.lang), style)], look.width, len(lead))


def banner(title: str, commands: Iterable[str], look: Look) -> list[Line]:
    """What is shown, and the commands that built it."""
    title = clipped(printable(title), look.width - 4)
    lines: list[Line] = [[(f"══ {title} " + "═" * (look.width - cells(title) - 4), "title")]]
    for command in commands:
        lines += wrapped([("$ " + command, "faint")], look.width, 2)
    return lines


def heading(step: Step, look: Look) -> list[Line]:
    """The step's number, instruction and phase, and its source line."""
    text = step.instruction.text(look.syntax) if step.instruction else word("label.entry", look.lang)
    text = text if (callee := step.callee) is None else f"{text} <{callee}>"
    number = f"{step.n:<{_INDENT - 1}} "
    first, *rest = _heading(len(number), step.location, text, step.phase, step.line, step.source, look)
    return [[(number, "title"), *first[1:]], *rest]


@lru_cache(maxsize=4096)
def _heading(
    digits: int,
    location: str,
    text: str,
    phase: str | None,
    line: SourceLine | None,
    source: str | None,
    look: Look,
) -> list[Line]:
    """Its first span stands in for the number."""
    location, text = printable(location) + "  ", printable(text)
    phase = word("phase." + phase, look.lang) if phase and phase != "body" else ""
    gap = " " * max(look.width - digits - cells(location + text + phase), 1) if phase else ""
    spans = [("0" * digits, ""), (location, "pointer"), (text, "instruction"), (gap + phase, "faint")]
    lines = wrapped(spans, look.width, _INDENT)
    if line:
        place = printable(f"{' ' * _INDENT}{posixpath.basename(line.path)}:{line.number}  ")
        code = clipped(printable((source or "").strip()), look.width - cells(place))
        lines.append([(clipped(place, look.width), "faint"), (code * (cells(place) < look.width - 2), "")])
    return lines


def changed_registers(step: Step) -> str:
    return "  ".join([f"{name}={new:#x}" for name, (_, new) in step.changed_registers.items()])
