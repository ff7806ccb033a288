"""Reads OTLP messages of any revision and encoding into one profile."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Lists, Table
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import date_of
from profls.formats.otlp import OTLP, framing, schema
from profls.formats.otlp.tables import Tables
from profls.formats.pprof import meaning
from profls.formats.pprof.locations import pick
from profls.formats.pprof.meaning import Label
from profls.model import Floats, Ints, Metric, Profile
from profls.model.arrays import offsets_of, ranges, sum_by
from profls.model.profile import SAMPLES

_T = TypeVar("_T")


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(OTLP.name)
    reader = Reader(builder)
    for message in framing.messages(source, builder):
        if (data := schema.decode(message)) is not None:
            reader.add(data)
    if not reader.metrics:
        raise ProflsError("it holds no whole OTLP profile; it is cut short or damaged")
    return reader.finish()


class Reader:
    def __init__(self, builder: StackBuilder) -> None:
        self.metrics: dict[tuple[str, str], Metric] = {}
        """By sample type and normalised unit, in order of appearance."""
        self._builder = builder
        self._intervals: set[float | None] = set()
        self._times: list[int] = []
        self._origin: int | None = None
        self._labels: set[Label] = set()
        self._is_difference = False
        self._messages = 0

    def add(self, data: Table[Any]) -> None:
        self._messages += 1
        resources = data.children("data.resources")
        scopes = resources.children("resource.scopes")
        profiles = scopes.children("scope.profiles")
        owners = scopes.owners[profiles.owners]
        attributes = resources.child("resource.resource").children("resource.attributes")
        if is_first_revision := len(profiles.children("container.profile")) > 0:
            self._add_times(profiles.numbers("container.start"), profiles.numbers("container.end"))
            profiles = profiles.child("container.profile")
        starts = profiles.numbers("profile.time")
        self._add_times(starts, starts + profiles.numbers("profile.duration"))

        # The tables are in the dictionary, in the message itself (1.6), or in each profile (up to 1.5).
        if len(data.children("data.dictionary")):
            groups = [(data.child("data.dictionary"), [*range(len(profiles))])]
        elif len(data.children("data.strings")):
            groups = [(data, [*range(len(profiles))])]
        else:
            groups = [(profiles.take([row]), [row]) for row in range(len(profiles))]
        by_resource: list[list[Label]] | None = None
        for table, rows in groups:
            tables = Tables(self._builder, table, is_first_revision)
            by_resource = by_resource or _split(tables.key_values(attributes, "key_value"), attributes.counts)
            self._add_profiles(tables, profiles.take(rows), pick(by_resource, owners[rows]))

    def finish(self) -> Profile:
        builder, metrics = self._builder, [*self.metrics.values()]
        builder.interval = self._intervals.pop() if len(self._intervals) == 1 else None
        builder.span = meaning.span_of(min(self._times), max(self._times)) if self._times else None
        builder.time_zero = date_of(self._origin or 0)
        builder.revision = meaning.revision_of(self._labels)
        if self._messages > 1 and any(metric.name.startswith(("inuse", "goroutine")) for metric in metrics):
            builder.caveat = "All messages in the file are added up, and so are snapshots of what was in use."
        return builder.finish(metrics[0], () if self._is_difference else meaning.sampled_of(metrics))

    def _add_times(self, starts: Ints, ends: Ints) -> None:
        if (starts > 0).any():
            self._times += [int(starts[starts > 0].min()), int(max(starts.max(), ends[starts > 0].max()))]

    def _add_profiles(self, tables: Tables, profiles: Table[Any], resource_labels: list[list[Label]]) -> None:
        """A message may have a profile for each process, so those of one kind are read together."""
        types = profiles.children("profile.sample_types")
        pairs = [*zip(tables.texts(types, "value_type.type"), tables.texts(types, "value_type.unit"), strict=True)]
        units = tables.texts(profiles.child("profile.period_type"), "value_type.unit")
        intervals = [*map(meaning.interval_of, profiles.numbers("profile.period").tolist(), units)]
        kinds = defaultdict(list)
        for row, kind in enumerate(_split(pairs, types.counts)):
            kinds[tuple(kind)].append(row)
        for sample_types, rows in kinds.items():
            group = profiles.take(rows)
            samples = group.children("profile.samples")
            scales = dict(self._metric(*sample_type) for sample_type in sample_types)
            if len(scales) != len(sample_types) or (len(samples) and not scales):
                raise ProflsError("a profile has no sample type, or the same one twice")
            if not scales:
                continue
            if SAMPLES in scales:
                self._intervals.update(intervals[row] for row, n in zip(rows, samples.counts, strict=True) if n)
            stacks = tables.stacks(group, samples)
            threads, labels = self._read_labels(tables, samples, [resource_labels[row] for row in rows])
            values, stamps = samples.lists("sample.values"), samples.lists("sample.timestamps")
            self._is_difference |= bool((values.values < 0).any())
            if [*scales] == [SAMPLES] and not tables.has_stack_table:
                values = _without_nominal_ones(values, stamps.lengths)
            repeats = np.maximum(stamps.lengths, 1)
            weights = _weights(values, stamps.lengths, len(scales)) * [*scales.values()]
            self._builder.samples(
                np.repeat(stacks, repeats),
                dict(zip(scales, weights.T, strict=True)),
                thread=np.repeat(threads, repeats),
                labels=np.repeat(labels, repeats),
                time=self._read_times(stamps, repeats),
            )

    def _metric(self, type: str, unit: str) -> tuple[Metric, float]:
        metric, scale = meaning.metric_of(type, unit, self.metrics.values())
        return self.metrics.setdefault((type, metric.unit), metric), scale

    def _read_labels(self, tables: Tables, samples: Table[Any], inherited: list[list[Label]]) -> tuple[Ints, Ints]:
        """Each sample's thread and set of labels. `inherited` has the labels of each profile's resource."""
        lists, which = samples.lists("sample.attributes").distinct()
        own = [pick(tables.attributes, np.array(indices, np.int64), "attribute") for indices in lists]
        if len(old := samples.children("sample.labels")):  # 1.3 may still have those of pprof
            texts = zip(
                *(tables.texts(old, f"label.{f}") for f in ("key", "text")),
                old.numbers("label.number"),
                strict=True,
            )
            extra = _split([(key, text or str(number)) for key, text, number in texts], old.counts)
            own = [own[index] + labels for index, labels in zip(which, extra, strict=True)]
            which = np.arange(len(own))
        keys, which = np.unique(samples.owners << 32 | which, return_inverse=True)
        threads, label_sets = [], []
        for key in keys.tolist():
            mine = own[key & 0xFFFFFFFF]
            overridden = {name for name, _ in mine}
            labels = [label for label in inherited[key >> 32] if label[0] not in overridden] + mine
            labels = [label for label in labels if all(label)]
            self._labels.update(labels)
            threads.append(meaning.thread_of(self._builder, labels))
            label_sets.append(self._builder.labels(labels))
        return np.array(threads, np.int32)[which], np.array(label_sets, np.int32)[which]

    def _read_times(self, stamps: Lists, repeats: Ints) -> Floats | None:
        """From one origin for the whole file, as a float cannot hold a date to the nanosecond."""
        is_known = stamps.values > 0
        if not is_known.any():
            return None
        self._add_times(stamps.values, stamps.values)
        self._origin = self._origin or int(stamps.values[is_known][0])
        times = np.full(repeats.sum(), np.nan)
        times[np.repeat(stamps.lengths > 0, repeats)] = np.where(is_known, stamps.values - self._origin, np.nan)
        return times


def _without_nominal_ones(values: Lists, stamps: Ints) -> Lists:
    """Up to 1.7, the eBPF profiler gives a sample the count 1 however many timestamps it has."""
    is_nominal = (values.lengths == 1) & (stamps > 1)
    is_nominal[is_nominal] = values.values[offsets_of(values.lengths)[:-1][is_nominal]] == 1
    return Lists(values.values[~np.repeat(is_nominal, values.lengths)], values.lengths - is_nominal)


def _weights(values: Lists, stamps: Ints, types: int) -> Floats:
    """A row for each timestamp, or for each sample that has none, and a column for each sample type."""
    repeats = np.maximum(stamps, 1)
    if types > 1:
        if (values.lengths != types).any():
            raise ProflsError("a sample does not have one value for each sample type")
        return np.repeat(values.values.reshape(-1, types) / repeats[:, None], repeats, axis=0)
    owners = np.repeat(np.arange(len(stamps)), values.lengths)
    sums = np.where(values.lengths > 0, sum_by(owners, values.values.astype(np.float64), len(stamps)), stamps)
    weights = np.repeat(sums / repeats, repeats)  # a sum for several timestamps is spread evenly
    is_paired = values.lengths == stamps
    weights[ranges(offsets_of(repeats)[:-1][is_paired], stamps[is_paired])] = values.values[is_paired[owners]]
    return weights[:, None]


def _split(items: list[_T], counts: Ints) -> list[list[_T]]:
    return [items[start:end] for start, end in pairwise(offsets_of(counts).tolist())]
