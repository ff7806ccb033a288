"""A profile's bytes, with compression, text encodings and the size limits dealt with."""

import io
import stat
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import BinaryIO

from profls.errors import ProflsError
from profls.formats.common.compression import Decompression, is_compressed
from profls.formats.common.head import HEAD_SIZE, Head
from profls.formats.common.second_core import results_of
from profls.system import decoding, limits
from profls.system.files import open_shared, read_shared

_BLOCK_SIZE = 1 << 20
_BLOCKS_AHEAD = 2
_MAGIC_SIZE = 4
"""No magic number or byte order mark is longer."""
# A *bomb* is a small file that expands beyond the size limit. One is suspected when both of these are passed.
_SUSPECT_EXPANSION = 100
_SUSPECT_SIZE = 8 << 20


class ProfileStream:
    """Each method reads the file anew, from its start."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ends_mid_line = False
        """Set by reading text whose last line has no ending."""
        self.cut_short = False
        """Set by reading compressed data that ends early. `read_profile` adds the warning."""
        self._compressed_read = 0

    def head(self, asked: bool) -> Head:
        name = self.path.name
        data = b""
        for block in self._blocks(HEAD_SIZE):
            data += block
            if len(data) > HEAD_SIZE:
                return Head(data=data[:HEAD_SIZE], is_whole=False, asked=asked, name=name, tail=self._tail())
        return Head(data=data, is_whole=True, asked=asked, name=name)

    def whole_head(self) -> Head:
        return Head(data=self.read(), is_whole=True, asked=True, name=self.path.name)

    def read(self) -> bytes:
        """The whole content."""
        if self._is_plain():  # in one piece, which saves a copy
            limits.SIZE.check(self.path.stat().st_size)
            return read_shared(self.path)
        whole = io.BytesIO()
        whole.writelines(self.blocks())
        return whole.getvalue()

    def blocks(self) -> Iterator[bytes]:
        """The content, streamed in pieces that may end anywhere."""
        limits.SIZE.check(self.path.stat().st_size)
        size = 0
        is_measured = False
        for block in self._blocks_read_ahead():
            if not is_measured and self._may_be_a_bomb(size):
                self._check_whole_size()  # measuring a bomb takes seconds, and parsing it would take minutes
                is_measured = True
            size += len(block)
            limits.SIZE.check(size)
            yield block

    def text_blocks(self) -> Iterator[bytes]:
        """The content, streamed in pieces of whole lines that end in LF. The file's last line may lack it.

        The readers of large text formats work on these bytes, which they never decode as a whole.
        """
        unfinished = b""
        for block in self.blocks():
            if b"\r" in block or unfinished.endswith(b"\r"):
                block = _with_line_feeds(unfinished + block)
                unfinished = b""
            end = block.rfind(b"\n") + 1
            if end:
                yield b"".join((unfinished, memoryview(block)[:end]))
                unfinished = b""
            unfinished += block[end:]
            limits.LINE.check(len(unfinished))
        if unfinished:
            self.ends_mid_line = not unfinished.endswith(b"\r")
            yield unfinished.replace(b"\r", b"\n")

    def lines(self) -> Iterator[str]:
        """The lines of a text format, streamed, without their endings."""
        for block in self.text_blocks():
            yield from block.decode(errors="replace").removesuffix("\n").split("\n")

    def _is_plain(self) -> bool:
        if not self.path.is_file():
            return False
        with open_shared(self.path) as file:
            start = file.read(_MAGIC_SIZE)
        return not is_compressed(start) and not decoding.has_byte_order_mark(start)

    def _may_be_a_bomb(self, size: int) -> bool:
        return self._compressed_read > 0 and size > max(_SUSPECT_EXPANSION * self._compressed_read, _SUSPECT_SIZE)

    def _check_whole_size(self) -> None:
        size = 0
        for block in ProfileStream(self.path)._blocks(_BLOCK_SIZE):
            size += len(block)
            limits.SIZE.check(size)

    def _blocks_read_ahead(self) -> Iterator[bytes]:
        """The next blocks are read and decompressed while the reader parses one."""
        blocks = self._blocks(_BLOCK_SIZE)
        with closing(results_of(repeat(partial(next, blocks, None)), _BLOCKS_AHEAD)) as results:
            for block in results:
                if block is None:
                    return
                yield block

    def _blocks(self, size: int) -> Iterator[bytes]:
        """Without the size limit. Content with a byte order mark is turned into UTF-8; any other may be binary."""
        if not stat.S_ISREG(self.path.stat().st_mode):  # a pipe would block, and cannot be read twice
            raise ProflsError("not a regular file")
        with open_shared(self.path) as file:
            blocks = self._decompressed(file, size)
            first = next(blocks, b"")
            blocks = chain([first], blocks)
            if decoding.has_byte_order_mark(first):
                blocks = (text.encode() for text in decoding.decode_blocks(blocks))
            yield from blocks

    def _decompressed(self, file: BinaryIO, size: int) -> Iterator[bytes]:
        start = file.read(_MAGIC_SIZE)
        file.seek(0)
        if not is_compressed(start):
            yield from iter(partial(file.read, size), b"")
            return
        decompression = Decompression(file)
        for block in decompression.blocks(size):
            self._compressed_read = file.tell()
            yield block
        self.cut_short = decompression.cut_short

    def _tail(self) -> bytes:
        """The file's last bytes as stored: of use where it is plain text, and harmless where it is not."""
        with open_shared(self.path) as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(max(0, size - HEAD_SIZE))
            return file.read(HEAD_SIZE)


def _with_line_feeds(text: bytes) -> bytes:
    """Turns CRLF and CR into LF. A last CR stays, because the next block may start with its LF."""
    text = text.replace(b"\r\n", b"\n")
    return text[:-1].replace(b"\r", b"\n") + text[-1:]
