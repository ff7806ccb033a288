"""Reads profile.proto."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.message_tables import NumberLists, distinct, pick
from profls.formats.common.messages import ListsAndChildren, Messages, numbered_in_order, split_stream
from profls.formats.common.second_core import results_of
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import START_LABEL, date_of
from profls.formats.pprof import PPROF, meaning
from profls.formats.pprof.ids import IdIndex
from profls.formats.pprof.locations import LocationFrames, LocationLines, LocationTable
from profls.formats.pprof.pruning import Pruner
from profls.formats.pprof.symbols import FunctionRow, read_functions, read_mappings
from profls.model import Floats, Ints, Metric, Profile, Traits
from profls.model.arrays import offsets_of
from profls.system import memory

_SCHEMA = numbered_in_order(
    {
        "profile": "sample_types samples mappings locations functions strings drop_frames keep_frames "
        "time duration period_type period comments default_type",
        "value_type": "type unit",
        "sample": "locations values labels",
        "label": "key text number",
        "mapping": "id start limit offset filename build_id",
        "location": "id mapping address lines",
        "line": "function line",
        "function": "id name system_name filename start_line",
    }
)
_TIMESTAMP_KEYS = (START_LABEL, "end_timestamp_ns")  # the second is Datadog's
_SAMPLES_IN_A_BATCH = 16_384
"""Many, because a thread must wait for the GIL after each step on a batch."""
_BATCHES_AHEAD = 3
_LARGEST_NARROW_ID = np.iinfo(np.int32).max
_TYPES_OF_WAITS = ["contentions", "delay"]
_CAVEAT_OF_WAITS = (
    "Delay is time spent waiting: a block profile charges it to the code that waited, "
    "a mutex profile to the Unlock that ended the wait."
)
_ENDS_OF_A_HELD_LOCK = {
    "sync.(*Mutex).Unlock",
    "sync.(*RWMutex).Unlock",
    "sync.(*RWMutex).RUnlock",
    "internal/sync.(*Mutex).Unlock",
    "runtime.unlock",
    "runtime._LostContendedRuntimeLock",
}
"""Nothing but these tells a mutex profile from a block profile. None of them can block."""
_TYPES_OF_NODE = {"wall", "space"}
_SUFFIXES_OF_NODE = (".js", ".cjs", ".mjs", ".ts")


class _PprofFile:
    """The samples are the bulk of a file, and are read as they stream by. The tables may come after them."""

    def __init__(self, source: ProfileStream) -> None:
        values = []
        labels: list[bytes] = []
        label_counts = [np.zeros(0, np.int64)]
        rest = []

        def read_all_but_stacks() -> Iterator[Callable[[], NumberLists]]:
            """Yields the job of decoding the stacks of each batch."""
            for piece in split_stream(_SCHEMA, source.blocks(), "profile.samples"):
                rest.append(piece.rest)
                for batch in piece.children.batches(_SAMPLES_IN_A_BATCH):
                    fields = batch.lists_and_children(["sample.locations", "sample.values"], "sample.labels")
                    values.append(fields.lists["sample.values"])
                    labels.extend(fields.children.rows)
                    label_counts.append(fields.children.counts)
                    yield partial(_location_ids, batch, fields)

        self.stacks = deque(results_of(read_all_but_stacks(), _BATCHES_AHEAD))
        """The ids of each sample's locations, a batch of samples at a time."""
        self.values = NumberLists.concatenate(values)
        self.labels = Messages(_SCHEMA, labels, np.concatenate(label_counts))
        # Each field is found by a pass over its message, so the long tables are taken out first.
        self.locations, unread = Messages(_SCHEMA, [b"".join(rest)]).split("profile.locations")
        self.functions, unread = Messages(_SCHEMA, [unread]).split("profile.functions")
        strings, unread = Messages(_SCHEMA, [unread]).split("profile.strings")
        self.strings = [row.decode(errors="replace") for row in strings.rows]
        self.profile = Messages(_SCHEMA, [unread])
        """All other fields, as one row."""

    def texts(self, table: Messages, field: str) -> list[str]:
        """For each row, the string that a field refers to."""
        return pick(self.strings, table.numbers(field))

    def text(self, field: str) -> str:
        return self.texts(self.profile, field)[0]

    def number(self, field: str) -> int:
        return int(self.profile.numbers(field)[0])


class _SampleLabels(NamedTuple):
    sets: list[list[meaning.KeyAndValue]]
    """The distinct sets of labels, without timestamps."""
    set_of_sample: Ints
    times: Floats | None


def read(source: ProfileStream) -> Profile:
    file = _PprofFile(source)
    if not file.strings:
        raise ProflsError("this pprof profile has no string table; it is probably cut short")
    builder = StackBuilder(PPROF.name)
    scales = _read_sample_types(file)
    metrics = list(scales)
    default_name = file.text("profile.default_type")
    default = next((metric for metric in metrics if metric.name == default_name), metrics[-1])
    if [metric.name for metric in metrics] == _TYPES_OF_WAITS:
        builder.caveat = _CAVEAT_OF_WAITS
        builder.traits = Traits(delay_is_of_lock_holders=not _ENDS_OF_A_HELD_LOCK.isdisjoint(file.strings))

    start = file.number("profile.time")
    builder.span = meaning.span_of(start, start + file.number("profile.duration"))
    [period_unit] = file.texts(file.profile.child("profile.period_type"), "value_type.unit")
    builder.interval = meaning.interval_of(file.number("profile.period"), period_unit)
    comments = pick(file.strings, file.profile.lists("profile.comments").values)

    stacks = _add_stacks(builder, file)  # first, since it can tell that two files were joined
    if (file.values.lengths != len(metrics)).any():
        raise ProflsError("a sample does not have one value for each sample type")
    values = file.values.values.reshape(-1, len(metrics))
    weights = {metric: values[:, column] * scales[metric] for column, metric in enumerate(metrics)}

    labels = _read_labels(builder, file)
    builder.revision = meaning.revision_of({label for each in labels.sets for label in each}, comments)
    threads = np.array([meaning.thread_of(builder, each) for each in labels.sets])
    label_ids = np.array([builder.labels(each) for each in labels.sets])
    builder.samples(
        stacks, weights, thread=threads[labels.set_of_sample], labels=label_ids[labels.set_of_sample], time=labels.times
    )
    is_difference = bool((values < 0).any())
    del file, values, labels  # `finish` is where the most memory is in use
    return builder.finish(default, sampled=() if is_difference else meaning.sampled_of(metrics))


def _location_ids(batch: Messages, fields: ListsAndChildren) -> NumberLists:
    leading = fields.leading.decode()
    if leading is None:
        ids = _narrowed(batch.lists("sample.locations"))
    else:
        ids = leading.followed_by(_narrowed(fields.lists["sample.locations"]))
    # These are freed one by one while the frames are written, so the two are never both in memory whole.
    values = np.frombuffer(memory.returnable_copy(ids.values.data), ids.values.dtype, len(ids.values))
    return NumberLists(values, ids.lengths)


def _narrowed(ids: NumberLists) -> NumberLists:
    """In half the memory, if all fit."""
    all_bits = np.bitwise_or.reduce(ids.values)  # one pass, where a minimum and a maximum would take two
    if 0 <= all_bits <= _LARGEST_NARROW_ID:
        return NumberLists(ids.values.astype(np.int32), ids.lengths)
    return ids


def _read_sample_types(file: _PprofFile) -> dict[Metric, float]:
    """Each metric, and what to multiply its values by."""
    types = file.profile.children("profile.sample_types")
    scales: dict[Metric, float] = {}
    for type, unit in zip(file.texts(types, "value_type.type"), file.texts(types, "value_type.unit"), strict=True):
        scaled = meaning.metric_of(type, unit, taken=scales)
        scales[scaled.metric] = scaled.scale
    if not scales:
        raise ProflsError("this pprof profile has no sample type")
    return scales


def _add_stacks(builder: StackBuilder, file: _PprofFile) -> Ints:
    """The id of each sample's stack."""
    table = file.locations
    ids, mapping_ids, addresses = table.columns("location.id", "location.mapping", "location.address")
    frames = _add_locations(builder, file, table, mapping_ids, addresses)
    index = IdIndex(ids, "location")
    pruner = Pruner.of(builder, drop=file.text("profile.drop_frames"), keep=file.text("profile.keep_frames"))
    return frames.many_stacks(file.stacks, index.rows, pruner)


def _add_locations(
    builder: StackBuilder, file: _PprofFile, table: Messages, mapping_ids: Ints, addresses: Ints
) -> LocationFrames:
    mapping_table = file.profile.children("profile.mappings")
    build_ids = [build_id or None for build_id in file.texts(mapping_table, "mapping.build_id")]
    mappings = read_mappings(mapping_table, file.strings, build_ids)

    function_table = file.functions
    functions = [*read_functions(function_table, file.strings), FunctionRow()]  # the last is for the id 0
    line_table = table.children("location.lines")
    function_ids, line_numbers = line_table.columns("line.function", "line.line")
    function_rows = IdIndex(function_table.numbers("function.id"), "function").rows(function_ids)
    function_rows[function_ids == 0] = len(functions) - 1
    lines = LocationLines(functions=function_rows, numbers=line_numbers, counts=line_table.counts)

    if not mappings and _has_definition_lines(file, functions, lines):
        # Each line becomes a function that starts there, and no executing line is known.
        rows = zip(pick(functions, lines.functions, "function"), lines.numbers.tolist(), strict=True)
        functions = [FunctionRow(function.name, function.file, start_line=line) for function, line in rows]
        lines = lines._replace(functions=np.arange(len(functions)), numbers=np.zeros(len(functions), np.int64))

    mapping_rows = IdIndex(mapping_table.numbers("mapping.id"), "mapping").rows(mapping_ids)
    locations = LocationTable(mappings=mapping_rows, addresses=addresses, types=[None] * len(table), lines=lines)
    return LocationFrames(builder, locations, functions, mappings)


def _has_definition_lines(file: _PprofFile, functions: list[FunctionRow], lines: LocationLines) -> bool:
    """Node's profilers write where a function starts in place of the executing line, unless told otherwise.

    Only a named function that is seen at several lines shows that they were told otherwise.
    """
    types = file.texts(file.profile.children("profile.sample_types"), "value_type.type")
    if _TYPES_OF_NODE.isdisjoint(types):
        return False
    if not any(each.file.startswith("node:") or each.file.endswith(_SUFFIXES_OF_NODE) for each in functions):
        return False
    places = set(zip(pick(functions, lines.functions, "function"), lines.numbers.tolist(), strict=True))
    named = [function for function, line in places if line > 0 and not function.name.startswith("(")]
    each_has_one_line = len(named) == len(set(named))
    return each_has_one_line and all(function.start_line in (0, line) for function, line in places)


def _read_labels(builder: StackBuilder, file: _PprofFile) -> _SampleLabels:
    """Few labels differ, so each distinct one is decoded once."""
    encoded = distinct(file.labels.rows)
    table = file.labels.of(encoded.items)
    keys = file.texts(table, "label.key")
    texts = file.texts(table, "label.text")
    numbers = table.numbers("label.number")
    labels = [(key, text or str(number)) for key, text, number in zip(keys, texts, numbers.tolist(), strict=True)]

    is_distinct_time = np.array([key in _TIMESTAMP_KEYS for key in keys], np.bool_) & (numbers > 0)
    is_time = is_distinct_time[encoded.indices]
    times = None
    if is_time.any():
        stamps = numbers[encoded.indices[is_time]]
        first = int(stamps.min())
        builder.time_zero = date_of(first)
        times = np.full(len(file.labels.counts), np.nan)
        times[file.labels.owners[is_time]] = stamps - first

    others_before = offsets_of((~is_time).astype(np.int64))
    other_counts = np.diff(others_before[offsets_of(file.labels.counts)])
    sets = NumberLists(encoded.indices[~is_time], other_counts).distinct()
    decoded_sets = [[labels[index] for index in indices] for indices in sets.items]
    return _SampleLabels(sets=decoded_sets, set_of_sample=sets.indices, times=times)
