"""MOJO, Austin's binary form: a stream of events, each a type byte and then numbers and texts."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from profls.errors import ProflsError
from profls.formats.austin.samples import Recording
from profls.formats.common.text_stacks import Memo
from profls.system import limits

_NEWEST = 4
_NUMBER = re.compile(rb"[\x80-\xff]{0,10}[\x00-\x7f]")
_REFERENCE = re.compile(rb"\x05" + _NUMBER.pattern)
_REFERENCES = re.compile(rb"(?:%b)+" % _REFERENCE.pattern)


class _Event(IntEnum):
    METADATA = 1
    SAMPLE = 2
    FRAME = 3
    INVALID_FRAME = 4
    FRAME_REFERENCE = 5
    KERNEL_FRAME = 6
    COLLECTING = 7
    IDLE = 8
    TIME = 9
    MEMORY = 10
    STRING = 11
    STRING_REFERENCE = 12
    REPEAT = 13
    TASK_STACK = 14
    TASK_WAITER = 15
    TASK_RUNNING = 16


def read_mojo(recording: Recording, data: bytes) -> None:
    reader = _Reader(recording, data)
    try:
        while reader.position < len(data):
            reader.event()
    except EOFError:
        recording.builder.cut_short()
    reader.end_sample()


class _Process:
    """What the keys of one process stand for."""

    def __init__(self) -> None:
        self.strings = {0: "", 1: "<unknown>"}
        self.frames: dict[int, bytes] = {}
        self.runs = Memo(lambda run: b"".join(map(self._references.__getitem__, _REFERENCE.findall(run))))
        self._references = Memo(lambda reference: self.frames[_decode(reference[1:])])

    def define(self, key: int, frame: bytes) -> None:
        # A key is made of an address, which other code may come to have.
        if self.frames.get(key, frame) != frame:
            self.runs.clear()
            self._references.clear()
        self.frames[key] = frame


@dataclass
class _Sample:
    thread: int
    frames: bytearray = field(default_factory=bytearray)
    collecting: bytes = b""
    is_idle: bool = False
    time: int | None = None
    memory: int | None = None


class _Reader:
    def __init__(self, recording: Recording, data: bytes) -> None:
        self.position = len(b"MOJ")
        self._recording, self._data = recording, data
        self._version = self._number()
        if self._version > _NEWEST:
            raise ProflsError(f"its MOJO version ({self._version}) is newer than profls reads; try `mojo2austin`")
        self._process = _Process()
        self._processes: dict[int, _Process] = {}
        self._sample: _Sample | None = None
        self._previous: dict[int, bytes] = {}
        self._python_frames: set[bytes] = set()
        self._task_frames = 0
        self._repeated_bytes = 0

    def event(self) -> None:
        kind = self._data[self.position]
        self.position += 1
        match kind:
            case _Event.SAMPLE:
                self.end_sample()
                self._start_sample()
            case _Event.METADATA:
                key = self._text()
                self._recording.metadata[key] = self._text()
            case _Event.STRING:
                number = self._number()
                self._process.strings[number] = self._text()
            case _Event.FRAME:
                self._define_frame()
            case _ if self._sample:
                self._sample_event(kind, self._sample)
            case _:
                raise ProflsError("it has an event outside any sample")

    def end_sample(self) -> None:
        """A sample is whole once it has its weights, which come last."""
        recording, sample, self._sample = self._recording, self._sample, None
        if sample is None:
            return
        frames = self._previous[sample.thread] = bytes(sample.frames)
        if (sample.memory if recording.metadata.get("mode") in ("memory", "full") else sample.time) is not None:
            stack = recording.stacks.number(frames + sample.collecting)
            recording.add(stack, sample.thread, sample.time or 0, sample.is_idle, sample.memory or 0)

    def _start_sample(self) -> None:
        process = self._number()
        interpreter = f"{self._number()}:" if self._version >= 3 else ""
        thread = self._text()
        if self._version < 4 and re.fullmatch(r"[0-9a-f]{1,16}", thread):  # the text form has it in decimal
            thread = str(int(thread, 16))
        self._process = self._processes.get(process) or self._processes.setdefault(process, _Process())
        self._sample = _Sample(self._recording.thread(process, interpreter + thread))

    def _define_frame(self) -> None:
        key, file, name, line, *_ = [self._number() for _ in range(7 if self._version > 1 else 4)]
        strings = self._process.strings
        frame = self._recording.frame(strings[file], strings[name], line)
        self._process.define(key, frame)
        if strings[file].endswith((".py", ">")):
            self._python_frames.add(frame)

    def _sample_event(self, kind: int, sample: _Sample) -> None:
        match kind:
            case _Event.FRAME_REFERENCE if self._task_frames > 0:  # where a suspended task waits
                self._task_frames -= 1
                self._number()
            case _Event.FRAME_REFERENCE:
                self.position -= 1
                sample.frames += self._process.runs[self._take(_REFERENCES)]
            case _Event.TIME:
                sample.time = self._number()
            case _Event.MEMORY:
                sample.memory = self._number()
            case _Event.IDLE:
                sample.is_idle = True
            case _Event.COLLECTING:
                sample.collecting = self._recording.frame("", "GC", 0)
            case _Event.INVALID_FRAME:
                sample.frames += self._recording.frame("", "INVALID", 0)
            case _Event.KERNEL_FRAME:
                sample.frames += self._recording.frame("kernel", self._text(), 0)
            case _Event.REPEAT:  # the thread's last stack, up to its innermost Python frame, lies under this one
                below = self._previous.get(sample.thread, b"")
                end = len(below)
                while end and below[end - 4 : end] not in self._python_frames:
                    end -= 4
                sample.frames[:0] = below[:end]
                # One byte stands for a whole stack, so this is decompression.
                self._repeated_bytes += end
                limits.SIZE.check(self._repeated_bytes)
            case _Event.TASK_STACK:
                _task, _name, self._task_frames = self._number(), self._number(), self._number()
            case _Event.TASK_WAITER:
                self._number(), self._number()
            case _Event.STRING_REFERENCE | _Event.TASK_RUNNING:
                self._number()
            case _:
                raise ProflsError(f"it has a MOJO event of unknown type {kind}: it is damaged, or too new")

    def _number(self) -> int:
        return _decode(self._take(_NUMBER))

    def _take(self, pattern: re.Pattern[bytes]) -> bytes:
        if found := pattern.match(self._data, self.position):
            self.position = found.end()
            return found[0]
        if len(self._data) - self.position > 11:
            raise ProflsError("it has a number of more than 64 bits")
        raise EOFError

    def _text(self) -> str:
        start, end = self.position, self._data.find(b"\0", self.position)
        if end < 0:
            raise EOFError
        self.position = end + 1
        return self._data[start:end].decode(errors="replace")


def _decode(number: bytes) -> int:
    """The first byte has the sign and the 6 lowest bits; each later one has 7 more."""
    value = 0
    for byte in number[:0:-1]:
        value = value << 7 | byte & 0x7F
    value = value << 6 | number[0] & 0x3F
    return -value if number[0] & 0x40 else value
