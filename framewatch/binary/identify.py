"""Tell from its first bytes whether a file is a program that we can trace, and what it is if not."""

import os
import struct
from pathlib import Path

from framewatch import errors

MAX_ELF_MB = 128

_OTHER_FORMATS = {
    b"MZ": "a Windows (PE) program",
    b"\xcf\xfa\xed\xfe": "a macOS (Mach-O) program",
    b"\xce\xfa\xed\xfe": "a macOS (Mach-O) program",
    b"\xfe\xed\xfa": "a macOS (Mach-O) program",
    b"\xca\xfe\xba\xbe": "a macOS (Mach-O) universal program or a Java class",
    b"#!": "a script",
    b"!<arch>": "an archive of object files",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
}
_OTHER_MACHINES = {2: "SPARC", 8: "MIPS", 20: "PowerPC", 21: "PowerPC64", 22: "s390", 40: "ARM"}
_OTHER_MACHINES |= {62: "x32", 183: "AArch64", 243: "RISC-V", 258: "LoongArch"}
_OTHER_TYPES = {1: "an object file, not yet linked into a program", 4: "a core dump"}
# By (class, machine): the width; entry, table offset and count in the header; a program header's fields.
_LAYOUTS = {
    (1, 3): (32, struct.Struct("<24xII12xH6x"), struct.Struct("<II8xI12x")),
    (2, 62): (64, struct.Struct("<24xQQ16xH6x"), struct.Struct("<I4xQ16xQ16x")),
}
_LOAD, _INTERPRETER = 1, 3


def elf_width(path: Path) -> int:
    """The width of the program in this file. It reads headers alone, so that gdb can start early."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(64)
        if not head.startswith(b"\x7fELF"):
            known = (what for magic, what in _OTHER_FORMATS.items() if head.startswith(magic))
            other = "neither an ELF file nor named like source" if head else "an empty file"
            raise errors.WrongFormat(path, next(known, other))
        if len(head) < 52:
            raise errors.DamagedElf(path, "truncated inside its header")
        kind, machine = struct.unpack_from("<HH" if head[5] != 2 else ">HH", head, 16)
        if (head[4], machine) not in _LAYOUTS:
            name = _OTHER_MACHINES.get(machine, f"machine type {machine}")
            raise errors.WrongFormat(path, f"an ELF file for {name}")
        if kind not in (2, 3):
            raise errors.WrongFormat(path, _OTHER_TYPES.get(kind, f"an ELF file of unknown type {kind}"))
        if size > MAX_ELF_MB << 20:
            raise errors.TooLarge(path, MAX_ELF_MB)
        bits, header, segment = _LAYOUTS[head[4], machine]
        entry, table, count = header.unpack_from(head.ljust(64, b"\0"))
        if table + count * segment.size > size:
            raise errors.DamagedElf(path, "truncated inside its program headers")
        segments = list(segment.iter_unpack(os.pread(file.fileno(), count * segment.size, table)))
        if any(kind in (_LOAD, _INTERPRETER) and start + n > size for kind, start, n in segments if n):
            raise errors.DamagedElf(path, f"truncated: it has only {size} bytes")
        if not entry:
            raise errors.WrongFormat(path, "a shared library, with no entry point")
        for kind, start, length in segments:
            if kind == _INTERPRETER and length:
                loader = os.fsdecode(os.pread(file.fileno(), min(length, 4096), start).partition(b"\0")[0])
                if not os.path.exists(loader):
                    raise errors.MissingLoader(path, loader)
    return bits
