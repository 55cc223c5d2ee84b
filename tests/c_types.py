"""The C types that generated programs use: how to declare one, make up a value of it, and print that."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from string import ascii_letters

ENUMERATORS = {"RED": 0, "GREEN": 5, "BLUE": -3}
LONGEST_PRINTED_ARRAY = 4


@dataclass(frozen=True)
class Type:
    """In `declarator` and `operands`, `@` stands for the variable. An empty `format` leaves only bytes."""

    declarator: str
    value: Callable[[Random], str]
    format: str
    operands: tuple[str, ...] = ("@",)
    aggregate: bool = False
    definition: str = ""

    def declare(self, name):
        return self.declarator.replace("@", name)


def integer(name, format_):
    # Mixing in the volatile `level` keeps the value from the optimiser, and varies it in a recursion.
    return Type(f"{name} @", lambda rng: f"({name})({rng.getrandbits(64):#x}ULL ^ level)", format_)


def real(name, suffix, format_):
    # With at most six digits, %g prints the shortest decimal.
    return Type(f"{name} @", lambda rng: f"{rng.randint(-99999, 99999) / 100}{suffix}", format_)


def pointer(declarator, value):
    return Type(declarator, value, "0x%lx", ("(unsigned long)@",))


def word(rng, longest):
    return '"' + "".join(rng.choices(ascii_letters, k=rng.randint(1, longest))) + '"'


INT = integer("int", "%d")
BYTES = [integer("signed char", "%d"), integer("unsigned char", "%d")]
CHAR = Type("char @", lambda rng: f"'{rng.choice(ascii_letters)}'", "%d '%c'", ("@", "@"))
NUMBERS = [
    INT,
    integer("unsigned", "%u"),
    integer("short", "%d"),
    integer("unsigned short", "%d"),
    integer("long", "%ld"),
    integer("unsigned long", "%lu"),
    integer("long long", "%lld"),
    integer("unsigned long long", "%llu"),
    real("float", "f", "%g"),
    real("double", "", "%g"),
]
INT_POINTER = pointer("int *@", lambda rng: rng.choice(["&global", "0"]))
ENUM = Type(
    "enum colour @",
    lambda rng: rng.choice(list(ENUMERATORS)),
    "%d",
    definition="enum colour { " + ", ".join(f"{name} = {n}" for name, n in ENUMERATORS.items()) + " };",
)
SCALARS = [
    *NUMBERS,
    *BYTES,
    CHAR,
    ENUM,
    INT_POINTER,
    pointer("const char *@", lambda rng: word(rng, 12)),
    real("long double", "L", "%Lg"),
    Type("_Bool @", lambda rng: rng.choice("01"), "%d"),
]


def braces(parts):
    return "{" + ", ".join(parts) + "}"


def string(rng):
    size = rng.randint(2, 24)
    return Type(f"char @[{size}]", lambda rng: word(rng, size - 1), '\\"%s\\"', aggregate=True)


def array(rng, lengths=(1, 2, 3, 4, 9, 40)):
    element, length = rng.choice(NUMBERS), rng.choice(lengths)
    printed = range(length if length <= LONGEST_PRINTED_ARRAY else 0)
    return Type(
        element.declare(f"@[{length}]"),
        lambda rng: braces(element.value(rng) for _ in range(min(length, LONGEST_PRINTED_ARRAY))),
        braces(element.format for _ in printed) if printed else "",
        tuple(f"@[{index}]" for index in printed),
        aggregate=True,
    )


def struct(rng, tag, nested=()):
    choices = [*NUMBERS, *BYTES, CHAR, INT_POINTER, array(rng, (2, 3)), *nested]
    members = dict(zip("wxyz", rng.choices(choices, k=rng.randint(1, 4)), strict=False))
    fields = " ".join(f"{type_.declare(name)};" for name, type_ in members.items())
    return Type(
        f"struct {tag} @",
        lambda rng: braces(type_.value(rng) for type_ in members.values()),
        braces(f"{name} = {type_.format}" for name, type_ in members.items()),
        tuple(each.replace("@", f"@.{name}") for name, type_ in members.items() for each in type_.operands),
        aggregate=True,
        definition=f"struct {tag} {{ {fields} }};",
    )


def union(rng, tag):
    """Its first member is its widest, so that an initialiser sets every byte."""
    widest = integer("long long", "%lld")
    return Type(
        f"union {tag} @",
        lambda rng: braces([widest.value(rng)]),
        "",
        (),
        aggregate=True,
        definition=f"union {tag} {{ long long whole; {rng.choice(NUMBERS).declare('part')}; }};",
    )
