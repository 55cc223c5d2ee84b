"""Show a recording's progress, and the program's prompts, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

lazy from framewatch.api.saving import Listener
lazy from framewatch.trace.facts import Note, Output
lazy from framewatch.views.lines import printable
lazy from framewatch.views.wording import say, word

_INTERVAL = 0.2
_ERASE_LINE = "\r\x1b[K"


class _Display:
    """One line of its own, and never while the program has left a line open for an answer."""

    def __init__(self, lang: str) -> None:
        self._lang, self._began = lang, time.monotonic()
        self._due, self._shown, self._open = self._began + _INTERVAL, False, False

    def __call__(self, news: int | Output | Note) -> None:
        if isinstance(news, int):
            if not self._open and sys.stderr.isatty() and (now := time.monotonic()) > self._due:
                self._due, rate = now + _INTERVAL, int(news / (now - self._began))
                self._write(word("progress", self._lang, f"{news:,}", f"{rate:,}"))
                self._shown = True
        elif isinstance(news, Output):
            text = news.data.decode(errors="surrogateescape")
            self._write("\n".join(map(printable, text.split("\n"))))
            self._open = not text.endswith("\n")
        else:
            self.finish()
            self._write(printable(say(news.text, self._lang)) + "\n")

    def finish(self) -> None:
        self._write("\n" * self._open)
        self._open = False

    def _write(self, text: str) -> None:
        sys.stderr.write(_ERASE_LINE * self._shown + text)
        sys.stderr.flush()
        self._shown = False


@contextmanager
def progress(lang: str, always: bool = False) -> Iterator[Listener | None]:
    """A listener for the API. Unless `always`, there is one only where a person is watching."""
    display = _Display(lang)
    try:
        yield display if always or sys.stderr.isatty() else None
    finally:
        display.finish()
