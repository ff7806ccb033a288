"""heaptrack's allocations and frees: what was allocated and when, and what was held at the peak and at the end."""

from typing import NamedTuple

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import ABOUT_MEMORY_METRICS, BLOCKS, PEAK_BYTES, RETAINED_BYTES
from profls.formats.common.stream import ProfileStream
from profls.formats.common.timing import MILLISECOND
from profls.formats.heaptrack import HEAPTRACK
from profls.formats.heaptrack.records import HeaptrackRecords, read_records
from profls.model import BYTES, NONE, Floats, Ints, Profile
from profls.model.arrays import check_indices, lookup, offsets_of, pack_pairs, ranges, sum_by, unpack_pairs

_KNOWN_VERSIONS = (1, 2, 3)
_VERSION_WITH_LENGTHS = 3
"""From this version, a string is preceded by its length."""
_FIELDS_PER_FRAME = 3
_EVENTS_AT_ONCE = 1 << 20
"""This bounds the memory that the sums take."""
_ALLOCATING_OPERATORS = ("operator new(", "operator new[](")
"""heaptrack's own reports leave these out too, so that a line's `new` is its own cost."""


class _AllocationsInTime(NamedTuple):
    """A row for each trace that allocated between two ticks of the clock."""

    traces: Ints
    milliseconds: Ints
    sizes: Floats
    counts: Ints


def read(source: ProfileStream) -> Profile:
    builder = StackBuilder(HEAPTRACK.name)
    builder.caveat = ABOUT_MEMORY_METRICS
    records = read_records(source)
    if not records.is_whole:
        builder.cut_short()
        builder.warn("retained_bytes is what was held where the file ends")
    stack_of_trace = _add_traces(builder, records, _frames_of_addresses(builder, records.texts))
    check_indices(records.kind_traces, len(stack_of_trace), "trace")
    check_indices(records.event_kinds, len(records.kind_sizes), "kind of allocation")

    for start in range(0, max(len(records.event_kinds), 1), _EVENTS_AT_ONCE):
        found = _allocations_in_time(records, start)
        weights = {BYTES: found.sizes, BLOCKS: found.counts}
        builder.samples(stack_of_trace[found.traces], weights, time=found.milliseconds * MILLISECOND)

    # What is held is of one moment, and so is in no time range.
    peak = _held_by_trace(records, _events_until_peak(records))
    retained = _held_by_trace(records, len(records.event_kinds))
    holding = np.flatnonzero((peak != 0) | (retained != 0))
    builder.samples(stack_of_trace[holding], {PEAK_BYTES: peak[holding], RETAINED_BYTES: retained[holding]})
    return builder.finish(BYTES)


def _frames_of_addresses(builder: StackBuilder, texts: list[bytes]) -> list[list[int]]:
    """For each address from 1, its frames, the outermost first. There are several where code was inlined."""
    strings = [""]
    addresses: list[list[int]] = [[]]
    version = 0
    for text in texts:
        letter, _, rest = text.partition(b" ")
        if letter == b"v":
            version = int(rest.partition(b" ")[2] or b"0", 16)
            if version not in _KNOWN_VERSIONS:
                raise ProflsError(f"it is of version {version} of heaptrack's format; only 1 to 3 are known")
        elif letter == b"s":
            string = rest.partition(b" ")[2] if version >= _VERSION_WITH_LENGTHS else rest
            strings.append(string.decode(errors="replace"))
        elif letter == b"i":
            addresses.append(_frames_of_address(builder, [int(field, 16) for field in rest.split()], strings))
    return addresses


def _frames_of_address(builder: StackBuilder, fields: list[int], strings: list[str]) -> list[int]:
    """The fields are an address, a binary, and then a name, a file and a line for each frame from the innermost."""
    address, binary, *places = fields
    places = places or [0]
    places += [0] * (-len(places) % _FIELDS_PER_FRAME)
    frames = []
    for start in range(0, len(places), _FIELDS_PER_FRAME):
        name, file, line = places[start : start + _FIELDS_PER_FRAME]
        if strings[name].startswith(_ALLOCATING_OPERATORS):
            continue
        function = builder.function(strings[name] or f"{address:#x}", binary=strings[binary])
        frames.append(builder.frame(function, line, file=strings[file] or None, type="native"))
    return frames[::-1]


def _add_traces(builder: StackBuilder, records: HeaptrackRecords, frames_of_address: list[list[int]]) -> Ints:
    """The stack of each trace. Trace 0 has none.

    A trace becomes a chain of rows of the tree, one for each frame of its address.
    """
    check_indices(records.trace_addresses, len(frames_of_address), "address")
    check_indices(records.trace_parents, len(records.trace_parents) + 1, "trace")
    chains = [frames or [NONE] for frames in frames_of_address]
    chain_lengths = np.array([len(chain) for chain in chains])
    all_frames = np.array([frame for chain in chains for frame in chain])
    lengths = chain_lengths[records.trace_addresses]
    frames = all_frames[ranges(offsets_of(chain_lengths)[records.trace_addresses], lengths)]

    first_rows = offsets_of(lengths)
    last_row_of_trace = first_rows - 1  # for trace 0, this is NONE
    parents = np.arange(len(frames)) - 1
    parents[first_rows[:-1]] = last_row_of_trace[records.trace_parents]
    return lookup(builder.tree(frames, parents), last_row_of_trace)


def _allocations_in_time(records: HeaptrackRecords, start: int) -> _AllocationsInTime:
    """Of some events from `start` on. An allocation is dated by the tick before it."""
    events = start + np.flatnonzero(~records.event_is_free[start : start + _EVENTS_AT_ONCE])
    kinds = records.event_kinds[events]
    ticks_before = np.searchsorted(records.tick_events, events, side="right")
    distinct, row_of_event = np.unique(pack_pairs(ticks_before, records.kind_traces[kinds]), return_inverse=True)
    ticks, traces = unpack_pairs(distinct)
    return _AllocationsInTime(
        traces=traces,
        milliseconds=np.append(0, records.tick_times)[ticks],
        sizes=sum_by(row_of_event, records.kind_sizes[kinds].astype(np.float64), len(distinct)),
        counts=np.bincount(row_of_event, minlength=len(distinct)),
    )


def _events_until_peak(records: HeaptrackRecords) -> int:
    """How many events there are until most bytes are first held."""
    held = 0
    most = 0
    until_most = 0
    for start in range(0, len(records.event_kinds), _EVENTS_AT_ONCE):
        some = slice(start, start + _EVENTS_AT_ONCE)
        sizes = records.kind_sizes[records.event_kinds[some]]
        course = held + np.cumsum(np.where(records.event_is_free[some], -sizes, sizes))
        if course.max() > most:
            most = course.max()
            until_most = start + int(course.argmax()) + 1
        held = course[-1]
    return until_most


def _held_by_trace(records: HeaptrackRecords, event_count: int) -> Floats:
    kinds = records.event_kinds[:event_count]
    kind_count = len(records.kind_sizes)
    frees = np.bincount(kinds[records.event_is_free[:event_count]], minlength=kind_count)
    alive = np.bincount(kinds, minlength=kind_count) - 2 * frees
    if (alive < 0).any():
        raise ProflsError("it frees more than it allocates, so some of it is missing")
    return sum_by(records.kind_traces, alive * records.kind_sizes.astype(np.float64), len(records.trace_parents) + 1)
