"""Each move, from every step, against a plain search of all the steps; and what a move costs."""

from collections import namedtuple
from itertools import islice

import pytest

import framewatch
from framewatch.analysis import call_tree, navigation
from framewatch.analysis.navigation import BACK, FORWARD
from framewatch.stack.recorded import recorded
from framewatch.trace import writer

TANGLED = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
jmp_buf home;
int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
void handler(int number) { puts("caught"); }
void leap(int n)
{
    if (!n) longjmp(home, 1);
    leap(n - 1);
}
int main(void)
{
    int numbers[] = {3, 1, 2}, sum = 0;
    for (int i = 0; i < 9; i++) sum += i;
    for (int i = 0; i < 2; i++) sum += fib(3);
    qsort(numbers, 3, sizeof(int), order);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    if (!setjmp(home))
        leap(2);
    return sum;
}
"""
LONG = """
int spin(int n) { while (n--) ; return n; }
int main(void)
{
    int kept = 7;
    for (int i = 0; i < 600; i++) ;
    for (int i = 0; i < 6; i++) spin(100);
    return kept;
}
"""
BUILDS = {
    "plain": {"bits": 64},
    "pie": {"bits": 32, "cflags": "-fpie -pie"},
    "optimised": {"bits": 64, "cflags": "-O2 -fno-inline"},
    "no lines": {"bits": 32, "cflags": "-g0"},
    "from": {"bits": 64, "start": "fib", "hit": 2},
}
Place = namedtuple("Place", "frames line")
"""Each frame is the step at which it began."""


def record(folder, text, segment, **options):
    (folder / "program.c").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writer, "SEGMENT_STEPS", segment)
        return framewatch.open(folder / "program.c", stdin=b"", clean_env=True, **options)


@pytest.fixture(scope="module", params=BUILDS)
def tangled(request, tmp_path_factory):
    """In segments so short that most moves cross several."""
    with record(tmp_path_factory.mktemp("tangled"), TANGLED, 5, **BUILDS[request.param]) as trace:
        line_at = trace.reader.run.program.line_at
        yield trace, [Place([call.step for call in step.state.calls], line_at(step.pc)) for step in trace]


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    with record(tmp_path_factory.mktemp("long"), LONG, 32) as trace:
        yield trace


def search(places, n, direction, stops):
    beyond = range(n + 1, len(places)) if direction == FORWARD else range(n - 1, -1, -1)
    return next(
        (m for m in beyond if stops(places[n], places[m])), (len(places) - 1) * (direction == FORWARD)
    )


def no_deeper(here, there):
    return len(there.frames) <= len(here.frames)


def outside(here, there):
    return there.frames[: len(here.frames)] != here.frames


def off_line(here, there):
    return outside(here, there) or (no_deeper(here, there) and (here.line is None or here.line != there.line))


def off_line_or_deeper(here, there):
    return off_line(here, there) or not no_deeper(here, there)


@pytest.mark.parametrize(
    ("move", "direction", "stops"),
    [
        (navigation.over, FORWARD, no_deeper),
        (navigation.over, BACK, no_deeper),
        (navigation.out, FORWARD, outside),
        (navigation.out, BACK, outside),
        (navigation.line_over, FORWARD, off_line),
        (navigation.line_into, FORWARD, off_line_or_deeper),
    ],
)
def test_a_move_stops_where_a_search_of_every_step_does(tangled, move, direction, stops):
    trace, places = tangled
    steps = range(len(trace))
    assert [move(trace.reader, n, direction) for n in steps] == [
        search(places, n, direction, stops) for n in steps
    ]


def test_stepping_back_by_line_retraces_the_stops_of_stepping_forward(tangled):
    trace, _ = tangled
    stops = [0]
    while stops[-1] < len(trace) - 1:
        stops.append(navigation.line_into(trace.reader, stops[-1], FORWARD))
    back = [navigation.line_into(trace.reader, n, BACK) for n in range(1, len(trace))]
    assert back == [max(stop for stop in stops if stop < n) for n in range(1, len(trace))]


def test_next_goes_back_to_the_start_of_a_line_and_never_into_a_call(tangled):
    trace, places = tangled
    for n in range(1, len(trace)):
        m = navigation.line_over(trace.reader, n, BACK)
        before = search(places, n, BACK, no_deeper)
        assert m <= before and places[m] == places[before]
        assert m == 0 or off_line(places[m], places[search(places, m, BACK, no_deeper)])


def test_the_tree_shows_the_calls_of_the_live_frames_and_no_others(tangled):
    trace, places = tangled
    calls = [
        (n, depth, place.frames[: depth - 1])
        for n, place in enumerate(places)
        for depth, began in enumerate(place.frames, 1)
        if max(began, 0) == n
    ]
    for n, place in enumerate(places):
        behind, ahead = (
            list(call_tree.around(trace.reader, n, len(place.frames), way)) for way in (BACK, FORWARD)
        )
        assert all(node.step <= n for node in behind) and all(node.step > n for node in ahead)
        framed = [node[:2] for node in behind[::-1] + ahead if node.depth <= len(places[node.step].frames)]
        assert framed == [(m, depth) for m, depth, callers in calls if place.frames[: depth - 1] == callers]


@pytest.mark.parametrize("tangled", ["plain"], indirect=True)
def test_the_tree_names_library_calls_and_tells_which_calls_unfold(tangled):
    reader = tangled[0].reader
    found = [
        (node.name, node.library, call_tree.has_callees(reader, node))
        for node in call_tree.around(reader, 0, 1, FORWARD)
    ]
    assert found == [
        ("fib", False, True),
        ("fib", False, True),
        ("qsort", True, True),
        ("signal", True, False),
        ("raise", True, True),
        ("_setjmp", True, False),
        ("leap", False, True),
    ]


@pytest.mark.parametrize("tangled", ["plain"], indirect=True)
def test_a_function_is_found_by_name_or_address_and_the_search_goes_round(tangled):
    trace, _ = tangled
    reader = trace.reader
    first, second, third = (step for step in trace if step.callee == "leap")
    assert call_tree.next_entry(reader, "leap", 0) == first.n
    assert call_tree.next_entry(reader, hex(first.pc), first.n) == second.n
    assert call_tree.next_entry(reader, "leap", third.n) == first.n
    assert trace[call_tree.next_entry(reader, "puts", 0)].library_call == "puts"
    assert call_tree.next_entry(reader, "nothing", 0) is None
    assert call_tree.called(reader)[:5] == ["fib", "handler", "leap", "main", "order"]


def test_the_nearest_finding_is_never_the_step_itself():
    assert [navigation.nearest([3, 8], n, FORWARD) for n in (0, 3, 8)] == [3, 8, None]
    assert [navigation.nearest([3, 8], n, BACK) for n in (3, 8, 9)] == [None, 3, 8]


def test_a_slot_leads_to_its_last_writer(long):
    step = long[-4]
    kept, back = (step.frames[0].slot(name) for name in ("kept", "ret"))
    assert long[navigation.last_write(step.state, kept.address, kept.size)].source.strip() == "int kept = 7;"
    assert navigation.last_write(step.state, back.address, back.size) is None


def test_long_moves_decode_only_the_segments_at_their_ends(long):
    reader, lines, n = long.reader, [], 0
    reader.records.cache_clear()
    while n < len(long) - 1:
        lines.append(n := navigation.line_over(reader, n, FORWARD))
    assert len(reader.segments) > 150 and reader.records.cache_info().misses <= 2 * len(lines)
    assert [reader.run.program.line_at(long[n].pc).number for n in lines[:-1]] == [5, 6, 7, 8, 9]


def test_calls_are_found_and_passed_without_decoding_a_step(long):
    reader = long.reader
    reader.records.cache_clear()
    spins = list(islice(call_tree.around(reader, 0, 1, FORWARD), 10))
    assert [node.name for node in spins] == ["spin"] * 6
    after = navigation.out(reader, spins[0].step, FORWARD)
    assert after == navigation.over(reader, spins[0].step - 1, FORWARD) > spins[0].step + 300
    assert reader.records.cache_info().misses == 0


def test_only_recorded_memory_has_a_value(tmp_path):
    text = """
    #include <stdlib.h>
    #include <string.h>
    int main(int argc, char **argv) { char *heap = malloc(9); const char *constant = "fixed";
        strcpy(heap, argv[1]); return 0; }
    """
    with record(tmp_path, text, 64, arguments=["given"], env={"SEEN": "1"}) as trace:
        step = trace[-3]
        heap, constant = (
            int.from_bytes(step.frames[0].slot(name).bytes, "little") for name in ("heap", "constant")
        )
        assert (
            bytes(recorded(step.state, heap, 5)) == b"given"
            and bytes(recorded(step.state, constant, 5)) == b"fixed"
        )
        assert bytes(recorded(step.state, trace.start.arguments[1][0], 6)) == b"given\0"
        assert bytes(recorded(step.state, step.sp, 32)) == step.state.memory.read(step.sp, 32)
        assert recorded(step.state, trace.start.environment[0].address, 6) == list(b"SEEN=1")
        for unknown in (0, heap + 4096, step.sp - 4096, step.sp - 140):
            assert recorded(step.state, unknown, 8) == [None] * 8
