"""The call tree, unfolded along the live calls. Going to a call unfolds it."""

from collections.abc import Iterator
from itertools import islice

from framewatch.analysis import call_tree
from framewatch.analysis.call_tree import Node
from framewatch.analysis.navigation import BACK, FORWARD
from framewatch.stack.step import Step
from framewatch.views.lines import Line, Look, clipped, padded, printable
from framewatch.views.viewer.pane import Pane, Recording, selected
from framewatch.views.wording import word


class Calls(Pane):
    """Rows are numbered from the step: -1 is the last call before it, and 0 the first after."""

    def __init__(self, trace: Recording, look: Look) -> None:
        super().__init__(trace, look)
        self.selection: Node | None = None
        self._cursor = -1
        self._step = -1
        self._sides: dict[int, tuple[list[Node], Iterator[Node]]] = {}

    def move(self, rows: int) -> None:
        self._cursor += rows * (not self.following)
        self.following = False

    def point(self, row: int) -> bool:
        again = not self.following and self._cursor == self._top + row
        self._cursor, self.following = self._top + row, False
        return again

    def draw(self, step: Step, width: int, height: int) -> list[Line]:
        if step.n != self._step:
            self._step, self._cursor, self._top = step.n, -1, -((height + 1) // 2)
            around = (
                call_tree.around(self.trace.reader, step.n, len(step.frames), way) for way in (BACK, FORWARD)
            )
            self._sides = {way: ([], nodes) for way, nodes in zip((BACK, FORWARD), around, strict=True)}
        behind = self._loaded(BACK, height - self._cursor)
        ahead = self._loaded(FORWARD, height + self._cursor)
        self._cursor = max(-len(behind), min(self._cursor, len(ahead) - 1))
        self._reveal([self._cursor], height)
        self._top = max(-len(behind), min(self._top, len(ahead) - height))
        rows = range(self._top, min(self._top + height, len(ahead)))
        nodes = {n: ahead[n] if n >= 0 else behind[~n] for n in rows}
        self.selection = None if self.following else nodes.get(self._cursor)
        self.remark = word("view.begins_at", self.look.lang)
        least = min((node.depth for node in nodes.values()), default=0)
        lines = {n: self._line(step, node, least, width) for n, node in nodes.items()}
        return [selected(line, width) if nodes[n] == self.selection else line for n, line in lines.items()]

    def _loaded(self, direction: int, count: int) -> list[Node]:
        nodes, more = self._sides[direction]
        nodes += islice(more, max(count - len(nodes), 0))
        return nodes

    def _line(self, step: Step, node: Node, least: int, width: int) -> Line:
        calls = step.state.calls
        live = node.depth <= len(calls) and max(calls[node.depth - 1].step, 0) == node.step
        innermost = live and node.depth == len(calls)
        sign = ("▾" if live else "▸") if call_tree.has_callees(self.trace.reader, node) else " "
        style = "pointer" if innermost else "title" if live else "faint" if node.library else ""
        number = f"{node.step:,}".rjust(len(f"{len(self.trace):,}"))
        room = max(width - len(number) - 6, 4)
        indent = " " * min(2 * (node.depth - least), room // 2)
        name = padded(clipped(f"{indent}{sign} {printable(node.name)}", room), room)
        return [(" → " if innermost else "   ", "pointer"), (name, style), (" " + number, "faint")]
