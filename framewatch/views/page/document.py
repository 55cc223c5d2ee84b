"""One HTML file that holds a run, with its styles and its script."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from functools import partial

import msgspec

from framewatch.views.lines import Look, printable
from framewatch.views.page.excerpt import Excerpt
from framewatch.views.page.packing import packed
from framewatch.views.page.rows import LINE
from framewatch.views.page.scene import GUTTER
from framewatch.views.page.templates import filled
from framewatch.views.wording import word

_STYLES = ("theme.css", "page.css", "code.css", "stack.css", "phone.css")
_SCRIPTS = ("elements.js", "recording.js", "stack.js", "code.js", "timeline.js", "player.js", "controls.js")
_PLAIN_BYTES = 200_000
"""Less data than this stays readable in the file, and needs no decompressor in the browser."""


def page(excerpts: Sequence[Excerpt], look: Look) -> str:
    """There is an excerpt for each width."""
    runs = [packed(excerpt, look) for excerpt in excerpts]
    encoded = msgspec.json.encode(runs)
    small = len(encoded) < _PLAIN_BYTES
    style = "".join(filled(name, line=LINE, gutter=GUTTER) for name in _STYLES)
    script = "".join(map(filled, _SCRIPTS))
    return filled(
        "page.html",
        look=look,
        word=partial(_word, look.lang),
        program=printable(excerpts[0].start.program),
        widths=[excerpt.start.bits for excerpt in excerpts],
        runs=msgspec.to_builtins(runs) if small else base64.b64encode(zlib.compress(encoded, 9)).decode(),
        gutter=GUTTER,
        style=style,
        script=script,
        digest=_digest,
    )


def _word(lang: str, key: str, *values: str | int) -> str:
    return word(key, lang, *values)


def _digest(text: str) -> str:
    """By which the Content-Security-Policy allows our own style and script, and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
