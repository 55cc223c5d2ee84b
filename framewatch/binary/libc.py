"""What the C library's functions do with their arguments.

Comparing memory shows which bytes a call changed, but not those that it wrote with the value they had.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from framewatch.binary.types import Type

ReadText = Callable[[int], bytes | None]
"""The C string at an address, without its NUL; None where it was not recorded."""


class Effect(NamedTuple):
    """Numbers are positions among the arguments."""

    destination: int
    extent: str
    """How much it writes: `text`, `appended`, `limit`, `result`, `printed`, or a number of bytes."""
    limit: tuple[int, ...] = ()
    """The arguments whose product is the most that it may write."""
    source: int | None = None


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


EFFECTS = {
    "read": Effect(1, "result", (2,)),
    "pread": Effect(1, "result", (2,)),
    "recv": Effect(1, "result", (2,)),
    "recvfrom": Effect(1, "result", (2,)),
    "readlink": Effect(1, "result", (2,)),
    "fread": Effect(0, "result", (1, 2)),
    "getrandom": Effect(0, "result", (1,)),
    "gets": Effect(0, "text"),
    "fgets": Effect(0, "text", (1,)),
    "getcwd": Effect(0, "text", (1,)),
    "strcpy": Effect(0, "text", source=1),
    "stpcpy": Effect(0, "text", source=1),
    "strcat": Effect(0, "appended", source=1),
    "strncat": Effect(0, "appended", (2,), 1),
    "strncpy": Effect(0, "limit", (2,), 1),
    "memcpy": Effect(0, "limit", (2,), 1),
    "mempcpy": Effect(0, "limit", (2,), 1),
    "memmove": Effect(0, "limit", (2,), 1),
    "bcopy": Effect(1, "limit", (2,), 0),
    "memset": Effect(0, "limit", (2,)),
    "bzero": Effect(0, "limit", (1,)),
    "explicit_bzero": Effect(0, "limit", (1,)),
    "sprintf": Effect(0, "printed"),
    "vsprintf": Effect(0, "printed"),
    "snprintf": Effect(0, "printed", (1,)),
    "vsnprintf": Effect(0, "printed", (1,)),
    "strftime": Effect(0, "printed", (1,)),
    "wait": Effect(0, "4"),
    "waitpid": Effect(1, "4"),
    "pipe": Effect(0, "8"),
}
SIGNATURES = dict(
    pair.split("=")
    for pair in [
        "read=ipn",
        "write=ipn",
        "recv=ipni",
        "open=sn",
        "close=i",
        "fread=pnnp",
        "fwrite=pnnp",
        "gets=p",
        "fgets=pip",
        "puts=s",
        "fputs=sp",
        "putchar=i",
        "getchar=",
        "strcpy=ps",
        "strcat=ps",
        "strncpy=psn",
        "strncat=psn",
        "memcpy=ppn",
        "memmove=ppn",
        "memset=pin",
        "strlen=s",
        "strcmp=ss",
        "strncmp=ssn",
        "memcmp=ppn",
        "atoi=s",
        "printf=s.",
        "fprintf=ps.",
        "sprintf=ps.",
        "snprintf=pns.",
        "scanf=s.",
        "sscanf=ss.",
        "fscanf=ps.",
        "malloc=n",
        "calloc=nn",
        "free=p",
        "getenv=s",
        "system=s",
        "exit=i",
        "alarm=n",
        "sleep=n",
        "qsort=pnnp",
        "signal=np",
        "raise=n",
        "longjmp=pi",
    ]
)
"""A letter for each argument: an `int`, another number, a pointer or a string. A dot stands for any more."""
_REAL = _names("sqrt cbrt pow exp log log2 log10 sin cos tan atan atan2 fabs floor ceil round fmod hypot")
_INT = _names("getchar getc fgetc strcmp strncmp memcmp atoi open close scanf fscanf sscanf")
RESULTS = {
    **dict.fromkeys((*_REAL, "atof", "strtod", "difftime", "drand48"), Type("float", "double", 8)),
    **dict.fromkeys((*(name + "f" for name in _REAL), "strtof"), Type("float", "float", 4)),
    **dict.fromkeys(("atoll", "strtoll", "llabs"), Type("signed", "long long", 8)),
    **dict.fromkeys(_INT, Type("signed", "int", 4)),
}
"""Of the functions whose result rax alone would misstate."""
SCANF_FORMAT = {"scanf": 0, "fscanf": 1, "sscanf": 1}
PRINTF_FORMAT = {"printf": 0, "fprintf": 1, "dprintf": 1, "sprintf": 1, "snprintf": 2, "syslog": 1}
ONLY_READ = _names(
    "printf fprintf dprintf puts fputs putchar putc fputc write fwrite fflush strlen strcmp strncmp memcmp"
    " strchr strstr atoi atol malloc calloc free getchar getc fgetc getenv open close alarm signal system"
)
"""Functions that write nothing through their arguments."""
NEVER_RETURN = _names(
    "exit _exit _Exit abort __stack_chk_fail __stack_chk_fail_local __assert_fail longjmp _longjmp siglongjmp"
    " __longjmp_chk __cxa_throw __cxa_rethrow _Unwind_Resume pthread_exit err errx __libc_start_main"
)

_DECORATION = re.compile(r"(?:__isoc\d\d_|_IO_|__(?=\w+_chk$))?(\w+?)(?:_chk|_unlocked|(?<=pread)64)?")
_CONVERSION = re.compile(rb"%(\*?)(\d*)(m?)(hh|ll|[hljztLq]?)(\[\^?\]?[^\]]*\]|.)", re.DOTALL)
_INTEGER_SIZES = {b"hh": 1, b"h": 2, b"": 4, b"ll": 8, b"q": 8, b"j": 8, b"L": 8}


@lru_cache(maxsize=1024)
def usual_name(name: str) -> str:
    """`scanf` for `__isoc99_scanf`, `strcpy` for `__strcpy_chk`."""
    match = _DECORATION.fullmatch(name)
    return match[1] if match else name


def argument_count(name: str) -> int | None:
    """None if it is not known, or may vary."""
    letters = SIGNATURES.get(name, ".")
    return None if "." in letters or name == "open" else len(letters)


def pointer_arguments(name: str) -> tuple[int, ...]:
    """Which of its first three arguments a function that never calls back reads or writes through."""
    letters = SIGNATURES.get(usual_name(name), "") if never_calls_back(name) else ""
    return tuple(n for n, letter in enumerate(letters[:3]) if letter in "ps")


def never_calls_back(name: str) -> bool:
    return usual_name(name) in ONLY_READ or usual_name(name) in EFFECTS


class Conversion(NamedTuple):
    """One field that `scanf` stores."""

    argument: int
    letter: str
    size: int | None
    """None for a string."""
    width: int | None


def conversions(name: str, format_: bytes, word: int) -> list[Conversion]:
    found: list[Conversion] = []
    for skipped, digits, allocates, length, code in _CONVERSION.findall(format_):
        letter, width = chr(code[0]), int(digits[:9]) if digits else None
        if skipped or letter == "%":
            continue
        if allocates or letter == "p":
            size: int | None = word
        elif letter in "s[c":
            size = (width or 1) if letter == "c" else None
        elif letter in "aefgEG":
            size = {b"": 4, b"l": 8}.get(length, 10)
        else:
            size = _INTEGER_SIZES.get(length, word)
        found.append(Conversion(SCANF_FORMAT[name] + 1 + len(found), letter, size, width))
    return found


def allowed(name: str, arguments: Sequence[int]) -> int | None:
    """The most bytes that a call lets this function write; None where nothing limits it."""
    limit = [arguments[n] for n in EFFECTS[usual_name(name)].limit]
    if name.startswith("__") and name.endswith("_chk") and usual_name(name) in ("fgets", "fread"):
        limit = list(arguments[2 : 2 + len(limit)])  # the buffer's true size comes second in these
    return limit[0] * (limit[1] if len(limit) > 1 else 1) if limit else None


def written(
    name: str, arguments: Sequence[int], result: int, word: int, before: ReadText, after: ReadText
) -> list[tuple[int, int]] | None:
    """The (address, size) of what a finished call wrote for its caller; None for an unknown function."""
    usual, status = usual_name(name), ((result & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000

    def text_size(address: int) -> int:
        text = after(address)
        return 0 if text is None else len(text) + 1

    if usual in SCANF_FORMAT:
        format_ = before(arguments[SCANF_FORMAT[usual]])
        if format_ is None:
            return None
        stored = [each for each in conversions(usual, format_, word) if each.letter != "n"][: max(status, 0)]
        places = [(arguments[each.argument], each.size) for each in stored if each.argument < len(arguments)]
        return [(address, size or text_size(address)) for address, size in places]
    if usual not in EFFECTS:
        return None
    effect, limit = EFFECTS[usual], allowed(name, arguments)
    start = arguments[effect.destination]
    match effect.extent:
        case "text":
            size = text_size(start) if result else 0
        case "appended":
            kept = len(before(start) or b"")
            start, size = start + kept, text_size(start) - kept
        case "limit":
            size = limit or 0
        case "result":
            size = status * (arguments[2 if name.endswith("_chk") else 1] if usual == "fread" else 1)
        case "printed":
            size = status + 1 if limit is None else min(status + 1, limit)
        case fixed:
            size = int(fixed) if status >= 0 else 0
    return [(start, size)] if start and size > 0 else []
