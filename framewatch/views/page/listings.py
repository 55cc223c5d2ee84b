"""The instructions, source lines and output that a page shows beside the stack."""

import codecs
from collections import deque
from collections.abc import Iterable

from framewatch.binary.dwarf import Line
from framewatch.binary.instruction import Instruction
from framewatch.stack.step import Step
from framewatch.trace.facts import Output
from framewatch.trace.state import Run
from framewatch.views.lines import Look, clipped, printable
from framewatch.views.page.excerpt import file_name, instruction_text

_WHOLE_FUNCTION = 300
"""Of a function with more instructions, only those that ran are listed."""
_AROUND, _LONGEST_LINE = 40, 240
_MOST_OUTPUT = 100_000


class Listings:
    """Gathers what the steps touch. An instruction is known by its address."""

    def __init__(self, run: Run, look: Look) -> None:
        self._run, self._look = run, look
        self._instructions: dict[int, Instruction] = {}
        self._functions: set[int] = set()
        self._lines: set[Line] = set()
        self._files: dict[str, int] = {}

    def add(self, step: Step) -> tuple[int, int] | None:
        """Gives the step's source line: the index of its file, and its number."""
        program, line = self._run.program, step.line
        it = step.instruction or program.instruction(step.pc)
        if it.code:
            self._instructions[it.address] = it
        if step.state.calls and (entry := step.state.calls[-1].entry.function) not in self._functions:
            self._functions.add(entry)
            whole = program.function(entry).survey.instructions if program.is_own(entry) else {}
            self._instructions |= whole if len(whole) <= _WHOLE_FUNCTION else {}
        if line is None:
            return None
        self._lines.add(line)
        return self._files.setdefault(line.path, len(self._files)), line.number

    def code(self) -> list[tuple[str, str, str]]:
        """Each instruction's address, location and text."""
        return [(hex(at), *self.described(it)) for at, it in sorted(self._instructions.items())]

    def described(self, it: Instruction) -> tuple[str, str]:
        program = self._run.program
        location = program.name_at(it.address) or hex(it.address)
        return printable(location), instruction_text(it, program, self._look)

    def sources(self) -> list[tuple[str, list[tuple[int, str]]]]:
        """Each file's name, and its lines around those that ran."""
        found = []
        for path in self._files:
            lines = self._run.program.sources.get(path, ())
            ran = (line.number for line in self._lines if line.path == path)
            near = {n for at in ran for n in range(max(at - _AROUND, 1), min(at + _AROUND, len(lines)) + 1)}
            shown = [(n, clipped(printable(lines[n - 1]), _LONGEST_LINE)) for n in sorted(near)]
            found.append((file_name(path), shown))
        return found


def outputs(written: Iterable[Output], last: int) -> tuple[list[tuple[int, str, str]], bool]:
    """The step, stream and text of the latest output up to a step, and whether any before it is left out."""
    kept, size = deque[Output](), 0
    cut = False
    for each in written:
        if each.step > last:
            break
        kept.append(Output(each.step, each.stream, each.data[-_MOST_OUTPUT:]))
        size, cut = size + len(kept[-1].data), cut or len(each.data) > _MOST_OUTPUT
        while size > _MOST_OUTPUT:
            size, cut = size - len(kept.popleft().data), True
    decoders = {each.stream: codecs.getincrementaldecoder("utf-8")("surrogateescape") for each in kept}
    ends = {each.stream: n for n, each in enumerate(kept)}
    found = []
    for n, each in enumerate(kept):
        lines = decoders[each.stream].decode(each.data, final=n == ends[each.stream]).split("\n")
        found.append((each.step, each.stream, "\n".join(map(printable, lines))))
    return found, cut
