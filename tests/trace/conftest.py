"""Short segments, so that a short run has many."""

import pytest

from framewatch.trace import writer


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    monkeypatch.setattr(writer, "SEGMENT_STEPS", 16)
