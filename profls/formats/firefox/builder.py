"""What samples, CPU deltas and allocations mean: the same in Firefox's unprocessed and processed formats."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import RETAINED_BYTES, named_metric
from profls.formats.common.timing import MICROSECOND, MILLISECOND, ascending, date_of, traced
from profls.model import BYTES, CPU, NONE, SAMPLES, TRACED, Floats, Ints, Metric, Profile, Span, Traits
from profls.model.arrays import check_indices, lookup


class WeightUnit(NamedTuple):
    metric: Metric
    factor: float
    """From the file's unit to the metric's."""


_CPU_CYCLES = named_metric(CPU.name, "count")
_CPU_UNITS = {
    "ns": WeightUnit(CPU, 1),
    "µs": WeightUnit(CPU, MICROSECOND),
    "μs": WeightUnit(CPU, MICROSECOND),  # the Greek letter in place of the micro sign
    "variable CPU cycles": WeightUnit(_CPU_CYCLES, 1),
}
_GAPS_PER_NOMINAL_GAP = 10
"""The stated interval is believed if at least one gap between samples in this many is near it."""
_EARLIEST_START = 1e11
"""In milliseconds from 1970, which is in 1973. A smaller `start_time` is not a date."""
_MILLISECONDS_PER_SECOND = 1e3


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


class FirefoxBuilder(StackBuilder):
    """Times are given in milliseconds from `meta.start_time`."""

    def __init__(self, format: str, meta: Meta) -> None:
        super().__init__(format)
        self.traits = Traits(addresses_from_image_base=True)
        self.meta = meta
        self.units = meta.sample_units or SampleUnits()
        self._thread = NONE
        self._labels = NONE
        self._thread_count = 0
        self._ends: list[float] = []
        """The first and the last time of each batch of rows."""
        self._gaps = 0
        self._nominal_gaps = 0
        """How many gaps between samples are within a third of the stated interval."""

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
        """Each sample's duration. Give all of a thread's times: a sample without a stack still ends the one before."""
        order = ascending(times)
        lasting = traced(times[order], self.meta.interval)
        durations = np.empty(len(times))
        durations[order] = lasting
        self._gaps += len(times) - 1
        self._count_nominal(lasting[:-1], self.meta.interval)
        durations *= MILLISECOND
        return durations

    def cpu(self, deltas: Floats) -> dict[Metric, Floats]:
        """The weights for a column of CPU deltas. There are none if it is all 0, or in an unknown unit."""
        used = np.where(np.isnan(deltas), 0, deltas)
        if self.units.cpu not in _CPU_UNITS or not used.any():
            return {}
        metric, factor = _CPU_UNITS[self.units.cpu]
        used *= factor
        if metric == CPU:  # on a busy machine, samples of CPU time are regular only by that clock
            self._count_nominal(used, self.meta.interval * MILLISECOND)
        return {metric: used}

    def _count_nominal(self, gaps: Floats, interval: float) -> None:
        is_nominal = (gaps >= interval * 2 / 3) & (gaps <= interval * 4 / 3)
        self._nominal_gaps += int(np.count_nonzero(is_nominal))

    def done(self, default: Metric, counted: bool = True) -> Profile:
        """`counted` says that the `samples` metric is a number of samples."""
        meta = self.meta
        # Converters state 1 ms whatever the rate was: simpleperf's and perf's are the presymbolicated ones.
        is_placeholder = meta.imported_from or (meta.presymbolicated and meta.interval == 1)
        is_borne_out = self._nominal_gaps * _GAPS_PER_NOMINAL_GAP >= self._gaps
        if counted and is_borne_out and not is_placeholder:
            self.interval = meta.interval * MILLISECOND
        if self._ends and meta.start_time and meta.start_time > _EARLIEST_START:
            first = float(min(self._ends))
            last = float(max(self._ends))
            # Firefox counts its times from `start_time`. Others count from boot, and date the first sample with it.
            start = meta.start_time + (first if meta.is_from_firefox else 0)
            end = start + last - first
            self.span = Span(start / _MILLISECONDS_PER_SECOND, end / _MILLISECONDS_PER_SECOND)
            self.time_zero = date_of(start - first, MILLISECOND)
        return self.finish(default, [SAMPLES, TRACED, CPU, _CPU_CYCLES] if counted else [])


def allocations(sizes: Floats, addresses: Sequence[float | None] | None) -> dict[Metric, Floats]:
    """Of allocations and frees in order of time. A free has a negative size, and the stack that freed."""
    weights = {BYTES: np.maximum(sizes, 0)}
    if addresses and None not in addresses:
        rows = enumerate(zip(addresses, sizes.tolist(), strict=True))
        last_free = {address: row for row, (address, size) in rows if size < 0}
        is_retained = [last_free.get(address, NONE) < row for row, address in enumerate(addresses)]
        weights[RETAINED_BYTES] = np.where(is_retained, weights[BYTES], 0)
    return weights


def follow(table: Ints, rows: Ints, what: str, lowest: int = NONE) -> Ints:
    """`table[rows]`, where NONE stays NONE. `what` names the table's rows in the error for one that it lacks."""
    check_indices(rows, len(table), what, lowest)
    return lookup(table, rows)


@contextmanager
def naming_newer(version: int, newest: int, builder: FirefoxBuilder | None = None) -> Iterator[None]:
    """Most versions change nothing that is read here, so a newer one is tried. A failure then names it."""
    news = f"its format version {version} is newer than {newest}, the newest that profls knows"
    if version <= newest:
        yield
        return
    if builder:
        builder.warn(news)
    try:
        yield
    except (ProflsError, msgspec.DecodeError, LookupError, ValueError, TypeError) as error:
        raise ProflsError(f"{news}, and could not be read ({error})") from error
