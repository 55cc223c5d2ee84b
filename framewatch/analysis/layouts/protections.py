"""The protections of an ELF file, as pwntools reports them, and what each means for a frame."""

import tempfile
from typing import NamedTuple

from framewatch.analysis.layouts.buffers import Buffer
from framewatch.analysis.layouts.full_frame import Outline
from framewatch.binary.elf import Elf
from framewatch.binary.pwntools import quiet_import
from framewatch.phrase import Phrase, phrase
from framewatch.stack import slots


class Protections(NamedTuple):
    canary: bool
    nx: bool
    pie: bool
    relro: str
    """none, partial or full."""


def protections(elf: Elf) -> Protections | None:
    """None where the file is too damaged for pwntools."""
    with quiet_import():
        from pwnlib.context import context
        from pwnlib.elf.elf import ELF

    class Headers(ELF):  # type: ignore[misc]
        def _populate_plt(self) -> None:
            """It would emulate the file's code, which opening a trace must never do."""

        _populate_symbols = _populate_functions = _populate_got = _populate_plt

    with tempfile.TemporaryFile(prefix="framewatch-") as copy, context.local(log_level="critical"):
        copy.write(elf.data)
        copy.flush()
        try:
            read = Headers(f"/proc/self/fd/{copy.fileno()}", checksec=False)
            # pwntools takes 30 µs for each symbol that we have read already.
            read.symbols |= {each.name: each.address for each in elf.symbols}
            read.got |= {name: place for place, name in elf.imports.items()}
            with read.file, read.mmap:
                return Protections(read.canary, bool(read.nx), read.pie, (read.relro or "none").lower())
        except Exception:  # pwntools lets many kinds through on a damaged file
            return None


def meanings(found: Protections) -> dict[str, Phrase]:
    """Of those that mean the same for every frame."""
    return {
        "nx": phrase("protection.nx" if found.nx else "protection.no_nx"),
        "pie": phrase("protection.pie" if found.pie else "protection.no_pie"),
        "relro": phrase("protection.relro_" + found.relro),
    }


def canary_meaning(found: Protections | None, frame: Outline, buffers: list[Buffer]) -> Phrase:
    """The frame's own code decides: a file with canaries has them only in some functions."""
    if not any(each.kind == slots.CANARY for each in frame.placed):
        return phrase("protection.canary_elsewhere" if found and found.canary else "protection.no_canary")
    exposed = any(each.distances and each.distances[0].kind == slots.LOCAL for each in buffers)
    said = phrase("protection.canary")
    return phrase("then", said, phrase("protection.exposed")) if exposed else said
