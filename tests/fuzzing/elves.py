"""A damaged ELF file is read as far as it makes sense, or refused with one error. It is never run."""

import random
from contextlib import suppress
from functools import cache

from framewatch import errors
from framewatch.binary.elf import Elf
from framewatch.binary.identify import elf_width
from framewatch.binary.module import Module
from framewatch.binary.program import Program
from framewatch.record.sources import sources_of
from framewatch.stack.blueprint import Blueprint
from tests.fuzzing.originals import BUILDS, damaged, program

MOST_FUNCTIONS = 8


def run_case(seed, folder):
    chance = random.Random(seed)
    data = mutated(program(chance.choice(BUILDS), folder), chance)
    path = folder / "case.elf"
    path.write_bytes(data)
    with suppress(errors.FramewatchError):
        elf_width(path)
    with suppress(errors.FramewatchError):  # a trace may hold a file that the check above refuses
        _read(Module("case", Elf(data, "case"), 0), folder)


def mutated(data, chance):
    """Damaged within one table or section, since most of a small file is padding."""
    start, size = chance.choice(chance.choice(_regions(data)))
    data = damaged(data, chance, start, min(start + size, len(data)))
    return data[: chance.randrange(len(data))] if chance.random() < 0.02 else data


@cache
def _regions(data):
    elf = Elf(data, "")
    tables = [(0, 64), (elf.file["e_phoff"], 400), *[(elf.file["e_shoff"], len(data))] * 3]
    sections = [(each.sh_offset, each.sh_size) for each in elf.sections.values()]
    busy = (".debug_info", ".debug_abbrev", ".text", ".symtab", ".eh_frame")
    favoured = [(each.sh_offset, each.sh_size) for name, each in elf.sections.items() if name in busy]
    return tables, sections, favoured, favoured


def _read(module, folder):
    whole = Program(module.abi)
    whole.modules.append(module)
    sources_of(module.dwarf, {}, folder)
    whole.functions_named("main")
    for entry in sorted(module.entries)[:MOST_FUNCTIONS]:
        function = whole.function(entry)
        plan = Blueprint(function)
        _ = function.convention, function.optimised, plan.parameter_bytes, plan.foreign, plan.red_zone
        for variable in plan.in_scope(entry):
            variable.type.declare(variable.name)
        for address in function.phases:
            whole.name_at(address), whole.line_at(address), whole.constant(address, 8)
        module.cfi.row_at(entry)
