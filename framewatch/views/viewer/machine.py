"""The registers, and the memory map."""

from framewatch.abi import FLAGS, PC
from framewatch.stack.step import Step
from framewatch.views.lines import Line, Span
from framewatch.views.memory_map import memory_map
from framewatch.views.viewer.pane import Pane

_FLAGS = {"CF": 0, "ZF": 6, "SF": 7, "DF": 10, "OF": 11}
"""The bit of each that a program's own code looks at (Intel SDM, volume 1, section 3.4.3)."""
_USUAL_VALUE = 14
"""A 64-bit stack address, so that the columns seldom move."""


class Registers(Pane):
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        abi, values = step.state.run.abi, step.registers
        flags, changed = abi.registers[FLAGS], set(step.changed_registers)
        if step.before is not None and step.before.state.registers[FLAGS] != values[flags]:
            changed.add(flags)
        texts = {name: f"{name:3} {value:#x}" for name, value in values.items()}
        size = max(4 + min(2 + 2 * abi.word, _USUAL_VALUE), *map(len, texts.values())) + 2
        texts[flags] += "".join(f" {name}" for name, bit in _FLAGS.items() if values[flags] >> bit & 1)
        columns = max(width // size, 1)
        pointers = (abi.registers[PC], *abi.shown[-2:])
        lines: list[list[Span]] = []
        wanted = [0]
        for n, (name, text) in enumerate(texts.items()):
            if n % columns == 0 or (name == flags and n % columns * size + len(text) >= width):
                lines.append([])
            if name in changed:
                wanted.insert(1, len(lines) - 1)
                lines[-1].append((f"*{text}".ljust(size), "changed"))
            else:
                style = "pointer" if name in pointers else "faint"
                lines[-1] += [(f" {name}", style), (text[len(name) :].ljust(size - len(name) - 1), "")]
        return self._scrolled(list(lines), height, wanted)


class Map(Pane):
    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        _, *lines = memory_map(step, self.look._replace(width=width + 3))
        lines = [[(first[3:], style), *rest] for (first, style), *rest in lines]
        return self._scrolled(lines, height, [len(lines) - 1 if self.look.low_on_top else 0])
