"""Read a prediction: a TOML file, or the same as Python objects."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from framewatch import errors
from framewatch.analysis.check import reading
from framewatch.analysis.check.reading import Mistake, shown
from framewatch.analysis.check.statements import READERS, Statement

MAX_MB, MAX_LINE, MAX_CLAIMS = 1, 10_000, 10_000
EVERY, ANY = "every", "any"
_HEADING = re.compile(r"""\s*\[\[\s*["']?expect["']?\s*\]\]""")
_NAME = re.compile(r"[a-zA-Z]\w*")


class Expectation(NamedTuple):
    index: int  # type: ignore[assignment]
    at: str
    hit: int | str
    statements: list[tuple[str, Statement]]
    note: str


class Prediction:
    def __init__(self, document: Mapping[str, Any], name: str, lines: list[str] | None = None) -> None:
        self.name, self._lines = name, lines or []
        self._starts = [n for n, line in enumerate(self._lines) if _HEADING.match(line)]
        with self.placing(None):
            reading.table(document, "a prediction", ("bits", "expect"))
            self.bits = reading.width(document)
            given = document.get("expect", [])
            self._tables = reading.items(
                [given] if isinstance(given, Mapping) else given, "expect", MAX_CLAIMS
            )
        if not self._tables:
            raise errors.BadFile(
                name, "it claims nothing", "Add an [[expect]], or start from `check --write`"
            )

    @classmethod
    def load(cls, path: Path, name: str) -> Prediction:
        with reading.opened(path, name, MAX_MB) as file:
            text = file.read()
        lines = text.split("\n")
        for n, line in enumerate(lines):
            if len(line) > MAX_LINE:  # the time to parse a dotted key grows with the square of its length
                raise errors.BadLine(
                    name, n + 1, f"longer than the limit of {MAX_LINE:,} characters", "Split it"
                )
        try:
            return cls(tomllib.loads(text), name, lines)
        except tomllib.TOMLDecodeError as error:
            what = f"{shown(lines[error.lineno - 1].strip())} is not TOML ({error.msg[:100]})"
            remedy = 'Write KEY = VALUE with plain spaces and quotes, as in "ebp+4" = "ret"'
            raise errors.BadLine(name, error.lineno, what, remedy) from None
        except RecursionError, ValueError:
            what = "its values nest too deeply, or a number is too long"
            raise errors.BadFile(name, what, "A prediction needs at most 4 levels") from None

    @property
    def likely_bits(self) -> int | None:
        """By the registers that it names."""
        parts = [
            each.get(key)
            for each in self._tables
            if isinstance(each, Mapping)
            for key in ("stack", "registers")
        ]
        keys = (key for part in parts if isinstance(part, Mapping) for key in part if isinstance(key, str))
        return reading.width_by_names(name for key in keys for name in _NAME.findall(key))

    def expectations(self, bits: int) -> list[Expectation]:
        found = []
        for index, given in enumerate(self._tables):
            with self.placing(index):
                found.append(_expectation(index, given, bits))
        if sum(len(each.statements) for each in found) > MAX_CLAIMS:
            raise errors.BadFile(
                self.name, f"it makes more than the limit of {MAX_CLAIMS:,} claims", "Split it"
            )
        return found

    @contextmanager
    def placing(self, index: int | None) -> Iterator[None]:
        """Give a mistake in this `[[expect]]` its place in the file."""
        try:
            yield
        except Mistake as mistake:
            raise mistake.at(self.name, self.line_of(index, mistake.key)) from None

    def line_of(self, index: int | None, key: object = None) -> int:
        """TOML parsers keep no positions, so look for the key. Python objects count by `[[expect]]`."""
        if not self._lines:
            return (index or 0) + 1
        first, end = 0, len(self._lines)
        if index is not None and index < len(self._starts):
            first, end = (*self._starts[index : index + 2], end)[:2]
        if isinstance(key, str):
            word = re.compile(rf"[^#]*?(?<![\w+-]){re.escape(key[:MAX_LINE])}(?!\w)")
            first = next((n for n in range(first, end) if word.match(self._lines[n])), first)
        return first + 1


def _expectation(index: int, given: object, bits: int) -> Expectation:
    known = reading.table(given, "[[expect]]", ("at", "hit", "note", *READERS))
    if "at" not in known:
        raise Mistake("this [[expect]] does not say where", 'Add a line such as at = "main:ready"')
    hit = known.get("hit", 1)
    if hit not in (EVERY, ANY) and (type(hit) is not int or not 0 < hit < 1 << 64):
        raise Mistake(f"hit cannot be {shown(hit)}", f'Give a number from 1 up, "{EVERY}" or "{ANY}"', "hit")
    statements = [each for key in known if key in READERS for each in READERS[key](known[key], bits)]
    if not statements:
        raise Mistake("this [[expect]] claims nothing", "Give it one of " + ", ".join(READERS))
    return Expectation(index, reading.text(known["at"], "at"), hit, statements, reading.note(known))
