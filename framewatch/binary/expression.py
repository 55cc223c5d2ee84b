"""Parse and evaluate DWARF location expressions (DWARF 5, sections 2.5 and 2.6)."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from framewatch.abi import Abi
from framewatch.binary.pyelftools import DWARFExprParser, DWARFStructs
from framewatch.binary.types import Expression

MAX_OPERATIONS = 1000
MAX_PIECE = 1 << 20


class Unavailable(Exception):
    """An expression has no answer. Its one argument is the key of the reason."""


class InMemory(NamedTuple):
    address: int


class InRegister(NamedTuple):
    name: str


class Computed(NamedTuple):
    data: bytes


class InPieces(NamedTuple):
    pieces: tuple[tuple[InMemory | InRegister | Computed | None, int], ...]


Place = InMemory | InRegister | Computed | InPieces


class Machine(Protocol):
    """What an expression may ask of one frame. Each method may raise `Unavailable`."""

    abi: Abi
    bias: int

    def register(self, name: str) -> int: ...
    def entry_register(self, name: str) -> int: ...
    def load(self, address: int, size: int) -> bytes: ...
    def cfa(self) -> int: ...
    def frame_base(self) -> int: ...


def _divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_UNSIGNED: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "plus": operator.add,
    "minus": operator.sub,
    "mul": operator.mul,
    "mod": operator.mod,
    "shl": lambda a, b: a << min(b, 64),
    "shr": lambda a, b: a >> min(b, 64),
}
_SIGNED: dict[str, Callable[[int, int], int]] = {
    "div": _divide,
    "shra": lambda a, b: a >> (b if 0 <= b < 64 else 64),
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}
_UNARY: dict[str, Callable[[int], int]] = {"neg": operator.neg, "not": operator.invert, "abs": abs}
_SHUFFLES = {"dup": (1, (0, 0)), "drop": (1, ()), "over": (2, (0, 1, 0)), "swap": (2, (1, 0))}
_SHUFFLES["rot"] = (3, (2, 0, 1))
_NUMBERED = re.compile(r"DW_OP_(?:GNU_)?(?:(lit|reg|breg)(\d+)|(.*))")


_parser = lru_cache(maxsize=8)(DWARFExprParser)


def structs(abi: Abi) -> Any:
    """pyelftools' description of the encodings, for what lies in no compilation unit."""
    return DWARFStructs(little_endian=True, dwarf_format=32, address_size=abi.word)


def parsed(code: list[int], encodings: Any) -> Expression:
    """One that is damaged, or that pyelftools does not know, becomes an operation that nothing supports."""
    try:
        return tuple(_parser(encodings).parse_expr(code))
    except Exception:
        return (None,)


def locate(expression: Expression, machine: Machine) -> Place:
    if not expression:
        raise Unavailable("absent.optimised")
    try:
        return _Evaluation(machine).run(expression)
    except IndexError, ZeroDivisionError, AttributeError, ValueError:
        raise Unavailable("absent.unsupported") from None


def number(expression: Expression, machine: Machine) -> int:
    """The result of an expression that gives a value, such as a frame base or an array's bound."""
    match locate(expression, machine):
        case InMemory(value):
            return value
        case InRegister(name):
            return machine.register(name)
        case Computed(data):
            return int.from_bytes(data, "little")
    raise Unavailable("absent.unsupported")


class _Evaluation:
    def __init__(self, machine: Machine) -> None:
        self.machine, self.abi = machine, machine.abi
        self.stack: list[int] = []
        self.place: InRegister | Computed | None = None
        self.pieces: list[tuple[InMemory | InRegister | Computed | None, int]] = []

    def run(self, expression: Expression) -> Place:
        position = 0
        for _ in range(MAX_OPERATIONS):
            if position == len(expression):
                return InPieces(tuple(self.pieces)) if self.pieces else self.place or InMemory(self.stack[-1])
            operation = expression[position]
            name, arguments = _split(operation)
            position += 1
            if name not in ("skip", "bra"):
                self.perform(name, arguments)
            elif name == "skip" or self.stack.pop():
                goal = operation.offset + 3 + arguments[0]
                position = next(
                    (n for n, each in enumerate(expression) if each.offset >= goal), len(expression)
                )
        raise Unavailable("absent.unsupported")

    def perform(self, name: str, arguments: list[Any]) -> None:
        stack, abi = self.stack, self.abi
        if name in _SHUFFLES:
            taken, order = _SHUFFLES[name]
            top = [stack.pop() for _ in range(taken)][::-1]
            stack += [top[n] for n in order]
        elif name in ("reg", "regx"):
            self.place = InRegister(abi.dwarf_registers[arguments[0]])
        elif name == "stack_value":
            self.place = Computed(stack[-1].to_bytes(abi.word, "little"))
        elif name == "implicit_value":
            self.place = Computed(bytes(arguments[0]))
        elif name == "piece" and arguments[0] <= MAX_PIECE:
            self.pieces.append((self.place or (InMemory(stack.pop()) if stack else None), arguments[0]))
            self.place = None
        elif name not in ("nop", "uninit"):
            stack.append(self.value(name, arguments) & abi.mask)

    def value(self, name: str, arguments: list[Any]) -> int:
        stack, abi, machine = self.stack, self.abi, self.machine
        if name in _UNSIGNED:
            right = stack.pop()
            return _UNSIGNED[name](stack.pop(), right)
        if name in _SIGNED:
            right = abi.signed(stack.pop())
            return _SIGNED[name](abi.signed(stack.pop()), right)
        if name in _UNARY:
            return _UNARY[name](abi.signed(stack.pop()))
        match name, arguments:
            case "fbreg", [int(offset)]:
                return machine.frame_base() + offset
            case "breg" | "bregx", [int(register), int(offset)]:
                return machine.register(abi.dwarf_registers[register]) + offset
            case "call_frame_cfa", []:
                return machine.cfa()
            case "addr", [int(address)]:
                return address + machine.bias
            case "plus_uconst", [int(addend)]:
                return stack.pop() + addend
            case "pick", [int(depth)]:
                return stack[-1 - depth]
            case "deref" | "deref_size", _ if 0 < (size := [*arguments, abi.word][0]) <= abi.word:
                return int.from_bytes(machine.load(stack.pop(), size), "little")
            case "entry_value", [[inner]] if _split(inner)[0] in ("reg", "regx"):
                return machine.entry_register(abi.dwarf_registers[_split(inner)[1][0]])
            case _, [int(constant)] if re.fullmatch(r"lit|const\d?[su]", name):
                return constant
            case "addrx" | "form_tls_address" | "push_tls_address", _:
                raise Unavailable("absent.static")
            case "implicit_pointer" | "parameter_ref", _:
                raise Unavailable("absent.optimised")
        raise Unavailable("absent.unsupported")


def _split(operation: Any) -> tuple[str, list[Any]]:
    """An operation's name and arguments; the number in `breg5` becomes its first argument."""
    match = _NUMBERED.fullmatch(operation.op_name)
    if match is None:
        raise ValueError(operation.op_name)
    return (match[1], [int(match[2]), *operation.args]) if match[1] else (match[3], operation.args)
