"""Say what lies at an address."""

import re

from msgspec.structs import astuple

from framewatch.binary.program import mapping_at, offset_name
from framewatch.binary.types import Type
from framewatch.phrase import Words, phrase
from framewatch.stack import cyclic, slots, values
from framewatch.stack.slots import Place
from framewatch.trace.state import MARK, WITHHELD, mark_of
lazy from framewatch.stack.frames import Stack

_LONGEST_TEXT = 128
_LOOKS_LIKE_TEXT = re.compile(rb"[\t\n\r -~]{2,}")
_REGIONS = {"[heap]": "at.heap", "": "at.anonymous"}


def target(stack: Stack, address: int, kind: str = "") -> Words | None:
    """None where nothing is mapped, so that the number is no pointer. `kind` is that of the slot it is in."""
    state = stack.state
    program, start = state.run.program, state.run.start
    if name := program.name_at(address):
        return name
    if kind == slots.RETURN_ADDRESS and (function := program.function_at(address - 1)):
        return offset_name(function.name, address - function.entry)  # after a last call that never returns
    if found := stack.find(address):
        depth, place = found
        owner = stack.activation(depth).name
        if place.kind == slots.SAVED_FRAME_POINTER and kind == place.kind and place.start == address:
            return phrase("at.frame", owner)
        return phrase("of", owner, part_of(place, address, 0))
    for n, (first, text) in enumerate(start.arguments):
        if 0 <= address - first <= len(text):
            return offset_name(f"argv[{n}]", address - first)
    variables = start.environment
    if variables and variables[0].address <= address <= variables[-1].address + variables[-1].size:
        return phrase("at.environment")
    mapping = mapping_at(state.mappings, address)
    if 0 < state.floor - address < 1 << 23 and (mapping is None or mapping.path == "[stack]"):
        return phrase("at.released")
    if mapping is None:
        return None
    if mapping.path == "[stack]":
        firsts = [("at.argv", at) for at, _ in start.arguments[:1]] + [
            ("at.envp", each.address) for each in start.environment[:1]
        ]
        return phrase(next((key for key, at in firsts if state.word(address) == at), "at.stack"))
    module = program.module_at(address)
    if module and "x" not in mapping.permissions:
        return phrase("at.data", module.name) if "w" in mapping.permissions else phrase("at.constants")
    if mapping.path in _REGIONS:
        return phrase(_REGIONS[mapping.path])
    return f"{mapping.name}+{address - min(m.start for m in state.mappings if m.path == mapping.path):#x}"


def evidence(stack: Stack, pointer: bytes) -> object:
    """All that `target` and `text_at` go by. While it stays equal, so do their answers."""
    state, address = stack.state, int.from_bytes(pointer, "little")
    if found := stack.find(address):
        marks = state.marks.read(address * MARK, _LONGEST_TEXT * MARK)
        return (
            stack.activation(found[0]).name,
            astuple(found[1]),
            state.memory.read(address, _LONGEST_TEXT),
            marks,
        )
    return state.samples, state.mappings, address < state.floor, state.run.start


def part_of(place: Place, address: int, size: int) -> Words:
    """`buf[3]`, `point.x` or `RET`, for an access of this size; for a pointer, give a size of 0."""
    offset = address - place.start
    if place.name is None or place.kind == slots.SAVED_REGISTER:
        name = phrase("saved", place.name) if place.name else phrase("kind." + place.kind)
        return phrase("plus", name, offset) if offset else name
    path, _, rest = path_in(place.type, offset, size) if place.type else ("", None, offset)
    return offset_name(place.name + path, rest)


def path_in(kind: Type, offset: int, size: int) -> tuple[str, Type, int]:
    """The way to the element or member at an offset, its type, and the offset that remains."""
    path = ""
    while offset or 0 < size < kind.size or (size == kind.size and kind.kind == "array"):
        members = [each for each in kind.members if 0 <= offset - each.offset < each.type.size]
        if kind.element is not None and kind.element.size and size <= kind.element.size:
            index, offset = divmod(offset, kind.element.size)
            path, kind = f"{path}[{index}]", kind.element
        elif len(members) == 1 and size <= members[0].type.size and not members[0].bits:
            name, kind, start = members[0][:3]
            path, offset = f"{path}.{name}" if name else path, offset - start
        else:
            break
    return path, kind, offset


def text_at(stack: Stack, address: int, certain: bool) -> str | None:
    """The string at an address, as far as it was recorded. Unless `certain`, it must look like one."""
    state = stack.state
    if found := stack.find(address):
        data, marks = state.memory.read(address, _LONGEST_TEXT), state.packed_marks(address, _LONGEST_TEXT)
        withheld = {each for each in set(marks) if (mark := mark_of(each)) and mark.owner == WITHHELD}
        data = data[
            : next((n for n, each in enumerate(marks) if each < found[1].since or each in withheld), None)
        ]
    else:
        start = state.run.start
        strings = (*start.arguments, *((each.address, each.text) for each in start.environment))
        given = (
            text[address - at :] + b"\0" for at, text in strings if text and 0 <= address - at <= len(text)
        )
        data = (
            state.run.program.constant(address, _LONGEST_TEXT) or state.sampled(address) or next(given, b"")
        )
    text, nul, _ = data[:_LONGEST_TEXT].partition(b"\0")
    module = state.run.program.module_at(address)
    if not data or not (
        certain or (_LOOKS_LIKE_TEXT.fullmatch(text) and not (module and module.has_code(address)))
    ):
        return None
    shown = values.quoted(text)
    return shown + "…" * (not nul and not shown.endswith("…"))


def described(stack: Stack, address: int, computed: bool = False) -> Words:
    """An address, with what lies there. One that was `computed` may look like a false part of the pattern."""
    run = stack.state.run
    text, found = run.abi.hex(address), target(stack, address)
    offset = None if computed else cyclic.offset_of(address.to_bytes(8, "little"), run.input, run.start)
    found = phrase("cyclic", offset) if found is None and offset is not None else found
    return text if found is None else phrase("valued", text, found)
