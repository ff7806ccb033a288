"""Reads the text of `perf script` and of simpleperf's report_sample.py: for each sample, a header and frames."""

import re
from array import array
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common import unifying
from profls.formats.common.builder import StackBuilder
from profls.formats.common.second_core import results_of
from profls.formats.common.stream import ProfileStream
from profls.formats.common.text_stacks import Memo, pack, unpack
from profls.formats.common.timing import SECOND, clock_of, instant_of, traced_by_thread
from profls.formats.perf import PERF_SCRIPT, flat, headers
from profls.formats.perf.events import CONTEXT_SWITCHES, event_name, event_weights
from profls.formats.perf.frames import CHAIN_COLUMNS, CallChains, count_unread
from profls.model import NONE, SAMPLES, TRACED, Ints, Profile, Span, Traits
from profls.system import limits

_POWERS_OF_TEN = 10 ** np.arange(10, dtype=np.int64)
_END_OF_TIME = 9e9
"""In seconds. perf dates the sums of `--off-cpu` later than this."""
_BLOCKS_AHEAD = 2
_IDLE_THREAD_IDS = ("0", "-1")
_LONGEST_FRAME = 2000
"""Bytes of the last line that are searched for the end of a frame."""


def read(source: ProfileStream) -> Profile:
    return read_into(StackBuilder(PERF_SCRIPT.name), source)


def read_into(builder: StackBuilder, source: ProfileStream) -> Profile:
    columns = _SampleColumns(builder)
    jobs = (partial(_with_flat_headers, block) for block in _sample_blocks(builder, source))
    for block, found in results_of(jobs, _BLOCKS_AHEAD):
        if found is None or not columns.extend_flat(block.pattern, found):
            columns.extend(headers.split_samples(block.pattern, block.text))
    chains = np.frombuffer(columns.chains, CHAIN_COLUMNS)
    builder.skipped(columns.unread_lines + int(chains["unread_lines"].sum()))
    if not builder.functions:
        raise ProflsError("it holds no sample with a stack; record with `perf record -g`")

    names = list(columns.event_indices)
    events = unpack(columns.events)
    kept = np.array([name != headers.NOT_A_SAMPLE for name in names])[events]
    tasks = unpack(columns.tasks)[kept]
    threads = np.array([task.thread for task in columns.known_tasks], np.int32)[tasks]
    labels = np.array([task.labels for task in columns.known_tasks], np.int32)[tasks]
    timelines = np.array([task.timeline for task in columns.known_tasks], np.int32)[tasks]
    times = np.asarray(columns.times)[kept]

    by_event = event_weights(builder, names, events[kept], np.asarray(columns.periods)[kept])
    weights = {SAMPLES: np.ones(len(times)), **by_event}
    default = next(iter(by_event), SAMPLES)
    since_start = None
    is_timed = times != NONE
    if is_timed.any():
        start = int(times[is_timed].min())
        builder.span = Span(start / SECOND, int(times.max()) / SECOND, clock_of(start))
        builder.time_zero = instant_of(start)
        since_start = np.where(is_timed, times - start, np.nan)
        weights[TRACED] = np.zeros(len(times))
        weights[TRACED][is_timed] = traced_by_thread(times[is_timed], timelines[is_timed])
        if any(name in CONTEXT_SWITCHES for name in names):
            default = TRACED

    stacks = columns.call_chains.stacks.move_to(builder)[chains["stack"][kept]]
    builder.samples(stacks, weights, thread=threads, time=since_start, labels=labels)
    # Where events are mixed, `samples` is the count of none of them.
    is_one_event = len(set(names) - {headers.NOT_A_SAMPLE}) == 1
    builder.traits = Traits(may_have_return_lines=True)
    profile = builder.finish(default, sampled=[SAMPLES, *by_event] if is_one_event else [SAMPLES])
    # perf names no binary for an inlined frame, and at times no frame at the same address does either.
    return unifying.across_tiers(unifying.with_only_binary(profile))


class _PerfTask(NamedTuple):
    """What the start of a header, `COMMAND PID/TID [CPU]`, stands for."""

    thread: int
    labels: int
    timeline: int
    """Each sample lasts until the next one on the same timeline."""


class _SampleBlock(NamedTuple):
    pattern: re.Pattern[bytes]
    text: bytes


class _FlatTables(NamedTuple):
    """What the parts that `parts` has numbered stand for, as packed rows."""

    parts: flat.FlatParts
    tasks: bytearray
    events: bytearray
    chains: bytearray


class _SampleColumns:
    """A packed column for each part of a sample. Each distinct text of a task or an event is parsed once."""

    def __init__(self, builder: StackBuilder) -> None:
        self.call_chains = CallChains(builder)
        self.known_tasks: list[_PerfTask] = []
        self.event_indices: dict[str, int] = {}
        self.unread_lines = 0
        self.chains = bytearray()
        self.tasks = bytearray()
        self.events = bytearray()
        self.times = array("q")
        self.periods = array("d")
        self._builder = builder
        self._timelines: dict[tuple[str, str | None], int] = {}
        self._packed_tasks = Memo(self._add_task)
        self._packed_events = Memo(self._add_event)
        self._flat: _FlatTables | None = None

    def extend(self, samples: headers.SampleTexts) -> None:
        self.unread_lines += count_unread(samples.before)
        self.tasks += self._packed_tasks.joined(samples.tasks)
        self.times.frombytes(_nanoseconds(samples.times).tobytes())
        periods = np.fromstring(b" ".join(_filled(samples.periods, b"nan")), sep=" ")
        self.periods.frombytes(periods.tobytes())
        self.events += self._packed_events.joined(_filled(samples.events, b""))
        self.chains += self.call_chains.parse(samples.bodies, samples.tails)

    def extend_flat(self, pattern: re.Pattern[bytes], found: flat.FlatHeaders) -> bool:
        """Returns False, and adds nothing, if the samples are not as plain as they looked."""
        if self._flat is None or self._flat.parts.is_full:
            self._flat = _FlatTables(flat.FlatParts(pattern, found), bytearray(), bytearray(), bytearray())
        tables = self._flat
        samples = tables.parts.samples(found)
        if samples is None:
            self._flat = None
            return False
        new = samples.new_rests
        tables.tasks.extend(self._packed_tasks.joined(samples.new_tasks))
        tables.events.extend(self._packed_events.joined(_filled(new.events, b"")))
        tables.chains.extend(self.call_chains.parse(new.bodies, new.tails))
        self.tasks += unpack(tables.tasks).take(samples.tasks).tobytes()
        self.events += unpack(tables.events).take(samples.rests).tobytes()
        self.chains += np.frombuffer(tables.chains, CHAIN_COLUMNS).take(samples.rests).tobytes()
        self.times.frombytes(_times(found.seconds, found.nanoseconds).tobytes())
        self.periods.frombytes(found.periods.astype(np.float64).tobytes())
        return True

    def _add_event(self, spelled: bytes) -> bytes:
        name = event_name(headers.decode(spelled))
        return pack(self.event_indices.setdefault(name, len(self.event_indices)))

    def _add_task(self, spelled: bytes) -> bytes:
        text = headers.decode(spelled)
        found = re.fullmatch(headers.TASK, text)
        parts = found.groupdict() if found else {"command": text, "tid": ""}
        command = parts["command"]
        tid = parts["tid"]
        thread = self._builder.thread(command or tid, tid) if text else NONE
        labels = self._builder.labels((key, str(int(parts[key]))) for key in ("pid", "cpu") if parts.get(key))
        # A thread keeps its id when it is renamed. Each processor has an idle thread, and all of those have one id.
        processor = parts["cpu"] if tid in _IDLE_THREAD_IDS else None
        timeline = self._timelines.setdefault((tid or command, processor), len(self._timelines))
        self.known_tasks.append(_PerfTask(thread=thread, labels=labels, timeline=timeline))
        return pack(len(self.known_tasks) - 1)


def _with_flat_headers(block: _SampleBlock) -> tuple[_SampleBlock, flat.FlatHeaders | None]:
    return block, flat.find_headers(block.text)


def _sample_blocks(builder: StackBuilder, source: ProfileStream) -> Iterator[_SampleBlock]:
    """The whole samples of each block. The last sample of a block may go on in the next, so it is held back."""
    pattern = None
    last_read = b""
    held = b"\n"
    for block in source.text_blocks():
        text = held + block
        if pattern is None:
            pattern = headers.pattern_for(b"\n" + text)
        start = _last_header(pattern, text, earliest=len(held) - 1)
        if start > 0:
            last_read = text[:start]
            held = text[start:]
            yield _SampleBlock(pattern, last_read)
        else:
            held = text
            limits.LINE.check(len(held))
    if source.cut_short or _ends_within_a_line(held, last_read):
        builder.cut_short()
        held = held.rpartition(b"\n\n")[0]
    if pattern is not None:
        yield _SampleBlock(pattern, held)


def _last_header(pattern: re.Pattern[bytes], text: bytes, earliest: int) -> int:
    """The offset of the line feed before the last header. It is 0 or less if no header follows the first."""
    start = text.rfind(b"\n", earliest)
    while start > 0 and not pattern.match(text, start):
        start = text.rfind(b"\n", earliest, start)
    return start


def _ends_within_a_line(text: bytes, earlier_text: bytes) -> bool:
    """A last line without its newline is whole only if it plainly ends a frame, or was seen before."""
    last = text.rpartition(b"\n")[2]
    if not last or re.search(headers.WHOLE_FRAME, last[-_LONGEST_FRAME:]):
        return False
    return last + b"\n" not in earlier_text


def _filled(column: list[bytes], absent: bytes) -> list[bytes]:
    return column if all(column) else [text or absent for text in column]


def _nanoseconds(stamps: list[bytes]) -> Ints:
    """Of `SECONDS.FRACTION`, or NONE. A file has all of its times or none.

    The two parts are read as integers, because a float cannot hold a date to the nanosecond.
    """
    if not any(stamps):
        return np.full(len(stamps), NONE, np.int64)
    # A 1 in front keeps a fraction's leading zeros: .05 is read as 105, and its `one` is 100.
    numbers = np.fromstring(b" ".join(stamps).replace(b".", b" 1"), np.int64, sep=" ")
    seconds = numbers[0::2]
    fractions = numbers[1::2]
    one = _POWERS_OF_TEN[np.searchsorted(_POWERS_OF_TEN, fractions, "right") - 1]
    return _times(seconds, (fractions - one) * (SECOND // one))


def _times(seconds: Ints, nanoseconds: Ints) -> Ints:
    return np.where(seconds < _END_OF_TIME, seconds * SECOND + nanoseconds, NONE)
