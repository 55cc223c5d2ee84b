"""Load the files that the process has mapped: the user's own for the trace, the system's for names."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from framewatch import errors
from framewatch.binary.elf import Elf
from framewatch.binary.identify import MAX_ELF_MB
from framewatch.binary.module import Module
from framewatch.binary.program import Mapping, Program, mapping_at, offset_name
from framewatch.record.launch import Launch
from framewatch.record.sources import sources_of
from framewatch.trace.facts import Learned, Loaded, Site

_SYSTEM = ("/lib", "/usr/lib", "/nix/", "/gnu/")
_RUNTIME = ("libc.", "libc-", "ld-", "libm.", "libstdc++", "libc++", "libgcc_s", "libasan", "libubsan")
"""A compiler outside the system's folders brings these along, often with debug information."""


class Loader:
    def __init__(self, launch: Launch) -> None:
        self.program = Program(launch.abi)
        self.has_news = False
        self._learned = Learned()
        self.mappings: Sequence[Mapping] = ()
        self._libraries: dict[str, Module | None] = {}
        self._given = {os.path.realpath(path): path for path in launch.target.paths} if launch.build else {}
        if launch.build:
            self._given |= {os.path.realpath(copy): path for copy, path in launch.build.copies.items()}
        self._path = launch.path
        self._name = launch.path.name if launch.build else launch.target.paths[0].name
        self.elf = Elf(launch.path.read_bytes(), launch.target.typed)

    def take_news(self) -> Learned:
        """What the trace has not been told yet."""
        learned, self._learned, self.has_news = self._learned, Learned(), False
        return learned

    def learn_site(self, site: Site) -> None:
        self._learned.sites.append(site)
        self.has_news = True

    def add_executable(self, bias: int) -> Module:
        return self._add(Module(os.fsencode(self._name).decode(errors="replace"), self.elf, bias), self._path)

    def update(self, mappings: Sequence[Mapping]) -> list[Module]:
        """Take in a new memory map, and give the libraries of the user's own that it brings."""
        self.mappings, added, paths = mappings, [], {each.path for each in mappings}
        self._libraries = {path: each for path, each in self._libraries.items() if path in paths}
        for mapping in mappings:
            new = "x" in mapping.permissions and not self.program.module_at(mapping.start)
            if new and mapping.path.startswith("/") and not mapping.path.startswith(_SYSTEM):
                module = self.library_at(mapping.start)
                if module and module.elf.has_dwarf and not module.name.startswith(_RUNTIME):
                    added.append(self._add(module, Path(mapping.path)))
        return added

    def library_at(self, address: int) -> Module | None:
        mapping = mapping_at(self.mappings, address)
        if mapping is None or not mapping.path.startswith("/"):
            return None
        if mapping.path not in self._libraries:
            self._libraries[mapping.path] = self._read(mapping)
        return self._libraries[mapping.path]

    def name_of(self, address: int) -> str:
        """The best name for an address in a library."""
        if (name := self.program.name_at(address)) is None:
            module, mapping = self.library_at(address), mapping_at(self.mappings, address)
            symbol = module and module.symbol_at(address)
            if module and symbol:
                name = offset_name(symbol.name, address - module.bias - symbol.address)
            else:
                name = (
                    f"{module.name}+{address - module.bias:#x}"
                    if module
                    else mapping.name
                    if mapping
                    else "?"
                )
            self.learn_name(address, name)
        return name

    def learn_name(self, address: int, name: str) -> None:
        self.program.names[address] = self._learned.names[address] = name
        self.has_news = True

    def stdin_file(self) -> int:
        """The address of glibc's FILE for standard input, or 0."""
        libc = (
            self.library_at(each.start) for each in self.mappings if each.name.startswith(("libc.", "libc-"))
        )
        for module in (self.program.modules[0], next(libc, None)):
            for symbol in module.elf.symbols if module else ():
                if module and symbol.name == "_IO_2_1_stdin_":
                    return symbol.address + module.bias
        return 0

    def _read(self, mapping: Mapping) -> Module | None:
        path = Path(mapping.path)
        try:
            if not path.is_file() or path.stat().st_size > MAX_ELF_MB << 20:
                return None
            elf = Elf(path.read_bytes(), mapping.path)
        except OSError, errors.DamagedElf:
            return None
        first = min(each.start for each in self.mappings if each.path == mapping.path)
        return Module(mapping.name, elf, first - (elf.span.start & -4096))

    def _add(self, module: Module, path: Path) -> Module:
        names = {
            *module.elf.imports.values(),
            *(symbol.name.partition("@")[0] for symbol in module.elf.symbols),
        }
        module.demangled = _demangled(
            sorted(name for name in names if name[:2] == "_Z" and name.isprintable())
        )
        sources = sources_of(module.dwarf, self._given, path.parent)
        self.program.modules.append(module)
        self.program.sources |= sources
        self._learned.modules.append(
            Loaded(module.name, module.bias, module.elf.data, module.demangled, sources)
        )
        self.has_news = True
        return module


def _demangled(names: list[str]) -> dict[str, str]:
    """Without parameter lists. Where binutils is not installed, names stay mangled."""
    if not names or not shutil.which("c++filt"):
        return {}
    done = subprocess.run(["c++filt", "-p"], input="\n".join(names).encode(), capture_output=True)
    return dict(zip(names, done.stdout.decode(errors="replace").splitlines(), strict=False))
