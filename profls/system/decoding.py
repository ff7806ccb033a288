"""Turns bytes into text: as UTF-8, unless a byte-order mark says UTF-16. No other encoding is guessed."""

import codecs
from collections.abc import Iterable, Iterator

import webencodings

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode(content: bytes) -> str:
    """A byte that is not valid becomes U+FFFD."""
    text, _encoding = webencodings.decode(content, "utf-8")
    return text


def decode_blocks(blocks: Iterable[bytes]) -> Iterator[str]:
    """`decode` for content that comes in pieces, which may end anywhere."""
    texts, _encoding = webencodings.iter_decode(blocks, "utf-8")
    return texts


def has_byte_order_mark(start: bytes) -> bool:
    """Content with a mark is text. Content without one may be binary, which decoding would damage."""
    return start.startswith(_BYTE_ORDER_MARKS)
