"""Fixtures that every test shares."""

import signal
import subprocess

import pytest

from tests.running import run_json


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and every program that the tests start would inherit that."""
    for each in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(each) is signal.SIG_IGN:
            signal.signal(each, lambda *_: None)


@pytest.fixture(params=[32, 64])
def bits(request):
    return request.param


@pytest.fixture
def source(tmp_path):
    """Write a program's text to a file, and give its path."""

    def write(text, name="program.c"):
        path = tmp_path / name
        path.write_text(text)
        return path

    return write


@pytest.fixture
def build(source):
    """Compile a program's text with exactly the flags given, and give the ELF's path."""

    def compile_(text, bits, *flags, cc="gcc", name="program.c"):
        path = source(text, name)
        elf = path.with_suffix("")
        subprocess.run([cc, f"-m{bits}", "-w", path, "-o", elf, *flags], check=True)
        return elf

    return compile_


@pytest.fixture
def traced(source, bits):
    """Trace a program's text at the test's width."""

    def trace(text, *options, name="program.c", **how):
        return run_json(source(text, name), "--bits", bits, *options, **how)

    return trace
