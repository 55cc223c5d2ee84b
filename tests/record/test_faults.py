"""Whatever befalls framewatch, gdb or the program, the run ends with a message and leaves nothing behind."""

import json
import os
import pty
import signal
import sys
import termios
import time
from contextlib import ExitStack

import pytest

from framewatch.record import session
from framewatch.trace.facts import Note, Output
from tests.corpus import PLAIN, PRELUDE, compiled
from tests.record.command import assert_nothing_left, eventually, output_up_to, pid_of, started
from tests.recording import events_of
from tests.running import Run, run_json
from tests.steps import ending

STEPPERS = ["breakpoints", "burst"]
DOINGS = {
    "spins": "for (;;) {}",
    "sleeps": "fork(); for (;;) pause();",
    "reads": "getchar();",
    "spins beside a thread": "unsigned long id; pthread_create(&id, 0, (void *)pause, 0); for (;;) {}",
}
IMPATIENT = "from framewatch.gdb import mi; mi.PATIENCE = 3; from framewatch.cli import main; exit(main())"


@pytest.fixture
def under_way(build, tmp_path):
    """Start a run, and give it once the program has begun on one of `DOINGS`."""
    with ExitStack() as cleanup:

        def start(doing, *options, **how):
            elf = build(
                f'{PRELUDE}#include <pthread.h>\nint main(void) {{ puts("ready"); {DOINGS[doing]} }}',
                64,
                *PLAIN,
            )
            stdin, _ = (cleanup.enter_context(open(end, "rb")) for end in os.pipe())
            process = cleanup.enter_context(
                started(tmp_path, "run", "--json", elf, *options, stdin=stdin, **how)
            )
            output_up_to(process, b"ready\n")
            return process

        yield start


def last_words(process):
    said = process.communicate(timeout=60)[1].decode().strip()
    assert "\n" not in said, said
    return process.returncode, said


@pytest.mark.parametrize("delay", [0, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.4])
def test_ctrl_c_at_any_moment(delay, source, tmp_path):
    with started(tmp_path, "run", source("int main(void) { for (;;) {} }")) as process:
        assert eventually(lambda: list((tmp_path / "tmp").glob("framewatch-*")))
        time.sleep(delay)
        os.killpg(process.pid, signal.SIGINT)
        assert last_words(process) == (130, "framewatch: interrupted.")
    assert_nothing_left(tmp_path)


@pytest.mark.parametrize("doing", ["spins", "sleeps", "reads"])
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_gdb_and_the_program_end_with_framewatch(blow, doing, under_way, tmp_path):
    process = under_way(doing, "--stepper", "burst")
    process.send_signal(blow)
    assert last_words(process)[0] in (128 + blow, -blow)
    assert_nothing_left(tmp_path)


def test_the_compiler_ends_with_framewatch(source, tmp_path):
    compiler = source("#!/bin/sh\ntouch compiling\nsleep 1000\n", "slow-cc")
    compiler.chmod(0o755)
    with started(tmp_path, "run", "cdecl_sum", "--cc", compiler) as process:
        assert eventually((tmp_path / "compiling").exists)
        time.sleep(0.2)  # for framewatch to note the compiler's id, which it cannot do before that starts
        process.kill()
    assert_nothing_left(tmp_path)


def test_a_closed_pipe_ends_the_run_quietly(under_way, tmp_path):
    process = under_way("spins")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert_nothing_left(tmp_path)


@pytest.mark.parametrize("stepper", STEPPERS)
@pytest.mark.parametrize("doing", ["spins", "sleeps"])
def test_a_killed_gdb_is_reported(doing, stepper, under_way, tmp_path):
    process = under_way(doing, "--stepper", stepper)
    os.kill(pid_of("gdb", tmp_path), signal.SIGKILL)
    status, said = last_words(process)
    assert status == 2 and "gdb ended" in said
    assert_nothing_left(tmp_path)


@pytest.mark.parametrize("stepper", STEPPERS)
def test_a_hung_gdb_is_reported(stepper, under_way, tmp_path):
    process = under_way("spins", "--stepper", stepper, command=(sys.executable, "-c", IMPATIENT))
    os.kill(pid_of("gdb", tmp_path), signal.SIGSTOP)
    status, said = last_words(process)
    assert status == 2 and "no answer" in said
    assert_nothing_left(tmp_path)


def test_a_program_that_waits_is_not_taken_for_a_hung_gdb(build, tmp_path):
    elf = build(PRELUDE + "int main(void) { return sleep(4); }", 64, *PLAIN)
    with started(tmp_path, "run", elf, command=(sys.executable, "-c", IMPATIENT)) as process:
        assert last_words(process) == (0, "")


@pytest.mark.parametrize("stepper", STEPPERS)
@pytest.mark.parametrize("doing", ["spins", "reads", "spins beside a thread"])
def test_a_program_killed_from_outside_is_a_result(doing, stepper, under_way, tmp_path):
    process = under_way(doing, "--stepper", stepper)
    for _ in range(300 * doing.startswith("spins")):
        process.stdout.readline()
    os.kill(pid_of("program", tmp_path), signal.SIGKILL)
    lines, said = process.communicate(timeout=60)
    assert (process.returncode, said) == (0, b"")
    assert json.loads(lines.splitlines()[-1])["signal"] == "SIGKILL"
    assert_nothing_left(tmp_path)


@pytest.mark.parametrize(("size", "stepper"), [(1000, "burst"), (100_000, "breakpoints"), (1 << 26, "auto")])
def test_a_flood_of_output_stops_at_the_limit(size, stepper, build, monkeypatch):
    monkeypatch.setattr(session, "MAX_OUTPUT_MB", 1)
    elf = build(
        PRELUDE + f"char text[{size}]; int main(void) {{ for (;;) write(1, text, {size}); }}", 64, *PLAIN
    )
    events = events_of(elf, 64, stepper=stepper)
    assert events[-1].reason == "limit"
    assert [each.text.key for each in events if isinstance(each, Note)] == ["note.output"]
    assert sum(len(each.data) for each in events if isinstance(each, Output)) < 4 << 20


def test_the_terminal_is_restored_after_a_program_that_changed_it(build, tmp_path):
    text = r"""
        #include <termios.h>
        int main(void) {
            struct termios raw;
            tcgetattr(0, &raw), cfmakeraw(&raw), tcsetattr(0, TCSANOW, &raw);
            puts("Password?");
            return getchar();
        }
    """
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb"), open(terminal, "rb") as stdin:
        settings = termios.tcgetattr(stdin)
        with started(tmp_path, "run", "--json", build(PRELUDE + text, 64, *PLAIN), stdin=stdin) as process:
            output_up_to(process, b"?\n")
            assert termios.tcgetattr(stdin) != settings
            process.send_signal(signal.SIGINT)
            process.wait()
        assert termios.tcgetattr(stdin) == settings


def test_a_closed_standard_input_reads_as_empty(tmp_path):
    run = run_json(compiled("copy_input", 64, tmp_path), preexec_fn=lambda: os.close(0))
    assert (run.output(), ending(run)) == (b"", ("exit", 0))


def test_twenty_runs_at_once_do_not_disturb_each_other(source, tmp_path):
    path = source(PRELUDE + "int main(int count, char **words) { puts(words[1]); return atoi(words[1]); }")
    words = "run", "--json", path, "--bits", 64, "--stepper", "burst", "--"
    with ExitStack() as cleanup:
        processes = [cleanup.enter_context(started(tmp_path, *words, n)) for n in range(20)]
        runs = [Run([json.loads(line) for line in each.communicate()[0].splitlines()]) for each in processes]
    assert [(run.output(), ending(run)) for run in runs] == [(b"%d\n" % n, ("exit", n)) for n in range(20)]
    assert_nothing_left(tmp_path)


def test_a_ctrl_c_inside_a_finaliser_prints_no_traceback(tmp_path):
    script = """if True:
        import os, sys, time
        from framewatch import cli
        class Doomed:
            def __del__(self):
                os.kill(os.getpid(), 2)
                time.sleep(30)
        cli._dispatch = lambda words: (Doomed() and None) or time.sleep(30)
        sys.exit(cli.main([]))
    """
    with started(tmp_path, "-c", script, command=[sys.executable]) as process:
        assert last_words(process) == (130, "framewatch: interrupted.")


def test_the_folder_goes_even_if_framewatch_is_killed_as_it_is_made(tmp_path):
    script = """if True:
        import os, framewatch
        make = os.mkdir
        os.mkdir = lambda *given: (make(*given), os.kill(os.getpid(), 9))
        framewatch.open("cdecl_sum")
    """
    with started(tmp_path, "-B", "-c", script, command=[sys.executable]) as process:
        assert process.wait() == -signal.SIGKILL
    assert_nothing_left(tmp_path)


@pytest.mark.parametrize("library", ["pass", "raise RuntimeError"])
def test_a_ctrl_c_that_a_library_drops_or_wraps_still_interrupts(library, tmp_path):
    script = f"""if True:
        import os, sys, time
        from framewatch import cli
        def dropping(words):
            try:
                os.kill(os.getpid(), 2)
                time.sleep(30)
            except KeyboardInterrupt:
                {library}
            time.sleep(30)
            return 0
        cli._dispatch = dropping
        sys.exit(cli.main([]))
    """
    with started(tmp_path, "-c", script, command=[sys.executable]) as process:
        assert last_words(process) == (130, "framewatch: interrupted.")
