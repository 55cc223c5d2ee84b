"""Load the agent into gdb, and pass messages to and from it."""

import marshal
import os
import select
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from framewatch import errors
from framewatch.gdb.mi import console, send
from framewatch.record import procfs
from framewatch.record.process import Process

_SUITABLE = (
    "import ctypes, sys; assert sys.maxsize > 2**32 and sys.version_info >= (3, 8); "
    "open('/proc/{thread}/mem', 'rb').close()"
)
_LOAD = (
    "from runpy import run_path; from types import SimpleNamespace; "
    "framewatch = run_path({agent})['Agent']({channel}, SimpleNamespace(**run_path({probe})))"
)
# gdb leaves out a breakpoint that it has just stepped over until it next looks at them all, as this makes it.
_INSERT_ALL = console("set breakpoint always-inserted on")


class Channel:
    def __init__(self, process: Process, setup: dict[str, Any]) -> None:
        """Raises `BurstUnavailable`, having changed nothing, where this gdb cannot run the agent."""
        self._process, self._gdb, self._socket = process, process.gdb, process.launch.agent
        if "msg" in (
            reply := self._gdb.attempt(console("python " + _SUITABLE.format(thread=process.tid)))[0]
        ):
            raise errors.BurstUnavailable(" ".join(reply["msg"].split()))
        send(self._socket, marshal.dumps(setup, 2))
        os.set_blocking(self._socket, False)
        files = {name: ascii(str(Path(__file__).with_name(name + ".py"))) for name in ("agent", "probe")}
        self._gdb.ask(console("python " + _LOAD.format(channel=process.launch.agents_end, **files)))
        self._token = 0

    def burst(self, orders: dict[str, Any]) -> Iterator[tuple[list[Any], dict[str, Any] | None]]:
        """Batches of moves. The last comes with the agent's report, when gdb is ready for commands again."""
        inserting, self._token = self._gdb.post(_INSERT_ALL, console("python framewatch.burst()"))
        unsent, report = memoryview(marshal.dumps(orders, 2)), None
        while unsent:
            self._wait(select.POLLOUT)
            unsent = unsent[send(self._socket, unsent) :]
        while report is None:
            moves, report = marshal.loads(self._read(int.from_bytes(self._read(4), "little")))
            if report is not None:
                self._gdb.result(inserting)
                self._gdb.result(self._token)
            yield moves, report

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            self._wait(select.POLLIN)
            parts.append(os.read(self._socket, size))
            size -= len(parts[-1])
        return b"".join(parts)

    def _wait(self, event: int) -> None:
        poll, quiet = select.poll(), 0.0
        poll.register(self._socket, event)
        poll.register(self._gdb, select.POLLIN)
        while (ready := dict(poll.poll(0 if self._gdb.has_result(self._token) else 1000))).get(
            self._socket
        ) != event:
            if self._socket in ready:
                raise errors.GdbDied
            if self._gdb.has_result(self._token):
                raise errors.GdbRefused("python framewatch.burst()", self._gdb.last_words())
            if ready:
                self._gdb.receive()
            elif procfs.stat_field(self._process.tid, procfs.STATE) == "Z":
                raise ProcessLookupError  # killed, and the agent cannot reap it while it has other threads
            else:
                quiet = self._process.idle(quiet, 1)
