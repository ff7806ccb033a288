"""Reads simpleperf's report_sample.proto."""

import re
import struct
from collections import defaultdict
from itertools import count

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Messages
from profls.formats.common.metrics import named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import traced
from profls.formats.simpleperf import SIMPLEPERF
from profls.model import Floats, Instant, Ints, Metric, Profile, Span
from profls.model.arrays import check_indices, offsets_of
from profls.model.profile import SAMPLES, TRACED

_SCHEMA = {
    f"{message}.{field}": number
    for message, fields in {
        "record": "sample lost file thread meta",
        "sample": "time thread callchain count event",
        "entry": "address file symbol execution",
        "lost": "samples lost",
        "file": "id path symbols",
        "thread": "id process name",
        "meta": "events",
    }.items()
    for number, field in enumerate(fields.split(), 1)
}
_HEADER, _SIZE = struct.Struct("<10sH"), struct.Struct("<I")
_CLOCKS = ("cpu-clock", "task-clock")
_JVM_EXECUTION = (1, 2)  # interpreted, and compiled just in time
_JVM_FILES = (".oat", ".odex", ".vdex", ".dex", ".jar")


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(SIMPLEPERF.name)
    records = Messages(_SCHEMA, _records(source.read()))
    samples = records.children("record.sample")
    stacks = _read_stacks(samples, records.children("record.file"), builder)
    times, tids = samples.numbers("sample.time"), samples.numbers("sample.thread")
    threads = records.children("record.thread")
    names = dict(zip(threads.numbers("thread.id").tolist(), threads.texts("thread.name"), strict=True))
    distinct_tids, which = np.unique(tids, return_inverse=True)
    thread_ids = [builder.thread(names.get(tid) or str(tid), tid) for tid in distinct_tids.tolist()]

    events = [_metric(name) for name in records.children("record.meta").strings("meta.events")]
    event, counts = samples.numbers("sample.event"), samples.numbers("sample.count")
    weights: dict[Metric, Floats] = {}
    if events:  # the oldest traces name none
        check_indices(event, len(events), "event")
    for index, metric in enumerate(events):
        weights[metric] = weights.get(metric, np.zeros(len(samples))) + np.where(event == index, counts, 0)
    weights |= {SAMPLES: np.ones(len(samples)), TRACED: _durations(times, which)}
    origin = times.min() if len(times) else 0
    builder.time_zero = Instant(int(origin), "uptime")
    builder.samples(stacks, weights, thread=np.array(thread_ids, np.int32)[which], time=times - origin)

    if len(times):
        builder.span = Span(float(origin / 1e9), float(times.max() / 1e9), "uptime")
    if lost := records.children("record.lost").numbers("lost.lost").sum():
        builder.warn(f"simpleperf lost {lost:,} samples while recording")
    if any(metric.name == "sched:sched_switch" for metric in events):
        return builder.finish(TRACED, [SAMPLES])
    return builder.finish(events[0] if events else SAMPLES, [SAMPLES, *events * (len(events) == 1)])


def _records(data: bytes) -> list[bytes]:
    _, version = _HEADER.unpack_from(data)
    if version != 1:
        raise ProflsError(f"this is version {version} of simpleperf's trace, and profls reads version 1")
    records: list[bytes] = []
    end = _HEADER.size
    while (start := end + _SIZE.size) <= len(data):
        if (end := start + _SIZE.unpack_from(data, end)[0]) == start:
            return records
        records.append(data[start:end])
    raise ProflsError("this simpleperf trace is cut short, and the names of its functions come last")


def _metric(event: str) -> Metric:
    name = re.sub(r":[ukhGHp]+$", "", event)
    return named_metric(name, "nanoseconds" if name in _CLOCKS else "count")


def _durations(times: Ints, threads: Ints) -> Floats:
    order = np.lexsort((times, threads))
    durations = np.empty(len(times))
    for rows in np.split(order, offsets_of(np.bincount(threads))[1:-1]):
        durations[rows] = traced(times[rows])
    return durations


def _read_stacks(samples: Messages, files: Messages, builder: StackBuilder) -> Ints:
    paths = dict(zip(files.numbers("file.id").tolist(), files.texts("file.path"), strict=True))
    symbols = {
        id: files.take([row]).strings("file.symbols") for row, id in enumerate(files.numbers("file.id").tolist())
    }

    def frame(address: int, file: int, symbol: int, execution: int) -> int:
        if file not in paths or not -1 <= symbol < len(symbols[file]):
            raise ProflsError("it refers to a file or a symbol that it does not define")
        path = paths[file] or ""
        # An address here is one of the ELF file's own, and not the offset that `Function.address` is.
        name = symbols[file][symbol] if symbol >= 0 else f"{path.rpartition('/')[2]}+{address % (1 << 64):#x}"
        if execution in _JVM_EXECUTION or path.endswith(_JVM_FILES) or path.startswith("[JIT"):
            type = "jvm"
        else:
            type = "kernel" if path.startswith("[kernel") or path.endswith(".ko") else "native"
        return builder.frame(builder.function(name, binary=path), type=type)

    # Each entry is a message, and few differ: number them as they are, and decode each one once.
    ids: dict[bytes, int] = defaultdict(count().__next__)
    runs, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    for batch in samples.batches():
        chains = batch.children("sample.callchain")
        runs.append(np.fromiter(map(ids.__getitem__, chains.rows), np.int32, len(chains)))
        lengths.append(chains.counts)
    entries = samples.of([*ids])
    columns = (entries.numbers(f"entry.{field}").tolist() for field in ("address", "file", "symbol", "execution"))
    frames = np.array([*map(frame, *columns)], np.int32)
    # Reversing the lot turns each stack root first, and the order of the stacks around.
    return builder.stacks(frames[np.concatenate(runs)[::-1]], np.concatenate(lengths)[::-1])[::-1]
