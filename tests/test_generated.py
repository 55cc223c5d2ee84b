"""Frames agree with what generated programs print about themselves."""

import pytest

from tests.builds import Build, sample
from tests.generator import generate
from tests.truth import check_build, compare, says

SLICE = list(enumerate(sample(24, seed=0), start=100))


@pytest.mark.parametrize("seed", range(6))
def test_every_variable_is_where_and_what_the_program_says(traced, bits, seed):
    counts = compare(traced(generate(seed)), Build(bits))
    assert counts["values"] > 20 and counts["addresses"] > 10
    assert counts["absent variables"] == 0


@pytest.mark.parametrize(("seed", "how"), SLICE, ids=str)
def test_any_build_has_the_true_chain_and_no_wrong_value(tmp_path, seed, how):
    counts = check_build(seed, how, tmp_path)
    assert counts["return slots"] > counts["call chains"] > 0


def test_a_seed_always_gives_the_same_program():
    assert generate(1) == generate(1) != generate(2)


@pytest.mark.parametrize(
    ("shown", "true", "agrees"),
    [
        ("3.0", "3", True),
        ("GREEN", "5", True),
        ("{x = 1, …}", "{x = 1, y = 2}", True),
        ("12", "1", False),
        ("-1", "1", False),
        ("0.10000000149", "0.1", False),
        ("18446744073709551614", "18446744073709551615", False),
        ("{x = 1}", "{x = 1, y = 2}", False),
        ('"ab"', '"abc"', False),
        ("", "0", False),
    ],
)
def test_the_comparer_forgives_notation_and_nothing_else(shown, true, agrees):
    assert says(shown, true) == agrees


def test_a_block_may_share_its_room_with_a_variable_that_is_declared_after_it(tmp_path):
    counts = check_build(159, Build(32, frame_pointer=False, canary=True, linking="pie"), tmp_path)
    assert counts["absent variables"] == 0


@pytest.mark.parametrize(
    ("seed", "how"),
    [
        (616, Build(64, "clang", "-Os", frame_pointer=False, endbr=True, linking="static", symbols="dwarf4")),
        (806, Build(32, "clang", "-O2", linking="pie", symbols="dwarf4")),
    ],
    ids=["address for value", "reused slot"],
)
def test_what_clang_gets_wrong_of_a_spill_is_not_shown(tmp_path, seed, how):
    assert check_build(seed, how, tmp_path)["values"] > 0
