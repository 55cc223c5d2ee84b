"""The raw facts of a run. These are the trace file's format: add fields at the end, with defaults."""

from msgspec import Struct

from framewatch.abi import Registers
from framewatch.binary.program import Mapping
from framewatch.phrase import Phrase

# How a write is known.
STORED = 0
"""By the program's own instruction, on a stack."""
ELSEWHERE = 1
"""By the program's own instruction, off the stack."""
LIBRARY = 2
"""By a library call or the kernel, in a live frame."""
SCRATCH = 3
"""By a library call or the kernel, below the stack pointer."""
FOUND = 4
"""Not a write: bytes that were there when we first looked."""
LENT = 5
"""Not a write: a library function had this address, and may have stored the value that was there."""
WITHHELD = 6
"""Bytes of the environment, which a saved trace replaces with zeros."""

Write = tuple[int, bytes, int]
"""Address, the bytes read back, and one of the kinds above."""

# How a frame began.
CALLED, JUMPED, RETURNED_INTO, CALLED_BACK, IN_LIBRARY = range(5)

SYSCALL = "syscall:"
"""Starts the name of a `LibraryCall` that is a system call."""

MAX_STEPS = 60_000_000
MAX_SITES = (1 << 19) - 2
"""Distinct instructions in one run. With `MAX_STEPS`, this lets one 64-bit word say who wrote a byte."""


class Fact(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Base of the immutable facts."""


class Site(Fact, frozen=True):
    """One instruction that ran. Sites are numbered from 1 in the order that they first ran."""

    address: int
    code: bytes
    restores_sp: bool = False


class Piece(Fact, frozen=True):
    """Room that one instruction made on the stack."""

    address: int
    size: int
    pc: int
    step: int
    pushed: bytes = b""


class Entry(Fact, frozen=True):
    """A frame begins."""

    kind: int
    function: int
    return_slot: int
    return_address: int | None
    """None for the kernel's frame under a signal handler that interrupted the program's own code."""
    name: str | None = None
    """Of a library function, or of the signal that a handler was entered for."""
    interrupted_sp: int | None = None
    registers: Registers | None = None
    """Given, with `pieces`, for the frames that were already live when the trace began."""
    pieces: tuple[Piece, ...] = ()


class LibraryCall(Fact, frozen=True):
    """What a step did outside the program's own code. `name` is `syscall:NAME` for a system call."""

    name: str
    arguments: tuple[int, ...] = ()
    returned: bool = True
    wrote: tuple[tuple[int, int], ...] = ()
    """(address, size) of what the function is known to write, on the stack or off it."""
    consumed: tuple[int, int] | None = None
    """The offsets in standard input from which and up to which it took bytes."""


class InputPlace(Fact, frozen=True):
    source: str
    """`stdin`, `argv[N]` or `env:NAME`."""
    offset: int
    others: tuple[int, ...] = ()
    """Further offsets that fit as well, where it is ambiguous."""


class Finding(Fact, frozen=True):
    """Something that went wrong, at the step where it did."""

    kind: str
    function: str | None
    text: Phrase
    slot_kind: str | None = None
    slot_name: str | None = None
    address: int | None = None
    size: int = 0
    old: bytes | None = None
    new: bytes | None = None
    writer: str | None = None
    input: InputPlace | None = None


class Record(Struct, array_like=True, omit_defaults=True, gc=False):
    """One step: how the state after it differs from the state before."""

    site: int
    """0 where no instruction of the program's led here."""
    registers: Registers
    writes: tuple[Write, ...] = ()
    dropped: int = 0
    entered: tuple[Entry, ...] = ()
    floats: bytes | None = None
    """st0 in 10 bytes, then the low 8 bytes of each xmm register."""
    library: LibraryCall | None = None
    samples: tuple[tuple[int, bytes], ...] | None = None
    """All that is now known of memory off the stack."""
    mappings: tuple[Mapping, ...] | None = None
    findings: tuple[Finding, ...] = ()
    inputs: tuple[tuple[int, int, InputPlace], ...] = ()
    """(address, size, where from) for the written bytes that came from the input."""


class Loaded(Fact, frozen=True):
    """A file of the user's own, with the source that belongs to it."""

    name: str
    bias: int
    data: bytes
    demangled: dict[str, str] = {}
    sources: dict[str, list[str]] = {}


class Variable(Fact, frozen=True):
    """One string of the environment, `NAME=value`. A saved trace withholds `text` unless it was asked for."""

    address: int
    size: int
    text: bytes | None
    named: bool = False
    """Whether the user gave it with --env."""


class Learned(Struct, array_like=True, omit_defaults=True):
    """What the steps that follow refer to."""

    sites: list[Site] = []
    modules: list[Loaded] = []
    names: dict[int, str] = {}
    variables: list[Variable] = []
    """Of the environment, withheld at the start and since asked for by name."""


class Start(Fact, frozen=True):
    bits: int
    program: str
    commands: tuple[str, ...]
    """That built it."""
    arguments: tuple[tuple[int, bytes], ...]
    """The address and bytes of each, the program's name first."""
    environment: tuple[Variable, ...]
    main: int | None
    """The address of `main`, with or without its symbol."""


class Output(Fact, frozen=True):
    step: int
    stream: str
    data: bytes


class Input(Fact, frozen=True):
    """Bytes that the process read from standard input. It comes before its step."""

    step: int
    data: bytes


class Note(Fact, frozen=True):
    """A remark on the run as a whole."""

    step: int
    text: Phrase


class End(Fact, frozen=True):
    reason: str
    """exit, signal, returned, exec, limit or unfinished."""
    steps: int
    exit_code: int | None = None
    signal: str | None = None
    pc: int | None = None
    fault_address: int | None = None
    path: str | None = None
    """Of the program that `exec` ran."""
    library: str | None = None
    """The library call during which it ended."""
    findings: tuple[Finding, ...] = ()


Event = Start | Learned | Record | Output | Input | Note | End
