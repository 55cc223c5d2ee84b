"""Something to say, before it is put into a language."""

from collections.abc import Callable
from typing import ClassVar

from msgspec import Struct


class Phrase(Struct, frozen=True, array_like=True):
    """A key of the wording tables, and the values for its numbered gaps."""

    key: str
    values: tuple[str | int | Phrase, ...] = ()
    english: ClassVar[Callable[[Phrase], str]] = repr
    """The wording tables, which lie above this module, put themselves here."""

    def __str__(self) -> str:
        return Phrase.english(self)


Words = str | int | Phrase


def phrase(key: str, *values: Words) -> Phrase:
    return Phrase(key, values)


def listed(items: list[Words], joint: str = "list") -> Words:
    """Several items as one; `joint` is the key of the wording that joins two."""
    if len(items) <= 1:
        return items[0] if items else ""
    return phrase(joint, items[0], listed(items[1:], joint))
