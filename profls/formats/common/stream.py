"""A profile's bytes, with compression, text encodings and the size limits dealt with."""

import codecs
import io
import stat
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, BinaryIO

from profls.errors import ProflsError
from profls.formats.common.head import HEAD_SIZE, Head
from profls.system import limits

_BLOCK_SIZE = 1 << 20
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_ENCODINGS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class ProfileStream:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._compressed_read = 0
        self.ends_mid_line = False
        self.cut_short = False
        """Set by reading a compressed stream that ends early. The front door adds the warning."""

    def head(self, asked: bool) -> Head:
        data = b""
        for block in self._blocks(HEAD_SIZE):
            data += block
            if len(data) > HEAD_SIZE:
                return Head(data=data[:HEAD_SIZE], is_whole=False, asked=asked, name=self.path.name, tail=self._tail())
        return Head(data=data, is_whole=True, asked=asked, name=self.path.name)

    def whole_head(self) -> Head:
        return Head(data=self.read(), is_whole=True, asked=True, name=self.path.name)

    def read(self) -> bytes:
        """The whole content."""
        if self._is_plain():  # in one piece, which saves a copy
            limits.SIZE.check(self.path.stat().st_size)
            return self.path.read_bytes()
        whole = io.BytesIO()
        whole.writelines(self.blocks())
        return whole.getvalue()

    def blocks(self) -> Iterator[bytes]:
        """The content, streamed in pieces that may end anywhere."""
        size, is_measured = 0, False
        limits.SIZE.check(self.path.stat().st_size)
        for block in self._blocks(_BLOCK_SIZE):
            if not is_measured and size > max(100 * self._compressed_read, 8 << 20) and self._compressed_read:
                is_measured = True  # measuring a bomb takes seconds, and parsing it minutes
                for total in accumulate(map(len, ProfileStream(self.path)._blocks(_BLOCK_SIZE))):
                    limits.SIZE.check(total)
            limits.SIZE.check(size := size + len(block))
            yield block

    def text_blocks(self) -> Iterator[bytes]:
        """The content, streamed in pieces of whole lines that end in LF; the file's last line may lack it."""
        rest = b""
        for block in self.blocks():
            if b"\r" in block or rest.endswith(b"\r"):  # a last CR waits for the LF that may follow
                block, rest = (rest + block).replace(b"\r\n", b"\n"), b""
                block = block[:-1].replace(b"\r", b"\n") + block[-1:]
            if end := block.rfind(b"\n") + 1:
                yield b"".join((rest, memoryview(block)[:end]))
            rest = block[end:] if end else rest + block
            limits.LINE.check(len(rest))
        if rest:
            self.ends_mid_line = not rest.endswith(b"\r")
            yield rest.replace(b"\r", b"\n")

    def lines(self) -> Iterator[str]:
        """The lines of a text format, streamed, without their endings."""
        for block in self.text_blocks():
            yield from block.decode(errors="replace").removesuffix("\n").split("\n")

    def _is_plain(self) -> bool:
        if not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return not file.read(4).startswith((_GZIP, _ZSTD, *_ENCODINGS))

    def _blocks(self, size: int) -> Iterator[bytes]:
        if not stat.S_ISREG(self.path.stat().st_mode):  # a pipe would block, and cannot be read twice
            raise ProflsError("not a regular file")
        with self.path.open("rb") as file:
            magic = file.read(4)
            file.seek(0)
            if magic.startswith(_GZIP):
                blocks = self._gunzip(file, size)
            elif magic == _ZSTD:
                blocks = self._unzstd(file)
            else:
                blocks = iter(partial(file.read, size), b"")
            first = next(blocks, b"")
            blocks = chain([first], blocks)
            encoding = next((name for mark, name in _ENCODINGS.items() if first.startswith(mark)), None)
            yield from map(str.encode, codecs.iterdecode(blocks, encoding, "replace")) if encoding else blocks

    def _gunzip(self, file: BinaryIO, size: int) -> Iterator[bytes]:
        from isal import igzip_lib  # several times as fast as zlib

        def inflate(member: Any, data: bytes) -> Iterator[bytes]:
            yield member.decompress(data, size)
            while not (member.eof or member.needs_input):
                yield member.decompress(b"", size)

        start = partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP)
        return self._decompress(file, HEAD_SIZE, start, inflate, igzip_lib.IsalError)

    def _unzstd(self, file: BinaryIO) -> Iterator[bytes]:
        import zstandard

        # It has no bound on its output, so feed it little: zstd expands at most 32,768-fold.
        start = zstandard.ZstdDecompressor().decompressobj
        return self._decompress(
            file, 1024, start, lambda frame, data: iter([frame.decompress(data)]), zstandard.ZstdError
        )

    def _decompress(
        self,
        file: BinaryIO,
        step: int,
        start: Callable[[], Any],
        feed: Callable[[Any, bytes], Iterator[bytes]],
        damaged: Any,
    ) -> Iterator[bytes]:
        """All members of a compressed file, as far as they are there."""
        member, data = None, b""
        while data := data or file.read(step):
            if member is None and not (data := data.lstrip(b"\0")):  # padding after a member
                continue
            member, self._compressed_read = member or start(), file.tell()
            try:
                yield from filter(None, feed(member, data))
            except damaged as error:
                raise ProflsError(f"its compressed data is damaged ({error})") from None
            member, data = (None, member.unused_data) if member.eof else (member, b"")
        self.cut_short = member is not None

    def _tail(self) -> bytes:
        """The file's last bytes as stored: of use where it is plain text, and harmless where it is not."""
        with self.path.open("rb") as file:
            file.seek(max(0, file.seek(0, io.SEEK_END) - HEAD_SIZE))
            return file.read(HEAD_SIZE)
