"""An idealised model's frames: what is wrong with it fails, and what a compiler chose does not."""

import pytest

import framewatch
from framewatch import errors


@pytest.fixture
def textbook(example):
    module = example("textbook_cdecl")
    return module.cdecl_sum(module.Machine())


def causes(report, verdict):
    return {claim.cause for scene in report.scenes for claim in scene.claims if claim.verdict == verdict}


def slots(events, function="SUM"):
    """Each version of this function's frame, by name."""
    frames = (frame for event in events for frame in event["frames"] if frame["function"] == function)
    return [{slot["name"]: slot for slot in frame["slots"]} for frame in frames]


def swap(first, second, key="address"):
    def spoil(events):
        for event in events:
            del event["bp"]
        for frame in slots(events):
            frame[first][key], frame[second][key] = frame[second][key], frame[first][key]

    return spoil


def grow_up(events):
    for frame in slots(events) + slots(events, "main"):
        for slot in frame.values():
            slot["address"], slot["value"] = 0x2000 - slot["address"], None
    for event in events:
        del event["bp"], event["sp"]


def change(name, /, **changes):
    return lambda events: slots(events)[-1][name].update(changes)


def fib(machine, n, first=1):
    machine.call("fib", {"n": n}, [])
    return machine.leave(n if n < 2 else fib(machine, n - first, first) + fib(machine, n - 3 + first, first))


def test_the_textbook_is_right_and_gcc_only_pads(real, textbook):
    report = framewatch.check(real("cdecl_sum", 32), textbook)
    assert (report.holds, causes(report, "choice")) == (True, {"padding"})
    assert not framewatch.check(real("cdecl_sum", 32), textbook, strict=True)


@pytest.mark.parametrize(
    ("name", "bits", "cflags", "chosen"),
    [
        ("cdecl_sum", 64, "", {"word", "register_argument", "red_zone", "padding"}),
        ("cdecl_aligned", 32, "", {"padding", "extra"}),
        ("cdecl_sum", 32, "-fomit-frame-pointer", {"not_kept"}),
        ("cdecl_sum", 32, "-fstack-protector-all", {"extra"}),
        ("cdecl_sum", 64, "-O2", {"inlined", "no_slot"}),
    ],
)
def test_another_build_differs_only_by_the_compilers_choices(real, textbook, name, bits, cflags, chosen):
    report = framewatch.check(real(name, bits, cflags=cflags), textbook)
    report.assert_holds()
    assert chosen <= causes(report, "choice")


@pytest.mark.parametrize(
    ("spoil", "cause", "line"),
    [
        (swap("a", "b"), "argument_order", 2),
        (swap("a", "b", "value"), "value", 2),
        (swap("ret", "sfp"), "return_place", 2),
        (swap("sfp", "c"), "frame_pointer_place", 2),
        (grow_up, "direction", 1),
        (change("c", value=4), "value", 3),
        (change("c", name="d"), "unknown", 3),
        (change("c", size=2), "size", 3),
        (change("sfp", value=0xFFC), "value", 3),
        (change("ret", value="main+1"), "value", 3),
        (change("b", address=0xFEC), "overlap", 3),
        (lambda events: events[2].update(value=4), "result", 3),
        (lambda events: events[1].update(bp=0xFE0), "frame_pointer", 2),
        (lambda events: events[1]["frames"][0].update(function="SUM"), "chain", 2),
        (lambda events: events.insert(1, events[0]), "unreached", 2),
    ],
)
def test_a_wrong_model_fails_with_its_cause(real, textbook, bits, spoil, cause, line):
    spoil(textbook)
    report = framewatch.check(real("cdecl_sum", bits), textbook)
    assert cause in causes(report, "refuted") and report.first_difference.line == line


def test_ret_above_pushed_arguments_is_wrong(real, textbook):
    swap("ret", "b")(textbook)
    assert "return_place" in causes(framewatch.check(real("cdecl_sum", 32), textbook), "refuted")


def test_the_order_of_locals_is_the_compilers(real, example, bits):
    machine = example("textbook_cdecl").Machine()
    machine.call("vuln", {"key": 7}, ["numbers", "buf", "ratio"])
    for slot in machine.events[0]["frames"][0]["slots"][3:]:
        del slot["size"]
    report = framewatch.check(real("buffer", bits), machine.events)
    assert report.holds and "local_order" in causes(report, "choice")


def test_recursion_is_aligned_call_by_call_and_a_repeated_difference_is_told_once(real, example, bits):
    right, wrong = (example("textbook_cdecl").Machine() for _ in range(2))
    fib(right, 4)
    report = framewatch.check(real("fib", bits), right.events)
    report.assert_holds()
    assert len(report.scenes) < 5 < report.counts["choice"]
    for kind in ("call", "return"):
        assert framewatch.check(real("fib", bits), [each for each in right.events if each["event"] == kind])
    fib(wrong, 4, first=2)
    assert framewatch.check(real("fib", bits), wrong.events).first_difference.line == 2
    del right.events[6]
    assert causes(framewatch.check(real("fib", bits), right.events), "refuted") >= {"sequence"}


def test_a_pointer_is_compared_by_what_it_points_at(real, bits):
    def call(first):
        ours = [{"name": "x", "address": 0x200, "value": 1}, {"name": "y", "address": 0x1F0, "value": -9000}]
        given = [{"name": "a", "address": 0x100, "value": first}]
        return {
            "event": "call",
            "frames": [{"function": "main", "slots": ours}, {"function": "swap", "slots": given}],
        }

    assert framewatch.check(real("mixed", bits), [call(0x200)])
    assert not framewatch.check(real("mixed", bits), [call(0x1F0)])


def test_without_debug_information_arguments_are_known_by_their_place(real):
    def call(near, far):
        given = [("far", 24, far), ("near", 16, near), ("ret", 8, "main"), ("sfp", 0, None)]
        made = [{"name": name, "address": address, "value": value} for name, address, value in given]
        return [{"event": "call", "frames": [{"function": "MAX", "slots": made}]}]

    assert framewatch.check(real("max", 64), call(2, 1), strict=True)
    assert not framewatch.check(real("max", 64), call(1, 2))


def test_a_call_into_a_library_is_passed_over_and_a_misspelt_function_is_an_error(real, textbook):
    textbook.insert(2, {"event": "call", "frames": [{"function": "printf"}]})
    assert framewatch.check(real("cdecl_aligned", 32), textbook)
    with pytest.raises(errors.BadFile, match="claims nothing"):
        framewatch.check(real("cdecl_aligned", 32), textbook[2:3])
    textbook[1]["frames"][1]["function"] = "Sum"
    with pytest.raises(errors.BadLine, match=r":2: .*did you mean SUM"):
        framewatch.check(real("cdecl_aligned", 32), textbook)
