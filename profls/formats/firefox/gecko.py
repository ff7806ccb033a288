"""Reads Gecko's tables through their schemas, which makes one reader fit every version."""

import re
from bisect import bisect_right
from typing import Any

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.formats.common.json_numbers import indices, numbers
from profls.formats.common.stream import ProfileStream
from profls.formats.firefox import GECKO
from profls.formats.firefox.builder import FirefoxBuilder, Meta, ThreadNames, allocations, follow, naming_newer
from profls.formats.firefox.locations import binary_type, parse_address, parse_location
from profls.model import BYTES, NONE, SAMPLES, TRACED, Ints, Metric, Profile
from profls.model.arrays import check_indices

_OLDEST = 3
_NEWEST = 36


class _GeckoTable(msgspec.Struct, gc=False):
    schema: dict[str, int]
    data: list[tuple[Any, ...]]

    def column(self, name: str, cell: Any) -> list[Any]:
        """Rows may stop short, and the cells that they lack are null."""
        at = self.schema.get(name, NONE)
        cells = [row[at] if 0 <= at < len(row) else None for row in self.data]
        try:
            return msgspec.convert(cells, list[cell])
        except msgspec.ValidationError as error:
            raise ProflsError(f"its column {name!r} is not valid ({error})") from None


class _GeckoThread(ThreadNames, kw_only=True, rename="camel"):
    string_table: list[str]
    frame_table: _GeckoTable
    stack_table: _GeckoTable
    samples: _GeckoTable
    markers: msgspec.Raw = msgspec.Raw()


class _MappedLibrary(msgspec.Struct, gc=False, rename="camel"):
    start: int = 0
    end: int = 0
    offset: int = 0
    name: str | None = None
    path: str | None = None
    code_id: str | None = None


class _GeckoProcess(msgspec.Struct, gc=False):
    meta: Meta
    threads: list[_GeckoThread | str]
    """Up to version 4, a subprocess is a JSON text among the threads."""
    libs: list[_MappedLibrary] | str = []
    processes: list["_GeckoProcess"] = []
    sources: _GeckoTable | None = None


class _Envelope(msgspec.Struct, gc=False):
    meta: Meta = msgspec.field(default_factory=Meta)
    profile: msgspec.Raw = msgspec.Raw()
    """Where the old DevTools panel puts the profile."""


class _Backtrace(msgspec.Struct, gc=False):
    samples: _GeckoTable


class _Allocation(msgspec.Struct, gc=False, rename="camel"):
    size: float
    stack: _Backtrace | None = None
    memory_address: int | float | None = None


def read(source: ProfileStream) -> Profile:
    return _read_document(source.read())


def _read_document(data: bytes | msgspec.Raw) -> Profile:
    envelope = msgspec.json.decode(data, type=_Envelope)
    meta = envelope.meta
    if envelope.profile and not meta.version:
        return _read_document(envelope.profile)
    if meta.version < _OLDEST:
        raise ProflsError(f"it is a Gecko profile from before version {_OLDEST}, the oldest that profls reads")
    builder = FirefoxBuilder(GECKO.name, meta)
    with naming_newer(meta.version, _NEWEST, builder):
        metrics = _add_process(builder, msgspec.json.decode(data, type=_GeckoProcess))
        return builder.done(BYTES if metrics == {BYTES} else TRACED)


def _add_process(builder: FirefoxBuilder, process: _GeckoProcess) -> set[Metric]:
    """Adds its subprocesses too, and returns the kinds of weight that were found."""
    libraries = process.libs
    if isinstance(libraries, str):
        libraries = msgspec.json.decode(libraries, type=list[_MappedLibrary])
    libraries.sort(key=lambda library: library.start)
    sources = process.sources.column("filename", str | None) if process.sources else []
    # A subprocess counts its times from its own start.
    delay = process.meta.start_time - (builder.meta.start_time or 0) if process.meta.start_time else 0
    found = set()
    for thread in process.threads:
        if isinstance(thread, str):
            found |= _add_process(builder, msgspec.json.decode(thread, type=_GeckoProcess))
            continue
        builder.start_thread(thread)
        stacks = _add_stacks(builder, thread, libraries, sources)
        if thread.samples.data:
            _add_samples(builder, thread.samples, stacks, delay)
            found.add(SAMPLES)
        # Markers can be most of the file, and only allocations among them have a weight.
        if re.search(rb'"(JS|Native) allocation"', memoryview(thread.markers)):
            _add_allocations(builder, msgspec.json.decode(thread.markers, type=_GeckoTable), stacks, delay)
            found.add(BYTES)
    for child in process.processes:
        found |= _add_process(builder, child)
    return found


def _add_stacks(
    builder: FirefoxBuilder, thread: _GeckoThread, libraries: list[_MappedLibrary], sources: list[str | None]
) -> Ints:
    row_frames = indices(thread.stack_table.column("frame", int))
    parents = indices(thread.stack_table.column("prefix", int | None))
    callers = set(follow(row_frames, parents, "parent stack").tolist())
    locations = thread.frame_table.column("location", int)
    check_indices(indices(locations), len(thread.string_table), "string")
    lines = thread.frame_table.column("line", int | None)

    def add_frame(frame: int) -> int:
        text = thread.string_table[locations[frame]]
        if (address := parse_address(text)) is not None:
            # A caller's address is the one to return to; the call is just before it.
            if frame in callers:
                address -= 1
            return _add_address(builder, text, address, libraries)
        at = parse_location(text, sources)
        function = builder.function(at.name, at.file, at.start_line, at.start_column, binary=at.binary)
        if at.is_script:
            return builder.frame(function, lines[frame] or 0, type="js")
        # A label's line is one of C++ in a file that is not named.
        return builder.frame(function, at.line, type=binary_type(at.binary) if at.binary else None)

    frames = indices([add_frame(frame) for frame in range(len(locations))])
    return builder.tree(follow(frames, row_frames, "frame", lowest=0), parents)


def _add_address(builder: FirefoxBuilder, name: str, address: int, libraries: list[_MappedLibrary]) -> int:
    """`libraries` are sorted by their start."""
    below = bisect_right(libraries, address, key=lambda library: library.start)
    library = libraries[below - 1] if below else None
    if library is None or address >= library.end:
        return builder.frame(builder.function(name), type="native")
    relative = address - library.start + library.offset
    binary = library.path or library.name
    function = builder.function(name, binary=binary, address=relative, build_id=library.code_id)
    return builder.frame(function, type="native")


def _add_samples(builder: FirefoxBuilder, samples: _GeckoTable, stacks: Ints, delay: float) -> None:
    times = np.array(samples.column("time", float))
    cpu = builder.cpu(numbers(samples.column("threadCPUDelta", float | None)))
    weights = {SAMPLES: np.ones(len(times)), TRACED: builder.traced(times), **cpu}
    builder.add(follow(stacks, indices(samples.column("stack", int | None)), "stack"), weights, times + delay)


def _add_allocations(builder: FirefoxBuilder, markers: _GeckoTable, stacks: Ints, delay: float) -> None:
    payloads = markers.column("data", dict[str, Any] | None)
    times = np.array(markers.column("time" if "time" in markers.schema else "startTime", float | None), float)
    for kind in ("JS allocation", "Native allocation"):
        rows = [row for row, payload in enumerate(payloads) if payload and payload.get("type") == kind]
        found = msgspec.convert([payloads[row] for row in rows], list[_Allocation])
        leaves = [_stack_of(allocation) for allocation in found]
        sizes = np.array([allocation.size for allocation in found])
        weights = allocations(sizes, [allocation.memory_address for allocation in found])
        builder.add(follow(stacks, indices(leaves), "stack"), weights, times[rows] + delay)


def _stack_of(allocation: _Allocation) -> int | None:
    """A backtrace is a table of samples with one row."""
    stacks: list[int | None] = allocation.stack.samples.column("stack", int | None) if allocation.stack else []
    return stacks[0] if stacks else None
