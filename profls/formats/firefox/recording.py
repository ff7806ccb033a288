"""What samples, CPU deltas and allocations mean: the same in Firefox's unprocessed and processed formats."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import RETAINED_BYTES, named_metric
from profls.formats.common.timing import MILLISECOND, ascending, date_of, traced
from profls.model import BYTES, CPU, NONE, SAMPLES, TRACED, Floats, Ints, Metric, Profile, Span, Traits
from profls.model.arrays import check_indices, lookup

_CPU_CYCLES = named_metric(CPU.name, "count")
_CPU_UNITS = {
    "ns": (CPU, 1.0),
    "µs": (CPU, 1e3),
    "μs": (CPU, 1e3),  # the Greek letter in place of the micro sign
    "variable CPU cycles": (_CPU_CYCLES, 1.0),
}


class SampleUnits(msgspec.Struct, gc=False, rename={"cpu": "threadCPUDelta"}):
    time: str = "ms"
    cpu: str | None = None


class Meta(msgspec.Struct, gc=False, rename="camel"):
    version: int = 0
    preprocessed_profile_version: int = 0
    interval: float = 0
    start_time: float | None = None
    sample_units: SampleUnits | None = None
    product: str | None = None
    misc: str | None = None
    update_channel: str | None = None
    imported_from: str | None = None
    presymbolicated: bool | None = None

    @property
    def is_from_firefox(self) -> bool:
        return bool(self.update_channel) or (self.misc or "").startswith("rv:")


class ThreadNames(msgspec.Struct, gc=False, rename="camel"):
    name: str | None = None
    tid: int | str | None = None
    pid: int | str | None = None
    process_name: str | None = None
    process_type: str | None = None


class Recording(StackBuilder):
    """Times are given in milliseconds from `meta.start_time`."""

    def __init__(self, format: str, meta: Meta) -> None:
        super().__init__(format)
        self.traits = Traits(addresses_from_image_base=True)
        self.meta = meta
        self.units = meta.sample_units or SampleUnits()
        self._thread = self._labels = NONE
        self._thread_count = 0
        self._ends: list[float] = []
        self._gaps = self._nominal_gaps = 0

    def start_thread(self, thread: ThreadNames) -> None:
        """The rows that are added from here on are this thread's."""
        self._thread_count += 1
        id = f"#{self._thread_count}" if thread.tid is None else thread.tid
        self._thread = self.thread(thread.name or f"Thread {id}", id)
        process = {"process": thread.process_name, "pid": thread.pid}
        self._labels = self.labels((key, str(value)) for key, value in process.items() if value)

    def add(self, stacks: Ints, weights: dict[Metric, Floats], times: Floats | None = None) -> None:
        if times is not None and len(times):
            self._ends += [times.min(), times.max()]
        time = None if times is None else times * MILLISECOND
        self.samples(stacks, weights, thread=self._thread, time=time, labels=self._labels)

    def traced(self, times: Floats) -> Floats:
        """Of all of a thread's samples, since one without a stack still ends the one before it."""
        order = ascending(times)
        durations = np.empty(len(times))
        durations[order] = lasting = traced(times[order], self.meta.interval)
        self._gaps += len(times) - 1
        self._count_nominal(lasting[:-1], self.meta.interval)
        durations *= MILLISECOND
        return durations

    def cpu(self, deltas: Floats) -> dict[Metric, Floats]:
        used = np.where(np.isnan(deltas), 0, deltas)
        if self.units.cpu not in _CPU_UNITS or not used.any():
            return {}
        metric, factor = _CPU_UNITS[self.units.cpu]
        used *= factor
        if metric == CPU:  # on a busy machine, samples of CPU time are regular only by that clock
            self._count_nominal(used, self.meta.interval * MILLISECOND)
        return {metric: used}

    def _count_nominal(self, gaps: Floats, interval: float) -> None:
        self._nominal_gaps += int(np.count_nonzero((gaps >= interval * 2 / 3) & (gaps <= interval * 4 / 3)))

    def done(self, default: Metric, counted: bool = True) -> Profile:
        """`counted` says that the `samples` metric is a number of samples."""
        meta = self.meta
        # Converters state 1 ms whatever the rate was: simpleperf's and perf's are the presymbolicated ones.
        # Of others, believe an interval that at least some of the timestamps bear out.
        is_placeholder = meta.imported_from or (meta.presymbolicated and meta.interval == 1)
        if counted and not is_placeholder and self._nominal_gaps * 10 >= self._gaps:
            self.interval = meta.interval * MILLISECOND
        if self._ends and meta.start_time and meta.start_time > 1e11:  # a smaller one is not a date
            first, last = float(min(self._ends)), float(max(self._ends))
            # Other producers count from boot, and date the start of the recording.
            start = meta.start_time + (first if meta.is_from_firefox else 0)
            self.span = Span(start / 1e3, (start + last - first) / 1e3)
            self.time_zero = date_of(start - first, MILLISECOND)
        return self.finish(default, [SAMPLES, TRACED, CPU, _CPU_CYCLES] if counted else [])


def allocations(sizes: Floats, addresses: Sequence[float | None] | None) -> dict[Metric, Floats]:
    """Of allocations and frees in order of time. A free has a negative size, and the stack that freed."""
    weights = {BYTES: np.maximum(sizes, 0)}
    if addresses and None not in addresses:
        rows = list(enumerate(zip(addresses, sizes.tolist(), strict=True)))
        last_free = {address: row for row, (address, size) in rows if size < 0}
        weights[RETAINED_BYTES] = weights[BYTES] * [last_free.get(at, NONE) < row for row, (at, _) in rows]
    return weights


def follow(table: Ints, rows: Ints, what: str, lowest: int = NONE) -> Ints:
    check_indices(rows, len(table), what, lowest)
    return lookup(table, rows)


@contextmanager
def naming_newer(version: int, newest: int, recording: Recording | None = None) -> Iterator[None]:
    """Most versions change nothing that is read here, so a newer one is tried."""
    news = f"its format version {version} is newer than {newest}, the newest that profls knows"
    if version <= newest:
        yield
        return
    if recording:
        recording.warn(news)
    try:
        yield
    except (ProflsError, msgspec.DecodeError, LookupError, ValueError, TypeError) as error:
        raise ProflsError(f"{news}, and could not be read ({error})") from error
