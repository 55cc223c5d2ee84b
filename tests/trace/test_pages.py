"""Sparse memory behaves as a plain array of bytes does."""

import random

import pytest

from framewatch.trace.pages import Pages


@pytest.mark.parametrize("seed", range(5))
def test_copies_read_back_their_own_writes_and_no_others(seed):
    chance, pairs = random.Random(seed), [(Pages(4), bytearray(240))]
    for _ in range(400):
        pages, model = chance.choice(pairs)
        address, data = chance.randrange(200), chance.randbytes(chance.randrange(40))
        pages.write(address, data)
        model[address : address + len(data)] = data
        if chance.random() < 0.05:
            pairs.append((pages.copy(), model.copy()))
        start, size = chance.randrange(200), chance.randrange(40)
        assert all(pages.read(start, size) == model[start : start + size] for pages, model in pairs)
