"""The ways in which the collector's file exporter puts several messages in a file."""

import re
from collections.abc import Iterator

import msgspec

from profls.formats.common.base_builder import Builder
from profls.formats.common.stream import ProfileStream
from profls.formats.otlp import records
from profls.formats.otlp.shape import is_json
from profls.system import limits

_MESSAGE_START = re.compile(rb'\n(?:\{"|[ \t]{0,40}\{\s{0,40}"(?:resource_?[A-Za-z]{3,9}s|dictionary)")')
_LONGEST_START = 128
"""No match of `_MESSAGE_START` has more bytes."""


def messages(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    """The messages that are whole, one at a time."""
    head = source.head(asked=True).data
    if records.is_framed(head):
        yield from _framed_messages(source, builder)
    elif is_json(head):
        yield from _json_messages(source, builder)
    else:
        yield source.read()


def _framed_messages(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    pending = bytearray()
    total_size = 0
    for block in source.blocks():
        pending += block
        while (end := records.record_end(pending)) <= len(pending):
            payload = bytes(memoryview(pending)[records.LENGTH_SIZE : end])
            del pending[:end]
            pieces = []
            for piece in records.message_pieces(payload):
                total_size += len(piece)
                limits.SIZE.check(total_size)
                pieces.append(piece)
            if payload:
                yield b"".join(pieces)
    if pending:
        builder.cut_short()


def _json_messages(source: ProfileStream, builder: Builder) -> Iterator[bytes]:
    """One JSON document, or one a line. An invalid one was skipped if another follows it, and is cut short if not."""
    skipped = 0
    last_was_valid = True
    for document in _documents(source):
        if not last_was_valid:
            skipped += 1
        last_was_valid = document is not None
        if document is not None:
            yield document
    builder.skipped(skipped)
    if not last_was_valid:
        builder.cut_short()


def _documents(source: ProfileStream) -> Iterator[bytes | None]:
    """None stands for text that is not valid."""
    for text in _split(source):
        if _is_valid(text):
            yield text
            continue
        # Its first line may be a whole message, with a damaged line after it.
        for part in text.strip().split(b"\n", 1):
            yield part if _is_valid(part) else None


def _is_valid(document: bytes) -> bool:
    try:
        msgspec.json.decode(document, type=msgspec.Raw)
    except msgspec.DecodeError:
        return False
    return is_json(document)


def _split(source: ProfileStream) -> Iterator[bytes]:
    """Split before each line that starts a message, which leaves an indented document in one piece."""
    pending = bytearray()
    searched = 0
    for block in source.blocks():
        pending += block
        while match := _MESSAGE_START.search(pending, searched):
            text = bytes(memoryview(pending)[: match.start()])
            del pending[: match.start() + 1]
            searched = 0
            if text and not text.isspace():
                yield text
        searched = max(0, len(pending) - _LONGEST_START)  # a start may straddle two blocks
    yield bytes(pending)
