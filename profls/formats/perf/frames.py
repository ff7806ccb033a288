"""The frames under a header of `perf script`: `ADDRESS SYMBOL+0xOFFSET (BINARY)`, and their source lines."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from msgspec import Struct

from profls.formats.common.builder import StackBuilder
from profls.formats.common.frame_names import jit_position, split_group
from profls.formats.common.text_frames import TextFrames
from profls.formats.common.text_stacks import PACKED, BatchMemo, Memo, PackedStacks, pack
from profls.model import NONE

CHAIN_COLUMNS = np.dtype([("stack", PACKED), ("unread_lines", PACKED)])
"""The layout of what `CallChains.parse` returns."""

_UNKNOWN = "[unknown]"
_INLINED = "inlined"
_INDENT = b"\n\t"
_KERNEL_SPACE = 0xFFFF << 48
_LARGEST_OFFSET = 0xFFFFFFFF
_SITE_BITS = 0xFFFFFF  # These are enough to tell the addresses of one function apart.
# Stands for a line that could not be read. No frame's last byte is 0xff, so a search finds only these.
_UNREAD = pack(NONE)

_FRAME = re.compile(r"\s*(?P<address>[0-9a-f]{1,16})(?:\s+(?P<rest>.*)|$)")
_SOURCE_LINE = re.compile(r"(?P<file>.+):(?P<line>\d{1,9})(?: \(discriminator \d+\))?")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_SIMPLEPERF_OFFSET = re.compile(r"\[\+([0-9a-f]{1,15})\]$")
_KERNEL = re.compile(r"\[(guest\.)?kernel|.*(\.ko(\.\w+)?|/vmlinux[^/]*)$")
# `-F +srccode`, comments, simpleperf's tracing data, and records that have no header.
_ASIDE = re.compile(r"\s*(\||#|tracing data:|\w+ : |PERF_RECORD_|$)")
# On a header, the address is the last column of 16 characters: a payload or a data address may come first.
_HEADER_FRAME = re.compile(rb".* (?=[ 0-9a-f]{15}[0-9a-f](?: |$))(?= *[0-9a-f]{3,}(?: |$))|(?=\s+[0-9a-f]{4,}\s)")
_STRAY = re.compile(rb"\n\n(?![\s|]|[0-9a-f]+\s(?!.*:\s))")

_BodyAndTail = tuple[bytes, bytes]
"""A key of the memo. There is one for every sample, so it is the plain tuple that `zip` makes."""


class _PerfFrame(Struct, gc=False):
    address: int
    symbol: str
    binary: str | None
    file: str | None = None
    line: int = 0


class _SampleBody(Struct, gc=False):
    chain: bytes
    """The text of the call chain."""
    header_frames: bytes
    """In a sample without a call chain, the packed frames on the header's own line."""
    stray_lines: int


class CallChains:
    def __init__(self, builder: StackBuilder) -> None:
        self.stacks = PackedStacks()
        self._builder = builder
        self._frames = TextFrames(self._packed_group, _INDENT, leaf_first=True)
        self._parsed = BatchMemo(self._parse_new, _size_of)
        self._home = cache(self._add_home)
        self._header_groups = Memo(partial(self._packed_group, on_header=True))

    def parse(self, bodies: Sequence[bytes], tails: Sequence[bytes]) -> bytes:
        """A row of `CHAIN_COLUMNS` for each sample. `SampleTexts` says what a body and a tail are."""
        return self._parsed.rows(list(zip(bodies, tails, strict=True)))

    def _parse_new(self, texts: list[_BodyAndTail]) -> Iterator[bytes]:
        bodies = [self._split_body(body, tail) for body, tail in texts]
        chains = self._frames.packed([body.chain for body in bodies])
        for body, chain in zip(bodies, chains, strict=True):
            frames = chain or body.header_frames
            unread_lines = body.stray_lines
            if _UNREAD in frames:
                unread_lines += frames.count(_UNREAD)
                frames = frames.replace(_UNREAD, b"")
            yield pack(self.stacks.number(frames)) + pack(unread_lines)

    def _split_body(self, body: bytes, tail: bytes) -> _SampleBody:
        tail = tail.rstrip()
        body = (body + tail).rstrip()
        stray_lines = 0
        # Frames after a header that could not be read are not this sample's.
        if tail and (stray := _STRAY.search(body)):
            stray_lines = count_unread(body[stray.end() :])
            body = body[: stray.start()]
        if _INDENT not in body:
            body = body.replace(b"\n   ", _INDENT)
        # An inlined frame stays in one group with its host, whose binary it needs.
        body = body.replace(b"(inlined)" + _INDENT, b"(inlined)\n\v")
        rest_of_header, _, below = body.partition(b"\n")
        if _INDENT not in body and (column := _HEADER_FRAME.match(rest_of_header)):
            header_frames = self._header_groups[body[column.end() :].lstrip()]
            return _SampleBody(chain=b"", header_frames=header_frames, stray_lines=stray_lines)
        return _SampleBody(chain=below.removeprefix(b"\t"), header_frames=b"", stray_lines=stray_lines)

    def _packed_group(self, text: bytes, on_header: bool = False) -> bytes:
        """The packed frames, root first, of a group: one frame, those inlined into it, and their source lines."""
        frames: list[_PerfFrame] = []
        packed = []
        for line in text.decode(errors="replace").split("\n"):
            if found := _FRAME.match(line):
                symbol, binary = split_group((found["rest"] or "").rstrip())
                frames.append(_PerfFrame(int(found["address"], 16), _OFFSET.sub("", symbol) or _UNKNOWN, binary))
            elif frames and line.startswith("  "):
                _add_source_line(frames[-1], line.strip())
            elif not _ASIDE.match(line):
                packed.append(_UNREAD)
        host = None
        for frame in reversed(frames):
            if frame.binary == _INLINED:
                # perf may call the host inlined too, and then the next frame is only its caller.
                frame.binary = host.binary if host and host.address == frame.address else None
            packed.append(pack(self._intern(frame, on_header)))
            host = frame
        return b"".join(packed)

    def _intern(self, frame: _PerfFrame, on_header: bool) -> int:
        # A header has the address in memory, which for a program at a fixed address would pass for an offset.
        offset = None if on_header else _offset_in_binary(frame)
        site = frame.address & _SITE_BITS if frame.line and not on_header else 0
        home = self._home(frame.symbol, frame.binary, offset, frame.file, site, frame.address >= _KERNEL_SPACE)
        return self._builder.frame_at(home, frame.line)

    def _add_home(
        self, symbol: str, binary: str | None, offset: int | None, file: str | None, site: int, in_kernel_space: bool
    ) -> int:
        builder = self._builder
        if binary == _UNKNOWN:
            binary = None
        if start := jit_position(symbol):
            function = builder.function(symbol, start.file, start.line, start.column, binary=binary, address=offset)
        else:
            function = builder.function(symbol, binary=binary, address=offset)
        is_kernel = in_kernel_space or _KERNEL.match(binary or "")
        return builder.home(function, file, "kernel" if is_kernel else "native", site)


def count_unread(text: bytes) -> int:
    """How many lines of text between samples are not of a kind that belongs there."""
    return len([line for line in text.decode(errors="replace").split("\n") if not _ASIDE.match(line)])


def _size_of(text: _BodyAndTail) -> int:
    body, tail = text
    return len(body) + len(tail)


def _add_source_line(frame: _PerfFrame, text: str) -> None:
    if text.endswith("(inlined)"):
        if frame.binary not in (None, _INLINED):
            # No binary was printed, so what looked like one is the end of the symbol.
            frame.symbol += f" ({frame.binary})"
        frame.binary = _INLINED
        text = text.removesuffix("(inlined)").rstrip()
    place = _SOURCE_LINE.fullmatch(text)
    if place and place["file"] != "??":
        frame.file = place["file"]
        frame.line = int(place["line"])


def _offset_in_binary(frame: _PerfFrame) -> int | None:
    """Of a frame without a symbol. Some addresses are printed as they were in memory, above any offset."""
    if offset := _SIMPLEPERF_OFFSET.search(frame.symbol):
        return int(offset[1], 16)
    is_offset = (frame.binary or "").startswith("/") and frame.address <= _LARGEST_OFFSET
    return frame.address if frame.symbol == _UNKNOWN and is_offset else None
