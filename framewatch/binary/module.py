"""One ELF file as loaded into the process: its code, functions and names, at run-time addresses."""

import re
from bisect import bisect_right
from functools import cached_property

from framewatch.binary import elf as kinds
from framewatch.binary.cfi import Cfi
from framewatch.binary.dwarf import Dwarf
from framewatch.binary.elf import Elf, Span, Symbol
from framewatch.binary.instruction import MAX_LENGTH, Flow, Instruction, Memory

_STUBS = (".plt", ".plt.got", ".plt.sec", ".iplt", ".init", ".fini")
_START_UP = re.compile(
    r"_start|_init|_fini|frame_dummy|(de)?register_tm_clones|__do_global_[cd]tors_aux|__libc_csu_\w+"
    r"|_dl_relocate_static_pie|call_gmon_start|atexit|__stack_chk_fail_local"
)
_RESERVED = re.compile(r"_(?!Z|GLOBAL__)|_Z[NK]*(St|S[absiod]|\d+__|n[wa]|d[la]|T|GT)")
_CLONE = re.compile(r"\.(constprop|isra)\.\d+$")
_STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
_THUNK = re.compile(rb"\x8b[\x04\x0c\x14\x1c\x2c\x34\x3c]\x24\xc3")  # mov reg, [esp]; ret


class Module:
    def __init__(self, name: str, elf: Elf, bias: int, demangled: dict[str, str] | None = None) -> None:
        self.name, self.elf, self.bias, self.abi = name, elf, bias, elf.abi
        self.demangled = demangled or {}
        self.span = self.moved(elf.span)
        self.dwarf, self.cfi = Dwarf(elf), Cfi(elf)
        self._instructions: dict[int, Instruction] = {}

    def moved(self, span: Span) -> Span:
        return Span(span.start + self.bias, span.end + self.bias)

    def instruction(self, address: int) -> Instruction:
        if address not in self._instructions:
            code = self.elf.read(address - self.bias, MAX_LENGTH)
            self._instructions[address] = Instruction(code, address, self.abi)
        return self._instructions[address]

    @cached_property
    def code(self) -> list[Span]:
        return [self.moved(segment.span) for segment in self.elf.segments if segment.executable]

    @cached_property
    def text(self) -> Span:
        """Its instructions, without the constants that an old linker puts in the same segment."""
        found = self.elf.section_span(".text")
        return self.moved(found) if found.end else next(iter(self.code), found)

    def has_code(self, address: int) -> bool:
        return any(start <= address < end for start, end in self.code)

    def is_thunk(self, address: int) -> bool:
        """Whether this is `__x86.get_pc_thunk`, with or without its symbol."""
        return self.abi.bits == 32 and bool(_THUNK.match(self.elf.read(address - self.bias, 4)))

    # Names

    @cached_property
    def _named(self) -> tuple[list[int], list[Symbol]]:
        """The best symbol for each address: one with a size, then a public one, then the plainest."""
        usable = (each for each in self.elf.symbols if each.kind != kinds.FILE)
        worst_first = sorted(usable, key=lambda s: (s.size > 0, s.name[0] != "_", s.exported, -len(s.name)))
        best = {symbol.address: symbol for symbol in worst_first}
        addresses = sorted(best)
        return addresses, [best[address] for address in addresses]

    def symbol_at(self, address: int) -> Symbol | None:
        """The symbol that starts here or spans this address."""
        addresses, symbols = self._named
        address -= self.bias
        n = bisect_right(addresses, address)
        nearby = reversed(symbols[max(n - 1, 0) : n])
        return next((s for s in nearby if address < s.address + max(s.size, 1)), None)

    def label_before(self, address: int) -> Symbol | None:
        """The nearest label of hand-written code, whose symbols have no size."""
        addresses, symbols = self._named
        n = bisect_right(addresses, address - self.bias) - 1
        while n >= 0 and symbols[n].kind == kinds.LABEL and "." in symbols[n].name:  # nasm's local labels
            n -= 1
        bare = n >= 0 and symbols[n].kind == kinds.LABEL and self.has_code(symbols[n].address + self.bias)
        return symbols[n] if bare and self.has_code(address) else None

    def plain(self, name: str) -> str:
        """Demangled. It keeps a suffix such as `.cold`, which c++filt drops with the parameters."""
        name = name.partition("@")[0]
        suffix = "".join(name.partition(".")[1:]) if name in self.demangled else ""
        return self.demangled.get(name, name).removesuffix(suffix).replace(_STRING, "std::string") + suffix

    def addresses_of(self, name: str) -> list[int]:
        """Of the code with this name, mangled or not; failing that, of the optimiser's versions of it."""
        names = [(self.plain(s.name), s) for s in self.elf.symbols if self.has_code(s.address + self.bias)]
        exact = [s for plain, s in names if name in (s.name, plain)]
        found = exact or [s for plain, s in names if plain.startswith(name + ".") and _CLONE.search(plain)]
        return sorted({each.address + self.bias for each in found})

    def import_behind(self, stub: int) -> str | None:
        """The library function that a PLT entry leads to."""
        instruction = self.instruction(stub)
        if instruction.mnemonic.startswith("endbr"):
            instruction = self.instruction(instruction.end)
        return self.import_used(instruction) if instruction.flow is Flow.JUMP else None

    def import_used(self, instruction: Instruction) -> str | None:
        """The library function that a call or jump through the global offset table reaches."""
        match instruction.operands:
            case (Memory(base=None, scaled=None, displacement=place),):
                name = self.elf.imports.get((place - self.bias) & self.abi.mask)
            case (Memory(scaled=None, displacement=offset),) if self.is_stub(instruction.address):
                name = self.elf.imports.get(self.elf.got + offset)  # i386 PIC: from ebx
            case _:
                name = None
        return name and self.plain(name)

    # Whose code

    def is_stub(self, address: int) -> bool:
        if self.elf.sections:
            return any(span.holds(address - self.bias) for span in self._stubs)
        first = self.elf.read(address - self.bias, 2)
        return first in (b"\xff\x25", b"\xff\xa3") and bool(self.elf.imports)

    @cached_property
    def _stubs(self) -> list[Span]:
        return [self.elf.section_span(name) for name in _STUBS]

    def is_own(self, address: int) -> bool:
        """Whether the user wrote this code, as far as the file can tell."""
        if not self.has_code(address) or self.is_stub(address):
            return False
        symbol = self.symbol_at(address)
        if symbol is None:
            return self._users_part is None or self._users_part.holds(address - self.bias)
        if self._has_c_runtime and _START_UP.fullmatch(symbol.name):
            return False
        if self._users_part is None or self._users_part.holds(symbol.address):
            return True
        name = symbol.name.removesuffix(".cold")
        return name == "main" or name in self._users_names or self.dwarf.unit_at(symbol.address) is not None

    @cached_property
    def _has_c_runtime(self) -> bool:
        return any(symbol.name == "frame_dummy" for symbol in self.elf.symbols)

    @cached_property
    def _users_part(self) -> Span | None:
        """Where libraries are linked in, what the linker put between the start-up code and them."""
        linked_in = self.elf.static or any(each.name == "_Unwind_Resume" for each in self.elf.symbols)
        if not (linked_in and self.elf.entry and self._has_c_runtime):
            return None
        from_library, library_names = False, set()
        for symbol in self.elf.symbols:
            if symbol.kind == kinds.FILE:
                from_library = symbol.name.endswith(".o")
            elif from_library and not symbol.exported:
                library_names.add(symbol.name)
        functions = [symbol for symbol in self._named[1] if symbol.kind == kinds.FUNCTION]
        start = max(symbol.address for symbol in self.elf.symbols if symbol.name == "frame_dummy")
        later = (
            symbol for symbol in functions if symbol.address > start and "get_pc_thunk" not in symbol.name
        )
        ends = (s.address for s in later if s.name in library_names or _RESERVED.match(s.name))
        return Span(start, next(ends, self.elf.span.end))

    @cached_property
    def _users_names(self) -> set[str]:
        part = self._users_part
        return {symbol.name for symbol in self.elf.symbols if part and part.holds(symbol.address)}

    def is_by_clang(self, address: int) -> bool:
        producer = self.dwarf.producer(address - self.bias)
        return b"clang" in producer if producer else self._mentions_clang

    @cached_property
    def _mentions_clang(self) -> bool:
        return b"clang version" in self.elf.data

    # Functions

    def extent_at(self, address: int) -> Span | None:
        """The function, or the cold part of one, that holds this address."""
        symbol = self.symbol_at(address)
        if symbol and symbol.size and symbol.kind == kinds.FUNCTION:
            return self.moved(Span(symbol.address, symbol.address + symbol.size))
        span = None if self.label_before(address) else self.cfi.span_at(address - self.bias)
        return span and self.moved(span)

    @cached_property
    def entries(self) -> frozenset[int]:
        """Where the user's functions are known to start, before any has been called."""
        if ".symtab" in self.elf.sections:
            symbols = (s for s in self.elf.symbols if s.kind == kinds.FUNCTION or s.exported)
            starts = [s.address for s in symbols if s.kind != kinds.OBJECT and ".cold" not in s.name]
        else:
            starts = [span.start for span in self.cfi.spans if self._starts_a_frame(span.start)]
        return frozenset(start + self.bias for start in starts if self.is_own(start + self.bias))

    def _starts_a_frame(self, address: int) -> bool:
        """A cold part has call-frame information too, but starts with its function's frame in place."""
        row = self.cfi.row_at(address) if len(self.cfi.spans) < 500 else None
        return row is None or (row["cfa"].offset == self.abi.word and row["cfa"].expr is None)
