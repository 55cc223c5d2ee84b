"""Follow the input through the program's own instructions: registers, the stack, globals and the heap."""

import re
from collections.abc import Callable

from framewatch.abi import AX, DI, SI, SP, Registers
from framewatch.analysis.overwrites.actions import Action, locator
from framewatch.analysis.overwrites.shadow import LABEL_BITS, MIXED, Shadow, Sources, part
from framewatch.binary.instruction import Instruction, Memory, Operand, Register
from framewatch.trace.facts import ELSEWHERE, STORED, Record
from framewatch.trace.state import Run

_Reader = Callable[[Registers], int]
_Writer = Callable[[Record, int], None]

_COPY = re.compile(r"mov([zs]xd?|[bwdq]|s[bwdqs]|[aul]p[sd]|dq[au]\d*)?|lddqu|(lod|sto)s[bwdq]")
_COMBINES = frozenset(("add", "sub", "xor", "or", "and", "imul", "pxor", "xorps", "por", "pand", "paddb"))
_KEEPS = frozenset(("cbw", "cwde", "cdqe", "not", "neg", "inc", "dec", "rol", "ror", "vzeroupper"))
_SHIFTS = frozenset(("shl", "sal", "shr", "sar"))
_VECTORS = tuple(f"xmm{n}" for n in range(32))


class Follower:
    def __init__(self, run: Run) -> None:
        self._run, self._abi = run, run.abi
        self.shadow, self.sources = Shadow(), Sources(run.input)
        self._index = {name: n for n, name in enumerate((*run.abi.registers, *_VECTORS))}
        self._labels = [0] * len(self._index)
        """Of each register."""
        self._given: set[int] = set()
        self.has_case_table = False
        self.awake = False
        """Until the program touches its input, there is nothing to follow."""
        strings = [(at, len(text)) for at, text in run.start.arguments[1:]]
        strings += [(each.address, each.size) for each in run.start.environment]
        self.strings = range(strings[0][0], sum(strings[-1]) + 1) if strings else range(0)
        """Where the arguments and the environment lie."""

    def wake(self) -> None:
        """Label the arguments, and those variables of the environment that the trace may name."""
        self.awake, start = True, self._run.start
        strings = [(at, f"argv[{n}]", text) for n, (at, text) in enumerate(start.arguments)]
        for each in start.environment:
            name, _, value = (each.text or b"").partition(b"=")
            strings.append((each.address + len(name) + 1, "env:" + name.decode(errors="replace"), value))
        for address, source, text in strings:
            if text and address not in self._given:
                self._given.add(address)
                self.shadow.put(address, len(text), self.sources.add(source, text))

    def held(self, register: str) -> int:
        return self._labels[self._index[register]]

    def came_back(self, result: int) -> None:
        """From code that we did not watch, which leaves a result and keeps the callee-saved registers."""
        kept = {self._index[name]: self.held(name) for name in self._abi.callee_saved}
        self._labels[:] = [kept.get(n, 0) for n in range(len(self._labels))]
        self._labels[len(self._abi.registers) + AX] = result

    def store(self, record: Record, address: int, size: int, labels: int, on_stack: bool) -> None:
        self.shadow.put(address, size, labels)
        if labels and on_stack:
            record.inputs += self.sources.places(address, labels)

    def plan(self, it: Instruction) -> Action | None:
        if not self.awake:
            return self._sentry(it)
        mnemonic, operands = it.mnemonic.removeprefix("v"), it.operands
        top = Memory(self._abi.sp, None, 1, 0, abs(it.sp_change))
        if it.repeats:
            return self._repeat if mnemonic.startswith("movs") else self._forget(it)
        match mnemonic, operands:
            case "mov" | "movzx", (Register() as to, Memory(base=int(), scaled=int(index), scale=4) as entry):
                return self._look_up(to, entry, index)
            case _, (to, source) if _COPY.fullmatch(mnemonic):
                return self._copy(to, source)
            case "push", (source,):
                return self._copy(top, source)
            case "pop", (to,):
                return self._copy(to, top)
            case "lea", (to, Memory(base=int(base), scaled=None)):
                return self._copy(to, Register("", self._abi.registers[base], base, self._abi.word, 0))
            case _, (Register(position=int(position)) as to, source) if mnemonic.startswith("cmov"):
                return _if_changed(position, self._copy(to, source))
            case _, (to, int(amount)) if mnemonic in _SHIFTS and not amount % 8:
                return self._shift(to, amount // 8 * (1 if mnemonic[2] == "l" else -1))
            case _, (_, int()) if mnemonic in _COMBINES | _SHIFTS:
                return self._copy(operands[0], operands[0]) if it.stores else None
            case _, (to, source) if mnemonic in _COMBINES and (
                to != source or mnemonic in ("add", "or", "and")
            ):
                return self._combine(to, source)
        return None if it.mnemonic in _KEEPS else self._forget(it)

    def _sentry(self, it: Instruction) -> Action | None:
        """Wakes up when the instruction reads an argument or the environment."""
        framed = (None, self._abi.bp, self._abi.sp)
        far = [each for each in it.loads if each.base not in framed or each.scaled is not None]
        if not far:
            return None
        locate, low, high = locator(far[0], self._abi), self.strings.start, self.strings.stop

        def watch(before: Registers, record: Record) -> None:
            if low <= locate(before) < high:
                self.wake()
                if action := self.plan(it):
                    action(before, record)

        return watch

    def _copy(self, to: Operand, source: Operand) -> Action:
        read, write = self._reader(source, _size(to)), self._writer(to)
        return lambda before, record: write(record, read(before))

    def _look_up(self, to: Register, entry: Memory, index: int) -> Action:
        """Optimised code converts a letter's case by using it as an index into the C library's table."""
        read, write, labels = self._reader(entry, to.size), self._writer(to), self._labels

        def look_up(before: Registers, record: Record) -> None:
            letter = labels[index] and part(labels[index], 0, 1)
            converted = letter and (before[index] ^ record.registers[to.position or 0]) & 0xDF == 0
            write(record, read(before) or (letter if converted and self.has_case_table else 0))

        return look_up

    def _combine(self, to: Operand, source: Operand) -> Action:
        first, second, write = self._reader(to, _size(to)), self._reader(source, _size(to)), self._writer(to)

        def combine(before: Registers, record: Record) -> None:
            a, b = first(before), second(before)
            if b and a != b:
                clash = a and any(part(a, n, 1) and part(b, n, 1) for n in range(_size(to)))
                write(record, MIXED if clash else a | b)
            elif a:
                write(record, a)

        return combine

    def _shift(self, to: Operand, left: int) -> Action:
        size = _size(to)
        read, write = self._reader(to, size), self._writer(to)
        up, down = LABEL_BITS * max(left, 0), max(-left, 0)
        return lambda before, record: write(record, part(read(before) << up, down, size))

    def _repeat(self, before: Registers, record: Record) -> None:
        for address, data, kind in record.writes[:1]:
            labels = self.shadow.get(address + before[SI] - before[DI], len(data))
            self.store(record, address, len(data), labels, kind == STORED)

    def _forget(self, it: Instruction) -> Action | None:
        """For an instruction whose results are no copy of the input."""
        labels, put = self._labels, self.shadow.put
        written = [
            self._index[name] for name in it.written - {self._abi.registers[SP]} if name in self._index
        ]

        def forget(_: Registers, record: Record) -> None:
            for index in written:
                labels[index] = 0
            for address, data, kind in record.writes:
                if kind <= ELSEWHERE:
                    put(address, len(data), 0)

        return forget if written or it.stores else None

    def _reader(self, operand: Operand, most: int) -> _Reader:
        if isinstance(operand, Memory) and not operand.thread_local:
            locate, get, size = locator(operand, self._abi), self.shadow.get, min(operand.size, most)
            return lambda registers: get(locate(registers), size)
        if not isinstance(operand, Register) or operand.full not in self._index:
            return lambda _: 0
        labels, index = self._labels, self._index[operand.full]
        shift, mask = operand.shift // 8 * LABEL_BITS, (1 << LABEL_BITS * min(operand.size, most)) - 1
        return lambda _: labels[index] and labels[index] >> shift & mask

    def _writer(self, operand: Operand) -> _Writer:
        if not isinstance(operand, Register):
            return self._to_memory
        if operand.full not in self._index:
            return lambda record, value: None
        labels, index, shift = self._labels, self._index[operand.full], operand.shift // 8 * LABEL_BITS
        # Writing one or two bytes of a register leaves the rest; writing more clears it.
        kept = ~((1 << LABEL_BITS * operand.size) - 1 << shift) if operand.size < 4 else 0

        def partly(_: Record, value: int) -> None:
            labels[index] = labels[index] & kept | value << shift

        def wholly(_: Record, value: int) -> None:
            labels[index] = value

        return partly if kept else wholly

    def _to_memory(self, record: Record, labels: int) -> None:
        for address, data, kind in record.writes[:1]:
            if data:
                self.store(record, address, len(data), labels, kind == STORED)


def _size(operand: Operand) -> int:
    return 0 if isinstance(operand, int) else operand.size


def _if_changed(position: int, action: Action) -> Action:
    return lambda before, record: (
        action(before, record) if before[position] != record.registers[position] else None
    )
