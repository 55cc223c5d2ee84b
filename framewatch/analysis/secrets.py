"""Keep the environment out of a trace that may be shared.

The loader and the C library leave pieces of it on the stack and in registers, and the program may copy it.
Pieces are found by their content; the program's own copies are followed from the instruction that loads them.
"""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from framewatch.abi import AX, PC, SP, Registers
from framewatch.analysis.fragments import WINDOW, Fragments
from framewatch.binary import libc
from framewatch.binary.instruction import Instruction, Memory
from framewatch.phrase import phrase
from framewatch.trace import facts
from framewatch.trace.facts import Learned, LibraryCall, Note, Output, Record, Start, Variable, Write
from framewatch.trace.state import Run

_COPIES = ("mov", "push", "pop", "lods", "stos", "xchg", "cmov", "vmov", "lddqu")
_ASKS = ("getenv", "secure_getenv", "__secure_getenv")


def without_secrets(start: Start) -> Start:
    environment = (each if each.named else replace(each, text=None) for each in start.environment)
    return replace(start, environment=tuple(environment))


class Secrets:
    def __init__(self, environment: tuple[Variable, ...], run: Run) -> None:
        """`run` knows the program and its input, and is told of no secret."""
        self._run, self._abi, self._all = run, run.abi, environment
        self._secret = {each.address: each for each in environment if not each.named}
        self._low = environment[0].address if environment else 0
        self._high = environment[-1].address + environment[-1].size if environment else 0
        self._fragments = Fragments((each.text or b"" for each in self._secret.values()), self._is_public)
        self._before: Registers = ()
        self._loads: dict[int, tuple[Memory, ...]] = {0: ()}
        """For each site, its loads that could reach the environment."""
        self._bytes: set[int] = set()
        self._registers: set[str] = set()
        """With `_bytes`, where the program has put its copies."""
        self._tails = {"stdout": b"", "stderr": b""}
        self._noted = False
        self.news: list[Learned | Note] = []
        """To go before the event that was last given."""

    def scrub(self, record: Record) -> None:
        """Change a record in place. This runs at every step, so its usual path must stay short."""
        before, self._before = self._before, record.registers
        loads = self._loads.get(record.site)
        if loads is None:
            loads = self._loads[record.site] = self._far_loads(record.site)
        if self._bytes or self._registers:
            self._follow(record, before)
        else:
            for load in loads:
                if self._low <= load.address(before, self._abi) < self._high:
                    self._follow(record, before)
                    break
        if (
            record.samples is not None
            or not record.site
            or (record.writes and record.writes[-1][2] > facts.ELSEWHERE)
        ):
            self._sweep(record)

    def output(self, output: Output) -> Output:
        """With a `*` for each withheld byte. The end of the last part is searched again with this one."""
        tail = self._tails[output.stream]
        data = bytearray(tail + output.data)
        self._tails[output.stream] = bytes(data[1 - WINDOW :])
        for start, end in self._fragments.spans(bytes(data)):
            data[start:end] = b"*" * (end - start)
            self._note()
        return replace(output, data=bytes(data[len(tail) :]))

    def took_input(self) -> None:
        self._fragments.forget_verdicts()

    def _far_loads(self, site: int) -> tuple[Memory, ...]:
        frame = (None, self._abi.bp, self._abi.sp)
        loads = self._run.instruction(site).loads
        return tuple(each for each in loads if each.base not in frame or each.scaled is not None)

    def _follow(self, record: Record, before: Registers) -> None:
        """Carry the secret along with one of the program's own instructions."""
        held, abi = self._registers, self._abi
        if record.samples is not None or not record.site:
            if record.library and held:
                values = {before[abi.index(name)] for name in held if name in abi.registers}
                arguments = tuple(0 if each in values else each for each in record.library.arguments)
                record.library = replace(record.library, arguments=arguments)
            held &= set(abi.callee_saved)
        elif not (it := self._run.instruction(record.site)).mnemonic.startswith(_COPIES):
            loaded = it.mnemonic != "lea" and self._loads_secret(it, before)
            held |= it.written if loaded and len(it.operands) == 2 and not it.stores else set()
            held -= it.written - it.read if not loaded else set()
            self._keep(record, secret=False)
        else:
            sources = it.read - {
                abi.registers[n] for m in (*it.loads, *it.stores) for n in m[:2] if n is not None
            }
            secret = self._loads_secret(it, before) or bool(sources & held)
            data = set() if it.repeats or it.stores else it.written - {abi.registers[SP]}
            self._registers = held = held | data if secret else held - data
            self._keep(record, secret)
        if held:
            self._note()
            pairs = zip(abi.registers[:PC], record.registers, strict=False)
            record.registers = (
                *(0 if name in held else value for name, value in pairs),
                *record.registers[PC:],
            )
            if record.floats and any(name.startswith("xmm") for name in held):
                record.floats = bytes(len(record.floats))

    def _loads_secret(self, it: Instruction, before: Registers) -> bool:
        return any(self._holds_secret(each.address(before, self._abi), each.size) for each in it.loads)

    def _holds_secret(self, address: int, size: int) -> bool:
        if self._low <= address < self._high:
            return self._variable_at(address).address in self._secret
        return not self._bytes.isdisjoint(range(address, address + size))

    def _variable_at(self, address: int) -> Variable:
        return self._all[bisect_right(self._all, address, key=lambda each: each.address) - 1]

    def _keep(self, record: Record, secret: bool) -> None:
        """Withhold an instruction's stores, or note that they replaced what was withheld."""
        writes: list[Write] = []
        for write in record.writes:
            address, data, kind = write
            own = kind in (facts.STORED, facts.ELSEWHERE)
            if own and not secret:
                self._bytes.difference_update(range(address, address + len(data)))
            writes += self._withheld(write, [(0, len(data))] if own and secret else [])
        record.writes = tuple(writes)

    def _sweep(self, record: Record) -> None:
        """Search what was read after code that we did not watch."""
        spans, call = self._fragments.spans, record.library
        copied = self._library_copies(call, record.registers) if call and call.arguments else ()
        writes: list[Write] = []
        for write in record.writes:
            address, data, kind = write
            if self._bytes and kind == facts.LIBRARY:
                self._bytes.difference_update(range(address, address + len(data)))
            whole = any(start <= address < start + size for start, size in copied)
            writes += self._withheld(
                write, [(0, len(data))] if whole else spans(data) if len(data) > 3 else []
            )
        record.writes = tuple(writes)
        self._bytes.update(address for start, size in copied for address in range(start, start + size))
        if record.samples:
            record.samples = tuple(
                (start, data[: self._public_length(start, data)]) for start, data in record.samples
            )
        if record.floats and spans(record.floats):
            record.floats = _zeroed(record.floats, spans(record.floats))
        if self._abi.word == WINDOW and (record.samples is not None or not record.site):
            record.registers = self._without_fragments(record.registers)
            if call:
                record.library = replace(call, arguments=self._without_fragments(call.arguments))

    def _without_fragments(self, words: tuple[int, ...]) -> tuple[int, ...]:
        spans = self._fragments.spans
        return tuple([0 if word >> 56 and spans(word.to_bytes(8, "little")) else word for word in words])

    def _library_copies(self, call: LibraryCall, after: Registers) -> tuple[tuple[int, int], ...]:
        """What a call wrote, if it copied that from a secret. A call that asks for a variable reveals it."""
        name = libc.usual_name(call.name)
        answered = name in _ASKS and call.returned and 0 < self._low <= after[AX] <= self._high
        if answered and (asked := self._secret.pop(self._variable_at(after[AX]).address, None)):
            self.news.append(Learned(variables=[asked]))
            self._fragments.forget_verdicts()
        source = libc.EFFECTS[name].source if name in libc.EFFECTS else None
        return call.wrote if source is not None and self._holds_secret(call.arguments[source], 1) else ()

    def _withheld(self, write: Write, spans: list[tuple[int, int]]) -> Iterator[Write]:
        address, data, kind = write
        yield (address, _zeroed(data, spans), kind) if spans else write
        for start, end in spans:
            if kind in (facts.STORED, facts.ELSEWHERE, facts.LIBRARY):
                self._bytes.update(range(address + start, address + end))
                self._note()
            if kind != facts.ELSEWHERE:
                yield address + start, bytes(end - start), facts.WITHHELD

    def _public_length(self, address: int, data: bytes) -> int:
        copies = (n for n in range(len(data) if self._bytes else 0) if address + n in self._bytes)
        return min([start for start, _ in self._fragments.spans(data)[:1]] + [next(copies, len(data))])

    def _is_public(self, fragment: bytes) -> bool:
        run = self._run
        known = [each.text or b"" for each in self._all if each.address not in self._secret]
        known += [text for _, text in run.start.arguments] + [each.elf.data for each in run.program.modules]
        return fragment in run.input or any(fragment in text for text in known)

    def _note(self) -> None:
        if not self._noted:
            self._noted = True
            self.news.append(Note(0, phrase("note.withheld")))


def _zeroed(data: bytes, spans: list[tuple[int, int]]) -> bytes:
    result = bytearray(data)
    for start, end in spans:
        result[start:end] = bytes(end - start)
    return bytes(result)
