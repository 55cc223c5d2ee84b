"""Run at full speed from the process's first instruction to the first function to trace."""

import os
import re
import struct
from collections.abc import Generator

from framewatch import errors
from framewatch.abi import DI, PC, SP
from framewatch.binary.elf import FUNCTION, LABEL
from framewatch.binary.instruction import Flow, Instruction
from framewatch.binary.module import Module
from framewatch.record import procfs
from framewatch.record.loading import Loader
from framewatch.record.process import CONTINUE, Ended, Process
from framewatch.record.target import suggestion
from framewatch.trace.facts import Start, Variable

_AT_ENTRY = 9
_LAST_WORDS = 4000
_WRAPPER_DISTANCE = 32
"""Newer glibc passes `__wrap_main`, a jump to `main` that lies just behind its start-up call."""
_LOADER_FAILED = re.compile(
    r"error while loading shared libraries: (.*)|(version `.*' not found).*|(symbol lookup error.*)"
)


def entry_point(process: Process) -> int:
    """Where the kernel put the executable's entry."""
    pairs = struct.iter_unpack("<2" + process.abi.word_code, process.proc("auxv"))
    return int(next(value for key, value in pairs if key == _AT_ENTRY))


def describe_start(process: Process, loader: Loader, main: int | None) -> Start:
    arguments = _strings(process, "cmdline", procfs.ARGUMENTS_START)
    environment = _strings(process, "environ", procfs.ENVIRONMENT_START)
    launch = process.launch
    named = tuple(os.fsencode(name) + b"=" for name in launch.options.env)
    return Start(
        bits=process.abi.bits,
        program=loader.program.modules[0].name,
        commands=tuple(
            os.fsencode(each).decode(errors="replace")
            for each in (launch.build.commands if launch.build else ())
        ),
        arguments=tuple(arguments),
        environment=tuple(Variable(at, len(text), text, text.startswith(named)) for at, text in environment),
        main=main,
    )


class Arrival:
    def __init__(self, process: Process, loader: Loader) -> None:
        self._process, self._loader, self._options = process, loader, process.launch.options
        self._executable = loader.program.modules[0]
        self._entry = self._executable.elf.entry + self._executable.bias
        self._stood_at = process.registers[PC]

    def find_main(self) -> Generator[tuple[()], None, int | None]:
        """By its symbol, or as the first argument that the start-up code gives `__libc_start_main`."""
        if named := self._executable.addresses_of("main"):
            return named[0]
        call = _start_up_call(self._executable, self._entry)
        if call is None:
            return None
        yield from self.run_to([call])
        registers, abi = self._process.registers, self._process.abi
        main = registers[DI] if abi.argument_registers else self._process.probe.word_at(registers[SP])
        jump = self._executable.instruction(main)
        jump = self._executable.instruction(jump.end) if jump.mnemonic.startswith("endbr") else jump
        if jump.flow is Flow.JUMP and jump.target and 0 < main - call < _WRAPPER_DISTANCE:
            main = jump.target
        return main if self._executable.is_own(main) else None

    def first_function(self, main: int | None) -> Generator[tuple[()], None, list[int]]:
        """The addresses at which the trace may start; a C++ name may have several."""
        name, program = self._options.start, self._loader.program
        if name is None or (name == "main" and main):
            return [main or self._entry]
        if (
            not program.functions_named(name)
            and self._stood_at != self._entry
            and not self._executable.elf.static
        ):
            if self._executable.addresses_of("main") or main is None:
                yield from self.run_to([self._entry])  # the libraries are loaded by then
            self._loader.update(self._process.memory_map.read())
        if found := program.functions_named(name):
            return [function.entry for function in found]
        symbols = (
            (module, s)
            for module in program.modules
            for s in module.elf.symbols
            if s.kind in (FUNCTION, LABEL)
        )
        known = [module.plain(s.name) for module, s in symbols if module.is_own(s.address + module.bias)]
        hint = suggestion(name, known) if known else ", which has no symbols"
        raise errors.UnknownFunction(name, self._process.launch.target.typed, hint)

    def run_to(self, addresses: list[int], hit: int = 1) -> Generator[tuple[()]]:
        process = self._process
        hit -= self._stood_at in addresses
        while hit:
            skip = hit - 1 if len(addresses) == 1 else 0
            process.plant(addresses, skip)
            yield from process.resume(CONTINUE)
            hit -= skip + 1
        process.lift(addresses)
        self._stood_at = process.registers[PC]


def early_end(process: Process, end: Ended) -> errors.FramewatchError:
    """Why the program ended on the way, with the last of its output that nobody has seen."""
    said = b"".join(data for _, data in process.output)[-_LAST_WORDS:].decode(errors="replace")
    if failure := _LOADER_FAILED.search(said):
        reason = next(group for group in failure.groups() if group)
        return errors.MissingLibrary(process.launch.target.typed, reason)
    how = " ".join(map(str, (end.reason, *list(end.details.values())[:1])))
    options = process.launch.options
    return errors.NeverReached(how, options.hit, options.start or "main", detail=said)


def _start_up_call(module: Module, entry: int) -> int | None:
    """The `call` before `hlt` in an entry point shaped like the C library's."""
    it, seen = module.instruction(entry), list[Instruction]()
    while len(seen) < 30 and it.flow is not Flow.HALT:
        seen.append(it)
        it = module.instruction(it.end)
    mnemonics = {each.mnemonic for each in seen}
    usual = it.mnemonic == "hlt" and {"xor", "pop", "and"} <= mnemonics and seen[-1].flow is Flow.CALL
    return seen[-1].address if usual else None


def _strings(process: Process, file: str, field: int) -> list[tuple[int, bytes]]:
    first, texts = procfs.stat_field(process.pid, field), process.proc(file)
    found, address = [], int(first)
    for text in texts.split(b"\0")[:-1]:
        found.append((address, text))
        address += len(text) + 1
    return found
