"""What a signal would do to the process (signal(7), sigaction(2))."""

import re
import signal

_SI_KERNEL, SI_TIMER = 0x80, -2
_HARMLESS = ("SIGCHLD", "SIGURG", "SIGWINCH", "SIGCONT", "SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU")
"""Ignored by default, or stopping a process that is stopped already."""


def number(name: str) -> int:
    """Of gdb's name for a signal, which is `SIG34` for a real-time one and `?` for SIGSTKFLT."""
    return int(name[3:]) if name[3:].isdigit() else getattr(signal, name, signal.SIGSTKFLT)


def name_of(number: int) -> str:
    return signal.Signals(number).name if number < 32 else f"SIG{number}"


def is_timer(name: str, code: int | None) -> bool:
    return code == SI_TIMER or (code == _SI_KERNEL and name in ("SIGALRM", "SIGVTALRM", "SIGPROF"))


def is_fault(name: str, code: int | None) -> bool:
    """Whether the signal carries the address of a bad access."""
    return name in ("SIGSEGV", "SIGBUS") and code is not None and 0 < code < _SI_KERNEL


def fate(name: str, status: bytes) -> str:
    """`handled`, `ignored` or `dies`, given the process's /proc/PID/status."""
    masks, bit = _masks(status), 1 << (number(name) - 1)
    if masks.get(b"Cgt", 0) & bit:
        return "handled"
    return "ignored" if masks.get(b"Ign", 0) & bit or name in _HARMLESS else "dies"


def mask_that_spares_trap_handler(status: bytes) -> int | None:
    """The signal mask to set, if a step would cost the program its handler for SIGTRAP.

    A trap that arrives while SIGTRAP is blocked, as it is in that handler, makes the kernel reset it.
    """
    masks, bit = _masks(status), 1 << (signal.SIGTRAP - 1)
    return masks[b"Blk"] & ~bit if masks.get(b"Cgt", 0) & masks.get(b"Blk", 0) & bit else None


def _masks(status: bytes) -> dict[bytes, int]:
    return {key: int(mask, 16) for key, mask in re.findall(rb"Sig(Cgt|Ign|Blk):\s*(\w+)", status)}
