"""A trace of each format version opens. They are written by hand, so that no change of ours moves them."""

import struct
import zlib
from compression import zstd
from contextlib import closing

import msgspec

from framewatch.trace.facts import End, Output
from framewatch.trace.state import Mark
from tests.trace.invented import SMALLEST_ELF, opened, restored


def chunk(kind, value):
    body = zstd.compress(msgspec.msgpack.encode(value))
    header = kind + struct.pack("<I", len(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body


def test_format_1(tmp_path):
    entry = [0, [0, 0, 0, 0, 0, 0, 0, 0x1000, 2, 0x8000], [], 0, [[0, 0x1000, 0x8000, 0x2000]]]
    push = [1, [7, 0, 0, 0, 0, 0, 0, 0x1001, 2, 0x7FFC], [[0x7FFC, b"\7\0\0\0", 0]]]
    learned = [[[0x1000, b"\x55"]], [["old", 0, SMALLEST_ELF]], {0x2000: "caller"}]
    page = [b"\x09" * 1024, zstd.compress(struct.pack("<Q", 1 << 38 | 1 << 19 | 1) * 1024)]
    parts = [
        chunk(b"B", [32, "old", ["gcc old.c"], [[0x9000, b"./old"]], [[0x9006, 3, None]], 0x1000]),
        chunk(b"S", [True, {31: page}, 0, [], [], b"", [], False, [], []]),
        chunk(b"R", [entry, push]),
        chunk(b"O", [[1, "stdout", b"out"]]),
        chunk(b"I", [2, learned, [[0, ["note.aslr"]]], [[1, b"in"]], [], [31], [0x1000]]),
        chunk(b"E", ["exit", 2, 5]),
    ]
    with closing(opened(b"\x89framewatch\r\n\1\0\0\0" + b"".join(parts), tmp_path)) as reader:
        state = restored(reader, 1)
        assert (state.word(0x7FFC), state.mark(0x7FFC)) == (7, Mark(step=1, site=1, owner=1))
        assert (state.word(0x7FF8), state.mark(0x7FF8)) == (0x09090909, Mark(step=0, site=1, owner=1))
        assert [reader.run.program.name_at(call.entry.return_address) for call in state.calls] == ["caller"]
        assert (reader.run.input, reader.output(0)) == (b"in", [Output(1, "stdout", b"out")])
        assert (reader.notes[0].text.key, reader.end) == ("note.aslr", End("exit", 2, exit_code=5))
