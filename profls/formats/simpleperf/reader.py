"""Reads simpleperf's report_sample.proto."""

import re
import struct
from collections import defaultdict
from itertools import count

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Messages, numbered_in_order
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import traced_by_thread
from profls.formats.simpleperf import SIMPLEPERF
from profls.model import SAMPLES, TRACED, Floats, Instant, Ints, Metric, Profile, Span
from profls.model.arrays import check_indices

_SCHEMA = numbered_in_order(
    {
        "record": "sample lost file thread meta",
        "sample": "time thread callchain count event",
        "entry": "address file symbol execution",
        "lost": "samples lost",
        "file": "id path symbols",
        "thread": "id process name",
        "meta": "events",
    }
)
_HEADER = struct.Struct("<10sH")
"""The magic word and the version."""
_RECORD_SIZE = struct.Struct("<I")
_CLOCKS = ("cpu-clock", "task-clock")
_CONTEXT_SWITCH = "sched:sched_switch"
_MODIFIERS = r":[ukhGHp]+$"
_NO_SYMBOL = -1
_JVM_EXECUTION = (1, 2)  # interpreted, and compiled just in time
_JVM_FILES = (".oat", ".odex", ".vdex", ".dex", ".jar")


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(SIMPLEPERF.name)
    records = Messages(_SCHEMA, _records(source.read()))
    samples = records.children("record.sample")
    stacks = _add_stacks(builder, samples, records.children("record.file"))
    threads = _add_threads(builder, samples, records.children("record.thread"))
    events = [_metric(name) for name in records.children("record.meta").strings("meta.events")]

    times = samples.numbers("sample.time")
    start = 0
    if len(times):
        start = int(times.min())
        builder.time_zero = Instant(start, "uptime")
        builder.span = Span(start / 1e9, int(times.max()) / 1e9, "uptime")
    weights = _event_weights(samples, events)
    weights[SAMPLES] = np.ones(len(samples))
    weights[TRACED] = traced_by_thread(times, threads)
    builder.samples(stacks, weights, thread=threads, time=times - start)

    lost = records.children("record.lost").numbers("lost.lost").sum()
    if lost:
        builder.warn(f"simpleperf lost {lost:,} samples while recording")
    if any(metric.name == _CONTEXT_SWITCH for metric in events):
        return builder.finish(TRACED, sampled=[SAMPLES])
    default = events[0] if events else SAMPLES
    # Where events are mixed, `samples` is the count of none of them.
    return builder.finish(default, sampled=[SAMPLES, *events] if len(events) == 1 else [SAMPLES])


def _records(data: bytes) -> list[bytes]:
    """Each record follows its size, and a size of 0 ends the file."""
    _magic, version = _HEADER.unpack_from(data)
    if version != 1:
        raise ProflsError(f"this is version {version} of simpleperf's trace, and profls reads version 1")
    records: list[bytes] = []
    offset = _HEADER.size
    while offset + _RECORD_SIZE.size <= len(data):
        [size] = _RECORD_SIZE.unpack_from(data, offset)
        if size == 0:
            return records
        start = offset + _RECORD_SIZE.size
        offset = start + size
        records.append(data[start:offset])
    raise ProflsError("this simpleperf trace is cut short, and the names of its functions come last")


def _metric(event: str) -> Metric:
    name = re.sub(_MODIFIERS, "", event)
    return named_metric(name, "nanoseconds" if name in _CLOCKS else "count")


def _event_weights(samples: Messages, events: list[Metric]) -> dict[Metric, Floats]:
    """Events that differ only in their modifiers add up."""
    if not events:  # the oldest traces name none
        return {}
    event_of_sample = samples.numbers("sample.event")
    check_indices(event_of_sample, len(events), "event")
    counts = samples.numbers("sample.count")
    weights = {metric: np.zeros(len(samples)) for metric in events}
    for index, metric in enumerate(events):
        weights[metric] += np.where(event_of_sample == index, counts, 0)
    return weights


def _add_threads(builder: StackBuilder, samples: Messages, threads: Messages) -> Ints:
    """The id of each sample's thread."""
    names = dict(zip(threads.numbers("thread.id").tolist(), threads.texts("thread.name"), strict=True))
    tids, tid_of_sample = np.unique(samples.numbers("sample.thread"), return_inverse=True)
    ids = [builder.thread(names.get(tid) or str(tid), tid) for tid in tids.tolist()]
    return np.array(ids, np.int32)[tid_of_sample]


def _add_stacks(builder: StackBuilder, samples: Messages, files: Messages) -> Ints:
    """The id of each sample's stack."""
    # Each entry of a call chain is a message, and few differ. So they are numbered as they are, and decoded once each.
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    chains = [np.zeros(0, np.int32)]
    lengths = [np.zeros(0, np.int64)]
    for batch in samples.batches():
        entries = batch.children("sample.callchain")
        chains.append(np.fromiter(map(numbers.__getitem__, entries.rows), np.int32, len(entries)))
        lengths.append(entries.counts)
    frames = _add_frames(builder, samples.of(list(numbers)), files)
    # Reversing the lot turns each stack root first, and the order of the stacks around.
    return builder.stacks(frames[np.concatenate(chains)[::-1]], np.concatenate(lengths)[::-1])[::-1]


def _add_frames(builder: StackBuilder, entries: Messages, files: Messages) -> Ints:
    file_ids = files.numbers("file.id").tolist()
    paths = dict(zip(file_ids, files.texts("file.path"), strict=True))
    symbols = {id: files.take([row]).strings("file.symbols") for row, id in enumerate(file_ids)}
    frames = []
    for address, file, symbol, execution in zip(
        entries.numbers("entry.address").astype(np.uint64).tolist(),
        entries.numbers("entry.file").tolist(),
        entries.numbers("entry.symbol").tolist(),
        entries.numbers("entry.execution").tolist(),
        strict=True,
    ):
        if file not in paths or not _NO_SYMBOL <= symbol < len(symbols[file]):
            raise ProflsError("it refers to a file or a symbol that it does not define")
        path = paths[file] or ""
        # An address here is one of the ELF file's own, and not the offset that `Function.address` is.
        name = f"{path.rpartition('/')[2]}+{address:#x}" if symbol == _NO_SYMBOL else symbols[file][symbol]
        frames.append(builder.frame(builder.function(name, binary=path), type=_frame_type(path, execution)))
    return np.array(frames, np.int32)


def _frame_type(path: str, execution: int) -> str:
    if execution in _JVM_EXECUTION or path.endswith(_JVM_FILES) or path.startswith("[JIT"):
        return "jvm"
    if path.startswith("[kernel") or path.endswith(".ko"):
        return "kernel"
    return "native"
