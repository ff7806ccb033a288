"""The profile, and the three shapes that its data can have: `Samples`, `CallGraph` and `LineCosts`."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from profls.errors import ProflsError
from profls.model.arrays import NONE, Bools, Floats, Ints, check_indices, pack_pairs, unpack_pairs
from profls.model.stacks import Stacks
from profls.model.symbols import Frames, Function

Unit: TypeAlias = Literal["nanoseconds", "bytes", "count"]
MetricKind: TypeAlias = Literal["spent", "waited", "held"]
Clock: TypeAlias = Literal["epoch", "uptime"]
"""What a timestamp counts from: 1970, or the boot of the machine."""

IDLE = "(idle)"
"""What V8 calls the time in which it ran nothing."""
GC_FRAME = "<GC>"
"""What `record` puts on top of a Python stack while garbage is collected."""
_INLINED_FILE = re.compile(r"\.(h|hh|hpp|tcc|inl)$|/include/|^/rustc/")
_LARGEST_WEIGHT = 1e100
"""This leaves room to add any number of weights without overflow."""
_VALGRIND_COUNTS = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim Ge sysCount"
_EXACT_COUNTS = frozenset(["calls", *_VALGRIND_COUNTS.split()])


class Metric(NamedTuple):
    name: str
    unit: Unit
    kind: MetricKind = "spent"
    """The kind "spent" accumulates while the program runs, as CPU time and allocated bytes do.
    "waited" is time spent blocked. "held" is an amount at one moment, such as bytes in use, so it has no rate."""

    @property
    def is_exact(self) -> bool:
        """Whether it is counted and not sampled or timed, so that the same work always gives the same figure."""
        return self.unit == "count" and self.name in _EXACT_COUNTS


SAMPLES = Metric("samples", "count")
TIME = Metric("time", "nanoseconds")
TRACED = Metric("traced", "nanoseconds")
CPU = Metric("cpu", "nanoseconds")
BYTES = Metric("bytes", "bytes")
CALLS = Metric("calls", "count")


class Thread(NamedTuple):
    name: str
    id: str = ""


class Span(NamedTuple):
    """When a profile was taken, in seconds. A snapshot has no length."""

    start: float
    end: float
    clock: Clock = "epoch"


class Instant(NamedTuple):
    """A reading of a clock. It is an integer, because a float cannot hold a date to the nanosecond."""

    nanoseconds: int
    clock: Clock


class Traits(Struct, frozen=True, kw_only=True):
    """Habits of a profile's producer. Readers declare them, so that no other code needs to know a format's name."""

    line_times_include_callees: bool = False
    """The time of a line includes the time of the functions that it calls."""
    addresses_from_image_base: bool = False
    """`Function.address` counts from the start of the loaded image, and not from the start of the binary's file."""
    functions_have_files: bool = False
    """Every function of the program has a file, so one without a file is built into the runtime."""
    may_have_return_lines: bool = False
    """A caller's line may be that of the address to return to, which is often the line after the call."""
    traces_every_line: bool = False
    """Each line that ran is recorded, so a function's lowest line is that of its first statement."""
    delay_is_of_lock_holders: bool = False
    """`delay` is charged to the code that made others wait, as in Go's mutex profile, and not to those that waited."""
    lacks_function_names: bool = False
    """What stands for a function is a line or a module, so only the source can say which function a frame is in."""
    has_plain_names: bool = False
    """Names have no qualifiers, so a `.` or a `!` is part of the name, as in R's `read.csv`."""
    lacks_calls: bool = False
    """A `CallGraph` has totals alone. That it has no pairs does not mean that nothing was called."""

    def shared_with(self, other: "Traits") -> "Traits":
        """The traits of the two profiles merged. A habit must hold for both, but a metric may come from either."""
        return Traits(
            line_times_include_callees=self.line_times_include_callees and other.line_times_include_callees,
            addresses_from_image_base=self.addresses_from_image_base and other.addresses_from_image_base,
            functions_have_files=self.functions_have_files and other.functions_have_files,
            may_have_return_lines=self.may_have_return_lines and other.may_have_return_lines,
            traces_every_line=self.traces_every_line and other.traces_every_line,
            delay_is_of_lock_holders=self.delay_is_of_lock_holders or other.delay_is_of_lock_holders,
            lacks_function_names=self.lacks_function_names and other.lacks_function_names,
            has_plain_names=self.has_plain_names and other.has_plain_names,
            lacks_calls=self.lacks_calls or other.lacks_calls,
        )


class SelfSplit(Struct, frozen=True, eq=False):
    """Self weight that is known by line only in proportion: `share` of stack `source` goes to `target`."""

    source: Ints
    target: Ints
    share: Floats


class Samples(Struct, frozen=True, eq=False):
    """Whole stacks: a row for each sample."""

    stacks: Stacks
    stack: Ints
    weights: Mapping[str, Floats]
    thread: Ints
    """Index into `threads`, or NONE."""
    threads: tuple[Thread, ...]
    time: Floats | None
    """Nanoseconds from the first sample of the row's run; NaN in a row that has no timestamp.

    A float holds these exactly for 104 days.
    """
    labels: Ints
    """Index into `label_sets`, or NONE."""
    label_sets: tuple[tuple[tuple[str, str], ...], ...]
    split: SelfSplit
    runs: tuple[int, ...] = ()
    """Where several runs were merged: the first row of each, then the number of rows."""
    origin: Instant | None = None
    """When `time` was 0. None if the file does not say, or if the rows count from different moments."""

    def check(self, frames: int) -> None:
        check_indices(self.stacks.frames, frames, "frame")
        check_indices(self.stack, len(self.stacks), "stack")
        check_indices(self.thread, len(self.threads), "thread", NONE)
        check_indices(self.labels, len(self.label_sets), "label", NONE)


class LineCosts(Struct, frozen=True, eq=False):
    """Places alone: the weight of each frame, and nothing of who called whom."""

    weights: Mapping[str, Floats]

    def check(self, frames: int) -> None:
        if any(len(column) != frames for column in self.weights.values()):
            raise ProflsError("its costs do not match its frames")


class CallGraph(LineCosts, frozen=True, eq=False):
    """Caller-callee pairs without stacks. Totals cannot be counted from these, so they are stated; NaN is unknown."""

    function_totals: Mapping[str, Floats]
    frame_totals: Mapping[str, Floats]
    callers: Ints
    """For each pair, the calling frame."""
    callees: Ints
    """For each pair, a frame of the called function."""
    call_weights: Mapping[str, Floats]

    def check(self, frames: int) -> None:
        super().check(frames)
        check_indices(self.callers, frames, "caller")
        check_indices(self.callees, frames, "callee")


class Profile(Struct, frozen=True, eq=False, dict=True):
    formats: tuple[str, ...]
    """The name of the file's format. A merged profile has each of its files' formats once."""
    functions: tuple[Function, ...]
    frames: Frames
    data: Samples | LineCosts
    metrics: tuple[Metric, ...]
    default_metric: str
    sampled: frozenset[str] = frozenset()
    """The metrics that were measured by taking the samples that `samples` counts, itself included.

    Only these have a known sampling error. It is empty where `samples` is a sum of arbitrary weights.
    """
    interval: float | None = None
    """Nanoseconds between samples, where the producer's word can be trusted."""
    span: Span | None = None
    revision: str | None = None
    """The commit that was profiled, where the producer records it."""
    warnings: tuple[str, ...] = ()
    cut_short: bool = False
    """The file ended early, and this is the part that was whole."""
    caveat: str | None = None
    """A sentence on what these figures mean, where that is not what a reader would assume."""
    ends_mid_line: bool = False
    """The file's text lacks a last newline. That may be the producer's habit, or the file may be half written."""
    traits: Traits = Traits()
    costs_by_run: tuple[LineCosts, ...] = ()
    """Where several runs without stacks were merged: each run's part of `data`. `Samples` has `runs` for this."""
    without_stack: Mapping[str, float] = {}
    """By metric, the weight of the samples that had no stack, and so count nowhere."""
    quoted_lines: Mapping[str, Mapping[int, str]] = {}
    """The source text that the file quotes, by recorded file and line."""
    line_totals: Mapping[tuple[str, int], float] = {}
    """Totals in `samples` by recorded file and line, from a producer that counts lines but leaves them out of stacks.

    Nothing says which samples they are of, so they hold only while no filter applies.
    """

    def __post_init__(self) -> None:
        names = [metric.name for metric in self.metrics]
        if self.default_metric not in names or sorted(names) != sorted(self.data.weights):
            raise ProflsError("it defines no metric, or two with one name")
        if not all(_is_in_range(weights) for weights in self.data.weights.values()):
            raise ProflsError("it holds a weight that is not a finite number")
        check_indices(self.frames.function, len(self.functions), "function")
        self.data.check(len(self.frames))

    def metric(self, name: str | None = None) -> Metric:
        for metric in self.metrics:
            if metric.name == (name or self.default_metric):
                return metric
        known = ", ".join(metric.name for metric in self.metrics)
        raise ProflsError(f"there is no metric {name!r}; the metrics are: {known}")

    @property
    def format(self) -> str:
        """For display: the formats, joined by "+"."""
        return "+".join(self.formats)

    @property
    def threads(self) -> tuple[Thread, ...]:
        return self.data.threads if isinstance(self.data, Samples) else ()

    @cached_property
    def idle_functions(self) -> Bools:
        return np.array([function.name == IDLE and not function.file for function in self.functions], np.bool_)

    @cached_property
    def has_scripts(self) -> bool:
        """Whether any function is known by its file alone."""
        return any(function.file and not function.binary for function in self.functions)

    @cached_property
    def function_files(self) -> list[str | None]:
        """Each function's file; for one that is known by symbol and binary, the file with most of its frames."""
        files = [function.file for function in self.functions]
        frames = self.frames
        lacks_file = np.array([file is None for file in files], np.bool_)
        telling = lacks_file[frames.function] & (frames.file != NONE)
        packed, counts = np.unique(pack_pairs(frames.function[telling], frames.file[telling]), return_counts=True)
        functions, candidates = unpack_pairs(packed)
        # Headers hold what was inlined, so any other file is likelier to hold the function.
        is_no_header = np.array([not _INLINED_FILE.search(file) for file in frames.files], np.bool_)
        # The likeliest candidate comes last, and so overwrites the others.
        order = np.lexsort((counts, is_no_header[candidates]))
        for function, candidate in zip(functions[order].tolist(), candidates[order].tolist(), strict=True):
            files[function] = frames.files[candidate]
        return files


def _is_in_range(weights: Floats) -> bool:
    """NaN is not."""
    return bool(weights.min(initial=0) > -_LARGEST_WEIGHT and weights.max(initial=0) < _LARGEST_WEIGHT)
