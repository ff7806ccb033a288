"""Reads profile.proto."""

from collections import deque

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.messages import Lists, Messages, distinct, split_stream
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import date_of
from profls.formats.pprof import PPROF, meaning
from profls.formats.pprof.locations import Lines, Locations, Symbol, pick, read_binaries, read_symbols
from profls.formats.pprof.pruning import Pruner
from profls.model import NONE, Floats, Ints, Metric, Profile
from profls.model.arrays import offsets_of

_SCHEMA = {
    f"{message}.{field}": number
    for message, fields in {
        "profile": "sample_types samples mappings locations functions strings drop_frames keep_frames "
        "time duration period_type period comments default_type",
        "value_type": "type unit",
        "sample": "locations values labels",
        "label": "key text number",
        "mapping": "id start limit offset filename build_id",
        "location": "id mapping address lines",
        "line": "function line",
        "function": "id name system_name filename start_line",
    }.items()
    for number, field in enumerate(fields.split(), 1)
}
_TIMESTAMP_KEY = "end_timestamp_ns"  # Datadog's


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(PPROF.name)
    samples = _Samples(source)
    profile = samples.rest
    strings = profile.strings("profile.strings")
    if not strings:
        raise ProflsError("this pprof profile has no string table; it is probably cut short")

    def text(table: Messages, field: str) -> list[str]:
        return pick(strings, table.numbers(field))

    types = profile.children("profile.sample_types")
    scales: dict[Metric, float] = {}
    for type, unit in zip(text(types, "value_type.type"), text(types, "value_type.unit"), strict=True):
        metric, scale = meaning.metric_of(type, unit, scales)
        scales[metric] = scale
    if not scales:
        raise ProflsError("this pprof profile has no sample type")
    [default_name] = text(profile, "profile.default_type")
    default = next((metric for metric in scales if metric.name == default_name), [*scales][-1])
    [start], [duration] = (
        profile.numbers("profile.time").tolist(),
        profile.numbers("profile.duration").tolist(),
    )
    builder.span = meaning.span_of(start, start + duration)
    [period_unit] = text(profile.child("profile.period_type"), "value_type.unit")
    builder.interval = meaning.interval_of(int(profile.numbers("profile.period")[0]), period_unit)
    comments = pick(strings, profile.lists("profile.comments").values)
    if [metric.name for metric in scales] == ["contentions", "delay"]:
        builder.caveat = (
            "Delay is time spent waiting: a block profile charges it to the code that waited, "
            "a mutex profile to the Unlock that ended the wait."
        )

    locations, location_ids = _read_locations(profile, strings, builder)
    pruner = Pruner.of(builder, *text(profile, "profile.drop_frames"), *text(profile, "profile.keep_frames"))
    if (samples.values.lengths != len(scales)).any():
        raise ProflsError("a sample does not have one value for each sample type")
    stacks = [np.zeros(0, np.int64)]
    while samples.locations:
        ids, lengths = samples.locations.popleft()
        stacks.append(locations.stacks(Lists(location_ids.rows(ids), lengths), pruner))
    values = samples.values.values.reshape(-1, len(scales))
    weights = dict(zip(scales, (values * [*scales.values()]).T, strict=True))
    label_sets, which, time = _read_labels(samples.labels, strings, builder)
    builder.revision = meaning.revision_of({label for labels in label_sets for label in labels}, comments)
    builder.samples(
        np.concatenate(stacks),
        weights,
        thread=np.array([meaning.thread_of(builder, labels) for labels in label_sets])[which],
        labels=np.array([builder.labels(labels) for labels in label_sets])[which],
        time=time,
    )
    is_difference = bool((values < 0).any())
    return builder.finish(default, () if is_difference else meaning.sampled_of(scales))


class _Samples:
    """The bulk of a file, read as it streams by. The tables that it refers to may come later, and are in `rest`."""

    def __init__(self, source: ProfileStream) -> None:
        self.locations: deque[Lists] = deque()
        """By id, a batch of samples at a time."""
        nothing = np.zeros(0, np.int64)
        values, counts, labels, rest = [Lists(nothing, nothing)], [nothing], list[bytes](), []
        for samples, others in split_stream(_SCHEMA, source.blocks(), "profile.samples"):
            rest.append(others)
            for batch in samples.batches():
                (ids, lengths), own, children = batch.together("sample.locations", "sample.values", "sample.labels")
                is_narrow = 0 <= np.bitwise_or.reduce(ids) < 1 << 31
                self.locations.append(Lists(ids.astype(np.int32) if is_narrow else ids, lengths))
                values.append(own)
                labels += children.rows
                counts.append(children.counts)
        self.values = Lists(*map(np.concatenate, zip(*values, strict=True)))
        self.labels = Messages(_SCHEMA, labels, np.concatenate(counts))
        self.rest = Messages(_SCHEMA, [b"".join(rest)])


class _Ids:
    """Finds a table's rows by their ids, which may have gaps, be in any order, or be huge."""

    def __init__(self, ids: Ints, what: str) -> None:
        if not ids.any():  # old .NET agents wrote none, and meant the position
            ids = np.arange(1, len(ids) + 1)
        self._are_positions = bool((ids == np.arange(1, len(ids) + 1)).all())
        self._order = np.argsort(ids)
        self._sorted = ids[self._order]
        if (self._sorted[1:] == self._sorted[:-1]).any():
            raise ProflsError(f"two of its {what}s have one id, as when files are joined end to end")
        self._by_id = None
        if len(ids) and self._sorted[0] >= 0 and self._sorted[-1] < 16 * len(ids) + (1 << 20):
            # Far quicker than a search. Ids outside it are clipped to its ends, which are no row.
            self._by_id = np.full(self._sorted[-1] + 2, NONE)
            self._by_id[ids[ids > 0]] = np.flatnonzero(ids > 0)

    def rows(self, ids: Ints) -> Ints:
        """NONE for an id that no row has."""
        if self._are_positions and ids.min(initial=1) > 0 and ids.max(initial=0) <= len(self._order):  # as Go's are
            return np.subtract(ids, 1, dtype=np.intp)
        if self._by_id is not None:
            return self._by_id.take(ids, mode="clip")
        at = np.searchsorted(self._sorted, ids)
        return np.where(np.append(self._sorted, 0)[at] == ids, np.append(self._order, NONE)[at], NONE)


def _read_locations(profile: Messages, strings: list[str], builder: StackBuilder) -> tuple[Locations, _Ids]:
    mappings, functions, table = (profile.children(f"profile.{t}s") for t in ("mapping", "function", "location"))
    build_ids = [build_id or None for build_id in pick(strings, mappings.numbers("mapping.build_id"))]
    symbols = [*read_symbols(functions, strings), Symbol("")]
    line_table = table.children("location.lines")
    function_ids, line_numbers = line_table.columns("line.function", "line.line")
    ids, mapping_ids, addresses = table.columns("location.id", "location.mapping", "location.address")
    function_rows = _Ids(functions.numbers("function.id"), "function").rows(function_ids)
    lines = Lines(np.where(function_ids == 0, len(functions), function_rows), line_numbers, line_table.counts)
    if not len(mappings) and _has_definition_lines(profile, strings, symbols, lines):
        rows = zip(pick(symbols, lines.symbols, "function"), lines.numbers.tolist(), strict=True)
        symbols = [Symbol(symbol.name, symbol.file, line) for symbol, line in rows]
        lines = Lines(np.arange(len(symbols)), np.zeros(len(symbols), np.int64), lines.counts)
    locations = Locations(
        builder,
        symbols,
        read_binaries(mappings, strings, build_ids),
        lines,
        mappings=_Ids(mappings.numbers("mapping.id"), "mapping").rows(mapping_ids),
        addresses=addresses,
        types=[None] * len(table),
    )
    return locations, _Ids(ids, "location")


def _has_definition_lines(profile: Messages, strings: list[str], symbols: list[Symbol], lines: Lines) -> bool:
    """Node's profilers write where a function starts in place of the executing line, unless told otherwise.

    Only a named function that is seen at several lines shows that they were.
    """
    types = pick(strings, profile.children("profile.sample_types").numbers("value_type.type"))
    of_node = (s.file.startswith("node:") or s.file.endswith((".js", ".cjs", ".mjs", ".ts")) for s in symbols)
    if not ({"wall", "space"} & set(types) and any(of_node)):
        return False
    places = set(zip(pick(symbols, lines.symbols, "function"), lines.numbers.tolist(), strict=True))
    named = [symbol for symbol, line in places if line > 0 and not symbol.name.startswith("(")]
    return len(named) == len(set(named)) and all(symbol.start_line in (0, line) for symbol, line in places)


def _read_labels(
    table: Messages, strings: list[str], builder: StackBuilder
) -> tuple[list[list[meaning.Label]], Ints, Floats | None]:
    """The different sets of labels, which of them each sample has, and the samples' timestamps."""
    rows, ids = distinct(table.rows)
    labels = table.of(rows)
    keys, numbers = pick(strings, labels.numbers("label.key")), labels.numbers("label.number")
    texts = pick(strings, labels.numbers("label.text"))
    pairs = [(key, text or str(number)) for key, text, number in zip(keys, texts, numbers.tolist(), strict=True)]
    is_time = (np.array([key == _TIMESTAMP_KEY for key in keys], np.bool_) & (numbers > 0))[ids]
    time = None
    if is_time.any():
        stamps = numbers[ids[is_time]]
        time = np.full(len(table.counts), np.nan)
        time[table.owners[is_time]] = stamps - stamps.min()
        builder.time_zero = date_of(int(stamps.min()))
    counts = np.diff(offsets_of((~is_time).astype(np.int64))[offsets_of(table.counts)])
    sets, which = Lists(ids[~is_time], counts).distinct()
    return [[pairs[id] for id in ids] for ids in sets], which, time
