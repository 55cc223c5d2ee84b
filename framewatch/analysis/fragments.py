"""Find pieces of secret strings in other bytes."""

import re
from collections.abc import Callable, Iterable, Iterator

WINDOW = 8
"""A shorter match would too often be chance. A string that is shorter itself must match whole."""
_SHORTEST = 4
_FILLER = 2
"""A match of no more different bytes than this, such as a row of zeros, is chance too."""


class Fragments:
    def __init__(self, secrets: Iterable[bytes], is_public: Callable[[bytes], bool]) -> None:
        """`is_public` tells of a fragment whether the trace gives it away by right, as it does the input."""
        texts = [text for text in secrets if len(text) >= _SHORTEST]
        self._is_public = is_public
        self._windows = {text[n : n + WINDOW] for text in texts for n in range(len(text) - WINDOW + 1)}
        self._short = [text for text in texts if len(text) < WINDOW]
        alphabet = re.escape(bytes(set(b"".join(texts)) or b"="))
        self._runs = re.compile(b"[%s]{%d,}" % (alphabet, _SHORTEST if self._short else WINDOW))
        self._confirmed: set[bytes] = set()

    def spans(self, data: bytes) -> list[tuple[int, int]]:
        """The start and end of each, in order and joined where they touch."""
        joined: list[tuple[int, int]] = []
        for start, end in sorted(span for run in self._runs.finditer(data) for span in self._within(run)):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            else:
                joined.append((start, end))
        return [(start, end) for start, end in joined if len(set(data[start:end])) > _FILLER]

    def forget_verdicts(self) -> None:
        """Call it when more has become public."""
        self._confirmed.clear()

    def _within(self, run: re.Match[bytes]) -> Iterator[tuple[int, int]]:
        text, offset, windows = run[0], run.start(), self._windows
        for n in range(len(text) - WINDOW + 1):
            if text[n : n + WINDOW] in windows and self._is_secret(text[n : n + WINDOW]):
                yield offset + n, offset + n + WINDOW
        for short in self._short if b"=" in text else ():
            if short in text and self._is_secret(short):
                yield from (
                    (offset + m.start(), offset + m.end()) for m in re.finditer(re.escape(short), text)
                )

    def _is_secret(self, fragment: bytes) -> bool:
        if fragment not in self._confirmed:
            if self._is_public(fragment):
                self._windows.discard(fragment)
                return False
            self._confirmed.add(fragment)
        return True
