"""Collapsed (folded) stacks: `root;caller;leaf 42`."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.frame_names import jit_position, split_group
from profls.formats.common.stream import Head, ProfileStream
from profls.formats.common.text_frames import TextFrames
from profls.formats.common.text_stacks import BatchMemo, PackedStacks, pack
from profls.model import NONE, SAMPLES, Profile

NAME = "collapsed"

_UNREAD, _ASIDE = -1, -2
"""In place of a stack: a line that could not be read, and one that is blank or a comment."""
_ROW = struct.Struct("3d")
_COMMENTS = (b"#", b"// ")
_FILE_NAME = r"\.(folded|collapsed)(\.txt)?(\.gz|\.zst)?$"
_TYPES = {"k": "kernel", "j": "jit", "i": "inlined", "w": "waker", "0": "jvm", "1": "jvm"}
_LIBRARY = r".+\.(so(\.\d+)*|dylib|dll|pyd|exe)|python[\d.]*"
_POSITIONS = (
    r"(?P<name>(?>.+? - ))(?P<file>.+):(?P<line>\d{1,9})",  # rbspy
    r"(?P<file>.+\.py|<.+>):(?P<name>[^:\d][^:]*):(?P<line>\d{1,9})",  # Austin
    r"(?P<name>([\w$]+[./])*[A-Z][\w$]*\.[\w$<>]+)(?P<file>):(?P<line>\d{1,9})",  # async-profiler
)
# What a profiler calls a function, as against a cell of a table, a statement or a phrase.
_SYMBOL = r"""0x|(?!\d)(?:(?=[^\s="',]+$).*[^\W\d]|.*::|[\w.$/<> ]+\([^="']*\)$|block .*in |<.*>$)"""
# The roots that py-spy and async-profiler add.
_PROCESS = rb'process (\d+):"(.*?)"(?:;|$)'
_THREAD = rb"thread \((?P<id>\w+)\)(?:: (?P<name>[^;]*))?(?:;|$)|\[(?P<java>[^;]*?) ?tid=(?P<tid>\d+)\](?:;|$)"

_is_weight = re.compile(rb"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?").fullmatch
_semicolon_in_brackets = re.compile(rb"\[[^][;]*;").search


def detect(head: Head) -> bool:
    if head.is_json or b"\0" in head.data:
        return False
    trusted = head.asked or re.search(_FILE_NAME, head.name, re.IGNORECASE) is not None
    *lines, last = head.data.split(b"\n")
    lines = [line for line in lines if _has_content(line)]
    if head.is_whole:
        lines += [last] if _has_content(last) and _row(last) else []
    elif not lines and b";" in last and (trusted or _row(head.tail.rstrip()[-99:])):
        lines = [last + b" 1"]  # one stack fills the head
    stacks = [row[0] for row in map(_row, lines) if row]
    if len(stacks) * 2 <= len(lines) or not any(stacks):
        return False
    is_table = not _row(lines[0]) and len({line.count(b";") for line in lines}) == 1
    return trusted or (not is_table and _look_like_stacks([stack for stack in stacks if stack]))


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(NAME)
    stacks, frames = PackedStacks(), TextFrames(_frame_parser(builder), b";")
    parse_row = _row
    if _is_differential(source):
        parse_row = _differential_row
        builder.caveat = "Each stack has two weights, before and after; the figures are of the second."

    def parse(lines: list[bytes]) -> Iterator[bytes]:
        """Each line's stack, thread and weight."""
        rows = [parse_row(line) if _has_content(line) else None for line in lines]
        parts = [_take_thread(builder, stack) for stack, _ in filter(None, rows)]
        found = zip(frames.packed([_protected(stack) for _, stack in parts]), parts, strict=True)
        for line, row in zip(lines, rows, strict=True):
            if row:
                packed, (thread, _) = next(found)
                yield _ROW.pack(stacks.number(packed), thread, float(row[1]))
            else:
                yield _ROW.pack(_UNREAD if _has_content(line) else _ASIDE, NONE, 0)

    parsed, columns = BatchMemo(parse, len), bytearray()
    for block in source.text_blocks():
        if not block.endswith(b"\n") and (source.cut_short or (_has_content(block) and not parse_row(block))):
            builder.cut_short()
            break
        columns += parsed.rows(_lines(block))
    table = np.frombuffer(columns).reshape(-1, 3)
    numbers, threads, weights = table[table[:, 0] >= 0].T
    if not len(weights):
        raise ProflsError("none of its lines is a stack followed by a weight")
    builder.skipped(int(np.count_nonzero(table[:, 0] == _UNREAD)))
    builder.samples(stacks.move_to(builder)[numbers.astype(np.intp)], {SAMPLES: weights}, thread=threads)
    return builder.finish(SAMPLES, [SAMPLES] if (np.floor(weights) == weights).all() else [])


def _lines(block: bytes) -> list[bytes]:
    return io.BytesIO(block).readlines()  # which finds line ends far sooner than `split`


def _has_content(line: bytes) -> bool:
    return bool(line := line.lstrip()) and not line.startswith(_COMMENTS)


def _row(line: bytes) -> tuple[bytes, bytes] | None:
    """A line's stack, which may be empty, and its weight."""
    words = line.rsplit(None, 1)
    if words and _is_weight(words[-1]):
        return words[0] if len(words) == 2 else b"", words[-1]
    return None


def _differential_row(line: bytes) -> tuple[bytes, bytes] | None:
    after = _row(line)
    before = after and _row(after[0])
    return (before[0], after[1]) if after and before else None


def _is_differential(source: ProfileStream) -> bool:
    """A frame may end in a number too, so every line must have two. Other files fail on their first."""
    found = False
    for block in source.text_blocks():
        if found and not block.endswith(b"\n"):  # it may be cut between the two
            break
        for line in filter(_row, filter(_has_content, _lines(block))):
            if not (found := _differential_row(line) is not None):
                return False
    return found


def _protected(stack: bytes) -> bytes:
    """With a line feed for each `;` that is between brackets, as in `[T; N]`. The JVM's `[B` never closes."""
    if b"[" not in stack or not (b"; " in stack or _semicolon_in_brackets(stack)):
        return stack
    opened, outermost = [], list[tuple[int, int]]()
    for mark in re.finditer(rb"[][]", stack):
        if mark[0] == b"[":
            opened.append((mark.start(), len(outermost)))
        elif opened:
            start, earlier = opened.pop()
            outermost[earlier:] = [(start, mark.start())]
    protected = bytearray(stack)
    for start, end in outermost:
        protected[start:end] = stack[start:end].replace(b";", b"\n")
    return bytes(protected)


def _take_thread(builder: StackBuilder, stack: bytes) -> tuple[int, bytes]:
    """The thread that a stack's first frames name, or else its innermost process, and the other frames."""
    if not stack.startswith((b"process ", b"thread (", b"[")):
        return NONE, stack
    name, id, start = b"", b"", 0
    while process := re.compile(_PROCESS).match(stack, start):
        name, id, start = process[2], process[1], process.end()
    if thread := re.compile(_THREAD).match(stack, start):
        name, id, start = thread["name"] or thread["java"], thread["id"] or thread["tid"], thread.end()
    return builder.thread((name or id).decode(errors="replace"), id.decode()) if id else NONE, stack[start:]


class _Frame(NamedTuple):
    name: str
    file: str | None = None
    line: int = 0
    binary: str | None = None


def _frame_parser(builder: StackBuilder) -> Callable[[bytes], bytes]:
    @cache
    def home(name: str, file: str | None, binary: str | None, type: str | None) -> int:
        return builder.home(builder.function(name, file, binary=binary), type=type or (binary and "native"))

    def parse(spelled: bytes) -> bytes:
        text, type = _take_type(spelled)
        if text in ("", "-", "--"):  # dashes part the kernel's stack from the user's
            return b""
        file, line, column = jit_position(text)
        if file:
            return pack(builder.frame(builder.function(text, file, line, column), type=type))
        name, file, line, binary = _frame(text)
        return pack(builder.frame_at(home(name, file, binary, type), line))

    return parse


def _take_type(spelled: bytes) -> tuple[str, str | None]:
    text = spelled.decode(errors="replace").replace("\n", ";").strip()
    if text[-4:-2] == "_[" and text[-1] == "]" and text[-2] in _TYPES:
        return text[:-4], _TYPES[text[-2]]
    return text, None


def _frame(text: str) -> _Frame:
    name, group = split_group(text)
    if name and group:  # py-spy
        file, _, line = group.rpartition(":")
        if file and line.isdecimal() and len(line) < 10:
            return _Frame(name, file, int(line))
        if re.fullmatch(r".+\.py|<frozen .+>|<string>", group):
            return _Frame(name, group)
        if re.fullmatch(_LIBRARY, group):
            return _Frame(name, binary=group)
    if text[-1:].isdigit():
        for pattern in _POSITIONS:
            if found := re.fullmatch(pattern, text):
                return _Frame(found["name"].removesuffix(" - "), found["file"], int(found["line"]))
    return _Frame(text)


def _look_like_stacks(stacks: list[bytes]) -> bool:
    """Logs, tables, code and prose have lines that end in numbers too, and semicolons."""
    telling = symbols = count = 0
    for stack in stacks[:200]:
        stack = _take_thread(StackBuilder(NAME), (_row(stack) or (stack,))[0])[1]
        texts = [_take_type(text[:1000])[0] for text in _protected(stack).split(b";")[:200]]
        frames = [_frame(text) for text in texts if text not in ("-", "--")] if stack else []
        telling += (len(frames) > 1 and all(texts)) or any(frame.file for frame in frames)
        symbols += sum(bool(re.match(_SYMBOL, frame.name) or jit_position(frame.name)[0]) for frame in frames)
        count += len(frames)
    return telling * 4 >= len(stacks[:200]) and symbols * 4 >= count * 3
