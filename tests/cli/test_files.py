"""Whatever goes wrong with a file or a stream, there is one clear message, and nothing is lost or left."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from framewatch import errors, watch
from tests.running import COMMAND, framewatch, json_lines

SHORT = ("cdecl_sum", "--bits", "64")
# It tells when it has made several segments' worth of steps, and goes on for ever.
ENDLESS = "int main(int n, char **words) { for (;; n++) if (n == 3000) creat(words[1], 0600); }"
NOISY = """int main(void) {
    char noise[2048];
    int random = open("/dev/urandom", 0);
    for (;;) read(random, noise, sizeof noise);
}"""


@pytest.fixture(autouse=True)
def no_temporary_file_is_left(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    wait_until(lambda: not any(folder.iterdir()))


def wait_until(condition):
    """pytest-timeout ends a wait that nothing else does."""
    while not condition():
        time.sleep(0.02)


def in_shell(redirection, *words):
    script = f'"$@" {redirection}; exit ${{PIPESTATUS[0]}}'
    return subprocess.run(["bash", "-c", script, "-", COMMAND, *words], input=b"", capture_output=True)


def complaint(result):
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 2
    return line


def ending_of(trace):
    return json_lines(framewatch("run", trace, "--json", "--at", 0))[-1]


def with_files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@contextmanager
def recording(source, output):
    sign = output.with_name("sign")
    words = ["record", source(ENDLESS), "-o", output, "--max-steps", "50000000", "--", sign]
    with subprocess.Popen([COMMAND, *words], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: sign.exists() or process.poll() is not None)
            yield process
        finally:
            process.kill()


def test_a_closed_pipe_ends_the_run_quietly(source):
    result = in_shell("| head -1", "run", source("int main(void) { for (;;); }"))
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("words", [("run", *SHORT), ("samples",)], ids=lambda words: words[0])
def test_a_full_standard_output_is_named(words):
    assert "No space left" in complaint(in_shell(">/dev/full", *words))


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_an_error_that_cannot_be_told_keeps_its_status(redirection):
    result = in_shell(redirection, "run", "absent.c")
    assert (result.returncode, result.stdout) == (2, b"")


@pytest.mark.parametrize("redirection", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_standard_streams_do_not_disturb_a_recording(redirection, source, tmp_path):
    program = source('int main(void) { puts("out"); return getchar() == -1; }')
    assert in_shell(redirection, "record", program, "-o", tmp_path / "trace").returncode == 0
    assert ending_of(tmp_path / "trace")["exit_code"] == 1


def test_a_full_disk_keeps_the_older_trace_and_a_partial_one_that_opens(source, tmp_path):
    older = source("older", "trace")
    result = framewatch("record", source(NOISY), "-o", older, preexec_fn=with_files_up_to(100_000))
    assert f"cannot write {older}" in complaint(result)
    assert older.read_text() == "older"
    assert ending_of(tmp_path / "trace.partial")["reason"] == "unfinished"


def test_a_full_disk_leaves_no_half_page(tmp_path):
    result = framewatch("export", *SHORT, "-o", tmp_path / "page.html", preexec_fn=with_files_up_to(25_000))
    assert "cannot write" in complaint(result)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("size", [0, 4000])
def test_a_full_temporary_folder_is_named(size):
    result = framewatch("run", *SHORT, preexec_fn=with_files_up_to(size))
    assert "TMPDIR" in complaint(result)


def test_a_temporary_folder_that_runs_nothing_is_named(monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_NOEXEC))  # only root can mount
    with pytest.raises(errors.FramewatchError, match="noexec.*TMPDIR"), watch("cdecl_sum", stdin=b""):
        pass


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name)
def test_a_stopped_recording_keeps_the_older_trace_and_a_partial_one_that_opens(number, source, tmp_path):
    older = source("older", "trace")
    with recording(source, older) as process:
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode in (128 + number, -number)
    assert older.read_text() == "older"
    assert ending_of(tmp_path / "trace.partial")["reason"] == "unfinished"


def test_a_whole_trace_replaces_the_older_one_and_its_partial_and_keeps_the_mode(source, tmp_path):
    older, partial = source("older", "trace"), source("x" * 100_000, "trace.partial")
    older.chmod(0o600)
    assert framewatch("record", *SHORT, "-o", older).returncode == 0
    assert ending_of(older)["reason"] == "exit"
    assert older.stat().st_mode & 0o777 == 0o600
    assert not partial.exists()


def test_a_failed_build_leaves_the_older_trace_alone(source, tmp_path):
    older = source("older", "trace")
    assert framewatch("record", source("not C"), "-o", older).returncode == 2
    assert older.read_text() == "older"
    assert not (tmp_path / "trace.partial").exists()


def test_two_recordings_do_not_share_a_file(source, tmp_path):
    with recording(source, tmp_path / "trace"):
        assert "another framewatch" in complaint(framewatch("record", *SHORT, "-o", tmp_path / "trace"))
    assert ending_of(tmp_path / "trace.partial")["reason"] == "unfinished"


@pytest.mark.parametrize("output", ["/proc/trace", "/proc/absent/trace"])
def test_a_place_that_nobody_can_write_to_is_named(output):
    assert f"cannot write {output}" in complaint(framewatch("record", *SHORT, "-o", output))


def test_running_writes_nothing_beside_the_source_or_in_the_current_folder(source, tmp_path):
    """So both may be read-only."""
    program = source("int main(void) { return 0; }")
    os.utime(tmp_path, (0, 0))
    assert framewatch("run", program.name, cwd=tmp_path).returncode == 0
    assert tmp_path.stat().st_mtime == 0


@pytest.mark.parametrize("output", ["program.c", "link", "other.c", "input", "kept", "folder", "pipe"])
def test_an_output_that_would_destroy_something_is_refused(output, source, tmp_path):
    files = [source("int main(void) {}", name) for name in ("program.c", "other.c", "input", "kept")]
    (tmp_path / "link").symlink_to("program.c")
    (tmp_path / "kept").chmod(0o444)
    (tmp_path / "folder").mkdir()
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "input").open() as stdin:
        result = framewatch("record", "program.c", "-o", output, cwd=tmp_path, input=None, stdin=stdin)
    assert "would destroy it" in complaint(result)
    assert {path.read_text() for path in files} == {"int main(void) {}"}
