"""What holds for a whole run: the file's protections, the strings above the stack, and how it ended."""

from collections.abc import Iterator
from typing import NamedTuple

from framewatch.analysis.layouts.protections import Protections, meanings, protections
from framewatch.phrase import Phrase, phrase
from framewatch.trace.reader import Reader
from framewatch.trace.state import Run


class String(NamedTuple):
    """An argument, or a variable of the environment."""

    source: str
    """`argv[N]` or `env:NAME`; `env` where a saved trace withholds the name."""
    address: int
    """Of its first byte: for a variable, of its name."""
    size: int
    text: bytes | None
    value_address: int | None = None
    """Of a variable's first byte after the `=`."""


class Overview(NamedTuple):
    """What the layouts of one run share."""

    name: str
    bits: int
    commands: tuple[str, ...]
    protections: Protections | None
    meanings: dict[str, Phrase]
    strings: tuple[String, ...]
    remarks: tuple[Phrase, ...]


def overview(reader: Reader, input_cut: bool, left_out: int) -> Overview:
    start, end = reader.run.start, reader.end
    found = protections(reader.run.program.modules[0].elf)
    remarks = [note.text for note in reader.notes]
    remarks += [phrase("layout.input_cut")] * input_cut
    if end.reason == "signal":
        remarks.append(phrase("end.killed", end.signal or ""))
    elif end.reason in ("limit", "unfinished") and not any(
        each.key.startswith("watchdog.") for each in remarks
    ):
        remarks.append(phrase("end." + end.reason, 0, end.steps - 1))
    remarks += [phrase("layout.left_out", left_out)] * (left_out > 0)
    said = meanings(found) if found else {}
    strings = tuple(_strings(reader.run))
    return Overview(start.program, start.bits, start.commands, found, said, strings, tuple(remarks))


def _strings(run: Run) -> Iterator[String]:
    for n, (address, text) in enumerate(run.start.arguments):
        yield String(f"argv[{n}]", address, len(text), text)
    for each in run.start.environment:
        if each.text is None:
            yield String("env", each.address, each.size, None)
        else:
            name = each.text.partition(b"=")[0]
            source = "env:" + name.decode(errors="backslashreplace")
            yield String(source, each.address, each.size, each.text, each.address + len(name) + 1)
