"""The processed format's threads, and what their weights mean."""

import re
from typing import NamedTuple

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_numbers import parse_indices, parse_numbers
from profls.formats.common.metrics import PEAK_BYTES, RETAINED_BYTES, named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MILLISECOND
from profls.formats.firefox import JSLB_MAGIC, PROCESSED, jslb
from profls.formats.firefox.builder import FirefoxBuilder, WeightUnit, allocations, follow, naming_newer
from profls.formats.firefox.processed_schema import ProcessedFile, ProcessedHeader, ProcessedThread, Weighted
from profls.formats.firefox.processed_stacks import add_stacks
from profls.formats.firefox.samply_symbols import SamplySymbols
from profls.model import BYTES, SAMPLES, TIME, TRACED, Floats, Ints, Metric, Profile

_NEWEST = 70
_WEIGHT_TYPES = {
    "samples": WeightUnit(SAMPLES, 1),
    "tracing-ms": WeightUnit(TIME, MILLISECOND),
    "bytes": WeightUnit(BYTES, 1),
}
_DHAT_VIEWS = {
    "Total Bytes": BYTES,
    "Bytes at Global Max": PEAK_BYTES,
    "Bytes at End": RETAINED_BYTES,
    "Maximum Bytes": named_metric("summed_max_bytes", "bytes"),  # the stacks' maxima fall at different times
}


class _FilledTable(NamedTuple):
    table: Weighted
    stacks: Ints
    """Its column of stacks, parsed."""


def read(source: ProfileStream) -> Profile:
    data = source.read()
    if data.startswith(JSLB_MAGIC):
        data = jslb.to_json(data)
    try:
        file = msgspec.json.decode(data, type=ProcessedFile)
    except msgspec.ValidationError:
        with naming_newer(msgspec.json.decode(data, type=ProcessedHeader).meta.preprocessed_profile_version, _NEWEST):
            raise
    builder = FirefoxBuilder(PROCESSED.name, file.meta)
    with naming_newer(file.meta.preprocessed_profile_version, _NEWEST, builder):
        return _read(builder, file, SamplySymbols(source.path, builder))


def _read(builder: FirefoxBuilder, file: ProcessedFile, symbols: SamplySymbols) -> Profile:
    """Threads that are views of one thing must not be added up, so each gets metrics of its own."""
    is_comparison = any(_is_difference(thread) for thread in file.threads)
    is_dhat = file.meta.imported_from == "dhat" or {thread.name for thread in file.threads} == _DHAT_VIEWS.keys()
    shared_stacks = add_stacks(builder, file, file.shared, symbols) if file.shared.stack_table else None
    main_metrics = []  # the first metric of each table, except in the profiles that a comparison was made from
    counted = not is_comparison
    for number, thread in enumerate(file.threads, 1):
        tables = _filled_tables(thread)
        if not tables:
            continue
        builder.start_thread(thread)
        stacks = shared_stacks
        if stacks is None or thread.stack_table:
            stacks = add_stacks(builder, file, thread, symbols)
        has_clock = builder.units.time == "ms" and not is_dhat and not _is_difference(thread)
        for table, rows in tables:
            times = _times(table) if has_clock else None
            if table is thread.samples:
                weights = _sample_weights(builder, thread, len(rows), times)
            else:
                weights = allocations(_weights(table), table.memory_address)
            if is_dhat and thread.name in _DHAT_VIEWS:
                weights = {_DHAT_VIEWS[thread.name]: weights[BYTES]}
            if is_comparison and not _is_difference(thread):
                weights = _named_by_side(weights, thread, number)
            else:
                main_metrics.append(next(iter(weights)))
            if SAMPLES in weights and not _are_counts(weights[SAMPLES]):
                counted = False
            builder.add(follow(stacks, rows, "stack"), weights, None if is_comparison else times)
    if is_comparison:
        builder.caveat = "This is a comparison: a figure is the second profile's less the first's."
    return builder.done(_default_metric(main_metrics), counted and SAMPLES in main_metrics)


def _is_difference(thread: ProcessedThread) -> bool:
    """A comparison holds the threads of two profiles, and one thread that is their difference."""
    return thread.process_type == "comparison"


def _filled_tables(thread: ProcessedThread) -> list[_FilledTable]:
    """Those of a thread's tables of samples and allocations that have rows."""
    given = filter(None, (thread.samples, thread.js_allocations, thread.native_allocations))
    tables = [_FilledTable(table, parse_indices(table.stack, "samples' stacks")) for table in given]
    if any(table.length not in (None, len(stacks)) for table, stacks in tables):
        raise ProflsError("its samples do not match their stated length")
    return [table for table in tables if len(table.stacks)]


def _named_by_side(weights: dict[Metric, Floats], thread: ProcessedThread, number: int) -> dict[Metric, Floats]:
    """For a thread of a compared profile: `samples` becomes `samples_profile_1`, for example."""
    side = re.search(r"from profile (\d+)$", str(thread.pid))
    suffix = f"_profile_{side[1] if side else number}"
    return {named_metric(metric.name + suffix, metric.unit): column for metric, column in weights.items()}


def _default_metric(found: list[Metric]) -> Metric:
    for metric in (SAMPLES, TIME, BYTES):
        if metric in found:
            return metric
    return found[0] if found else SAMPLES


def _sample_weights(
    builder: FirefoxBuilder, thread: ProcessedThread, count: int, times: Floats | None
) -> dict[Metric, Floats]:
    """The metric of the table's own weights comes first."""
    samples = thread.samples
    kind = samples.weight_type or "samples"
    if kind not in _WEIGHT_TYPES:
        raise ProflsError(f"its weight type {kind!r} is none of: {', '.join(_WEIGHT_TYPES)}")
    metric, factor = _WEIGHT_TYPES[kind]
    given = _weights(samples)
    weights = {metric: given if len(given) else np.ones(count)}
    weights[metric] *= factor
    if _is_difference(thread) or (weights[metric] < 0).any():
        return weights
    if metric == SAMPLES and times is not None:
        weights[TRACED] = builder.traced(times)
    cpu = parse_numbers(samples.cpu, "CPU deltas")
    if len(cpu) < count:
        cpu = np.pad(cpu, (0, count - len(cpu)))
    return weights | builder.cpu(cpu)


def _weights(table: Weighted) -> Floats:
    weights = parse_numbers(table.weight, "weights")
    return weights if len(weights) else parse_numbers(table.duration, "weights")


def _times(table: Weighted) -> Floats | None:
    times = parse_numbers(table.time, "times")
    if not len(times):
        times = np.cumsum(parse_numbers(table.time_deltas, "times"))
    return times if len(times) else None


def _are_counts(weights: Floats) -> bool:
    """samply and Vernier merge equal samples into one row, whose weight still counts them."""
    return bool(((weights >= 0) & (weights == np.floor(weights))).all())
