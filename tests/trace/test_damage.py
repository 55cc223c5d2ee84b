"""A file that is cut short opens as far as it goes, and a damaged one gets a clear error."""

import random
from compression import zstd
from contextlib import closing, suppress

import pytest

from framewatch import errors
from framewatch.trace import SIGNATURE, chunks
from tests.trace.invented import described, invented, live_states, opened, restored, saved

EVENTS = invented(1, 64, 70)
ODD_VALUES = (-1, 0, 1, 2**31, 2**63, 2**64 - 1, -(2**63), None, b"", "", [], [[]], {})


def read_through(data, folder):
    with closing(opened(data, folder)) as reader:
        for number in range(len(reader.segments)):
            reader.output(number)
        return [described(restored(reader, step)) for step in range(15, reader.steps, 16)], reader.end


def test_a_file_cut_anywhere_opens_up_to_its_last_whole_segment(tmp_path):
    data, states, lengths = saved(EVENTS), live_states(EVENTS), []
    for size in [*range(40), *range(40, len(data), len(data) // 100), len(data) - 1]:
        try:
            found, end = read_through(data[:size], tmp_path)
        except errors.DamagedTrace:
            assert not lengths
            continue
        assert end.reason == "unfinished"
        assert found == [described(state) for state in states[15 : end.steps : 16]]
        lengths.append(end.steps)
    assert lengths == sorted(lengths) and set(lengths) == {16, 32, 48, 64, 70}


def test_a_changed_bit_never_gives_a_different_run(tmp_path):
    data, chance, refused = saved(EVENTS), random.Random(0), 0
    truth = read_through(data, tmp_path)
    for place in [*range(200), *chance.sample(range(len(data)), 100)]:
        changed = bytearray(data)
        changed[place] ^= 1 << chance.randrange(8)
        try:
            assert read_through(changed, tmp_path) == truth
        except errors.DamagedTrace, errors.NewerTrace:
            refused += 1
    assert refused > 250


def with_an_odd_value(value, chance):
    if not isinstance(value, list) or not value or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    n = chance.randrange(len(value))
    return [*value[:n], with_an_odd_value(value[n], chance), *value[n + 1 :]]


def test_nonsense_under_good_checksums_is_read_or_refused(tmp_path):
    (tmp_path / "whole").write_bytes(saved(EVENTS))
    with (tmp_path / "whole").open("rb") as file:
        parts = [(each.kind, chunks.unpack(file, "", each, object)) for each in chunks.scan(file, "")]
    packed, chance, read = [chunks.pack(*part) for part in parts], random.Random(0), 0
    for _ in range(400):
        n = chance.randrange(len(parts))
        odd = chunks.pack(parts[n][0], with_an_odd_value(parts[n][1], chance))
        with suppress(errors.DamagedTrace):
            read_through(b"".join([chunks.HEADING, *packed[:n], odd, *packed[n + 1 :]]), tmp_path)
            read += 1
    assert 0 < read < 400


def test_a_newer_format_is_named(tmp_path):
    with pytest.raises(errors.NewerTrace, match="format 99"):
        opened(SIGNATURE + (99).to_bytes(4, "little"), tmp_path)


def test_a_part_that_would_swell_past_the_limit_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "MAX_CHUNK_MB", 1)
    monkeypatch.delattr(zstd, "decompress")
    with pytest.raises(errors.DamagedTrace, match="over 1 MB"):
        opened(chunks.HEADING + chunks.pack(chunks.START, bytes(2 << 20)), tmp_path)
