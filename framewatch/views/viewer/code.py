"""The source and the disassembly, around the instruction that ran and the one that runs next."""

import posixpath
from bisect import bisect_left
from functools import lru_cache

from framewatch.binary.function import Function
from framewatch.binary.instruction import Instruction
from framewatch.binary.program import Program
from framewatch.stack.step import Step
from framewatch.views.lines import Line, Span
from framewatch.views.viewer.pane import Pane
from framewatch.views.wording import word


class Source(Pane):
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        program = step.state.run.program
        ran, coming = step.line if step.instruction else None, program.line_at(step.pc)
        here = coming or ran
        if here is None or not (texts := program.sources.get(here.path)):
            return self._nothing("view.no_source", width)
        self.remark = f"{posixpath.basename(here.path)}  {word('view.marks', self.look.lang)}"
        lines: list[Line] = []
        for n in self._window(len(texts), height, _with_context(here.number - 1, height)):
            line = here._replace(number=n + 1)
            marks, style = _marks(line == ran, line == coming)
            number = f"{n + 1:>{len(str(len(texts)))}}  "
            lines.append([*marks, (number, "faint"), (texts[n][: 2 * width].expandtabs(4), style)])
        return lines


class Disassembly(Pane):
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        run, ran = step.state.run, step.instruction
        here = step.pc if run.program.module_at(step.pc) else step.address
        function = _function_at(step, here)
        listing = _listing(function) if function else [ran] if ran else []
        if not listing:
            return self._nothing("view.no_code", width)
        self.remark = f"{function.name if function else ''}  {word('view.marks', self.look.lang)}".lstrip()
        row = bisect_left(listing, here, key=lambda it: it.address)
        lines: list[Line] = []
        for it in (listing[n] for n in self._window(len(listing), height, _with_context(row, height))):
            marks, style = _marks(ran is not None and it.address == ran.address, it.address == step.pc)
            place = f"{run.abi.hex(it.address)} " * (width > 56)
            place += f"{it.address - function.entry:<+4} " if function else ""
            lines.append(
                [*marks, (place, "faint"), (it.text(self.look.syntax), style), _target(it, run.program)]
            )
        return lines


def _function_at(step: Step, address: int) -> Function | None:
    """The innermost frame's comes first, since a stripped file may not tell where a function starts."""
    program, calls = step.state.run.program, step.state.calls
    candidates = (program.function(calls[-1].entry.function) if calls else None, program.function_at(address))
    return next((each for each in candidates if each and address in each.survey.instructions), None)


@lru_cache(maxsize=16)
def _listing(function: Function) -> list[Instruction]:
    return [it for _, it in sorted(function.survey.instructions.items())]


def _target(it: Instruction, program: Program) -> Span:
    name = program.name_at(it.target) if it.target else None
    return f" <{name}>" if name else "", "faint"


def _marks(ran: bool, coming: bool) -> tuple[list[Span], str]:
    """What stands before a line, and the line's style."""
    style = "pointer" if coming else "changed" if ran else ""
    return [("*" if ran else " ", "changed"), ("→ " if coming else "  ", "pointer")], style


def _with_context(row: int, height: int) -> tuple[int, ...]:
    margin = max(height // 4, 1)
    return row + margin, row - margin, row
