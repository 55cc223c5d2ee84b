"""The claims of a prediction, read from the keys and values of one `[[expect]]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from framewatch.abi import ABIS
from framewatch.analysis.check import reading
from framewatch.analysis.check.moments import ENTRY, EXIT, READY
from framewatch.analysis.check.reading import Mistake, near, shown, spelt_number
from framewatch.analysis.notation import DUMMY, Term
from framewatch.binary.instruction import Register
from framewatch.binary.program import offset_name

SYNONYMS = {"padding": DUMMY, "argument": "arg", "temporary": "temp"}
_EARLIER = (ENTRY, READY, EXIT)
_AMOUNT = re.compile(r"([<>]?)([%$]?[^\W\d][\w:.]*|)(?:@(\w+))?([+-]?\w+)?")
_ATT = re.compile(r"([+-]?)(\w*)\((%\w+)\)")
WORD = re.compile(r"[^\W\d][\w$.]*")
_TERM = re.compile(rf"\s*({WORD.pattern})\s*\[\s*(\w+)\s*\]\s*")
_MOST_TERMS = 1000


class Amount(NamedTuple):
    """A number, a register now or at an earlier moment of the same call, or a function; plus an offset."""

    text: str
    offset: int = 0
    register: Register | None = None
    moment: str | None = None
    function: str | None = None
    relation: str = ""
    """`<` or `>`, where equality is not what is claimed."""

    def moved(self, offset: int) -> str:
        """The same register and moment with another offset, as text."""
        name = self.register.name if self.register else ""
        if self.moment:
            name = f"{name}@{self.moment}" if "@" in self.text else self.moment
        return offset_name(name, offset)


class StackValue(NamedTuple):
    place: Amount
    value: Amount


class StackSlot(NamedTuple):
    place: Amount
    word: str


class RegisterValue(NamedTuple):
    register: Register
    value: Amount


class VariableValue(NamedTuple):
    name: str
    value: int | float | str


class FrameLine(NamedTuple):
    terms: tuple[Term, ...]


Statement = StackValue | StackSlot | RegisterValue | VariableValue | FrameLine
Keyed = Iterator[tuple[str, Statement]]
"""Each with the key that it was written under."""


def stack(given: object, bits: int) -> Keyed:
    for key, claimed in reading.table(given, "stack").items():
        place = _place(key, bits)
        for each in reading.items(claimed, key, 2) if claimed and isinstance(claimed, list) else [claimed]:
            if isinstance(each, str) and WORD.fullmatch(word := each.strip().removeprefix("saved ")):
                yield key, StackSlot(place, word)
            else:
                yield key, StackValue(place, _amount(each, key, bits, 8))


def registers(given: object, bits: int) -> Keyed:
    for key, claimed in reading.table(given, "registers").items():
        register = reading.register(key, bits)
        yield key, RegisterValue(register, _amount(claimed, key, bits, register.size, register))


def variables(given: object, _: int) -> Keyed:
    for key, claimed in reading.table(given, "variables").items():
        if not isinstance(claimed, int | float | str) or (
            isinstance(claimed, int) and not reading.fits(claimed, 16)
        ):
            raise Mistake(
                f"{shown(key)} cannot be {shown(claimed)}", "Give a number, or text for an array of char", key
            )
        if set(key) & set(".[*"):
            raise Mistake(
                f"{shown(key)} is not a variable's name", "Claim a member by its place, under stack", key
            )
        yield key, VariableValue(key, claimed)


def frame(given: object, _: int) -> Keyed:
    terms: list[Term] = []
    for part in reading.items(reading.text(given, "frame").split("+"), "frame", _MOST_TERMS):
        found = _TERM.fullmatch(part)
        if not found or not (size := spelt_number(found[2])):
            remedy = 'Give names with sizes in bytes, from low addresses to high: "buf[32] + sfp[4] + ret[4]"'
            raise Mistake(f"{shown(part.strip())} is not a part of a frame", remedy, "frame")
        name = plain_word(found[1])
        joins = name == DUMMY and terms and terms[-1].name == DUMMY
        terms.append(Term(name, size + (terms.pop().size if joins else 0)))
    yield "frame", FrameLine(tuple(terms))


READERS = {"stack": stack, "registers": registers, "variables": variables, "frame": frame}


def plain_word(word: str) -> str:
    """As the line notation has it. Only a variable's name keeps its capitals."""
    lower = word.lower()
    return lower if lower in ("ret", "sfp", "canary", "ret_copy", DUMMY) else SYNONYMS.get(lower, word)


def _place(key: str, bits: int) -> Amount:
    """`ebp-4`, `[ebp - 0x4]` or `-4(%ebp)`."""
    text = "".join(key.split()).strip("[]")
    if att := _ATT.fullmatch(text):
        text = att[3] + (att[1] or "+") + (att[2] or "0")
    found = _parsed(text, key)
    if found is None or found.function is None or found.relation:
        bp = ABIS[bits].registers[ABIS[bits].bp]
        raise Mistake(
            f"{shown(key)} is not a place on the stack", f'Give a register and an offset: "{bp}-4"', key
        )
    try:
        register = reading.register(found.function, bits)
    except Mistake as mistake:
        mistake.key = key
        raise
    return found._replace(text=key.strip() if att else f"[{text}]", register=register, function=None)


def _amount(value: object, key: str, bits: int, size: int, own: Register | None = None) -> Amount:
    if not isinstance(value, str):
        reading.number(value, key, size)
        assert isinstance(value, int)
        return Amount(str(value) if abs(value) < 0x1000 else hex(value), value)
    found = _parsed("".join(value.split()), key)
    if found is None or not reading.fits(found.offset, size):
        remedy = 'Give a number, or a register or function with an offset: "sp+8", "sp@entry-8", "main+15"'
        raise Mistake(f"{key} cannot be {shown(value)}", remedy, key)
    found, name = found._replace(text=value.strip()), found.function
    if own and name in _EARLIER and not found.moment:
        return found._replace(register=own, moment=name, function=None)
    if name and (found.moment or any(name.lstrip("%$").lower() in reading.registers(each) for each in ABIS)):
        return found._replace(register=reading.register(name, bits), function=None)
    return found


def _parsed(text: str, key: str) -> Amount | None:
    """Whatever name it starts with stands in `function`."""
    found = _AMOUNT.fullmatch(text)
    if not found or not (found[2] or (found[4] and not found[3])):
        return None
    if found[3] and found[3] not in _EARLIER:
        what = f"a call has no moment {shown(found[3])}{near(found[3], _EARLIER)}"
        raise Mistake(what, "After @, give " + ", ".join(_EARLIER), key)
    offset = spelt_number(found[4] or "0")
    return None if offset is None else Amount(text, offset, None, found[3], found[2] or None, found[1])
