"""Work out what one library call wrote for its caller, and which bytes of the input went where."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from framewatch.abi import AX, SP
from framewatch.analysis.overwrites import fields
from framewatch.analysis.overwrites.follower import Follower
from framewatch.analysis.overwrites.shadow import LABEL_BITS, STDIN, counting, part, repeating, runs
from framewatch.binary import libc
from framewatch.binary.instruction import Flow
from framewatch.trace import facts
from framewatch.trace.facts import SYSCALL, LibraryCall, Record
from framewatch.trace.state import State

_ONE_BYTE = frozenset(("getchar", "getc", "fgetc", "__uflow", "getch"))
_LINES = frozenset(("getline", "getdelim", "__getdelim"))
_DUPLICATES = frozenset(("strdup", "__strdup", "strndup"))
_CONVERTS = frozenset(("toupper", "tolower"))
_PARSES = frozenset(("atoi", "atol", "atoll", "strtol", "strtoul", "strtoll", "strtoull"))
_PRINTS = {"sprintf": 1, "snprintf": 2}
_TEXT_EXTENTS = ("text", "appended", "printed")
_INTEGER = re.compile(rb"\s*([-+]?\d{1,20})")
_CHUNK = 256
_LONGEST_TEXT = 1 << 20


class Transfer(NamedTuple):
    address: int
    size: int
    labels: int | None
    """None where only the bytes themselves can tell whether they are input."""
    argument: int | None
    """The position of the pointer that it was written through."""
    text: bool = False
    """Whether it is a string, which has no business outside one array."""
    limit: int | None = None
    """The most that the call allowed."""


def usual_name(call: LibraryCall) -> str:
    return libc.usual_name(call.name.removeprefix(SYSCALL))


def after(state: State, record: Record, address: int, size: int) -> bytes:
    """Stack memory as a record, which is yet to be applied, will leave it."""
    found = bytearray(state.memory.read(address, size))
    for start, data, kind in record.writes:
        skip = start - address
        if -len(data) < skip < size and kind != facts.ELSEWHERE:
            piece = data[max(-skip, 0) : size - skip]
            found[max(skip, 0) : max(skip, 0) + len(piece)] = piece
    return bytes(found)


class Visit:
    """One finished library call, seen from the state before it."""

    def __init__(self, state: State, record: Record, call: LibraryCall, follower: Follower) -> None:
        self._state, self._record, self._call, self._follower = state, record, call, follower
        self._abi, self._get, self._arguments = state.run.abi, follower.shadow.get, call.arguments
        self.name = usual_name(call)
        first, last = call.consumed or (0, 0)
        self._label, self._taken = STDIN + first, bytes(state.run.input[first:last])

    def passed(self, position: int) -> str | int:
        """The register that an argument is in, or its address."""
        abi, it = self._abi, self._state.run.instruction(self._record.site)
        names = abi.system_call(it.code)[1] if it.flow is Flow.SYSCALL else abi.argument_registers
        if position < len(names):
            return names[position]
        return self._state.registers[SP] + (position - len(names) + (it.flow is not Flow.CALL)) * abi.word

    def result(self) -> int:
        """The labels of what it returns. A number has that of its first digit."""
        if self.name in _ONE_BYTE:
            return self._label + len(self._taken) - 1 if self._taken else 0
        if self.name in _CONVERTS and self._arguments:
            return self._character(0)
        return self._get(self._arguments[0], 1) if self.name in _PARSES and self._arguments else 0

    def transfers(self) -> list[Transfer] | None:
        """None for a function of which we know nothing."""
        name, arguments, result = self.name, self._arguments, self._record.registers[AX]
        if not arguments:
            return None
        if not self._call.returned:
            return list(self._cut_short(libc.EFFECTS[name])) if name in libc.EFFECTS else None
        if name in libc.SCANF_FORMAT:
            return list(self._scanned())
        if name in libc.EFFECTS:
            return [each for each in [self._effect(libc.EFFECTS[name])] if each.size > 0]
        if name in _LINES and self._taken and (line := self._pointer_at(arguments[0])):
            return [Transfer(line, len(self._taken) + 1, counting(self._label, len(self._taken)), None)]
        if result and (name in _DUPLICATES or name == "realloc"):
            size = arguments[1] if name == "realloc" else self._length(arguments[0])
            size = min(size, arguments[1]) if name == "strndup" else size
            return [Transfer(result, size + (name != "realloc"), self._get(arguments[0], size), None)]
        if name == "calloc" and result:
            return [Transfer(result, arguments[0] * arguments[1], 0, None)]
        return [] if name in _ONE_BYTE else self._word_read() or self._number_read()

    def on_stack(self, address: int) -> bool:
        state = self._state
        top = state.run.start.arguments[0][0] if state.run.start.arguments else self._abi.mask
        return state.registers[SP] - self._abi.red_zone <= address < top and address - state.floor < 1 << 28

    def _effect(self, effect: libc.Effect) -> Transfer:
        name, arguments, taken = self.name, self._arguments, self._taken
        address, size = self._call.wrote[0] if self._call.wrote else (arguments[effect.destination], 0)
        limit, labels = libc.allowed(self._call.name.removeprefix(SYSCALL), arguments), None
        if taken and effect.source is None:
            # The input may hold NULs, so its length counts and not that of the string that it makes.
            kept = len(taken.removesuffix(b"\n") if name == "gets" else taken)
            size, labels = kept + (effect.extent == "text"), counting(self._label, kept)
        elif effect.source is not None:
            source = arguments[effect.source]
            if size <= 0 and effect.extent != "limit":  # off the stack, and too long to have been sampled
                address += self._length(address) if effect.extent == "appended" else 0
                size = min(self._length(source), _LONGEST_TEXT if limit is None else limit) + 1
            copied = min(size, self._length(source)) if name.startswith("st") else size
            labels = self._get(source, copied - (copied == size and effect.extent == "appended"))
            labels = labels or (0 if self.on_stack(source) or self._constant(source, 1) else None)
        elif name in _PRINTS:
            labels = self._printed(size - 1) if self._follower.awake and size else 0
        elif name == "memset":
            labels = repeating(self._character(1), min(size, _LONGEST_TEXT))
        elif effect.extent != "printed":
            labels = 0
        return Transfer(address, size, labels, effect.destination, effect.extent in _TEXT_EXTENTS, limit)

    def _cut_short(self, effect: libc.Effect) -> Iterator[Transfer]:
        """What a call had changed when it ran off the top of the stack."""
        start, stdin = self._arguments[effect.destination], self._state.run.input
        for address, data, kind in self._record.writes:
            if kind != facts.LIBRARY or address < start:
                continue
            skip, labels = address - start, None
            if effect.source is not None and effect.extent != "appended":
                labels = self._get(self._arguments[effect.source] + skip, len(data))
            elif self._taken and stdin.startswith(data, self._label - STDIN + skip):
                labels = counting(self._label + skip, len(data))
            yield Transfer(address, len(data), labels, effect.destination)

    def _scanned(self) -> Iterator[Transfer]:
        name, arguments = self.name, self._arguments
        format_, text = self._text(arguments[libc.SCANF_FORMAT[name]]), self._taken
        labels = counting(self._label, len(text))
        if name == "sscanf":
            text = self._text(arguments[0])
            labels = self._get(arguments[0], len(text))
        stored = [each for each in libc.conversions(name, format_, self._abi.word) if each.letter != "n"]
        spans = fields.scanned(format_, text)
        for each, (address, size) in zip(stored, self._call.wrote, strict=False):
            start, end = next(spans, (0, 0))
            size = end - start + 1 if each.size is None and end else size
            copied = end - start if each.size is None or each.letter == "c" else min(end, 1)
            limit = each.width and each.width + 1 if each.size is None else size
            yield Transfer(
                address, size, part(labels, start, min(copied, size)), each.argument, each.size is None, limit
            )

    def _printed(self, size: int) -> int | None:
        first = _PRINTS[self.name] + 2 * self._call.name.endswith("_chk")
        arguments, labels = self._arguments[first:], 0
        for copy in fields.printed(self._text(arguments[0]), arguments, self._abi.word, self._length):
            if copy is None:
                return labels or None
            if copy.offset >= size:
                break
            if copy.skip is None:
                found = self._character(first + copy.argument)
            else:
                found = self._get(arguments[copy.argument] + copy.skip, min(copy.size, size - copy.offset))
            labels |= found << LABEL_BITS * copy.offset
        return labels

    def _word_read(self) -> list[Transfer] | None:
        """As C++'s `cin >> buf` and `cin.getline(buf, n)` do: an argument now points at what was consumed."""
        text = self._taken.strip()
        for position, address in enumerate(self._arguments[:3] if text else ()):
            if (
                self.on_stack(address)
                and after(self._state, self._record, address, len(text) + 1) == text + b"\0"
            ):
                labels = counting(self._label + self._taken.index(text), len(text))
                lone = len(text) == 1 and self._state.memory.read(address + 1, 1) == b"\0"  # `cin >> letter`
                return [Transfer(address, len(text) + (not lone), labels, position, not lone)]
        return None

    def _number_read(self) -> list[Transfer] | None:
        """`cin >> number`. Its size is not known, but a number's label lies on its first byte alone."""
        found, address = _INTEGER.fullmatch(self._taken), self._arguments[:2][-1]
        if not (found and self.name.endswith("operator>>") and self.on_stack(address)):
            return None
        stored = after(self._state, self._record, address, 2) == (int(found[1]) & 0xFFFF).to_bytes(
            2, "little"
        )
        return [Transfer(address, 1, self._label + found.start(1), 1)] if stored else None

    def _pointer_at(self, address: int) -> int:
        """After the call; 0 where that was not recorded."""
        word = self._abi.word
        if self.on_stack(address):
            return int.from_bytes(after(self._state, self._record, address, word), "little")
        return int.from_bytes(dict(self._record.samples or ()).get(address, b"")[:word], "little")

    def _character(self, position: int) -> int:
        where = self.passed(position)
        return self._get(where, 1) if isinstance(where, int) else part(self._follower.held(where), 0, 1)

    def _constant(self, address: int, size: int) -> bytes:
        return self._state.run.program.constant(address, size)

    def _length(self, address: int) -> int:
        return len(self._text(address))

    def _text(self, address: int) -> bytes:
        """The string at an address before the call, as far as it is known."""
        parts: list[bytes] = []
        while (chunk := self._chunk(address)) and len(parts) < _LONGEST_TEXT // _CHUNK:
            text, nul, _ = chunk.partition(b"\0")
            parts.append(text)
            address += len(text)
            if nul:
                break
        return b"".join(parts)

    def _chunk(self, address: int) -> bytes:
        if self.on_stack(address):
            return self._state.memory.read(address, _CHUNK)
        if known := self._constant(address, _CHUNK) or self._state.sampled(address):
            return known
        for start, data in self._record.samples or ():
            if 0 <= address - start < len(data) and all(start != each for each, _ in self._call.wrote):
                return data[address - start :]
        offset, size, label = next(runs(self._get(address, _CHUNK)), (1, 0, 0))
        return b"" if offset else self._follower.sources.text(label, size)
