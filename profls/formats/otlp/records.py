"""The collector's binary framing: each record is a big-endian length, and then a message that may be zstd."""

import io
from collections.abc import Iterator

from profls.errors import ProflsError
from profls.formats.common.compression import ZSTD_MAGIC, Decompression
from profls.formats.common.head import HEAD_SIZE

LENGTH_SIZE = 4

_LOWEST_KEY = 8
"""The first byte of a protobuf message is at least this."""
_RECORDS_EXAMINED = 8


def is_framed(data: bytes) -> bool:
    """The first byte of a record's length is too low to be a protobuf key."""
    return len(data) > LENGTH_SIZE and data[0] < _LOWEST_KEY


def record_end(data: bytes | bytearray) -> int:
    """Where the first record ends. That may be beyond the data."""
    return LENGTH_SIZE + int.from_bytes(data[:LENGTH_SIZE])


def first_messages(head: bytes) -> Iterator[bytes]:
    """The starts of the first few messages of a framed file."""
    for _ in range(_RECORDS_EXAMINED):
        end = record_end(head)
        try:
            yield next(message_pieces(head[LENGTH_SIZE:end]), b"")
        except ProflsError:
            return
        head = head[end:]


def message_pieces(payload: bytes) -> Iterator[bytes]:
    """The message of a record, in pieces, so that the caller can stop one that expands without bound."""
    if payload.startswith(ZSTD_MAGIC):
        return Decompression(io.BytesIO(payload)).blocks(HEAD_SIZE)
    return iter([payload])
