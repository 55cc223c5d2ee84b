"""gdb or the program is killed just after one of gdb's replies, for each reply of a short run in turn."""

import os
import signal
import sys
import time
from contextlib import closing
from itertools import count

import pytest

from framewatch import errors
from framewatch.gdb.mi import Gdb
from framewatch.record import procfs, target
from framewatch.record.launch import Launch
from framewatch.record.options import Options
from framewatch.trace.facts import STORED, Record
from tests.corpus import PLAIN
from tests.record.command import eventually
from tests.recording import events_of

PROGRAM = """
int puts(const char *);
int main(void) { int result = 7; puts("x"); return result; }
"""


@pytest.fixture
def outcomes(build, monkeypatch):
    """The events of an undisturbed run, and the events or the error of each disturbed one."""
    elf, result = build(PROGRAM, 64, *PLAIN), Gdb.result

    def run(victim, stepper, moment):
        replies = count(1)

        def then_kill(gdb, token):
            reply = result(gdb, token)
            if gdb.pid and next(replies) == moment:
                os.kill(getattr(gdb, victim), signal.SIGKILL)
                assert eventually(lambda: procfs.stat_field(gdb.pid, procfs.STATE) in ("Z", ""))
            return reply

        monkeypatch.setattr(Gdb, "result", then_kill)
        try:
            return events_of(elf, 64, stepper=stepper), next(replies)
        except errors.FramewatchError as error:
            return error, None

    def every(victim, stepper):
        whole, replies = run(victim, stepper, None)
        assert whole[-1].exit_code == 7
        return whole, [run(victim, stepper, n)[0] for n in range(1, replies)]

    return every


def ending(outcome):
    return (outcome[-1].signal or outcome[-1].exit_code) if isinstance(outcome, list) else type(outcome)


@pytest.mark.parametrize("stepper", ["breakpoints", "burst"])
def test_the_death_of_gdb_is_never_taken_for_the_programs(stepper, outcomes):
    _, ends = outcomes("own_pid", stepper)
    assert set(map(ending, ends)) == {errors.GdbDied, 7}  # the last replies bring the program's exit


@pytest.mark.parametrize("stepper", ["breakpoints", "burst"])
def test_a_killed_program_leaves_only_steps_that_were_read(stepper, outcomes):
    def stores(events):
        steps = (each for each in events if isinstance(each, Record))
        return [[write for write in each.writes if write[2] == STORED] for each in steps]

    whole, ends = outcomes("pid", stepper)
    assert set(map(ending, ends)) == {errors.CannotStart, errors.NeverReached, "SIGKILL", 7}
    for found in (stores(each) for each in ends if isinstance(each, list)):
        assert found == stores(whole)[: len(found)]


def test_a_program_that_is_closed_just_as_it_is_let_go_does_not_escape(build, tmp_path, monkeypatch):
    """gdb ties the program's life to its own only once the program has started."""
    elf = build("#include <unistd.h>\nint main(void) { sleep(100); }", 64)
    monkeypatch.chdir(tmp_path)
    with closing(Launch(target.find(elf), Options(), 64, os.open(os.devnull, os.O_RDONLY))) as launch:

        def wrapper_runs():
            commands = (procfs.read(each, "cmdline") for each in procfs.children(launch.gdb.own_pid))
            return any(each.startswith(os.fsencode(sys.executable)) for each in commands)

        assert eventually(wrapper_runs)
        (wrapper,) = procfs.children(launch.gdb.own_pid)
        assert eventually(lambda: procfs.stat_field(wrapper, procfs.STATE) == "S")
        launch.release()
    assert eventually(lambda: not procfs.living([wrapper]))


@pytest.mark.parametrize("delay", range(20))
def test_a_killed_program_with_threads_is_a_result_however_gdb_takes_it(delay, build, monkeypatch):
    """gdb may refuse the next command, lose the exit status, or abort."""
    program = "int main(void) { pthread_t id; pthread_create(&id, 0, (void *)pause, 0); for (;;) {} }"
    elf = build("#include <pthread.h>\n#include <unistd.h>\n" + program, 64, *PLAIN)
    post, posts = Gdb.post, count()

    def post_then_kill(gdb, *commands):
        tokens = post(gdb, *commands)
        if len(gdb.threads) > 1 and next(posts) == 20:
            time.sleep(delay / 50_000)
            os.kill(gdb.pid, signal.SIGKILL)
        return tokens

    monkeypatch.setattr(Gdb, "post", post_then_kill)
    end = events_of(elf, 64, stepper="breakpoints")[-1]
    assert (end.reason, end.signal) == ("signal", "SIGKILL")
