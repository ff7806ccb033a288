"""The parts of a line of collapsed stacks, as the various producers spell them."""

import re
from typing import NamedTuple

from msgspec import Struct

from profls.formats.common.frame_names import split_group

DIVIDERS = ("-", "--")
"""In place of a frame, these part the kernel's stack from the user's."""

_COMMENTS = (b"#", b"// ")
_TYPE_SUFFIXES = {"_[k]": "kernel", "_[j]": "jit", "_[i]": "inlined", "_[w]": "waker", "_[0]": "jvm", "_[1]": "jvm"}
_TYPE_SUFFIX_LENGTH = 4
_MOST_LINE_DIGITS = 9
_PYTHON_FILE = r".+\.py|<frozen .+>|<string>"
_LIBRARY = r".+\.(so(\.\d+)*|dylib|dll|pyd|exe)|python[\d.]*"
_POSITIONS = (
    r"(?P<name>(?>.+? - ))(?P<file>.+):(?P<line>\d{1,9})",  # rbspy
    r"(?P<file>.+\.py|<.+>):(?P<name>[^:\d][^:]*):(?P<line>\d{1,9})",  # Austin
    r"(?P<name>([\w$]+[./])*[A-Z][\w$]*\.[\w$<>-]+(\(\S*\)[^\s:]+)?)(?P<file>):(?P<line>\d{1,9})",  # async-profiler
)
_PYROSCOPE_POSITION = r"(?P<file>.+?\.\w+|<.+?>):(?P<line>-?\d{1,9}) - (?P<name>.+)"
# The roots that py-spy, async-profiler and Python's own sampler add.
_ROOT_STARTS = (b"process ", b"thread (", b"[", b"tid:")
_PROCESS = rb'process (?P<id>\d+):"(?P<name>.*?)"(?:;|$)'
_THREAD = (
    rb"(?:thread \((?P<id>\w+)\)(?:: (?P<name>[^;]*))?"
    rb"|\[(?P<java>[^;]*?) ?tid=(?P<tid>\d+)\]"
    rb"|tid:(?P<python>\d+))(?:;|$)"
)

_WEIGHT = re.compile(rb"\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")
_SEMICOLON_IN_BRACKETS = re.compile(rb"\[[^][;]*;")
# A JVM descriptor ends each class with a `;`. After the return type, one that starts another frame is the separator.
_JVM_DESCRIPTOR = re.compile(rb"\((?:[\[BCDFIJSZ]|L[\w/$]+;)*+\)(?:\[*L[\w/$]+;(?=;|_\[|:\d|$))?")


# The first two records are made for every line. A Struct is made several times as fast as a NamedTuple.
class WeightedStack(Struct, gc=False):
    stack: bytes
    """It may be empty."""
    weight: bytes


class ThreadedStack(Struct, gc=False):
    frames: bytes
    thread_id: bytes = b""
    thread_name: bytes = b""


class TypedText(Struct, gc=False):
    text: str
    type: str | None = None


class SpelledFrame(Struct, gc=False):
    name: str
    file: str | None = None
    line: int = 0
    binary: str | None = None


class _Bracket(NamedTuple):
    start: int
    pairs_before: int
    """How many outermost pairs had closed when it opened."""


def has_content(line: bytes) -> bool:
    """Whether a line is neither blank nor a comment."""
    text = line.lstrip()
    return bool(text) and not text.startswith(_COMMENTS)


def parse_row(line: bytes) -> WeightedStack | None:
    words = line.rsplit(None, 1)
    if not words or not _WEIGHT.fullmatch(words[-1]):
        return None
    stack = words[0] if len(words) == 2 else b""
    return WeightedStack(stack, words[-1])


def parse_differential_row(line: bytes) -> WeightedStack | None:
    """Of `STACK BEFORE AFTER`: the stack and its second weight."""
    after = parse_row(line)
    if after is None:
        return None
    before = parse_row(after.stack)
    if before is None:
        return None
    return WeightedStack(before.stack, after.weight)


def split_thread(stack: bytes) -> ThreadedStack:
    """Takes off the first frames if they name a thread. Without a thread, the innermost process stands for one."""
    found = ThreadedStack(stack)
    if not stack.startswith(_ROOT_STARTS):
        return found
    end = 0
    while process := re.compile(_PROCESS).match(stack, end):
        found.thread_id = process["id"]
        found.thread_name = process["name"]
        end = process.end()
    if thread := re.compile(_THREAD).match(stack, end):
        found.thread_id = thread["id"] or thread["tid"] or thread["python"]
        found.thread_name = thread["name"] or thread["java"] or b""
        end = thread.end()
    found.frames = stack[end:]
    return found


def protect_semicolons(stack: bytes) -> bytes:
    """Puts a line feed for each `;` that is part of a name. `split_type` undoes that."""
    if b"Ljava/" in stack or b";)" in stack or b")L" in stack:  # Most stacks are spared the slower pattern.
        stack = _JVM_DESCRIPTOR.sub(lambda descriptor: descriptor[0].replace(b";", b"\n"), stack)
    return _protect_brackets(stack)


def _protect_brackets(stack: bytes) -> bytes:
    """As in Rust's `[T; N]`. Only brackets that close count, because the JVM's `[B` never does."""
    if b"[" not in stack or not (b"; " in stack or _SEMICOLON_IN_BRACKETS.search(stack)):
        return stack
    opened: list[_Bracket] = []
    outermost: list[slice] = []
    for mark in re.finditer(rb"[][]", stack):
        if mark[0] == b"[":
            opened.append(_Bracket(mark.start(), len(outermost)))
        elif opened:
            bracket = opened.pop()
            del outermost[bracket.pairs_before :]  # those lie inside this pair
            outermost.append(slice(bracket.start, mark.start()))
    protected = bytearray(stack)
    for pair in outermost:
        protected[pair] = stack[pair].replace(b";", b"\n")
    return bytes(protected)


def split_type(spelled: bytes) -> TypedText:
    """Decodes a frame, and takes off a suffix such as `_[k]`."""
    text = spelled.decode(errors="replace").replace("\n", ";").strip()
    type = _TYPE_SUFFIXES.get(text[-_TYPE_SUFFIX_LENGTH:])
    if type:
        return TypedText(text[:-_TYPE_SUFFIX_LENGTH], type)
    return TypedText(text)


def parse_frame(text: str) -> SpelledFrame:
    name, group = split_group(text)
    if name and group:  # py-spy
        file, _, line = group.rpartition(":")
        if file and line.isdecimal() and len(line) <= _MOST_LINE_DIGITS:
            return SpelledFrame(name, file, int(line))
        if re.fullmatch(_PYTHON_FILE, group):
            return SpelledFrame(name, group)
        if re.fullmatch(_LIBRARY, group):
            return SpelledFrame(name, binary=group)
    if " - " in text and (found := re.fullmatch(_PYROSCOPE_POSITION, text)):
        return SpelledFrame(found["name"], found["file"], int(found["line"]))
    if text[-1:].isdigit():
        for pattern in _POSITIONS:
            if found := re.fullmatch(pattern, text):
                return SpelledFrame(found["name"].removesuffix(" - "), found["file"], int(found["line"]))
    return SpelledFrame(text)
