"""What differs between i386 and x86-64, as data (System V ABI, i386 and AMD64 supplements)."""

from typing import Literal, NamedTuple

# One value for each of `Abi.registers`. Both widths end alike, so these indexes serve either.
Registers = tuple[int, ...]
AX, CX, DX, SI, DI, PC, FLAGS, SP = range(-8, 0)

STACK_ALIGNMENT = 16


class Abi(NamedTuple):
    bits: int
    word: int
    word_code: Literal["I", "Q"]
    """A word, as `struct`, `array` and `memoryview` name it."""
    mask: int
    registers: tuple[str, ...]
    """In the order of the kernel's `user_regs_struct`."""
    ptrace_layout: str
    """The `struct` format that picks `registers` out of a 64-bit tracer's `user_regs_struct`."""
    shown: tuple[str, ...]
    """The general registers in the order that people read them."""
    dwarf_registers: tuple[str, ...]
    bp: int
    sp: int
    """Positions in `registers`, as an operand holds them. Unlike `SP`, they are not negative."""
    callee_saved: tuple[str, ...]
    argument_registers: tuple[str, ...]
    optional_argument_registers: tuple[str, ...]
    """What `regparm` and `fastcall` may use."""
    float_registers: int
    red_zone: int
    array_alignment: int
    """Of a local array of at least this many bytes."""
    canary_offset: int
    """Where glibc keeps the canary, from the thread's segment base."""
    convention: str
    syscall_registers: tuple[str, ...]
    syscalls: dict[str, int]
    object_format: str

    def index(self, name: str) -> int:  # type: ignore[override]
        return self.registers.index(name)

    def system_call(self, code: bytes) -> tuple[Abi, tuple[str, ...]]:
        """Whose numbers an instruction goes by, and its argument registers. `int 0x80` is always i386's."""
        if code == b"\xcd\x80" and self.bits == 64:
            return I386, tuple("r" + name[1:] for name in I386.syscall_registers)
        return self, self.syscall_registers

    def signed(self, value: int) -> int:
        value &= self.mask
        return value - (self.mask + 1) if value >> (self.bits - 1) else value

    def hex(self, value: int) -> str:
        return f"{value:#010x}" if self.bits == 32 else f"{value:#x}"


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _numbers(text: str) -> dict[str, int]:
    return {name: int(number) for name, number in (pair.split("=") for pair in text.split())}


I386 = Abi(
    bits=32,
    word=4,
    word_code="I",
    mask=0xFFFFFFFF,
    registers=_names("ebp ebx eax ecx edx esi edi eip eflags esp"),
    ptrace_layout="<32x I4x I4x 32x I4x I4x I4x I4x I4x 8x I4x 8x I4x I4x",
    shown=_names("eax ebx ecx edx esi edi ebp esp"),
    dwarf_registers=_names("eax ecx edx ebx esp ebp esi edi eip eflags - st0 - - - - - - - - -")
    + tuple(f"xmm{n}" for n in range(8)),
    bp=0,
    sp=9,
    callee_saved=_names("ebx esi edi ebp"),
    argument_registers=(),
    optional_argument_registers=_names("eax edx ecx"),
    float_registers=8,
    red_zone=0,
    array_alignment=4,
    canary_offset=0x14,
    convention="cdecl",
    syscall_registers=_names("ebx ecx edx esi edi"),
    syscalls=_numbers(
        "exit=1 fork=2 read=3 write=4 open=5 close=6 execve=11 time=13 lseek=19 getpid=20 alarm=27 access=33"
        " brk=45 ioctl=54 munmap=91 writev=146 rt_sigaction=174 rt_sigprocmask=175 mmap=192 stat=195"
        " fstat=197 getuid=199 getdents64=220 exit_group=252 openat=295 newfstatat=300 getrandom=355"
        " statx=383 clock_gettime=403"
    ),
    object_format="elf32",
)

X86_64 = Abi(
    bits=64,
    word=8,
    word_code="Q",
    mask=0xFFFFFFFFFFFFFFFF,
    registers=_names("r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi rip eflags rsp"),
    ptrace_layout="<15Q 8x Q 8x Q Q",
    shown=_names("rax rbx rcx rdx rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rbp rsp"),
    dwarf_registers=_names("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip")
    + tuple(f"xmm{n}" for n in range(16))
    + ("st0",),
    bp=4,
    sp=17,
    callee_saved=_names("rbx r12 r13 r14 r15 rbp"),
    argument_registers=_names("rdi rsi rdx rcx r8 r9"),
    optional_argument_registers=(),
    float_registers=16,
    red_zone=128,
    array_alignment=16,
    canary_offset=0x28,
    convention="System V",
    syscall_registers=_names("rdi rsi rdx r10 r8"),
    syscalls=_numbers(
        "read=0 write=1 open=2 close=3 stat=4 fstat=5 lseek=8 mmap=9 munmap=11 brk=12 rt_sigaction=13"
        " rt_sigprocmask=14 ioctl=16 writev=20 access=21 getpid=39 fork=57 execve=59 exit=60 getuid=102"
        " time=201 getdents64=217 clock_gettime=228 exit_group=231 openat=257 newfstatat=262 getrandom=318"
        " statx=332 alarm=37"
    ),
    object_format="elf64",
)

ABIS = {32: I386, 64: X86_64}
