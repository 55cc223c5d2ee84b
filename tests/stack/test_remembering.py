"""What a run remembers from step to step never changes what a step shows."""

from random import Random

import pytest
from msgspec.structs import astuple, replace

import framewatch
from framewatch.stack.frames import Stack
from tests.generator import generate


def shown(frames):
    return [
        (
            astuple(replace(frame, slots=())),
            [(replace(each, memory=None), each.bytes) for each in frame.slots],
        )
        for frame in frames
    ]


@pytest.mark.parametrize("flags", ["-w", "-w -O2", "-w -s"])
def test_a_step_equals_one_worked_out_from_nothing_in_any_order(flags, source, bits):
    with framewatch.open(source(generate(7)), bits=bits, cflags=flags, stdin=b"", max_steps=900) as trace:
        truth = []
        for step in trace:
            truth.append(shown(Stack(step.state)))
            assert shown(step.frames) == truth[-1], step.n
        for n in Random(0).choices(range(len(trace)), k=40):
            assert shown(trace[n].frames) == truth[n], n
