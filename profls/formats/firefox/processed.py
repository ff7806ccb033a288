"""The processed format's threads, and what their weights mean."""

import re

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_numbers import parse_indices, parse_numbers
from profls.formats.common.metrics import PEAK_BYTES, RETAINED_BYTES, named_metric
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MILLISECOND
from profls.formats.firefox import JSLB_MAGIC, PROCESSED, jslb
from profls.formats.firefox.processed_schema import File, Header, Thread, Weighted
from profls.formats.firefox.processed_stacks import add_stacks
from profls.formats.firefox.recording import Recording, allocations, follow, naming_newer
from profls.formats.firefox.samply_symbols import SamplySymbols
from profls.model import BYTES, SAMPLES, TIME, TRACED, Floats, Metric, Profile

_NEWEST = 70
_WEIGHT_TYPES = {"samples": (SAMPLES, 1.0), "tracing-ms": (TIME, MILLISECOND), "bytes": (BYTES, 1.0)}
_DHAT_VIEWS = {
    "Total Bytes": BYTES,
    "Bytes at Global Max": PEAK_BYTES,
    "Bytes at End": RETAINED_BYTES,
    "Maximum Bytes": named_metric("summed_max_bytes", "bytes"),  # the stacks' maxima fall at different times
}


def read(source: ProfileStream) -> Profile:
    data = source.read()
    if data.startswith(JSLB_MAGIC):
        data = jslb.to_json(data)
    try:
        file = msgspec.json.decode(data, type=File)
    except msgspec.ValidationError:
        with naming_newer(msgspec.json.decode(data, type=Header).meta.preprocessed_profile_version, _NEWEST):
            raise
    recording = Recording(PROCESSED.name, file.meta)
    with naming_newer(file.meta.preprocessed_profile_version, _NEWEST, recording):
        return _read(recording, file, SamplySymbols(source.path, recording))


def _read(recording: Recording, file: File, symbols: SamplySymbols) -> Profile:
    """Threads that are views of one thing must not be added up, so each gets metrics of its own."""
    is_comparison = any(thread.process_type == "comparison" for thread in file.threads)
    is_dhat = file.meta.imported_from == "dhat" or {t.name for t in file.threads} == _DHAT_VIEWS.keys()
    shared_stacks = add_stacks(recording, file, file.shared, symbols) if file.shared.stack_table else None
    defaults, counted = [], not is_comparison
    for number, thread in enumerate(file.threads, 1):
        given = filter(None, (thread.samples, thread.js_allocations, thread.native_allocations))
        tables = [(table, parse_indices(table.stack, "samples' stacks")) for table in given]
        if any(table.length not in (None, len(rows)) for table, rows in tables):
            raise ProflsError("its samples do not match their stated length")
        if not (tables := [(table, rows) for table, rows in tables if len(rows)]):
            continue
        recording.start_thread(thread)
        stacks = shared_stacks
        if stacks is None or thread.stack_table:
            stacks = add_stacks(recording, file, thread, symbols)
        is_compared = is_comparison and thread.process_type != "comparison"
        for table, rows in tables:
            has_clock = recording.units.time == "ms" and not is_dhat and thread.process_type != "comparison"
            times = _times(table) if has_clock else None
            if table is thread.samples:
                weights = _sample_weights(recording, thread, len(rows), times)
            else:
                weights = allocations(_weights(table), table.memory_address)
            if is_dhat and thread.name in _DHAT_VIEWS:
                weights = {_DHAT_VIEWS[thread.name]: weights[BYTES]}
            if is_compared:
                side = re.search(r"from profile (\d+)$", str(thread.pid))
                suffix = f"_profile_{side[1] if side else number}"
                weights = {named_metric(each.name + suffix, each.unit): column for each, column in weights.items()}
            else:
                defaults.append(next(iter(weights)))
            counted &= SAMPLES not in weights or _are_counts(weights[SAMPLES])
            recording.add(follow(stacks, rows, "stack"), weights, None if is_comparison else times)
    if is_comparison:
        recording.caveat = "This is a comparison: a figure is the second profile's less the first's."
    default = next((m for m in (SAMPLES, TIME, BYTES, *defaults) if m in defaults), SAMPLES)
    return recording.done(default, counted and SAMPLES in defaults)


def _sample_weights(recording: Recording, thread: Thread, count: int, times: Floats | None) -> dict[Metric, Floats]:
    """The sample weight first."""
    samples = thread.samples
    if (kind := samples.weight_type or "samples") not in _WEIGHT_TYPES:
        raise ProflsError(f"its weight type {kind!r} is none of: {', '.join(_WEIGHT_TYPES)}")
    metric, factor = _WEIGHT_TYPES[kind]
    given = _weights(samples)
    weights = {metric: given if len(given) else np.ones(count)}
    weights[metric] *= factor
    if thread.process_type == "comparison" or (weights[metric] < 0).any():
        return weights
    if metric == SAMPLES and times is not None:
        weights[TRACED] = recording.traced(times)
    cpu = parse_numbers(samples.cpu, "CPU deltas")
    return weights | recording.cpu(np.pad(cpu, (0, count - len(cpu))) if len(cpu) < count else cpu)


def _weights(table: Weighted) -> Floats:
    weights = parse_numbers(table.weight, "weights")
    return weights if len(weights) else parse_numbers(table.duration, "weights")


def _times(table: Weighted) -> Floats | None:
    if not len(times := parse_numbers(table.time, "times")):
        times = np.cumsum(parse_numbers(table.time_deltas, "times"))
    return times if len(times) else None


def _are_counts(weights: Floats) -> bool:
    """samply and Vernier merge equal samples into one row, whose weight still counts them."""
    return bool(((weights >= 0) & (weights == np.floor(weights))).all())
