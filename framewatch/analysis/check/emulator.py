"""Read an emulator's trace, a line at a time: JSON Lines, or the same as Python objects."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from framewatch import errors
from framewatch.analysis.check import reading
from framewatch.analysis.check.contents import Value
from framewatch.analysis.check.reading import Mistake, number, shown, table
from framewatch.analysis.check.statements import plain_word
from framewatch.binary.instruction import Register

MAX_MB, MAX_LINE_MB, MAX_ITEMS = 4096, 16, 100_000
CALL, RETURN = "call", "return"
_STEP = frozenset(("sp", "bp", "pc", "registers", "writes", "bits", "note"))
_EVENT = ("event", "frames", "value", "sp", "bp", "bits", "note")
_WRITE = dict.fromkeys(("address", "bytes"))
_decode = msgspec.json.Decoder().decode

Lines = Iterator[tuple[int, Mapping[str, Any]]]
"""Each with its number in the file."""
Write = tuple[int, bytes]
Said = tuple[list[tuple[Register, int]], list[Write] | None, int]
"""By one step's line: registers with their values, the writes, and how many claims it only repeats."""


class ModelSlot(NamedTuple):
    name: str
    address: int
    size: int | None
    value: Value | None


class ModelFrame(NamedTuple):
    function: str
    slots: list[ModelSlot]


class Event(NamedTuple):
    kind: str
    frames: list[ModelFrame]
    value: Value | None
    sp: int | None
    bp: int | None


def lines_of_file(path: Path, name: str) -> Generator[tuple[int, Mapping[str, Any]]]:
    with reading.opened(path, name, MAX_MB) as file:
        for n, line in enumerate(iter(lambda: file.readline(MAX_LINE_MB << 20), ""), 1):
            if len(line) == MAX_LINE_MB << 20:
                raise errors.BadLine(
                    name, n, f"longer than the limit of {MAX_LINE_MB} MB", "Give one step a line"
                )
            if line.isspace():
                continue
            try:
                yield n, _object(_decode(line), name, n)
            except (ValueError, RecursionError) as error:
                why = (
                    "it nests too deeply" if isinstance(error, RecursionError) else str(error).split(": ")[-1]
                )
                remedy = "Write each step as one JSON object on a line of its own, with no comma after it"
                raise errors.BadLine(name, n, f"{shown(line.strip())} is not JSON ({why})", remedy) from None


def lines_of_objects(objects: Iterable[object], name: str) -> Lines:
    return ((n, _object(each, name, n)) for n, each in enumerate(objects, 1))


def likely_bits(line: Mapping[str, Any]) -> int | None:
    """By the registers that it names."""
    given = line.get("registers")
    return reading.width_by_names(map(str, given)) if isinstance(given, Mapping) else None


class StepReader:
    """For a trace with a line for each instruction.

    Most registers stay as they are, in the emulator and really, so a claim is read again only if one moves.
    """

    def __init__(self, bits: int) -> None:
        self._bits, self._known = bits, reading.registers(bits)
        self._pointers = [(name, self._known[name], bits // 8) for name in ("sp", "bp", "pc")]
        self._last: dict[str, Any] = {}
        self._names: dict[int | None, list[str]] = {}
        """The keys of `_last`, by the position of their register."""

    def __call__(self, line: Mapping[str, Any], touched: Iterable[int] | None = None) -> Said:
        """`touched` has the positions of the real registers that need a new look; None is all of them."""
        if not line.keys() <= _STEP:
            if "event" in line:
                raise Mistake(
                    "a call or return stands among instructions", "Keep the two kinds of trace apart"
                )
            table(line, "a step", (*sorted(_STEP), "event"))
        if "bits" in line or type(line.get("note", "")) is not str:
            reading.width(line)
            reading.note(line)
        claims = []
        for name, part, size in self._pointers:
            if name in line:
                claims.append((part, number(line[name], name, size)))
        given = line.get("registers", {})
        names = self._news(given, touched)
        for name in names:
            part = self._known.get(name) or reading.register(name, self._bits)
            claims.append((part, number(given[name], name, part.size)))
        writes: list[Write] | None = None
        if "writes" in line:
            writes = (
                []
                if line["writes"] == []
                else [self._write(each) for each in reading.items(line["writes"], "writes", MAX_ITEMS)]
            )
        return claims, writes, len(given) - len(names)

    def _news(self, given: Any, touched: Iterable[int] | None) -> Collection[str]:
        last, same = self._last, given == self._last
        if touched is None or not (same or (type(given) is dict and given.keys() == last.keys())):
            self._last, self._names = dict(table(given, "registers")), {}
            for name in self._last:
                self._names.setdefault(reading.register(name, self._bits).position, []).append(name)
            return self._last
        names = [] if same else [name for name, value in given.items() if value != last[name]]
        for name in names:
            last[name] = given[name]
        for position in touched:
            if position in self._names:
                names += [name for name in self._names[position] if name not in names]
        return names

    def _write(self, given: object) -> Write:
        write = table(given, "a write", _WRITE)
        data = _required(write, "bytes", "a write")
        try:
            data = bytes.fromhex(data) if isinstance(data, str) else data
        except ValueError:
            data = None
        if not data or not isinstance(data, bytes | bytearray):
            remedy = (
                'Give two hexadecimal digits for each byte, in memory order and with no 0x: 3 is "03000000"'
            )
            raise Mistake(f"bytes cannot be {shown(write['bytes'])}", remedy)
        return number(_required(write, "address", "a write"), "address", self._bits // 8), bytes(data)


def event(line: Mapping[str, Any]) -> Event:
    kind = _required(line, "event", "in a trace of calls and returns, each line")
    table(line, "an event", _EVENT)
    reading.width(line)
    reading.note(line)
    if kind not in (CALL, RETURN):
        raise Mistake(f"event cannot be {shown(kind)}", f'Give "{CALL}" or "{RETURN}"')
    frames = [
        _frame(each) for each in reading.items(_required(line, "frames", "an event"), "frames", MAX_ITEMS)
    ]
    if not frames:
        raise Mistake("frames is empty", "End it with the frame of the function that is called or returns")
    if kind == CALL and "value" in line:
        raise Mistake("a call has no value", "Give the result on the line of its return")
    sp, bp = (number(line[name], name) if name in line else None for name in ("sp", "bp"))
    return Event(kind, frames, _value(line.get("value")), sp, bp)


def _frame(given: object) -> ModelFrame:
    frame = table(given, "a frame", ("function", "slots"))
    slots = [_slot(each) for each in reading.items(frame.get("slots", []), "slots", MAX_ITEMS)]
    return ModelFrame(reading.text(_required(frame, "function", "a frame"), "function"), slots)


def _slot(given: object) -> ModelSlot:
    slot = table(given, "a slot", ("name", "address", "size", "value"))
    name = reading.text(_required(slot, "name", "a slot"), "name")
    size = number(slot["size"], "size", 4) if "size" in slot else None
    if size == 0:
        raise Mistake("size cannot be 0", "Give the slot's bytes, or leave size out")
    address = number(_required(slot, "address", "a slot"), "address")
    return ModelSlot(plain_word(name), address, size, _value(slot.get("value")))


def _value(given: object) -> Value | None:
    if (
        given is None
        or isinstance(given, float | str)
        or (isinstance(given, int) and reading.fits(given, 16))
    ):
        return given
    raise Mistake(f"value cannot be {shown(given)}", "Give a number, text, or null where there is none yet")


def _required(given: Mapping[str, Any], key: str, what: str) -> Any:
    if key not in given:
        raise Mistake(f'{what} needs "{key}"', "Add it")
    return given[key]


def _object(given: object, name: str, line: int) -> Mapping[str, Any]:
    if type(given) is not dict and not isinstance(given, Mapping):
        raise errors.BadLine(
            name, line, f"a step cannot be {shown(given)}", "Give one object, { ... }, for each step"
        )
    return given
