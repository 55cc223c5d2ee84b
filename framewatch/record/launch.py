"""Start the compiler, gdb and the process side by side, and clear all of them away afterwards."""

import marshal
import os
import shlex
import shutil
import socket
import struct
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from framewatch import errors, toolchain
from framewatch.abi import ABIS
from framewatch.gdb.mi import Gdb, console
from framewatch.record import streams
from framewatch.record.options import Options
from framewatch.record.scratch import Scratch
from framewatch.record.target import SOURCE, Target

# gdb wants a file in order to know the width. This one has nothing else in it.
_EMPTY_ELF = {
    32: struct.pack("<4s3B9xHHI12xI3H6x", b"\x7fELF", 1, 1, 1, 2, 3, 1, 0, 52, 32, 0),
    64: struct.pack("<4s3B9xHHI24xI3H6x", b"\x7fELF", 2, 1, 1, 2, 62, 1, 0, 64, 56, 0),
}


class Launch:
    """Everything up to the process's first instruction. Nothing of the program runs before `release`."""

    def __init__(self, target: Target, options: Options, bits: int, stdin: int) -> None:
        self.target, self.options, self.abi = target, options, ABIS[bits]
        with ExitStack() as cleanup, ExitStack() as theirs:
            theirs.callback(os.close, stdin)
            self._scratch = cleanup.enter_context(closing(Scratch({"width": _EMPTY_ELF[bits]})))
            self.folder = self._scratch.folder
            self._start_gdb(stdin, cleanup, theirs)
            self._scratch.guard(self.gdb.own_pid)
            self.path = self.folder / "build" / (target.paths[0].stem if target.kind == SOURCE else "copy")
            self.build = None
            if target.kind == SOURCE:
                self.build = toolchain.Build(target.paths, bits, options.cc, options.cflags, self.path)
                cleanup.callback(self.build.stop)
                self._scratch.guard(self.gdb.own_pid, self.build.pid)
            self._cleanup = cleanup.pop_all()

    def _start_gdb(self, stdin: int, cleanup: ExitStack, theirs: ExitStack) -> None:
        """`theirs` closes our copies of the descriptors that are gdb's and the program's."""
        (out, their_out), (err, their_err) = streams.terminal(), streams.terminal()
        self.terminals = {out: "stdout", err: "stderr"}
        ready, self._ready = os.pipe()
        self._orders = streams.nameless_file(b"")
        self.agent, their_agent = (end.detach() for end in socket.socketpair())
        here = os.open(".", os.O_PATH)
        for descriptor in (out, err, self._ready, self._orders, self.agent):
            cleanup.callback(os.close, descriptor)
        for descriptor in (their_out, their_err, ready, their_agent, here):
            theirs.callback(os.close, descriptor)
        self.agents_end, self.stdin = their_agent, stdin
        """Descriptors in gdb."""
        self._descriptors = here, (stdin, their_out, their_err)
        kept = [stdin, their_out, their_err, ready, self._orders, here, their_agent, out, err]
        self.gdb = cleanup.enter_context(closing(Gdb(toolchain.require("gdb"), self.folder, kept)))
        wrapper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("wrapper.py"))]
        self._starting = self.gdb.post(
            "-file-exec-file width",
            console("set exec-wrapper " + shlex.join([*wrapper, str(ready), str(self._orders)])),
            console("starti"),
        )

    def close(self) -> None:
        self._cleanup.close()

    def release(self) -> None:
        """Wait for the compiler, then let the wrapper become the program, which stops at once."""
        typed = self.target.typed
        name = typed if "/" in typed else "./" + typed
        if self.build:
            self.build.wait()
            if not self.path.exists():
                raise errors.BadOption("--cflags", "with these flags the compiler writes no program")
            name, path = "./" + self.path.name, str(self.path)
        elif os.access(typed, os.X_OK):
            self.path, path = self.target.paths[0], name
        else:
            path = str(self._executable_copy())
        arguments = [os.fsencode(word) for word in (name, *self.options.arguments)]
        if any(b"\0" in word for word in arguments):
            raise errors.BadOption(
                "an argument", "the kernel cannot pass a NUL byte in one; use standard input"
            )
        orders = os.fsencode(path), arguments, _environment(self.options), *self._descriptors
        os.write(self._orders, marshal.dumps(orders))
        # Until it has started, the program would outlive a killed gdb, so we must know whom to kill first.
        self.gdb.wait_until(lambda: bool(self.gdb.pid) or self.gdb.has_result(self._starting[-1]))
        if self.gdb.pid:
            self._scratch.guard(self.gdb.own_pid, self.gdb.pid)
            with suppress(BrokenPipeError):  # gdb has gone, which `wait_for_start` reports
                os.write(self._ready, b"!")

    def wait_for_start(self) -> None:
        replies = [self.gdb.result(token) for token in self._starting]
        failures = [reply["msg"] for reply in replies if "msg" in reply]
        if not failures:
            return
        if any("ptrace" in line or "Could not trace" in line for line in self.gdb.log):
            raise errors.PtraceBlocked
        refusal = next((line for line in self.gdb.log if line.startswith("execve:")), failures[0])
        raise errors.CannotStart(self.target.typed, " ".join(refusal.split()))

    def _executable_copy(self) -> Path:
        try:
            shutil.copyfile(self.target.paths[0], self.path)
        except OSError as error:
            raise errors.CannotWrite("a temporary copy (see TMPDIR)", error.strerror) from None
        self.path.chmod(0o700)
        return self.path


def _environment(options: Options) -> dict[bytes, bytes]:
    inherited = {} if options.clean_env else dict(os.environb)
    if inherited.get(b"LC_CTYPE") in (b"C.UTF-8", b"C.utf8", b"UTF-8"):  # Python's own doing, under PEP 538?
        given = Path("/proc/self/environ").read_bytes().split(b"\0")
        original = [each.partition(b"=")[2] for each in given if each.startswith(b"LC_CTYPE=")]
        inherited[b"LC_CTYPE"] = original[0] if original else inherited[b"LC_CTYPE"]
        if not original:
            del inherited[b"LC_CTYPE"]
    return inherited | {os.fsencode(name): os.fsencode(value) for name, value in options.env.items()}
