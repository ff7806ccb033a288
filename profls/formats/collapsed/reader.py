"""Reads collapsed stacks. Each distinct line is parsed once, into a packed row of stack, thread and weight."""

import io
import struct
from collections.abc import Iterator
from functools import cache

import numpy as np

from profls.errors import ProflsError
from profls.formats.collapsed import COLLAPSED, syntax
from profls.formats.common import unifying
from profls.formats.common.builder import StackBuilder
from profls.formats.common.frame_names import jit_position
from profls.formats.common.stream import ProfileStream
from profls.formats.common.text_frames import TextFrames
from profls.formats.common.text_stacks import BatchMemo, PackedStacks, pack
from profls.model import NONE, SAMPLES, Profile

_ROW = struct.Struct("3d")
_ROW_COLUMNS = np.dtype([("stack", np.float64), ("thread", np.float64), ("weight", np.float64)])
_UNREAD = -1
"""In place of a stack: the line could not be read."""
_ASIDE = -2
"""In place of a stack: the line is blank or a comment."""


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(COLLAPSED.name)
    is_differential = _is_differential(source)
    if is_differential:
        builder.caveat = "Each stack has two weights, before and after; the figures are of the second."
    parser = _LineParser(builder, is_differential)
    memo = BatchMemo(parser.packed_rows, len)
    packed = bytearray()
    for block in source.text_blocks():
        if not block.endswith(b"\n"):  # the block is the file's last line
            lacks_weight = syntax.has_content(block) and not parser.parse_row(block)
            if source.cut_short or lacks_weight:
                builder.cut_short()
                break
        packed += memo.rows(_lines(block))

    rows = np.frombuffer(packed, _ROW_COLUMNS)
    is_sample = rows["stack"] >= 0
    if not is_sample.any():
        raise ProflsError("none of its lines is a stack followed by a weight")
    builder.skipped(int(np.count_nonzero(rows["stack"] == _UNREAD)))
    stacks = parser.stacks.move_to(builder)[rows["stack"][is_sample].astype(np.intp)]
    weights = rows["weight"][is_sample]
    builder.samples(stacks, {SAMPLES: weights}, thread=rows["thread"][is_sample])
    are_counts = (np.floor(weights) == weights).all()
    return unifying.across_tiers(builder.finish(SAMPLES, sampled=[SAMPLES] if are_counts else []))


class _LineParser:
    def __init__(self, builder: StackBuilder, is_differential: bool) -> None:
        self.stacks = PackedStacks()
        self.parse_row = syntax.parse_differential_row if is_differential else syntax.parse_row
        self._builder = builder
        self._frames = TextFrames(_FrameParser(builder).packed_frame, b";")

    def packed_rows(self, lines: list[bytes]) -> Iterator[bytes]:
        """A `_ROW` for each line."""
        rows = [self.parse_row(line) if syntax.has_content(line) else None for line in lines]
        stacks = [syntax.split_thread(row.stack) for row in rows if row is not None]
        packed_frames = self._frames.packed([syntax.protect_semicolons(stack.frames) for stack in stacks])
        parsed = zip(stacks, packed_frames, strict=True)
        for line, row in zip(lines, rows, strict=True):
            if row is None:
                yield _ROW.pack(_UNREAD if syntax.has_content(line) else _ASIDE, NONE, 0)
                continue
            stack, frames = next(parsed)
            thread = self._thread(stack) if stack.thread_id else NONE
            yield _ROW.pack(self.stacks.number(frames), thread, float(row.weight))

    def _thread(self, stack: syntax.ThreadedStack) -> int:
        name = stack.thread_name or stack.thread_id
        return self._builder.thread(name.decode(errors="replace"), stack.thread_id.decode())


class _FrameParser:
    def __init__(self, builder: StackBuilder) -> None:
        self._builder = builder
        self._home = cache(self._add_home)

    def packed_frame(self, spelled: bytes) -> bytes:
        """Empty for text that is no frame."""
        builder = self._builder
        typed = syntax.split_type(spelled)
        if not typed.text or typed.text in syntax.DIVIDERS:
            return b""
        if start := jit_position(typed.text):
            function = builder.function(typed.text, start.file, start.line, start.column)
            return pack(builder.frame(function, type=typed.type))
        frame = syntax.parse_frame(typed.text)
        home = self._home(frame.name, frame.file, frame.binary, typed.type)
        return pack(builder.frame_at(home, frame.line))

    def _add_home(self, name: str, file: str | None, binary: str | None, type: str | None) -> int:
        if binary and not type:
            type = "native"
        return self._builder.home(self._builder.function(name, file, binary=binary), type=type)


def _lines(block: bytes) -> list[bytes]:
    return io.BytesIO(block).readlines()  # this finds line ends far sooner than `split`


def _is_differential(source: ProfileStream) -> bool:
    """Whether each stack has two weights. A frame may end in a number too, so every line must have two.

    Any other file fails on its first line, so it is not read twice.
    """
    has_rows = False
    for block in source.text_blocks():
        if has_rows and not block.endswith(b"\n"):  # the last line may be cut between its two weights
            break
        for line in _lines(block):
            if syntax.has_content(line) and syntax.parse_row(line):
                if not syntax.parse_differential_row(line):
                    return False
                has_rows = True
    return has_rows
