"""Recognise input by its content, where a library moved it in a way that we cannot follow."""

import re
from collections import deque
from itertools import islice

from framewatch.analysis.overwrites.shadow import LABEL_BITS, STDIN, Sources, counting, part

_SHORTEST = 4
"""Fewer bytes would too often match by chance."""
_REMEMBERED, _MOST_OFFSETS = 16, 8
_LONGEST = 1 << 16


class Matcher:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._recent: deque[tuple[int, bytes]] = deque(maxlen=_REMEMBERED)
        """The first label and the text of each piece of input that the program has lately dealt with."""

    def consumed(self, first: int, last: int) -> None:
        self.handled(STDIN + first, last - first)

    def handled(self, label: int, size: int = _LONGEST) -> None:
        whole = self._sources.text(label, min(size, _LONGEST))
        text = whole.strip()
        if len(text) >= _SHORTEST and (piece := (label + whole.index(text), text)) not in self._recent:
            self._recent.append(piece)

    def labels(self, data: bytes) -> int:
        """For the longest piece that lies in these bytes, or else for the pieces that they lie in."""
        whole = [text for _, text in self._recent if text in data]
        text = max(whole, key=len, default=data.rstrip(b"\0\n"))
        if len(text) < _SHORTEST:
            return 0
        fits = [label for label, piece in reversed(self._recent) if piece == text] or [
            label + match.start()
            for label, piece in reversed(self._recent)
            if text in piece
            for match in islice(re.finditer(b"(?=%s)" % re.escape(text), piece), _MOST_OFFSETS)
        ]
        if not fits:
            return 0
        places = [self._sources.place(label) for label in fits]
        offsets = [each.offset for each in places if each.source == places[0].source][:_MOST_OFFSETS]
        found = (
            counting(fits[0], len(text))
            if len(offsets) == 1
            else self._sources.add(places[0].source, text, offsets)
        )
        return part(found << LABEL_BITS * data.index(text), 0, len(data))
