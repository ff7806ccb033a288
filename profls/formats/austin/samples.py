"""What Austin's two forms have in common, and the reader of its text."""

import re
from array import array

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.text_stacks import Memo, PackedStacks, pack
from profls.formats.common.timing import MICROSECOND
from profls.model import BYTES, CPU, SAMPLES, TIME, Profile

_FREED = named_metric("freed", "bytes")
_METADATA = re.compile(rb"# (\w+): (.*)")
_THREAD = re.compile(rb"P(\d+);T([\dxa-f:]+)(?:;|$)")
_WEIGHTS = re.compile(rb"(-?\d+)(?:,([01]),(-?\d+))?")
"""One weight, or in full mode three: time, whether the thread was idle, and memory."""
_FRAME = re.compile(r"(.*?):((?:[^:]|::)*):(-?\d{0,9})")
_ROW_WIDTH = 5
"""How many numbers `AustinRecording.add` stores for a sample."""


class _ThreadStack(msgspec.Struct, gc=False):
    stack: int
    thread: int


class AustinRecording:
    """Collects the samples of either form. The mode, which says what they measure, is applied at the end."""

    def __init__(self, format: str) -> None:
        self.builder = StackBuilder(format)
        self.stacks = PackedStacks()
        self.metadata: dict[str, str] = {}
        self._rows = array("d")
        """The arguments of every `add`, end to end. An array takes far less memory than a record for each."""

    def frame(self, file: str, name: str, line: int) -> bytes:
        """The builder's frame, packed for `stacks`."""
        if file == "kernel":
            type = "kernel"
        elif file:
            is_native = re.search(r"\.(c|cc|cpp|h|rs|so(\.\d+)*|dylib|dll|pyd)$|^native@", file)
            type = "native" if is_native else "cpython"
        else:  # the collector, or a frame that could not be read
            return pack(self.builder.frame(self.builder.function(name)))
        function = self.builder.function(name, None if type == "kernel" else file)
        return pack(self.builder.frame(function, line, type=type))

    def thread(self, process: int, thread: str) -> int:
        return self.builder.thread(thread, f"{process}:{thread}")

    def add(self, stack: int, thread: int, microseconds: int, is_idle: bool, memory: int) -> None:
        self._rows.extend((stack, thread, microseconds, is_idle, memory))

    def finish(self) -> Profile:
        builder = self.builder
        mode = self.metadata.get("mode", "wall")
        if mode not in ("wall", "cpu", "memory", "full"):
            raise ProflsError(f"it was recorded in a mode of Austin that profls does not know ({mode[:20]})")
        if not self._rows:
            raise ProflsError("it holds no samples")
        if "austin" in self.metadata and "duration" not in self.metadata:  # which Austin writes last
            builder.cut_short()
        numbers, threads, microseconds, is_idle, memory = np.asarray(self._rows).reshape(-1, _ROW_WIDTH).T
        weights = {}
        if mode != "memory":
            weights[TIME] = microseconds * MICROSECOND
        if mode == "full":
            weights[CPU] = np.where(is_idle, 0, weights[TIME])
        if mode in ("memory", "full"):
            weights |= {BYTES: np.maximum(memory, 0), _FREED: np.maximum(-memory, 0)}
            builder.caveat = "Bytes are changes in the process's resident memory between samples, not allocations."
        stacks = self.stacks.move_to(builder)[numbers.astype(np.int64)]
        builder.samples(stacks, {**weights, SAMPLES: 1}, thread=threads)
        return builder.finish(next(iter(weights)), [SAMPLES, TIME])


def read_text(recording: AustinRecording, source: ProfileStream) -> None:
    def parse_frame(spelled: bytes) -> bytes:
        text = spelled.decode(errors="replace")
        if found := _FRAME.fullmatch(text):
            return recording.frame(found[1], found[2], int(found[3] or 0))
        return recording.frame("", text, 0)

    def parse_stack(text: bytes) -> _ThreadStack | None:
        if not (ids := _THREAD.match(text)):
            return None
        texts = filter(None, text[ids.end() :].split(b";"))
        stack = recording.stacks.number(b"".join(map(frames.__getitem__, texts)))
        return _ThreadStack(stack, recording.thread(int(ids[1]), ids[2].decode()))

    if re.match(rb"\s*# austin: [012]\.", source.head(asked=True).data):
        raise ProflsError("it was written by an Austin older than 3.0; record with a newer one")
    # Most lines repeat an earlier stack, and most new stacks repeat earlier frames, so each text is parsed once.
    frames = Memo(parse_frame)
    stacks = Memo(parse_stack)
    skipped = 0
    for block in source.text_blocks():
        if not block.endswith(b"\n") and not block.startswith(b"#"):
            recording.builder.cut_short()
            break
        for line in filter(None, map(bytes.strip, block.split(b"\n"))):
            text, _, last = line.rpartition(b" ")
            if (weights := _WEIGHTS.fullmatch(last)) and (row := stacks[text]):
                first, idle, memory = weights.groups()
                if idle:
                    recording.metadata["mode"] = "full"
                # A lone weight is time or memory, as the mode has it.
                recording.add(row.stack, row.thread, int(first), idle == b"1", int(memory or first))
            elif entry := _METADATA.match(line):
                recording.metadata[entry[1].decode()] = entry[2].decode(errors="replace")
            elif not line.startswith(b"#"):
                skipped += 1
    recording.builder.skipped(skipped)
