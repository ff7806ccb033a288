"""Tachyon's binary format: a header, the samples, a table of strings, a table of frames and a footer."""

import io
import struct
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.compression import Decompression
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MICROSECOND, SECOND, instant_of
from profls.formats.tachyon import BINARY, LITTLE_ENDIAN_MAGIC
from profls.formats.tachyon.frames import TachyonFrame
from profls.model import NONE, SAMPLES, Profile, Span, Traits
from profls.system import limits

_VERSION = 1
_HEADER_LAYOUT = "4xI4xQQQ4xQQI4x"
_FOOTER_LAYOUT = "IIQ16x"
_OWNER_LAYOUT = "QIB"
"""What each record starts with: a thread, an interpreter and an encoding."""
_HEADER_SIZE = 64
_FOOTER_SIZE = 32
_BLOCK_SIZE = 1 << 20
_NO_COMPRESSION = 0
_ZSTD = 1
_SEVEN_BITS = 0x7F
_MOST_BITS = 64


class _Encoding(IntEnum):
    """How a record's stack follows from its thread's previous one."""

    REPEAT = 0
    FULL = 1
    SUFFIX = 2
    POP_PUSH = 3


class _TachyonHeader(NamedTuple):
    """Times are in microseconds."""

    version: int
    start: int
    interval: int
    sample_count: int
    strings_offset: int
    frames_offset: int
    compression: int


class _TachyonFooter(NamedTuple):
    string_count: int
    frame_count: int
    file_size: int


class _ByteCursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def take(self, size: int) -> bytes:
        start = self.position
        self.position += size
        if self.position > len(self.data):
            raise EOFError("a record runs past the end of its section")
        return self.data[start : self.position]

    def varint(self) -> int:
        value = 0
        for shift in range(0, _MOST_BITS, 7):
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & _SEVEN_BITS) << shift
            if byte <= _SEVEN_BITS:
                return value
        raise ValueError("a number is too long")

    def signed_varint(self) -> int:
        zigzag = self.varint()
        return -(zigzag + 1) // 2 if zigzag % 2 else zigzag // 2


@dataclass
class _SampledThread:
    index: int
    time: int = 0
    """Microseconds from the start to its latest sample."""
    levels: list[int] = field(default_factory=list)
    """The stack of its latest sample as far as each frame, the outermost first."""


def read(source: ProfileStream) -> Profile:
    data = source.read()
    if len(data) < _HEADER_SIZE + _FOOTER_SIZE:
        raise ProflsError("the file is cut short")
    order = "<" if data.startswith(LITTLE_ENDIAN_MAGIC) else ">"
    header = _TachyonHeader(*struct.unpack(order + _HEADER_LAYOUT, data[:_HEADER_SIZE]))
    footer = _TachyonFooter(*struct.unpack(order + _FOOTER_LAYOUT, data[-_FOOTER_SIZE:]))
    if header.version != _VERSION:
        raise ProflsError(f"it is of version {header.version} of Tachyon's format; only version {_VERSION} is known")
    if footer.file_size != len(data):
        raise ProflsError("the file is cut short or damaged, and the names of its functions are at its end")

    builder = StackBuilder(BINARY.name)
    builder.traits = Traits(functions_have_files=True)
    builder.interval = header.interval * MICROSECOND
    builder.time_zero = instant_of(header.start, MICROSECOND)
    strings = _strings(_ByteCursor(data[header.strings_offset : header.frames_offset]), footer.string_count)
    table = _frames(_ByteCursor(data[header.frames_offset :]), footer.frame_count, strings)
    frames = [NONE if frame.is_of_the_launcher else frame.frame_in(builder) for frame in table]

    samples = _SampleRecords(builder, frames, struct.Struct(order + _OWNER_LAYOUT))
    samples.read(_ByteCursor(_decompressed(data[_HEADER_SIZE : header.strings_offset], header.compression)))
    if len(samples.stacks) != header.sample_count:
        raise ProflsError(f"it is damaged: it has {len(samples.stacks):,} of its {header.sample_count:,} samples")
    times = np.array(samples.times, np.float64) * MICROSECOND
    builder.samples(samples.stacks, {SAMPLES: 1}, thread=samples.threads, time=times)
    if builder.time_zero and len(times):
        first = builder.time_zero.nanoseconds + float(times.min())
        last = builder.time_zero.nanoseconds + float(times.max())
        builder.span = Span(first / SECOND, last / SECOND, builder.time_zero.clock)
    return builder.finish(SAMPLES, sampled=[SAMPLES])


def _strings(cursor: _ByteCursor, count: int) -> list[str]:
    return [cursor.take(cursor.varint()).decode(errors="replace") for _ in range(count)]


def _frames(cursor: _ByteCursor, count: int, strings: list[str]) -> list[TachyonFrame]:
    frames = []
    for _ in range(count):
        file = strings[cursor.varint()]
        name = strings[cursor.varint()]
        line = cursor.signed_varint()
        for _unused in ("last line", "first column", "last column"):
            cursor.varint()
        cursor.take(1)  # the opcode
        frames.append(TachyonFrame(file, line, name))
    return frames


def _decompressed(data: bytes, compression: int) -> bytes:
    if compression == _NO_COMPRESSION:
        return data
    if compression != _ZSTD:
        raise ProflsError(f"its samples are compressed by an unknown method, number {compression}")
    whole = io.BytesIO()
    for block in Decompression(io.BytesIO(data)).blocks(_BLOCK_SIZE):
        whole.write(block)
        limits.SIZE.check(whole.tell())
    return whole.getvalue()


class _SampleRecords:
    """Decodes the records into a column of stacks, one of threads and one of times."""

    def __init__(self, builder: StackBuilder, frames: list[int], owner: struct.Struct) -> None:
        self.stacks: list[int] = []
        self.threads: list[int] = []
        self.times: list[int] = []
        self._builder = builder
        self._frames = frames
        self._owner = owner
        self._by_owner: dict[tuple[int, int], _SampledThread] = {}

    def read(self, cursor: _ByteCursor) -> None:
        while cursor.position < len(cursor.data):
            thread_id, interpreter, encoding = self._owner.unpack(cursor.take(self._owner.size))
            thread = self._by_owner.get((thread_id, interpreter))
            if thread is None:
                thread = _SampledThread(self._builder.thread(f"Thread {thread_id}", thread_id))
                self._by_owner[thread_id, interpreter] = thread
            if encoding == _Encoding.REPEAT:
                for _ in range(cursor.varint()):
                    self._advance_clock(thread, cursor)
                    self._add_sample(thread)
            else:
                self._advance_clock(thread, cursor)
                self._change_stack(thread, _Encoding(encoding), cursor)
                self._add_sample(thread)

    def _advance_clock(self, thread: _SampledThread, cursor: _ByteCursor) -> None:
        thread.time += cursor.varint()
        cursor.position += 1  # whether the thread had the GIL, and the like

    def _change_stack(self, thread: _SampledThread, encoding: _Encoding, cursor: _ByteCursor) -> None:
        levels = thread.levels
        kept = 0
        if encoding is _Encoding.SUFFIX:
            kept = cursor.varint()
        elif encoding is _Encoding.POP_PUSH:
            kept = len(levels) - cursor.varint()
        if not 0 <= kept <= len(levels):
            raise ValueError("a sample refers to frames that the one before it lacks")
        del levels[kept:]
        innermost_first = [self._frames[cursor.varint()] for _ in range(cursor.varint())]
        for frame in reversed(innermost_first):
            caller = levels[-1] if levels else NONE
            levels.append(caller if frame == NONE else self._builder.child(caller, frame))

    def _add_sample(self, thread: _SampledThread) -> None:
        self.stacks.append(thread.levels[-1] if thread.levels else NONE)
        self.threads.append(thread.index)
        self.times.append(thread.time)
