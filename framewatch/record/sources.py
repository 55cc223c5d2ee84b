"""Find the source that belongs to a program, and nothing else.

Debug information may name any file on the machine, and what is read here goes into traces and pages.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from framewatch import errors, toolchain
from framewatch.binary.dwarf import Dwarf

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_MOST_UNITS = 200
"""Beyond this, a program's source is left out: finding it would mean reading all its debug information."""


def sources_of(dwarf: Dwarf, given: Mapping[str, Path], beside: Path) -> dict[str, list[str]]:
    """The lines of each file, by its path in the debug information.

    `given` holds the files that the user named. Any other must be named like source, and declare a function
    of the program on the line where the debug information says; that also rules out an edited file.
    """
    units = {unit.cu_offset: unit for _, unit in dwarf.units}
    found: dict[str, list[str]] = {}
    claims: dict[str, list[tuple[str, int]]] = {}
    for unit in units.values() if len(units) <= _MOST_UNITS else ():
        paths = {line.path for line in dwarf.line_table(unit)[1] if line}
        for path in paths:
            own = given.get(os.path.realpath(dwarf.files[path]))
            found |= {path: _lines(own)} if own else {}
        if any(path not in found and not path.startswith("/usr/") for path in paths):
            for declaration in dwarf.declarations(unit):
                if line := dwarf.declared_on(declaration):
                    claims.setdefault(line.path, []).append((declaration.name, line.number))
    for path, functions in claims.items():
        if path not in found and not path.startswith("/usr/include/"):
            file = Path(dwarf.files[path])
            texts = (_lines(each) for each in (file, beside / file.name) if _is_source(each))
            found |= next(({path: lines} for lines in texts if _declares(lines, functions)), {})
    return found


def _is_source(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    return bool(toolchain.language(real) or real.suffix.lower() in _HEADERS) and os.path.isfile(real)


def _declares(lines: list[str], functions: list[tuple[str, int]]) -> bool:
    """Most must match: a macro or the compiler may make a function that no line names."""
    named = [(name, number) for name, number in functions if re.fullmatch(r"\w+", name)]
    hits = sum(
        bool(re.search(rf"\b{name}\s*\(", "".join(lines[n - 1 : n + 1]))) for name, n in named if n > 0
    )
    return 2 * hits > len(named)


def _lines(path: Path) -> list[str]:
    try:
        data = toolchain.read_source(path)
    except OSError, errors.FramewatchError:
        return []
    return [line.decode(errors="replace") for line in data.splitlines()]
