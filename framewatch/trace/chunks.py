"""The trace file's framing: a signature and a version, then checksummed, compressed chunks."""

import os
import struct
import zlib
from compression import zstd
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import msgspec

from framewatch import errors
from framewatch.abi import Registers
from framewatch.binary.program import Mapping
from framewatch.trace import SIGNATURE
from framewatch.trace.facts import Finding, Input, Learned, Note, Piece
from framewatch.trace.outline import Outline
from framewatch.trace.state import MARK, PAGE_BITS

VERSION = 1
HEADING = SIGNATURE + struct.pack("<I", VERSION)
START, SNAPSHOT, RECORDS, TURNS, OUTPUT, SUMMARY, END = b"B", b"S", b"R", b"T", b"O", b"I", b"E"
MAX_CHUNK_MB = 300
"""Decompressed."""
_HEADER = struct.Struct("<cI")


class Snapshot[T](msgspec.Struct, array_like=True):
    """The state before a segment's first step. Unless `whole`, only what changed since the last snapshot."""

    whole: bool
    pages: dict[int, tuple[bytes, bytes]]
    """Memory, and its marks as `pack_marks` gives them."""
    calls_kept: int
    calls: list[T]
    """Each a `Call`, which a reader may leave undecoded."""
    registers: Registers
    floats: bytes
    pieces: tuple[Piece, ...]
    astray: bool
    samples: tuple[tuple[int, bytes], ...]
    mappings: tuple[Mapping, ...]


class Summary(msgspec.Struct, array_like=True):
    """Closes a segment, and says enough of it that a search can pass it by."""

    steps: int
    learned: Learned
    notes: list[Note]
    inputs: list[Input]
    findings: list[tuple[int, Finding]]
    pages: list[int]
    """Those that its steps wrote."""
    functions: list[int]
    """Those that its steps entered."""
    outline: Outline = Outline()


class Chunk(NamedTuple):
    kind: bytes
    offset: int
    size: int


def pack(kind: bytes, value: object) -> bytes:
    body = zstd.compress(msgspec.msgpack.encode(value), options={zstd.CompressionParameter.checksum_flag: 1})
    header = _HEADER.pack(kind, len(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body


def pack_marks(page: bytes | bytearray) -> bytes:
    """Marks are most of a snapshot, so each page of them is a zstd frame that a seek can leave closed."""
    return zstd.compress(page, 1)


def unpack_marks(name: str, packed: bytes) -> bytes:
    with suppress(zstd.ZstdError):
        if len(page := _frame(packed, MARK << PAGE_BITS) or b"") == MARK << PAGE_BITS:
            return page
    raise errors.DamagedTrace(name, "a page of its memory is unreadable")


def scan(file: BinaryIO, name: str) -> list[Chunk]:
    """The whole chunks of a file. One that the file's end cuts short is left out."""
    size, heading = os.fstat(file.fileno()).st_size, os.pread(file.fileno(), len(HEADING), 0)
    if len(heading) < len(HEADING) or not heading.startswith(SIGNATURE):
        raise errors.DamagedTrace(name, "it does not start as a trace does")
    if (version := int.from_bytes(heading[len(SIGNATURE) :], "little")) > VERSION:
        raise errors.NewerTrace(name, version, VERSION)
    chunks, offset = [], len(HEADING)
    while len(raw := os.pread(file.fileno(), _HEADER.size + 4, offset)) == _HEADER.size + 4:
        if zlib.crc32(raw[:-4]) != int.from_bytes(raw[-4:], "little"):
            raise errors.DamagedTrace(name, f"bad checksum at byte {offset}")
        kind, length = _HEADER.unpack(raw[:-4])
        offset += len(raw) + length
        if offset > size:
            break
        chunks.append(Chunk(kind, offset - length, length))
    return chunks


def unpack[T](file: BinaryIO, name: str, chunk: Chunk, shape: type[T]) -> T:
    body = os.pread(file.fileno(), chunk.size, chunk.offset)
    try:
        if (data := _frame(body, MAX_CHUNK_MB << 20)) is None:
            raise errors.DamagedTrace(name, f"a part at byte {chunk.offset} claims over {MAX_CHUNK_MB} MB")
        return msgspec.msgpack.decode(data, type=shape)
    except (zstd.ZstdError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise errors.DamagedTrace(name, f"unreadable at byte {chunk.offset}") from error


def _frame(packed: bytes, most: int) -> bytes | None:
    """The first zstd frame alone, since more could swell without bound. None if it claims too many bytes."""
    size = zstd.get_frame_info(packed).decompressed_size
    if size is None or size > most:
        return None
    return zstd.decompress(packed[: zstd.get_frame_size(packed)])
