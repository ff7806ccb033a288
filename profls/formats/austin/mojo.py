"""MOJO, Austin's binary form: a stream of events, each a type byte and then numbers and texts."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from profls.errors import ProflsError
from profls.formats.austin.samples import AustinRecording
from profls.formats.common.text_stacks import PACKED_SIZE, Memo
from profls.system import limits

_NEWEST = 4
# The first version of the format that has each of these.
_VERSION_WITH_COLUMNS = 2
_VERSION_WITH_INTERPRETERS = 3
_VERSION_WITH_PLAIN_THREADS = 4
"""Before it, a thread's id is written in hexadecimal."""

_LONGEST_NUMBER = 11
"""In bytes. Every byte of a number but the last has its high bit set."""
_NUMBER = re.compile(rb"[\x80-\xff]{0,%d}[\x00-\x7f]" % (_LONGEST_NUMBER - 1))
_REFERENCE = re.compile(rb"\x05" + _NUMBER.pattern)
"""A whole FRAME_REFERENCE event."""
_REFERENCES = re.compile(rb"(?:%b)+" % _REFERENCE.pattern)


class _MojoEvent(IntEnum):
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


def read_mojo(recording: AustinRecording, data: bytes) -> None:
    reader = _MojoReader(recording, data)
    try:
        while reader.position < len(data):
            reader.event()
    except EOFError:
        recording.builder.cut_short()
    reader.end_sample()


class _MojoProcess:
    """What the keys of one process stand for."""

    def __init__(self) -> None:
        self.strings = {0: "", 1: "<unknown>"}
        self.frames: dict[int, bytes] = {}
        self.runs = Memo(self._frames_of_run)
        """The packed frames of consecutive FRAME_REFERENCE events. Stacks repeat, so most take one look-up."""
        self._references = Memo(self._frame_of_reference)

    def _frames_of_run(self, run: bytes) -> bytes:
        return b"".join(map(self._references.__getitem__, _REFERENCE.findall(run)))

    def _frame_of_reference(self, reference: bytes) -> bytes:
        return self.frames[_decode(reference[1:])]

    def define(self, key: int, frame: bytes) -> None:
        # A key is made of an address, which other code may come to have.
        if self.frames.get(key, frame) != frame:
            self.runs.clear()
            self._references.clear()
        self.frames[key] = frame


@dataclass
class _MojoSample:
    thread: int
    frames: bytearray = field(default_factory=bytearray)
    collecting: bytes = b""
    """The frame of the garbage collector, if it was running."""
    is_idle: bool = False
    time: int | None = None
    memory: int | None = None


class _MojoReader:
    def __init__(self, recording: AustinRecording, data: bytes) -> None:
        self.position = len(b"MOJ")
        self._recording = recording
        self._data = data
        self._version = self._number()
        if self._version > _NEWEST:
            raise ProflsError(f"its MOJO version ({self._version}) is newer than profls reads; try `mojo2austin`")
        self._process = _MojoProcess()
        self._processes: dict[int, _MojoProcess] = {}
        self._sample: _MojoSample | None = None
        self._previous: dict[int, bytes] = {}
        """The frames of each thread's last sample."""
        self._python_frames: set[bytes] = set()
        self._task_frames = 0
        """How many of the coming frame references belong to a suspended task, and not to the sample."""
        self._repeated_bytes = 0

    def event(self) -> None:
        kind = self._data[self.position]
        self.position += 1
        match kind:
            case _MojoEvent.SAMPLE:
                self.end_sample()
                self._start_sample()
            case _MojoEvent.METADATA:
                key = self._text()
                self._recording.metadata[key] = self._text()
            case _MojoEvent.STRING:
                number = self._number()
                self._process.strings[number] = self._text()
            case _MojoEvent.FRAME:
                self._define_frame()
            case _ if self._sample:
                self._sample_event(kind, self._sample)
            case _:
                raise ProflsError("it has an event outside any sample")

    def end_sample(self) -> None:
        """A sample is whole once it has its weights, which come last."""
        sample = self._sample
        if sample is None:
            return
        self._sample = None
        recording = self._recording
        frames = bytes(sample.frames)
        self._previous[sample.thread] = frames
        last_weight = sample.memory if recording.metadata.get("mode") in ("memory", "full") else sample.time
        if last_weight is not None:
            stack = recording.stacks.number(frames + sample.collecting)
            recording.add(stack, sample.thread, sample.time or 0, sample.is_idle, sample.memory or 0)

    def _start_sample(self) -> None:
        process = self._number()
        interpreter = f"{self._number()}:" if self._version >= _VERSION_WITH_INTERPRETERS else ""
        thread = self._text()
        if self._version < _VERSION_WITH_PLAIN_THREADS and re.fullmatch(r"[0-9a-f]{1,16}", thread):
            thread = str(int(thread, 16))  # as in the text form
        if process not in self._processes:
            self._processes[process] = _MojoProcess()
        self._process = self._processes[process]
        self._sample = _MojoSample(self._recording.thread(process, interpreter + thread))

    def _define_frame(self) -> None:
        key = self._number()
        file = self._number()
        name = self._number()
        line = self._number()
        if self._version >= _VERSION_WITH_COLUMNS:
            self._skip_numbers(3)  # the last line, and the first and last columns
        strings = self._process.strings
        frame = self._recording.frame(strings[file], strings[name], line)
        self._process.define(key, frame)
        if strings[file].endswith((".py", ">")):
            self._python_frames.add(frame)

    def _sample_event(self, kind: int, sample: _MojoSample) -> None:
        match kind:
            case _MojoEvent.FRAME_REFERENCE if self._task_frames > 0:  # where a suspended task waits
                self._task_frames -= 1
                self._number()
            case _MojoEvent.FRAME_REFERENCE:
                self.position -= 1  # the run includes this event's type byte
                sample.frames += self._process.runs[self._take(_REFERENCES)]
            case _MojoEvent.TIME:
                sample.time = self._number()
            case _MojoEvent.MEMORY:
                sample.memory = self._number()
            case _MojoEvent.IDLE:
                sample.is_idle = True
            case _MojoEvent.COLLECTING:
                sample.collecting = self._recording.frame("", "GC", 0)
            case _MojoEvent.INVALID_FRAME:
                sample.frames += self._recording.frame("", "INVALID", 0)
            case _MojoEvent.KERNEL_FRAME:
                sample.frames += self._recording.frame("kernel", self._text(), 0)
            case _MojoEvent.REPEAT:
                self._repeat(sample)
            case _MojoEvent.TASK_STACK:
                self._skip_numbers(2)  # the task and its name
                self._task_frames = self._number()
            case _MojoEvent.TASK_WAITER:
                self._skip_numbers(2)
            case _MojoEvent.STRING_REFERENCE | _MojoEvent.TASK_RUNNING:
                self._skip_numbers(1)
            case _:
                raise ProflsError(f"it has a MOJO event of unknown type {kind}: it is damaged, or too new")

    def _repeat(self, sample: _MojoSample) -> None:
        """The thread's last stack, up to its innermost Python frame, lies under this one."""
        below = self._previous.get(sample.thread, b"")
        end = len(below)
        while end and below[end - PACKED_SIZE : end] not in self._python_frames:
            end -= PACKED_SIZE
        sample.frames[:0] = below[:end]
        # One byte stands for a whole stack, so this is decompression.
        self._repeated_bytes += end
        limits.SIZE.check(self._repeated_bytes)

    def _skip_numbers(self, count: int) -> None:
        for _ in range(count):
            self._take(_NUMBER)

    def _number(self) -> int:
        return _decode(self._take(_NUMBER))

    def _take(self, pattern: re.Pattern[bytes]) -> bytes:
        if found := pattern.match(self._data, self.position):
            self.position = found.end()
            return found[0]
        if len(self._data) - self.position > _LONGEST_NUMBER:
            raise ProflsError("it has a number of more than 64 bits")
        raise EOFError

    def _text(self) -> str:
        start = self.position
        end = self._data.find(b"\0", start)
        if end < 0:
            raise EOFError
        self.position = end + 1
        return self._data[start:end].decode(errors="replace")


def _decode(number: bytes) -> int:
    """The first byte has the sign and the 6 lowest bits; each later one has 7 more."""
    value = 0
    for byte in number[:0:-1]:  # from the last byte to the second
        value = (value << 7) | (byte & 0x7F)
    value = (value << 6) | (number[0] & 0x3F)
    return -value if number[0] & 0x40 else value
