"""Reads OTLP messages of any revision and encoding into one profile."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.message_tables import DistinctItems, MessageTable, NumberLists, pick
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import date_of
from profls.formats.otlp import OTLP, framing, schema
from profls.formats.otlp.tables import OtlpTables
from profls.formats.otlp.weights import row_counts, row_weights, without_nominal_ones
from profls.formats.pprof import meaning
from profls.formats.pprof.meaning import KeyAndValue, ScaledMetric
from profls.model import SAMPLES, Floats, Ints, Metric, Profile
from profls.model.arrays import offsets_of, pack_pairs, unpack_pairs

_T = TypeVar("_T")
_SNAPSHOT_TYPES = ("inuse", "goroutine")
"""How the sample types of snapshots start."""


class _SampleType(NamedTuple):
    type: str
    unit: str


class _TableUsers(NamedTuple):
    tables: MessageTable[Any]
    """The one message that holds some tables."""
    profiles: list[int]
    """The rows of the profiles that refer to them."""


class _ThreadsAndLabels(NamedTuple):
    """The builder's ids, for each sample."""

    threads: Ints
    labels: Ints


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(OTLP.name)
    reader = _OtlpReader(builder)
    for message in framing.messages(source, builder):
        data = schema.decode(message)
        if data is not None:
            reader.add_message(data)
    return reader.finish()


class _OtlpReader:
    def __init__(self, builder: StackBuilder) -> None:
        self._builder = builder
        self._metrics: dict[_SampleType, Metric] = {}
        """By sample type with its unit normalised, in order of appearance."""
        self._intervals: set[float | None] = set()
        self._known_times: list[int] = []
        """The profile's span must cover these."""
        self._time_zero = 0
        """The first timestamp that was read. A float cannot hold a date to the nanosecond, so times count from it."""
        self._labels: set[KeyAndValue] = set()
        self._is_difference = False
        self._message_count = 0

    def add_message(self, data: MessageTable[Any]) -> None:
        self._message_count += 1
        resources = data.children("data.resources")
        scopes = resources.children("resource.scopes")
        profiles = scopes.children("scope.profiles")
        resource_of_profile = scopes.owners[profiles.owners]
        attributes = resources.child("resource.resource").children("resource.attributes")
        is_first_revision = len(profiles.children("container.profile")) > 0
        if is_first_revision:
            self._cover(profiles.numbers("container.start"), profiles.numbers("container.end"))
            profiles = profiles.child("container.profile")
        starts = profiles.numbers("profile.time")
        self._cover(starts, starts + profiles.numbers("profile.duration"))

        labels_by_resource = None
        for users in _table_users(data, profiles):
            tables = OtlpTables(self._builder, users.tables, is_first_revision)
            if labels_by_resource is None:
                labels_by_resource = _split(tables.key_values(attributes, "key_value"), attributes.counts)
            inherited = pick(labels_by_resource, resource_of_profile[users.profiles])
            self._add_profiles(tables, profiles.take(users.profiles), inherited)

    def finish(self) -> Profile:
        builder = self._builder
        metrics = list(self._metrics.values())
        if not metrics:
            raise ProflsError("it holds no whole OTLP profile; it is cut short or damaged")
        if len(self._intervals) == 1:
            builder.interval = self._intervals.pop()
        if self._known_times:
            builder.span = meaning.span_of(min(self._known_times), max(self._known_times))
        builder.time_zero = date_of(self._time_zero)
        builder.revision = meaning.revision_of(self._labels)
        if self._message_count > 1 and any(metric.name.startswith(_SNAPSHOT_TYPES) for metric in metrics):
            builder.caveat = "All messages in the file are added up, and so are snapshots of what was in use."
        return builder.finish(metrics[0], sampled=() if self._is_difference else meaning.sampled_of(metrics))

    def _cover(self, starts: Ints, ends: Ints) -> None:
        """Widens the span. A start of 0 is unknown."""
        is_known = starts > 0
        if is_known.any():
            self._known_times.append(int(starts[is_known].min()))
            self._known_times.append(int(max(starts.max(), ends[is_known].max())))

    def _add_profiles(
        self, tables: OtlpTables, profiles: MessageTable[Any], inherited: list[list[KeyAndValue]]
    ) -> None:
        """`inherited` has the labels of each profile's resource."""
        period_units = tables.texts(profiles.child("profile.period_type"), "value_type.unit")
        periods = profiles.numbers("profile.period").tolist()
        # A message may have a profile for each process, so those with the same sample types are read together.
        for sample_types, rows in _by_sample_types(tables, profiles).items():
            alike = profiles.take(rows)
            samples = alike.children("profile.samples")
            scales = dict(self._metric_of(sample_type) for sample_type in sample_types)
            if len(scales) != len(sample_types) or (len(samples) and not scales):
                raise ProflsError("a profile has no sample type, or the same one twice")
            if not scales:
                continue
            if SAMPLES in scales:
                with_samples = [row for row, count in zip(rows, samples.counts, strict=True) if count]
                self._intervals.update(meaning.interval_of(periods[row], period_units[row]) for row in with_samples)
            stacks = tables.stacks(alike, samples)
            ids = self._add_labels(tables, samples, [inherited[row] for row in rows])
            stamps = samples.lists("sample.timestamps")
            repeats = row_counts(stamps.lengths)
            self._builder.samples(
                np.repeat(stacks, repeats),
                self._weights(tables, samples, stamps, scales),
                thread=np.repeat(ids.threads, repeats),
                labels=np.repeat(ids.labels, repeats),
                time=self._times(stamps),
            )

    def _metric_of(self, sample_type: _SampleType) -> ScaledMetric:
        scaled = meaning.metric_of(sample_type.type, sample_type.unit, taken=self._metrics.values())
        normalised = _SampleType(sample_type.type, scaled.metric.unit)
        return ScaledMetric(self._metrics.setdefault(normalised, scaled.metric), scaled.scale)

    def _weights(
        self, tables: OtlpTables, samples: MessageTable[Any], stamps: NumberLists, scales: dict[Metric, float]
    ) -> dict[Metric, Floats]:
        values = samples.lists("sample.values")
        if (values.values < 0).any():
            self._is_difference = True
        if list(scales) == [SAMPLES] and not tables.has_stack_table:
            values = without_nominal_ones(values, stamps.lengths)
        weights = row_weights(values, stamps.lengths, len(scales))
        return {metric: weights[:, column] * scales[metric] for column, metric in enumerate(scales)}

    def _add_labels(
        self, tables: OtlpTables, samples: MessageTable[Any], inherited: list[list[KeyAndValue]]
    ) -> _ThreadsAndLabels:
        """A sample has its own labels, and those of its profile's resource that have other keys."""
        own = _own_labels(tables, samples)
        packed, pair_of_sample = np.unique(pack_pairs(samples.owners, own.indices), return_inverse=True)
        profiles, own_indices = unpack_pairs(packed)
        threads = []
        label_sets = []
        for profile, own_index in zip(profiles.tolist(), own_indices.tolist(), strict=True):
            own_labels = own.items[own_index]
            own_keys = {key for key, _ in own_labels}
            from_resource = [(key, value) for key, value in inherited[profile] if key not in own_keys]
            labels = [(key, value) for key, value in from_resource + own_labels if key and value]
            self._labels.update(labels)
            threads.append(meaning.thread_of(self._builder, labels))
            label_sets.append(self._builder.labels(labels))
        return _ThreadsAndLabels(
            threads=np.array(threads, np.int32)[pair_of_sample], labels=np.array(label_sets, np.int32)[pair_of_sample]
        )

    def _times(self, stamps: NumberLists) -> Floats | None:
        """For each of the rows that the samples become."""
        is_known = stamps.values > 0
        if not is_known.any():
            return None
        self._cover(stamps.values, stamps.values)
        if not self._time_zero:
            self._time_zero = int(stamps.values[is_known][0])
        has_stamp = np.repeat(stamps.lengths > 0, row_counts(stamps.lengths))
        times = np.full(len(has_stamp), np.nan)
        times[has_stamp] = np.where(is_known, stamps.values - self._time_zero, np.nan)
        return times


def _table_users(data: MessageTable[Any], profiles: MessageTable[Any]) -> Iterator[_TableUsers]:
    """The tables are in the dictionary, in the message itself (1.6), or in each profile (up to 1.5)."""
    rows = list(range(len(profiles)))
    if len(data.children("data.dictionary")):
        yield _TableUsers(data.child("data.dictionary"), rows)
    elif len(data.children("data.strings")):
        yield _TableUsers(data, rows)
    else:
        for row in rows:
            yield _TableUsers(profiles.take([row]), [row])


def _by_sample_types(tables: OtlpTables, profiles: MessageTable[Any]) -> dict[tuple[_SampleType, ...], list[int]]:
    """The rows of the profiles that have each list of sample types."""
    table = profiles.children("profile.sample_types")
    pairs = zip(tables.texts(table, "value_type.type"), tables.texts(table, "value_type.unit"), strict=True)
    sample_types = [_SampleType(type, unit) for type, unit in pairs]
    rows = defaultdict(list)
    for row, own_types in enumerate(_split(sample_types, table.counts)):
        rows[tuple(own_types)].append(row)
    return rows


def _own_labels(tables: OtlpTables, samples: MessageTable[Any]) -> DistinctItems[list[KeyAndValue]]:
    lists = samples.lists("sample.attributes").distinct()
    attributes = [tables.attributes(indices) for indices in lists.items]
    old_table = samples.children("sample.labels")
    if not len(old_table):
        return DistinctItems(attributes, lists.indices)
    # In 1.3 a sample may still have labels as pprof has them. Each sample then gets a list of its own.
    keys = tables.texts(old_table, "label.key")
    texts = tables.texts(old_table, "label.text")
    numbers = old_table.numbers("label.number")
    old_labels = [(key, text or str(number)) for key, text, number in zip(keys, texts, numbers, strict=True)]
    by_sample = zip(lists.indices, _split(old_labels, old_table.counts), strict=True)
    return DistinctItems([attributes[index] + labels for index, labels in by_sample], np.arange(len(samples)))


def _split(items: list[_T], counts: Ints) -> list[list[_T]]:
    return [items[start:end] for start, end in pairwise(offsets_of(counts).tolist())]
