"""A quicker way through samples without call chains, where a pattern would have to be matched on every line.

A header is `TASK TIME: PERIOD REST`. NumPy finds and reads the two numbers, and the other parts recur. Only a new one
is shown to the pattern for headers. If the pattern would read any of them otherwise, it gets the whole block.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profls.formats.common.digits import decimals
from profls.formats.common.text_frames import WIDEST, KnownTexts
from profls.formats.perf import headers
from profls.model import Ints

_WINDOW = 24
"""Bytes that are searched for the end of a number, or of the spaces before one."""
_MOST_DIGITS_OF_SECONDS = 11
_MOST_DIGITS_OF_A_FRACTION = 9
_MOST_BYTES = 64 << 20
# What stands in for the other parts of a header when one part is shown to the pattern.
_TIME = b"1.0"
_PERIOD = b"1"
_AFTER_A_TASK = b"%s: %s event:" % (_TIME, _PERIOD)
_BEFORE_A_REST = b"\ntask %s: %s" % (_TIME, _PERIOD)


class FlatHeaders(NamedTuple):
    """A row for each header. A task starts with its line feed, and a rest reaches to the next header."""

    text: bytes
    task_starts: Ints
    task_ends: Ints
    rest_starts: Ints
    rest_ends: Ints
    seconds: Ints
    nanoseconds: Ints
    periods: Ints


class FlatSamples(NamedTuple):
    """Tasks and rests are numbered from 0, in the order in which they were new."""

    new_tasks: list[bytes]
    new_rests: headers.SampleTexts
    tasks: Ints
    rests: Ints


def find_headers(text: bytes) -> FlatHeaders | None:
    """None unless the text starts with a header, and has no call chains."""
    if b"\t" in text:
        return None
    text = b"".join([bytes(WIDEST), text, bytes(WIDEST)])
    codes = np.frombuffer(text, np.uint8)
    feeds = np.flatnonzero(codes == ord("\n"))
    colons = np.flatnonzero(codes == ord(":"))
    colons = colons[codes.take(colons + 1) == ord(" ")]
    # Of a header's colons that end a word, the first is that of its time.
    lines = np.searchsorted(feeds, colons) - 1
    is_first = np.diff(lines, prepend=-1) > 0
    colons = colons[is_first]
    task_starts = feeds[lines[is_first]]

    fraction_digits = _leading(_is_digit(_windows(codes, colons - _WINDOW)[:, ::-1]))
    dots = colons - fraction_digits - 1
    second_digits = _leading(_is_digit(_windows(codes, dots - _WINDOW)[:, ::-1]))
    task_ends = dots - second_digits
    period_starts = colons + 1 + _leading(_windows(codes, colons + 1) == ord(" "))
    rest_starts = period_starts + _leading(_is_digit(_windows(codes, period_starts)))
    seconds = decimals(codes, task_ends, dots)
    fractions = decimals(codes, dots + 1, colons)
    periods = decimals(codes, period_starts, rest_starts)

    is_header = seconds.is_valid & fractions.is_valid & periods.is_valid
    is_header &= (second_digits <= _MOST_DIGITS_OF_SECONDS) & (fraction_digits <= _MOST_DIGITS_OF_A_FRACTION)
    is_header &= (codes.take(dots) == ord(".")) & (codes.take(rest_starts) == ord(" "))
    rows = np.flatnonzero(is_header)
    task_starts = task_starts[rows]
    if not len(rows) or task_starts[0] != WIDEST:
        return None
    return FlatHeaders(
        text=text,
        task_starts=task_starts,
        task_ends=task_ends[rows],
        rest_starts=rest_starts[rows],
        rest_ends=np.append(task_starts[1:], len(text) - WIDEST),
        seconds=seconds.values[rows],
        nanoseconds=fractions.values[rows] * 10 ** (_MOST_DIGITS_OF_A_FRACTION - fraction_digits[rows]),
        periods=periods.values[rows],
    )


def _windows(codes: NDArray[np.uint8], starts: Ints) -> NDArray[np.uint8]:
    """A row of `_WINDOW` bytes from each start."""
    everywhere = np.ndarray(len(codes) - _WINDOW + 1, f"V{_WINDOW}", codes, strides=(1,))
    rows: NDArray[np.uint8] = everywhere[starts].view(np.uint8).reshape(-1, _WINDOW)
    return rows


def _is_digit(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.ascontiguousarray(codes) - ord("0") <= 9


def _leading(is_member: NDArray[np.bool_]) -> Ints:
    """For each row, how many members it starts with. A row of nothing else gives 0, and so no header."""
    counts: Ints = is_member.argmin(axis=1)
    return counts


class FlatParts:
    """Numbers the tasks and the rests. After a refusal, or once it is full, a new one must take its place."""

    def __init__(self, pattern: re.Pattern[bytes], first: FlatHeaders) -> None:
        self._pattern = pattern
        self._tasks = _NumberedParts(first.task_ends - first.task_starts)
        self._rests = _NumberedParts(first.rest_ends - first.rest_starts)

    @property
    def is_full(self) -> bool:
        return self._tasks.size + self._rests.size > _MOST_BYTES

    def samples(self, found: FlatHeaders) -> FlatSamples | None:
        """None if the pattern would find other samples in this text."""
        tasks = self._tasks.numbers(found.text, found.task_starts, found.task_ends)
        new = self._tasks.take_new()
        of_tasks = headers.split_samples(self._pattern, b"".join([task + _AFTER_A_TASK for task in new]))
        if [task.strip() for task in of_tasks.tasks] != [task.strip() for task in new]:
            return None
        if of_tasks.times != [_TIME] * len(new):
            return None
        rests = self._rests.numbers(found.text, found.rest_starts, found.rest_ends)
        new = self._rests.take_new()
        of_rests = headers.split_samples(self._pattern, _BEFORE_A_REST.join([b"", *new]))
        if of_rests.periods != [_PERIOD] * len(new):
            return None
        return FlatSamples(of_tasks.tasks, of_rests, tasks, rests)


class _NumberedParts:
    def __init__(self, lengths: Ints) -> None:
        self._new: list[bytes] = []
        self._known = KnownTexts(self._note, usual_length=int(lengths.max()))
        self._new.clear()  # it starts with the empty text, which no part is

    @property
    def size(self) -> int:
        return self._known.size

    def numbers(self, text: bytes, starts: Ints, ends: Ints) -> Ints:
        return self._known.numbers(text, starts, ends) - 1

    def take_new(self) -> list[bytes]:
        new, self._new = self._new, []
        return new

    def _note(self, text: bytes) -> bytes:
        self._new.append(text)
        return b""
