"""A run as the data of a page, which `assets/recording.js` reads back.

Whatever recurs is stored once, in a table, and a step holds only the fields in which it differs from the step
before. So a page grows with what happens, and not with the depth of the stack or the size of its buffers.
"""

from collections.abc import Hashable, Sequence
from itertools import chain

from framewatch.abi import PC
from framewatch.stack.step import Step
from framewatch.views import labels
from framewatch.views.lines import Look
from framewatch.views.page.excerpt import Caption, Excerpt, caption, text
from framewatch.views.page.listings import Listings, outputs
from framewatch.views.page.rows import Row
from framewatch.views.page.scene import Arrow, Scenes


class _Table[T: Hashable]:
    def __init__(self) -> None:
        self.indexes: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        return self.indexes.setdefault(value, len(self.indexes))


class _Packer:
    def __init__(self, excerpt: Excerpt, look: Look, first: Step) -> None:
        self._excerpt, self._look, self._run = excerpt, look, first.state.run
        self._draw = Scenes(excerpt, look)
        self._listings = Listings(self._run, look)
        self._rows, self._arrows = _Table[Row](), _Table[tuple[Arrow, ...]]()
        self._places = _Table[tuple[Caption, str, tuple[int, int] | None]]()
        self._known_places: dict[tuple[int, int, str], int] = {}
        self._shown: Sequence[Row] = ()
        self._fields: dict[str, object] = {}
        self._before = first.before.state.registers if first.before is not None else first.state.registers
        self._registers = list(first.registers)

    def delta(self, step: Step) -> dict[str, object]:
        look, drawn = self._look, self._draw(step)
        fields: dict[str, object] = {
            "place": self._place(step),
            "explanation": text(labels.explanation(step, look), look.lang),
            "messages": self._excerpt.messages(step, look.lang),
            "depth": len(step.frames),
            "arrows": self._arrows(drawn.arrows),
            "pointers": drawn.pointers,
            "written": drawn.written,
            **{name: f"{value:x}" for name, value in step.registers.items()},
        }
        delta = {key: value for key, value in fields.items() if self._fields.get(key) != value}
        if drawn.rows is not self._shown:
            start, removed, added = _splice(self._shown, drawn.rows)
            delta["splice"] = start, removed, *map(self._rows, added)
        self._fields, self._shown = fields, drawn.rows
        return delta

    def tables(self) -> dict[str, object]:
        run, abi = self._run, self._run.abi
        sites = {row.writer[1] for row in self._rows.indexes if row.writer and row.writer[1]}
        return {
            "registers": self._registers,
            "general": abi.shown,
            "pc": abi.registers[PC],
            "before": {name: f"{self._before[abi.index(name)]:x}" for name in self._registers},
            "rows": list(self._rows.indexes),
            "arrows": list(self._arrows.indexes),
            "places": [
                {**said._asdict(), "address": address, "line": line}
                for said, address, line in self._places.indexes
            ],
            "sites": {site: self._listings.described(run.instruction(site)) for site in sorted(sites)},
            "code": self._listings.code(),
            "sources": self._listings.sources(),
        }

    def _place(self, step: Step) -> int:
        key = step.state.record.site, step.address, step.location
        if key not in self._known_places:
            place = caption(step, self._look), hex(step.address), self._listings.add(step)
            self._known_places[key] = self._places(place)
        return self._known_places[key]


def packed(excerpt: Excerpt, look: Look) -> dict[str, object]:
    steps = iter(excerpt.steps)
    first = next(steps)
    packer = _Packer(excerpt, look, first)
    deltas = [packer.delta(step) for step in chain([first], steps)]
    output, cut = outputs(excerpt.outputs, excerpt.numbers[-1])
    return {
        "bits": first.bits,
        "first": first.n,
        "commands": excerpt.commands(),
        "steps": deltas,
        "output": output,
        "outputCut": cut,
        **packer.tables(),
    }


def _splice(old: Sequence[Row], new: Sequence[Row]) -> tuple[int, int, Sequence[Row]]:
    """The arguments of JavaScript's `Array.splice` that turn one list into the other."""
    head, tail, most = 0, 0, min(len(old), len(new))
    while head < most and old[head] == new[head]:
        head += 1
    while head + tail < most and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, len(old) - head - tail, new[head : len(new) - tail]
