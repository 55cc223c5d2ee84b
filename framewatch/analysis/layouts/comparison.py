"""Say what moved in one function's frame from one build to another, and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framewatch.abi import ABIS
from framewatch.analysis.layouts.buffers import Buffer
from framewatch.analysis.layouts.layout import Layout
from framewatch.analysis.notation import short_name
from framewatch.phrase import Phrase, Words, listed, phrase
from framewatch.stack import slots
from framewatch.stack.slots import Slot

_VARIABLES = (slots.LOCAL, slots.PARAMETER)


class Build(NamedTuple):
    label: Words
    layout: Layout | None
    """None where this build has no such function."""


class Difference(NamedTuple):
    build: int
    """Which build differs so from the first that has the function."""
    kind: str
    text: Phrase


class Comparison(NamedTuple):
    function: str
    builds: tuple[Build, ...]
    differences: tuple[Difference, ...]


def comparison(builds: Sequence[Build]) -> Comparison:
    first, base = next((n, each) for n, each in enumerate(builds) if each.layout)
    assert base.layout
    found = []
    for n, other in enumerate(builds):
        if other.layout is None:
            said = [phrase("moved.missing", base.layout.function, other.label)]
        elif n != first:
            sides = _Side(base.label, base.layout), _Side(other.label, other.layout)
            said = list(_differences(*sides)) or [phrase("moved.nothing")]
        else:
            continue
        found += [Difference(n, each.key.removeprefix("moved."), each) for each in said]
    return Comparison(base.layout.function, tuple(builds), tuple(found))


def frame_size(layout: Layout) -> int:
    """From its return address down, without the parameters above that."""
    return sum(slot.size for slot, at in zip(layout.slots, layout.positions, strict=True) if at <= 0)


class _Side:
    def __init__(self, label: Words, layout: Layout) -> None:
        self.label, self.layout, self.abi = label, layout, ABIS[layout.bits]
        self.placed = list(zip(layout.slots, layout.positions, strict=True))
        self.variables = {
            slot.name: (slot, at)
            for slot, at in self.placed
            if slot.name and slot.kind in _VARIABLES and slot.origin == slots.DWARF
        }
        """From high addresses to low. An inferred name is only an offset, so it matches nothing."""
        self.stacked = [slot for slot, at in self.placed if at > 0 and slot.kind == slots.PARAMETER]

    @property
    def passed(self) -> list[str]:
        """The parameters that arrive on the stack, also those that the function then copies."""
        above = [slot for slot, at in reversed(self.placed) if at > 0]
        names = (
            slot.name or (slot.note and slot.note.key == "note.as_passed" and slot.note.values[0])
            for slot in above
        )
        return list(dict.fromkeys(str(name) for name in names if name))

    def of_kind(self, kind: str) -> list[Slot]:
        return [slot for slot in self.layout.slots if slot.kind == kind]

    def between(self, buffer: Buffer) -> dict[str, int]:
        """The bytes from a buffer's start up to RET, by what they are."""
        sizes: dict[str, int] = {}
        for slot, at in reversed(self.placed):
            if (size := min(at + slot.size - buffer.position, slot.size)) > 0 and at < 0:
                name = "locals" if slot.name and slot.origin == slots.INFERRED else short_name(slot)
                name = "buffer" if at <= buffer.position and buffer.inferred else name
                sizes[name] = sizes.get(name, 0) + size
        return sizes


def _differences(a: _Side, b: _Side) -> Iterator[Phrase]:
    if a.abi is not b.abi:
        yield phrase("moved.width", a.abi.word, a.label, b.abi.word, b.label)
    if not b.layout.observed and a.layout.observed:
        yield phrase("moved.uncalled", b.label)
    for one, other in ((a, b), (b, a)):
        yield from _parameters(one, other)
        yield from _only_in(one, other)
    yield from _sizes(a, b)
    yield from _order(a, b)
    yield from _padding(a, b)
    yield from _distances(a, b)
    if a.layout.function != b.layout.function:
        yield phrase("moved.name", a.layout.function, a.label, b.layout.function, b.label)


def _parameters(one: _Side, other: _Side) -> Iterator[Phrase]:
    """Those that `one` has above its return address, and `other` does not."""
    stay = {each.name for each in other.stacked}
    moved = [each.name or "" for each in reversed(one.stacked) if each.name not in stay]
    copied = [name for name in moved if name in other.variables]
    pushed = [name for name in one.passed if name not in other.passed]
    if pushed and other.abi.argument_registers and not one.abi.argument_registers:
        copied = [name for name in pushed if name in other.variables]
        said = phrase("moved.parameters", _names(pushed), one.label, other.label)
        yield phrase("moved.stored_parameters", said, _names(copied)) if copied else said
    elif copied:
        yield phrase("moved.copied_parameters", _names(copied), one.label, other.label)


def _only_in(one: _Side, other: _Side) -> Iterator[Phrase]:
    labels = one.label, other.label
    for kind in (slots.CANARY, slots.SAVED_FRAME_POINTER, slots.RETURN_ADDRESS_COPY):
        if one.of_kind(kind) and not other.of_kind(kind):
            yield phrase("moved." + kind, *labels, other.abi.registers[-1])
    saved = [each.name or "" for each in one.of_kind(slots.SAVED_REGISTER) if each.note is None]
    theirs = {(each.name or "")[1:] for each in other.of_kind(slots.SAVED_REGISTER)}
    if extra := [name for name in saved if name[1:] not in theirs]:
        pie = one.layout.program.protections and one.layout.program.protections.pie and "ebx" in extra
        yield phrase("moved.saved_for_pie" if pie else "moved.saved", _names(extra), *labels)
    loose = {each.name for each in other.layout.unplaced}
    gone = [name for name, (_, at) in one.variables.items() if name not in other.variables and at < 0]
    if optimised := [name for name in gone if name in loose]:
        yield phrase("moved.optimised", _names(optimised), *labels)
    if unknown := [name for name in gone if name not in loose]:
        described = other.variables or other.layout.unplaced
        yield phrase("moved.variables" if described else "moved.undescribed", _names(unknown), *labels)
    uses_red_zone = [
        min(side.layout.positions, default=0) < side.layout.stack_pointer for side in (one, other)
    ]
    if uses_red_zone == [True, False]:
        yield phrase("moved.red_zone", *labels)


def _sizes(a: _Side, b: _Side) -> Iterator[Phrase]:
    pairs = (
        (name, slot.size, b.variables[name][0].size)
        for name, (slot, _) in a.variables.items()
        if name in b.variables and phrase("note.declared") not in (slot.note, b.variables[name][0].note)
    )
    if changed := [phrase("moved.change", name, old, new) for name, old, new in pairs if old != new]:
        yield phrase("moved.sizes" if a.abi is b.abi else "moved.wide_sizes", listed([*changed]))


def _order(a: _Side, b: _Side) -> Iterator[Phrase]:
    below = [[name for name, (_, at) in side.variables.items() if at < 0] for side in (a, b)]
    ours, theirs = ([name for name in names if name in below[0] and name in below[1]] for names in below)
    if ours != theirs:
        guarded = bool(a.of_kind(slots.CANARY)) != bool(b.of_kind(slots.CANARY))
        arrays = guarded and bool(a.layout.buffers)
        why = phrase("reason.protector" if arrays else "reason.compiler")
        yield phrase("moved.order", _names(ours), a.label, _names(theirs), b.label, why)
    shifted = [(name, -a.variables[name][1], -b.variables[name][1]) for name in ours]
    buffers = {each.name for each in a.layout.buffers}
    moved: list[Words] = [
        phrase("moved.change", *each) for each in shifted if each[1] != each[2] and each[0] not in buffers
    ]
    if moved:
        yield phrase("moved.depths", listed(moved))


def _padding(a: _Side, b: _Side) -> Iterator[Phrase]:
    old, new = (sum(each.size for each in side.of_kind(slots.PADDING)) for side in (a, b))
    if old == new or any(each.inferred for side in (a, b) for each in side.layout.buffers):
        return  # an inferred buffer takes in its padding
    reasons: list[Words] = []
    for side in (a, b):
        if notes := dict.fromkeys(each.note for each in side.of_kind(slots.PADDING) if each.note):
            reasons.append(phrase("reason.padding", side.label, listed([*notes], "reasons")))
    yield phrase("moved.padding", old, new, listed(reasons, "then"))


def _distances(a: _Side, b: _Side) -> Iterator[Phrase]:
    for ours, theirs in _matching_buffers(a.layout.buffers, b.layout.buffers):
        old, new = ours.to_return_address, theirs.to_return_address
        if old is None or new is None or old == new:
            continue
        parts = a.between(ours), b.between(theirs)
        sizes = ((name, parts[0].get(name, 0), parts[1].get(name, 0)) for name in parts[0] | parts[1])
        changes: list[Words] = [phrase("moved.change", *each) for each in sizes if each[1] != each[2]]
        yield phrase("moved.distance", ours.name, old, a.label, new, b.label, listed(changes))


def _matching_buffers(ours: Sequence[Buffer], theirs: Sequence[Buffer]) -> list[tuple[Buffer, Buffer]]:
    """By name, or by their order where names were only inferred."""
    if any(each.inferred for each in (*ours, *theirs)):
        return list(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else []
    return [(one, other) for one in ours for other in theirs if one.name == other.name]


def _names(names: Sequence[str]) -> Words:
    return listed([*names])
