"""The ways in which the collector's file exporter puts several messages in a file."""

import re
from collections.abc import Iterator

import msgspec

from profls.errors import ProflsError
from profls.formats.common.builder import Builder
from profls.formats.common.stream import HEAD_SIZE, ProfileStream
from profls.formats.otlp_shape import is_json
from profls.system import limits

_ZSTD = b"\x28\xb5\x2f\xfd"
_LENGTH_SIZE = 4


def is_framed(data: bytes) -> bool:
    """Records start with a big-endian length, whose first byte is too low to be a protobuf key."""
    return len(data) > _LENGTH_SIZE and data[0] < 8


def first_messages(head: bytes) -> Iterator[bytes]:
    """The starts of the first few messages of a framed file."""
    for _ in range(8):
        end = _LENGTH_SIZE + int.from_bytes(head[:_LENGTH_SIZE])
        payload, head = head[_LENGTH_SIZE:end], head[end:]
        try:
            yield next(_unzstd(payload), b"")[:HEAD_SIZE] if payload.startswith(_ZSTD) else payload
        except ProflsError:
            return


def messages(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    """The messages that are whole, one at a time."""
    head = source.head(asked=True).data
    if is_framed(head):
        yield from _records(source, builder)
    elif is_json(head):
        yield from _documents(source, builder)
    else:
        yield source.read()


def _records(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    pending, total = bytearray(), 0
    for block in source.blocks():
        pending += block
        while len(pending) >= (end := _LENGTH_SIZE + int.from_bytes(pending[:_LENGTH_SIZE])):
            payload = bytes(memoryview(pending)[_LENGTH_SIZE:end])
            del pending[:end]
            parts = []
            for part in _unzstd(payload) if payload.startswith(_ZSTD) else [payload]:
                limits.SIZE.check(total := total + len(part))
                parts.append(part)
            if payload:
                yield b"".join(parts)
    if pending:
        builder.cut_short()


def _unzstd(payload: bytes) -> Iterator[bytes]:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(payload, read_across_frames=True)
    try:
        while part := reader.read(HEAD_SIZE):
            yield part
    except zstandard.ZstdError as error:
        raise ProflsError(f"its compressed data is damaged ({error})") from None


def _documents(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    """One JSON document, or one a line."""
    skipped, is_whole = 0, True
    for text in _split(source):
        for document in [text] if (is_valid := _is_valid(text)) else text.strip().split(b"\n", 1):
            skipped += not is_whole
            if is_whole := is_valid or _is_valid(document):
                yield document
    builder.skipped(skipped)
    if not is_whole:
        builder.cut_short()


def _is_valid(document: bytes) -> bool:
    try:
        msgspec.json.decode(document, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return is_json(document)


def _split(source: ProfileStream) -> Iterator[bytes]:
    """Split before each line that starts a message, which leaves an indented document in one piece."""
    start = re.compile(rb'\n(?:\{"|[ \t]{0,40}\{\s{0,40}"(?:resource_?[A-Za-z]{3,9}s|dictionary)")')
    pending, searched = bytearray(), 0
    for block in source.blocks():
        pending += block
        while match := start.search(pending, searched):
            text, searched = bytes(memoryview(pending)[: match.start()]), 0
            del pending[: match.start() + 1]
            if text and not text.isspace():
                yield text
        searched = max(0, len(pending) - 128)  # a start may straddle two blocks
    yield bytes(pending)
