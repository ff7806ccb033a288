"""The frames under a header of `perf script`: `ADDRESS SYMBOL+0xOFFSET (BINARY)`, and their source lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import starmap

from profls.formats.common.builder import StackBuilder
from profls.formats.common.frame_names import jit_position, split_group
from profls.formats.common.text_frames import TextFrames
from profls.formats.common.text_stacks import BatchMemo, Memo, PackedStacks, pack
from profls.model import NONE

_UNKNOWN = "[unknown]"
_INLINED = "inlined"
_INDENT = b"\n\t"
_KERNEL_SPACE = 0xFFFF << 48
# Stands for a line that could not be read. No frame's last byte is 0xff, so a search finds only these.
_UNREAD = pack(NONE)

_FRAME = re.compile(r"\s*([0-9a-f]{1,16})(?:\s+(.*)|$)")
_SOURCE_LINE = re.compile(r"(.+):(\d{1,9})(?: \(discriminator \d+\))?")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_SIMPLEPERF_OFFSET = re.compile(r"\[\+([0-9a-f]{1,15})\]$")
_KERNEL = re.compile(r"\[(guest\.)?kernel|.*(\.ko(\.\w+)?|/vmlinux[^/]*)$")
# `-F +srccode`, comments, simpleperf's tracing data, and records that have no header.
_ASIDE = re.compile(r"\s*(\||#|tracing data:|\w+ : |PERF_RECORD_|$)")
# On a header, the address is the last column of 16 characters: a payload or a data address may come first.
_HEADER_FRAME = re.compile(rb".* (?=[ 0-9a-f]{15}[0-9a-f](?: |$))(?= *[0-9a-f]{3,}(?: |$))|(?=\s+[0-9a-f]{4,}\s)")
_STRAY = re.compile(rb"\n\n(?![\s|]|[0-9a-f]+\s(?!.*:\s))")


@dataclass(slots=True)
class _Frame:
    address: int
    symbol: str
    binary: str | None
    file: str | None = None
    line: int = 0


class CallChains:
    def __init__(self, builder: StackBuilder) -> None:
        self.stacks = PackedStacks()
        self._builder = builder
        self._frames = TextFrames(self._group, _INDENT, leaf_first=True)
        self._parsed = BatchMemo(self._parse, lambda text: len(text[0]) + len(text[1]))
        self._home = cache(self._add_home)
        self._header_groups = Memo(partial(self._group, on_header=True))

    def parse(self, bodies: Sequence[bytes], tails: Sequence[bytes]) -> bytes:
        """From all that follows each header, packed: the number of its stack, and how many lines could not be read.

        A body ends with the lines that start with a tab, and its tail is any text from there to the next header.
        """
        return self._parsed.rows(list(zip(bodies, tails, strict=True)))

    def _parse(self, texts: list[tuple[bytes, bytes]]) -> Iterator[bytes]:
        parts = list(starmap(self._parts, texts))
        chains = self._frames.packed([chain for chain, _, _ in parts])
        for (_, on_header, skipped), packed in zip(parts, chains, strict=True):
            packed = packed or on_header
            if _UNREAD in packed:
                packed, skipped = packed.replace(_UNREAD, b""), skipped + packed.count(_UNREAD)
            yield pack(self.stacks.number(packed)) + pack(skipped)

    def _parts(self, body: bytes, tail: bytes) -> tuple[bytes, bytes, int]:
        """The text of the call chain; without one, the header's own packed frames; and the stray lines."""
        tail = tail.rstrip()
        body, skipped = (body + tail).rstrip(), 0
        # Frames after a header that could not be read are not this sample's.
        if tail and (stray := _STRAY.search(body)):
            body, skipped = body[: stray.start()], count_unread(body[stray.end() :])
        if _INDENT not in body:
            body = body.replace(b"\n   ", _INDENT)
        # An inlined frame stays in one group with its host, whose binary it needs.
        body = body.replace(b"(inlined)" + _INDENT, b"(inlined)\n\v")
        rest, _, below = body.partition(b"\n")
        if _INDENT not in body and (column := _HEADER_FRAME.match(rest)):
            return b"", self._header_groups[body[column.end() :].lstrip()], skipped
        return below.removeprefix(b"\t"), b"", skipped

    def _group(self, text: bytes, on_header: bool = False) -> bytes:
        frames: list[_Frame] = []
        packed = []
        for number, line in enumerate(text.decode(errors="replace").split("\n")):
            frame = _FRAME.match(line)
            if number and frames and not frame and line.startswith("  "):
                _add_source_line(frames[-1], line.strip())
            elif frame:
                symbol, binary = split_group((frame[2] or "").rstrip())
                frames.append(_Frame(int(frame[1], 16), _OFFSET.sub("", symbol) or _UNKNOWN, binary))
            elif not _ASIDE.match(line):
                packed.append(_UNREAD)
        host = None
        for inner in reversed(frames):
            if inner.binary == _INLINED:
                # perf may call the host inlined too, and then the next frame is only its caller.
                inner.binary = host.binary if host and host.address == inner.address else None
            packed.append(pack(self._intern(host := inner, on_header)))
        return b"".join(packed)

    def _intern(self, frame: _Frame, on_header: bool) -> int:
        # A header has the address in memory, which for a program at a fixed address would pass for an offset.
        offset = None if on_header else _offset_in_binary(frame)
        home = self._home(frame.symbol, frame.binary, offset, frame.file, frame.address >= _KERNEL_SPACE)
        return self._builder.frame_at(home, frame.line)

    def _add_home(self, symbol: str, binary: str | None, offset: int | None, file: str | None, is_high: bool) -> int:
        binary = None if binary == _UNKNOWN else binary
        function = self._builder.function(symbol, *jit_position(symbol), binary=binary, address=offset)
        return self._builder.home(function, file, "kernel" if is_high or _KERNEL.match(binary or "") else "native")


def count_unread(text: bytes) -> int:
    return sum(not _ASIDE.match(line) for line in text.decode(errors="replace").split("\n"))


def _add_source_line(frame: _Frame, text: str) -> None:
    if text.endswith("(inlined)"):
        # No binary was printed, so what looked like one is the end of the symbol.
        frame.symbol += f" ({frame.binary})" if frame.binary not in (None, _INLINED) else ""
        text, frame.binary = text.removesuffix("(inlined)").rstrip(), _INLINED
    if (place := _SOURCE_LINE.fullmatch(text)) and place[1] != "??":
        frame.file, frame.line = place[1], int(place[2])


def _offset_in_binary(frame: _Frame) -> int | None:
    """Of a frame without a symbol. Some addresses are printed as they were in memory, above any offset."""
    if offset := _SIMPLEPERF_OFFSET.search(frame.symbol):
        return int(offset[1], 16)
    is_offset = (frame.binary or "").startswith("/") and frame.address < 1 << 32
    return frame.address if frame.symbol == _UNKNOWN and is_offset else None
