"""Find the place in the program that an `at` names."""

import posixpath
import re
from collections.abc import Iterator

from framewatch.analysis.check.moments import MOMENTS, functions_named
from framewatch.analysis.check.reading import Mistake, near, shown, spelt_number
from framewatch.binary.dwarf import Line
from framewatch.binary.program import Program

Trigger = tuple[str, int] | int
"""A moment of the function at an address; or an instruction's address, just before it runs."""
_FORMS = "Give F:entry, F:ready, F:exit, F:return, F+OFFSET or FILE:LINE"
_OFFSET = re.compile(r"(.+)\+\s*(\w+)")


def triggers(program: Program, at: str) -> set[Trigger]:
    name, _, last = (part.strip() for part in at.rpartition(":"))
    if name and last.lower() in MOMENTS:
        return {(last.lower(), each.entry) for each in functions_named(program, name)}
    if name and (number := spelt_number(last)) is not None:
        return set(_line_starts(program, name, number))
    if (found := _OFFSET.fullmatch(at)) and (offset := spelt_number(found[2])) is not None:
        return set(_instructions(program, found[1].strip(), offset))
    raise Mistake(f"{shown(at)} is not a place{near(last, MOMENTS) if name else ''}", _FORMS, "at")


def _instructions(program: Program, name: str, offset: int) -> list[int]:
    functions = functions_named(program, name)
    if found := [
        each.entry + offset
        for each in functions
        if each.holds(each.entry + offset) and _starts(program, each.entry, offset)
    ]:
        return found
    offsets = (address - functions[0].entry for address in functions[0].survey.instructions)
    nearest = sorted(sorted(offsets, key=lambda each: abs(each - offset))[:2])
    remedy = "Give " + " or ".join(f"{name}+{each}" for each in nearest) + ", or see `framewatch run`"
    raise Mistake(f"no instruction starts at {name}+{offset}", remedy, "at")


def _starts(program: Program, entry: int, offset: int) -> bool:
    """The survey follows jumps, and so misses the cases of a switch, which reading straight on finds."""
    address = entry
    while address < entry + offset:
        address = max(program.instruction(address).end, address + 1)
    return address == entry + offset or entry + offset in program.function(entry).survey.instructions


def _line_starts(program: Program, file: str, number: int) -> list[int]:
    """The line's first instruction in each function, where a debugger's breakpoint would stop."""
    table = list(_line_table(program))
    ours = [
        (at, line.number) for at, line in table if ("/" + line.path).endswith("/" + file.removeprefix("./"))
    ]
    if not ours:
        files = sorted({posixpath.basename(line.path) for _, line in table})
        remedy = "It has " + ", ".join(files[:8]) if files else "Build it with -g, or name a function"
        raise Mistake(f"the program has no source file {shown(file)}{near(file, files)}", remedy, "at")
    found = {program.function_at(at): at for at, each in sorted(ours, reverse=True) if each == number}
    if not found:
        nearest = min((each for _, each in ours), key=lambda each: (abs(each - number), -each))
        raise Mistake(f"line {number} of {file} has no code", f"The nearest that has is line {nearest}", "at")
    return list(found.values())


def _line_table(program: Program) -> Iterator[tuple[int, Line]]:
    for module in program.modules:
        for unit in {id(unit): unit for _, unit in module.dwarf.units}.values():
            for address, line in zip(*module.dwarf.line_table(unit), strict=True):
                if line:
                    yield address + module.bias, line
