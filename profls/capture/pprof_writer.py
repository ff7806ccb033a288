"""Writes stacks and their weights as pprof, for the recorders whose profiler has no lasting format of its own.

The numbers of the fields are those of pprof's profile.proto, which `formats/pprof/reader.py` lists by name.
"""

import gzip
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from profls.formats.common.timing import START_LABEL
from profls.model import Metric

_SEVEN_BITS = 0x7F
_MORE_FOLLOWS = 0x80
_LENGTH_DELIMITED = 2
_COMPRESSION_LEVEL = 6


class SourceFrame(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    """The executing line."""
    start_line: int = 0
    """Where the function's definition starts, if the profiler says."""


Stack: TypeAlias = tuple[SourceFrame, ...]
"""The outermost frame first."""


class RecordedThread(NamedTuple):
    name: str = ""
    id: str = ""
    """It is written only where it tells two threads of one name apart."""


NO_THREAD = RecordedThread()


class _ThreadAndStack(NamedTuple):
    thread: RecordedThread
    stack: Stack


class PprofWriter:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        """The first metric is the default."""
        self._metrics = metrics
        self._sums: dict[_ThreadAndStack, dict[Metric, float]] = defaultdict(lambda: dict.fromkeys(metrics, 0))
        self._timed: dict[RecordedThread, list[bytes]] = defaultdict(list)
        """Encoded samples, which lack only the labels of their thread."""
        self._location_ids: dict[SourceFrame, int] = {}
        self._encoded_stacks: dict[Stack, bytes] = {}
        self._strings = {"": 0}

    def add(
        self,
        stack: Stack,
        weights: Mapping[Metric, float],
        thread: RecordedThread = NO_THREAD,
        start: int | None = None,
    ) -> None:
        """A metric that `weights` leaves out is 0.

        `start` is in nanoseconds since 1970. Samples without one are added up, by thread and stack.
        """
        if start is not None:
            timestamp = _message(3, self._text(1, START_LABEL) + _number(3, start))
            self._timed[thread].append(self._sample(stack, weights) + timestamp)
            return
        sums = self._sums[_ThreadAndStack(thread, stack)]
        for metric, weight in weights.items():
            sums[metric] += weight

    def write(self, path: Path) -> Path:
        fields = [_message(1, self._sample_type(metric)) for metric in self._metrics]
        labels = self._labels_of_threads()
        for (thread, stack), weights in self._sums.items():
            fields.append(_message(2, self._sample(stack, weights) + labels[thread]))
        for thread, samples in self._timed.items():
            fields.append(b"".join(_message(2, sample + labels[thread]) for sample in samples))

        functions = dict.fromkeys(frame._replace(line=0) for frame in self._location_ids)
        function_ids = {function: id for id, function in enumerate(functions, 1)}
        for frame, id in self._location_ids.items():
            line = _number(1, function_ids[frame._replace(line=0)]) + _number(2, frame.line)
            fields.append(_message(4, _number(1, id) + _message(4, line)))
        for function, id in function_ids.items():
            names = self._text(2, function.name) + self._text(4, function.file)
            fields.append(_message(5, _number(1, id) + names + _number(5, function.start_line)))
        default_type = self._text(14, self._metrics[0].name)
        fields += [_message(6, text.encode(errors="replace")) for text in self._strings]
        path.write_bytes(gzip.compress(b"".join([*fields, default_type]), _COMPRESSION_LEVEL))
        return path

    def _sample_type(self, metric: Metric) -> bytes:
        return self._text(1, metric.name) + self._text(2, metric.unit)

    def _sample(self, stack: Stack, weights: Mapping[Metric, float]) -> bytes:
        locations = self._encoded_stacks.get(stack)
        if locations is None:
            ids = [self._location_ids.setdefault(frame, len(self._location_ids) + 1) for frame in stack]
            locations = self._encoded_stacks[stack] = _message(1, b"".join(map(_varint, reversed(ids))))
        values = b"".join(_varint(round(weights.get(metric, 0))) for metric in self._metrics)
        return locations + _message(2, values)

    def _labels_of_threads(self) -> dict[RecordedThread, bytes]:
        threads = dict.fromkeys([*(sample.thread for sample in self._sums), *self._timed])
        uses = Counter(thread.name for thread in threads)
        labels = {}
        for thread in threads:
            labels[thread] = self._label("thread", thread.name)
            if thread.name and uses[thread.name] > 1:
                labels[thread] += self._label("thread.id", thread.id)
        return labels

    def _label(self, key: str, text: str) -> bytes:
        return _message(3, self._text(1, key) + self._text(2, text)) if text else b""

    def _text(self, field: int, text: str) -> bytes:
        return _number(field, self._strings.setdefault(text, len(self._strings)))


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _message(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | _LENGTH_DELIMITED) + _varint(len(content)) + content


@lru_cache(maxsize=1 << 16)
def _varint(value: int) -> bytes:
    """A negative number, such as a profiler's mark for an unknown line, is written as 0."""
    value = max(value, 0)
    encoded = bytearray()
    while value > _SEVEN_BITS:
        encoded.append(value & _SEVEN_BITS | _MORE_FOLLOWS)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
