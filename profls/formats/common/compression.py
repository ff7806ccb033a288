"""Undoes gzip and zstd, as far as the data goes.

This uses the libraries' incremental decompressors and not their `open` functions. With a file that is cut short,
`isal.igzip.open` drops all that it decompressed in its last read, and `zstd.open` refuses zeros after the last frame.
"""

import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple, Protocol

from profls.errors import ProflsError
from profls.system.libraries import is_installed

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_READ_SIZE = 1 << 16
_USUAL_EXPANSION = 4
_ZLIB_FLAG_FOR_GZIP = zlib.MAX_WBITS | 16


class _MemberDecompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Codec(NamedTuple):
    start_member: Callable[[], _MemberDecompressor]
    error: type[Exception]


class _ZlibMember:
    """Gives zlib's decompressor the interface of the others, which keep the input that they have not used yet."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(_ZLIB_FLAG_FOR_GZIP)
        self.eof = False
        self.needs_input = True
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        block = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof = self._zlib.eof
        self.needs_input = len(block) < max_length
        self.unused_data = self._zlib.unused_data
        return block


def is_compressed(start: bytes) -> bool:
    return start.startswith((GZIP_MAGIC, ZSTD_MAGIC))


class Decompression:
    """Of a file that starts with one of the magic numbers. It may hold several *members*, each compressed alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.cut_short = False
        """The data ended within a member. This is known once `blocks` is exhausted."""
        self._file = file

    def blocks(self, size: int) -> Iterator[bytes]:
        """None is empty, and none has more than `size` bytes, however far the data expands."""
        data = self._file.read(_READ_SIZE)
        codec = _gzip() if data.startswith(GZIP_MAGIC) else _zstd()
        while data := self._skip_padding(data):
            member = codec.start_member()
            try:
                yield from self._member_blocks(member, data, size)
            except codec.error as error:
                raise ProflsError(f"its compressed data is damaged ({error})") from None
            if not member.eof:
                self.cut_short = True
                return
            data = member.unused_data

    def _member_blocks(self, member: _MemberDecompressor, data: bytes, size: int) -> Iterator[bytes]:
        while True:
            if block := member.decompress(data, size):
                yield block
            if member.eof:
                return
            data = b""
            if member.needs_input:
                data = self._file.read(max(_READ_SIZE, size // _USUAL_EXPANSION))
                if not data:
                    return

    def _skip_padding(self, data: bytes) -> bytes:
        """The start of the next member, or nothing at the end of the file. Zeros may follow a member."""
        data = data.lstrip(b"\0")
        while not data and (more := self._file.read(_READ_SIZE)):
            data = more.lstrip(b"\0")
        return data


def _gzip() -> _Codec:
    if not is_installed("isal"):
        return _Codec(_ZlibMember, zlib.error)
    from isal import igzip_lib  # several times as fast as zlib

    start_member = partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP)
    return _Codec(start_member, igzip_lib.IsalError)  # type: ignore[arg-type]  # its stubs call the class an instance


def _zstd() -> _Codec:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return _Codec(zstd.ZstdDecompressor, zstd.ZstdError)
