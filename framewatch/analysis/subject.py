"""Find the bytes that a question about a slot means: which call of the function, and where in its frame."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from framewatch import errors
from framewatch.abi import PC
from framewatch.analysis.navigation import BACK, FORWARD, turns
from framewatch.analysis.overwrites.damage import OVERWRITE
from framewatch.binary.function import Function
from framewatch.stack import slots
from framewatch.stack.blueprint import blueprint
from framewatch.stack.frames import Stack
from framewatch.stack.slots import Place
from framewatch.stack.step import Step
from framewatch.trace.reader import Reader
from framewatch.trace.state import Call

_OFFSET = re.compile(r"[er]([bs]p)(?:([-+])(0x[0-9a-f]+|\d+))?")
_PATH = re.compile(r"\.\w+|\[\d{1,9}\]")
_STEPS_SEARCHED, _FRAMES_SEARCHED = 4096, 200


class Subject(NamedTuple):
    place: Place
    first: int
    last: int
    """The steps in question."""
    function: str | None = None
    call: Call | None = None
    """None for a bare address."""
    choice: str = "only"
    """Why this call: only, last, overwritten or at."""


def end_of(reader: Reader, call: Call, depth: int) -> int | None:
    """The step that ends a frame, if any does."""
    later = turns(reader, max(call.step, 0), FORWARD, lambda summary: summary.outline.kept <= depth)
    return next((turn.step for turn in later if turn.step > max(call.step, 0) and turn.kept <= depth), None)


def of_address(trace: Sequence[Step], address: int, at: int | None) -> Subject:
    step = trace[-1 if at is None else at]
    word = step.state.run.abi.word
    return Subject(Place(slots.OPAQUE, address, word - address % word, slots.OBSERVED), 0, step.n)


def of_slot(
    trace: Sequence[Step], reader: Reader, functions: list[Function], name: str, at: int | None
) -> Subject:
    """In the call that is live at step `at`; else in the last where it was overwritten; else in the last."""
    name, path = _PATH.split(name)[0], _PATH.findall(name)
    entries, title = {function.entry for function in functions}, functions[0].name
    found = (
        _overwritten(trace, reader, entries, title, name) if at is None else _live(trace[at].frames, entries)
    )
    choice = "overwritten" if at is None else "at"
    if found is None:
        begun = list(islice(_entries(reader, entries, reader.steps - 1 if at is None else at), 2))
        if not begun:
            when = "in this run; check its input" if at is None else f"by step {at}; raise --at"
            raise errors.BadOption("--slot", f"{title} was not entered {when}")
        found, choice = _live(trace[begun[0]].frames, entries), "last" if begun[1:] else "only"
    assert found is not None
    stack, depth = found
    call = stack.state.calls[depth]
    end = end_of(reader, call, depth)
    last = min(reader.steps - 1 if end is None else end - 1, reader.steps if at is None else at)
    first = max(call.step, 0)
    stacks = chain([stack], islice(_stacks(reader, depth, first, last), _FRAMES_SEARCHED))
    place = reduce(_inside, path, _place(stacks, depth, name))
    return Subject(place, first, last, stack.activation(depth).name, call, choice)


def _entries(reader: Reader, entries: set[int], before: int) -> Iterator[int]:
    earlier = turns(reader, before, BACK, lambda summary: not entries.isdisjoint(summary.functions))
    return (turn.step for turn in earlier if not entries.isdisjoint(turn.entered))


def _live(stack: Stack, entries: set[int]) -> tuple[Stack, int] | None:
    calls = stack.state.calls
    return next(((stack, n) for n in reversed(range(len(calls))) if calls[n].entry.function in entries), None)


def _overwritten(
    trace: Sequence[Step], reader: Reader, entries: set[int], function: str, name: str
) -> tuple[Stack, int] | None:
    named = [
        (step, each) for step, each in reader.findings if (each.kind, each.function) == (OVERWRITE, function)
    ]
    kind = slots.kind_named(name)
    same = [(step, each) for step, each in named if name == each.slot_name or kind == each.slot_kind]
    for step, finding in (named if _OFFSET.fullmatch(name.lower()) else same)[-1:]:
        stack = trace[max(step - 1, 0)].frames
        if (found := stack.find(finding.address or 0)) and stack.state.calls[
            found[0]
        ].entry.function in entries:
            return stack, found[0]
    return None


def _stacks(reader: Reader, depth: int, first: int, last: int) -> Iterator[Stack]:
    """The frame at each of its early instructions. Each is good only until the next is asked for."""
    state, seen = reader.state_before(first), set()
    for record in islice(reader.records_from(first), min(last + 1 - first, _STEPS_SEARCHED)):
        reader.apply(state, record)
        if len(state.calls) == depth + 1 and record.registers[PC] not in seen:
            seen.add(record.registers[PC])
            yield Stack(state)


def _place(stacks: Iterator[Stack], depth: int, name: str) -> Place:
    offset, known, register, gap = _OFFSET.fullmatch(name.lower()), dict[str, None](), None, None
    for stack in stacks:
        call, tiling = stack.activation(depth), stack.tiling(depth)
        places = [*reversed(tiling.placed), *tiling.unplaced]
        known |= dict.fromkeys(
            each.name or slots.SHORT.get(each.kind, each.kind)
            for each in places
            if each.name or each.kind in slots.CONTROL
        )
        if offset:
            found = _at_offset(stack, depth, offset)
        else:
            named = [each for each in places if each.name == name]
            found = next(
                iter(named or [each for each in places if each.kind == slots.kind_named(name)]), None
            )
        if found and found.address is not None:
            # The prologue may yet move a parameter, and padding may yet become an argument.
            if found.kind != slots.PADDING and not call.in_prologue:
                return found
            gap = found
        register = (found and found.register) or register
    plan = blueprint(call.function)
    for variable in (each for each in plan.fixed if each.name == name):
        address, kind = call.address(plan.fixed[variable]), variable.type
        role = slots.PARAMETER if variable.parameter else slots.LOCAL
        return Place(role, address, kind.size, slots.DWARF, name, type=kind, buffer=kind.kind == "array")
    if gap:
        return gap
    if name in known:
        where, remedy = "not in this frame", "try --at"
        if call.function.optimised:
            where, remedy = "optimised out or not yet placed", "build with -O0, or try --at"
        where = f"kept in {register}" if register else where
        raise errors.BadOption("--slot", f"{name} is {where}, so it has no slot; {remedy}")
    raise errors.UnknownSlot(name, call.name, "", ", ".join(known))


def _inside(whole: Place, part: str) -> Place:
    """`part` is `.member` or `[index]`."""
    kind, parts = whole.type, {}
    if kind and kind.element and part[1:-1].isdigit() and int(part[1:-1]) < (kind.count or 0):
        parts[part] = int(part[1:-1]) * kind.element.size, kind.element
    parts |= {"." + each.name: (each.offset, each.type) for each in (kind.named_members() if kind else ())}
    if part not in parts:
        has = f"; it has {', '.join(parts)}" if parts else ""
        raise errors.BadOption("--slot", f"{whole.name or whole.kind} has no part {part}{has}")
    offset, inner = parts[part]
    if inner.declared_only:
        flags = "-femit-class-debug-always (clang: -fstandalone-debug)"
        raise errors.BadOption("--slot", f"the file only declares the class of {part}; build with {flags}")
    address, name, buffer = whole.start + offset, f"{whole.name}{part}", inner.kind == "array"
    return replace(whole, address=address, size=inner.size, name=name, type=inner, buffer=buffer, offset=None)


def _at_offset(stack: Stack, depth: int, offset: re.Match[str]) -> Place | None:
    """The slot that starts there, or else one word of the slot around."""
    call, (register, sign, digits) = stack.activation(depth), offset.groups()
    ready = call.floor == call.address(blueprint(call.function).body_sp)
    base = call.frame_pointer if register == "bp" else call.floor if ready else None
    if base is None:
        return None
    address = base + int((sign or "") + (digits or "0"), 16 if "x" in (digits or "") else 10)
    found = stack.find(address)
    if found is None or found[1].start == address:
        return found and found[1]
    place = found[1]
    size = min(call.abi.word, place.end - address)
    name = place.name and f"{place.name}+{address - place.start}"
    return Place(place.kind, address, size, place.origin, name, offset=offset[0], buffer=place.buffer)
