"""Writes stacks and their weights as pprof, for the recorders whose profiler has no lasting format of its own.

The numbers of the fields are those of pprof's profile.proto, which `formats/pprof/reader.py` lists by name.
"""

import gzip
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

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


class _ThreadAndStack(NamedTuple):
    thread: str
    stack: Stack


class PprofWriter:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        """The first metric is the default."""
        self._metrics = metrics
        self._weights: dict[_ThreadAndStack, dict[Metric, float]] = defaultdict(lambda: dict.fromkeys(metrics, 0))
        self._strings = {"": 0}

    def add(self, stack: Stack, weights: Mapping[Metric, float], thread: str = "") -> None:
        """A metric that `weights` leaves out is 0."""
        sums = self._weights[_ThreadAndStack(thread, stack)]
        for metric, weight in weights.items():
            sums[metric] += weight

    def write(self, path: Path) -> Path:
        frames = dict.fromkeys(frame for sample in self._weights for frame in sample.stack)
        location_ids = {frame: id for id, frame in enumerate(frames, 1)}
        functions = dict.fromkeys(frame._replace(line=0) for frame in frames)
        function_ids = {function: id for id, function in enumerate(functions, 1)}

        fields = [_message(1, self._sample_type(metric)) for metric in self._metrics]
        for sample, weights in self._weights.items():
            fields.append(_message(2, self._sample(sample, weights, location_ids)))
        for frame, id in location_ids.items():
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

    def _sample(
        self, sample: _ThreadAndStack, weights: Mapping[Metric, float], location_ids: Mapping[SourceFrame, int]
    ) -> bytes:
        locations = b"".join(_varint(location_ids[frame]) for frame in reversed(sample.stack))
        values = b"".join(_varint(round(weight)) for weight in weights.values())
        label = _message(3, self._text(1, "thread") + self._text(2, sample.thread)) if sample.thread else b""
        return _message(1, locations) + _message(2, values) + label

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
