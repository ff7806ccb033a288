"""Splits heaptrack's lines into columns. The many short records are parsed by NumPy, a block of lines at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.errors import ProflsError
from profls.formats.common.stream import ProfileStream
from profls.model import Bools, Ints

_MOST_DIGITS = 15
_NOT_A_DIGIT = 16
_DIGIT_OF_BYTE = np.full(256, _NOT_A_DIGIT, np.uint8)
_DIGIT_OF_BYTE[list(b"0123456789abcdef")] = range(16)
_LETTER_AND_SPACE = 2
_RAW = (
    "it is heaptrack's raw data, which has addresses and no names; on the machine that recorded it, "
    "pass it through heaptrack_interpret, as `heaptrack --raw` says when it ends"
)


class HeaptrackRecords(NamedTuple):
    """Each table counts from 1 in the file, except that of kinds, which counts from 0."""

    texts: list[bytes]
    """The few other lines: the version, strings and addresses."""
    trace_addresses: Ints
    trace_parents: Ints
    kind_sizes: Ints
    kind_traces: Ints
    """A *kind* of allocation is a size and a trace."""
    event_kinds: Ints
    event_is_free: Bools
    tick_times: Ints
    """In milliseconds."""
    tick_events: Ints
    """How many events came before each tick of the clock."""
    is_whole: bool


class _Numbers(NamedTuple):
    values: Ints
    ends: Ints
    """The position after each."""


def read_records(source: ProfileStream) -> HeaptrackRecords:
    splitter = _Splitter()
    for block in source.text_blocks():
        if block.endswith(b"\n"):
            splitter.add(block)
    return splitter.records()


class _Splitter:
    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._columns: dict[str, list[NDArray[np.generic]]] = {}
        self._event_count = 0

    def add(self, block: bytes) -> None:
        """The block is of whole lines."""
        data = np.frombuffer(block + b"\n" * _LETTER_AND_SPACE, np.uint8)  # so that a blank last line has a field
        ends = np.flatnonzero(data[: len(block)] == ord("\n"))
        starts = np.append(0, ends[:-1] + 1)
        letters = data[starts]

        def lines_of(letter: str) -> Ints:
            return np.flatnonzero(letters == ord(letter))

        def first_numbers(lines: Ints) -> _Numbers:
            return _numbers_at(data, starts[lines] + _LETTER_AND_SPACE)

        event_lines = np.flatnonzero((letters == ord("+")) | (letters == ord("-")))
        events = first_numbers(event_lines)
        if (events.ends != ends[event_lines]).any():
            raise ProflsError(_RAW if (data[events.ends] == ord(" ")).any() else "one of its allocations is damaged")
        traces = first_numbers(lines_of("t"))
        kinds = first_numbers(lines_of("a"))
        tick_lines = lines_of("c")
        self._append(
            trace_addresses=traces.values,
            trace_parents=_numbers_at(data, traces.ends + 1).values,
            kind_sizes=kinds.values,
            kind_traces=_numbers_at(data, kinds.ends + 1).values,
            event_kinds=np.minimum(events.values, np.iinfo(np.int32).max).astype(np.int32),
            event_is_free=letters[event_lines] == ord("-"),
            tick_times=first_numbers(tick_lines).values,
            tick_events=self._event_count + np.searchsorted(event_lines, tick_lines),
        )
        self._event_count += len(event_lines)
        others = np.flatnonzero(np.isin(letters, list(b"vsi#")))
        self._texts += [
            block[start:end] for start, end in zip(starts[others].tolist(), ends[others].tolist(), strict=True)
        ]

    def _append(self, **columns: NDArray[np.generic]) -> None:
        for name, column in columns.items():
            self._columns.setdefault(name, []).append(column)

    def records(self) -> HeaptrackRecords:
        if not self._columns:
            raise ProflsError("the file is cut short")
        columns = {name: np.concatenate(parts) for name, parts in self._columns.items()}
        is_whole = any(text.startswith(b"# ips:") for text in self._texts[-1:])
        return HeaptrackRecords(texts=self._texts, is_whole=is_whole, **columns)  # type: ignore[arg-type]


def _numbers_at(data: NDArray[np.uint8], starts: Ints) -> _Numbers:
    """Each round reads one more digit of all the numbers that have one."""
    values = np.zeros(len(starts), np.int64)
    ends = starts.copy()
    for _ in range(_MOST_DIGITS + 1):
        digits = _DIGIT_OF_BYTE[data[ends]]
        goes_on = digits != _NOT_A_DIGIT
        if not goes_on.any():
            if (ends == starts).any():
                raise ProflsError("one of its records lacks a number")
            return _Numbers(values, ends)
        values = np.where(goes_on, values * 16 + digits, values)
        ends += goes_on
    raise ProflsError("one of its numbers is too large")
