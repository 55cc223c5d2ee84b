"""The process's memory map: where the stack lies among code, data, heap and libraries."""

from itertools import groupby

from framewatch.binary.program import Mapping
from framewatch.stack.step import Step
from framewatch.views.lines import Line, Look, clipped, padded, printable
from framewatch.views.wording import word


def regions(step: Step) -> list[tuple[Mapping, str]]:
    """From high addresses to low, each with the key of its description. A library's parts are joined."""
    program, found = step.state.run.program, []
    for (_, key), group in groupby(
        step.memory_map, lambda each: (each.path, _key(each, program.module_at(each.start) is not None))
    ):
        first, *rest = group
        joined = first._replace(end=rest[-1].end, permissions="") if rest and key == "map.library" else None
        found += [(joined, key)] if joined else [(each, key) for each in (first, *rest)]
    return found[::-1]


def memory_map(step: Step, look: Look) -> list[Line]:
    abi, lines = step.state.run.abi, list[Line]()
    size = 10 if abi.bits == 32 else 14
    for mapping, key in regions(step):
        rights = printable(mapping.permissions[:3])
        end = abi.hex(mapping.end) if mapping.end < 1 << 47 else ""  # no room for both ends of [vsyscall]
        span = f"{abi.hex(mapping.start):>{size}}{'-' * bool(end)}{end}".ljust(2 * size + 2) + f"{rights:3} "
        name = "" if key in ("map.heap", "map.stack") else printable(mapping.name)
        said = clipped(padded(word(key, look.lang), 10) + " " + name, look.width - len(span) - 4)
        lines.append([("    " + span, "faint"), (said, "pointer" if key == "map.stack" else "")])
    return [[(word("label.memory_map", look.lang), "title")], *lines[:: -1 if look.low_on_top else 1]]


def _key(mapping: Mapping, own: bool) -> str:
    if mapping.path in ("[heap]", "[stack]"):
        return "map." + mapping.path.strip("[]")
    if own:
        return (
            "map.code"
            if "x" in mapping.permissions
            else "map.data"
            if "w" in mapping.permissions
            else "map.constants"
        )
    return (
        "map.library" if mapping.path.startswith("/") else "map.kernel" if mapping.path else "map.anonymous"
    )
