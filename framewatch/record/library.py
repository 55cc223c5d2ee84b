"""Account for one stay outside the program's own code: what it wrote, and what input it took."""

from collections.abc import Sequence

from framewatch.abi import AX, SP, Abi, Registers
from framewatch.binary import libc
from framewatch.binary.instruction import Instruction
from framewatch.binary.program import Program
from framewatch.record.mirror import Mirror
from framewatch.record.probe import Probe
from framewatch.trace import facts
from framewatch.trace.facts import SYSCALL, LibraryCall, Write

_ARGUMENTS = 12
Bytes = Sequence[tuple[int, bytes]]


def system_call(it: Instruction, before: Registers, abi: Abi) -> tuple[str, tuple[int, ...]]:
    """The name and the arguments of the one that an instruction makes."""
    kernel, names = abi.system_call(it.code)
    wanted = before[AX] & 0xFFFFFFFF
    name = next((name for name, number in kernel.syscalls.items() if number == wanted), wanted)
    return f"{SYSCALL}{name}", tuple(before[abi.index(each)] & kernel.mask for each in names)


class Libraries:
    def __init__(self, program: Program, mirror: Mirror, probe: Probe) -> None:
        self._program, self._abi, self._mirror, self._probe = program, program.abi, mirror, probe
        self._samples: Bytes = ()
        self._earlier: dict[int, bytes | None] = {}
        """The one string that matters as it was before the call."""
        self._fetched = self._stdio_end = self._unread = 0

    def arguments(self, left: Registers) -> tuple[int, ...]:
        """The words that would be a function's first integer arguments, at its entry."""
        abi = self._abi
        in_registers = [left[abi.index(name)] for name in abi.argument_registers]
        stacked = self._mirror.read(left[SP] + abi.word, (_ARGUMENTS - len(in_registers)) * abi.word)
        return (*in_registers, *memoryview(stacked).cast(abi.word_code))

    def take_in(self, call: LibraryCall, live: int, seen: Bytes, samples: Bytes) -> list[Write]:
        """Bring the mirror up to date, and give what has changed. Frames are live from `live` up."""
        usual = libc.usual_name(call.name)
        self._earlier = {}
        if call.arguments and (usual in libc.SCANF_FORMAT or usual in ("strcat", "strncat")):
            address = call.arguments[libc.SCANF_FORMAT.get(usual, 0)]
            self._earlier[address] = self._text(address)
        self._samples = samples
        return self._mirror.take_in(seen, 0, live, facts.LIBRARY)

    def finish(
        self, call: LibraryCall, after: Registers, live: int, writes: list[Write]
    ) -> tuple[tuple[tuple[int, int], ...], list[Write]]:
        """The extents that the function is known to write, and `writes` completed from them."""
        mirror, probe, name = self._mirror, self._probe, call.name.removeprefix(SYSCALL)
        if not call.arguments or not call.returned:
            return (), writes
        wrote = libc.written(name, call.arguments, after[AX], self._abi.word, self._earlier.get, self._text)
        if wrote is None:
            if libc.usual_name(name) not in libc.ONLY_READ:
                lent = {each for each in call.arguments[:6] if live <= each < probe.top}
                writes += [(each, mirror.read(each, 1), facts.LENT) for each in sorted(lent)]
            return (), writes
        for start, size in wrote:
            if live <= start < probe.top:
                end = min(start + size, probe.top)
                writes = [each for each in writes if not start <= each[0] <= each[0] + len(each[1]) <= end]
                writes.append((start, mirror.read(start, end - start), facts.LIBRARY))
        return tuple(wrote), writes

    def consumed(self, name: str, fetched: int, unread: int) -> tuple[int, int] | None:
        """Which input a call took, given how much the process read meanwhile and what stdio has left."""
        start, self._fetched = self._fetched, self._fetched + fetched
        if libc.usual_name(name.removeprefix(SYSCALL)) == "read":
            return (start, self._fetched) if fetched else None
        first = self._stdio_end - self._unread if self._unread or not fetched else start
        self._stdio_end, self._unread = self._fetched if fetched else self._stdio_end, max(unread, 0)
        last = self._stdio_end - self._unread
        return (first, last) if last > first else None

    def _text(self, address: int) -> bytes | None:
        if self._probe.bottom <= address < self._probe.top:
            return self._mirror.text(address, self._probe.top)
        known = (data[address - start :] for start, data in self._samples if 0 <= address - start < len(data))
        text, nul, _ = (self._program.constant(address, 1024) or next(known, b"")).partition(b"\0")
        return text if nul else None
