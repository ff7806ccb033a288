"""Several profiles as one: which metrics they share, and what can be said of the whole."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.stages import unfiltered
from profls.errors import ProflsError
from profls.model import (
    SAMPLES,
    CallGraph,
    Clock,
    Floats,
    Function,
    Instant,
    LineCosts,
    Metric,
    Profile,
    Samples,
    Span,
    SymbolTable,
    Traits,
)
from profls.model.arrays import offsets_of, pack_pairs
from profls.model.cell_files import cell_files
from profls.model.joining import join_costs, join_samples

_T = TypeVar("_T")
_CLOCKS_DIFFER = "the clocks of its files cannot be compared, so in a time range each starts at its own first sample"
_MUTEX_NAMES = {"delay": "mutex_delay", "contentions": "mutex_contentions"}
"""Go's block and mutex profiles name their metrics alike. Where the two meet, the mutex profile's get these names."""
_CAVEAT_OF_MUTEX_NAMES = "The mutex profile's is the metric mutex_delay."


def merge_parts(parts: Sequence[Profile]) -> Profile:
    """The files of one run: workers add up, and a heap profile adds its metrics to a CPU profile's."""
    parts = with_waits_told_apart(parts)
    leader = min(parts, key=precedence)
    ordered = [leader, *(part for part in parts if part is not leader)]
    return _merge_on_one_clock(ordered)


def merge_runs(runs: Mapping[str, Profile], metric: str | None = None) -> Profile:
    """Runs by name. Only the metrics that all of them have are kept, so no figure covers just some.

    The times of each run count from its own first sample.
    """
    profiles = with_waits_told_apart(list(runs.values()))
    runs = dict(zip(runs, profiles, strict=True))
    if len(profiles) == 1:
        return profiles[0]
    leader = next((profile for profile in profiles if metric in profile.data.weights), profiles[0])
    default = leader.metric(metric)
    shared = [each for each in leader.metrics if all(each in profile.metrics for profile in profiles)]
    if any(counterpart(profile, default, leader) is None for profile in profiles):
        if metric is not None or not shared:
            listed = "; ".join(f"{name} has {describe(profile)}" for name, profile in runs.items())
            raise ProflsError(f"these profiles cannot be merged, as they share no metric: {listed}")
        default = shared[0]
    others = {each: each for each in shared if each != default}
    alike = []
    for profile in profiles:
        own_default = counterpart(profile, default, leader) or default
        alike.append(_with_metrics(profile, {default: own_default, **others}))
    merged = _merge(alike, are_runs=True)
    if isinstance(merged.data, Samples):
        first_rows = offsets_of(np.array([len(part.stack) for part in _samples_of(profiles)]))
        merged = replace(merged, data=replace(merged.data, runs=tuple(first_rows.tolist())))
    return replace(merged, span=None)  # the time between runs is no part of a rate


def counterpart(profile: Profile, wanted: Metric, other: Profile) -> Metric | None:
    """This profile's metric for one of another's.

    Two formats may each have a name of their own for time or bytes. Within a format, and among counts,
    two names are two things: CPU time and waiting, or cycles and cache misses.
    """
    if wanted.name in (*_MUTEX_NAMES, *_MUTEX_NAMES.values()):
        meant = _distinct_name(wanted, other)
        return next((metric for metric in profile.metrics if _distinct_name(metric, profile) == meant), None)
    if wanted in profile.metrics:
        return wanted
    if profile.formats == other.formats or wanted.unit == "count":
        return None
    alike = [metric for metric in profile.metrics if metric.unit == wanted.unit]
    if profile.metric() in alike:
        return profile.metric()
    return alike[0] if len(alike) == 1 else None


def describe(profile: Profile) -> str:
    return ", ".join(f"{_distinct_name(metric, profile)} ({metric.unit})" for metric in profile.metrics)


def distinct_metric_names(profile: Profile) -> set[str]:
    """Two profiles that share one of these names measure the same thing."""
    return {_distinct_name(metric, profile) for metric in profile.metrics}


def _distinct_name(metric: Metric, profile: Profile) -> str:
    return _MUTEX_NAMES.get(metric.name, metric.name) if profile.traits.delay_is_of_lock_holders else metric.name


def with_waits_told_apart(profiles: Sequence[Profile]) -> list[Profile]:
    """A mutex profile keeps Go's names for its metrics, unless it meets a block profile."""
    if not any("delay" in distinct_metric_names(profile) for profile in profiles):
        return list(profiles)
    return [_with_mutex_names(each) if each.traits.delay_is_of_lock_holders else each for each in profiles]


def _with_mutex_names(profile: Profile) -> Profile:
    default_first = dict.fromkeys((profile.metric(), *profile.metrics))
    sources = {metric._replace(name=_distinct_name(metric, profile)): metric for metric in default_first}
    traits = replace(profile.traits, delay_is_of_lock_holders=False)
    return replace(_with_metrics(profile, sources), traits=traits, caveat=_CAVEAT_OF_MUTEX_NAMES)


def precedence(part: Profile) -> int:
    """A run opens on the metric of its lowest part: time spent, time waited, time that others waited, any other."""
    metric = part.metric()
    if metric.unit != "nanoseconds":
        return 3
    if metric.name in _MUTEX_NAMES.values():
        return 2
    return 1 if metric.kind == "waited" else 0


def _merge_on_one_clock(parts: Sequence[Profile]) -> Profile:
    """Times then count from the first sample of any part. Parts whose clocks cannot be compared each start at 0."""
    timed = [samples for samples in _samples_of(parts) if samples.time is not None]
    origins = [samples.origin for samples in timed if samples.origin]
    earliest = {origin.clock: origin for origin in sorted(origins, reverse=True)}
    merged = _merge([_counting_from(part, earliest) for part in parts])
    if not isinstance(merged.data, Samples):
        return merged
    on_unknown_clocks = len(timed) - len(origins)
    if len(earliest) + on_unknown_clocks > 1:
        return replace(merged, warnings=(*merged.warnings, _CLOCKS_DIFFER))
    if origins and len(parts) > 1:
        return replace(merged, data=replace(merged.data, origin=min(origins)))
    return merged


def _counting_from(part: Profile, earliest: Mapping[Clock, Instant]) -> Profile:
    """With its times counted from the earliest instant on its clock."""
    data = part.data
    if not isinstance(data, Samples) or data.time is None or data.origin is None:
        return part
    origin = earliest[data.origin.clock]
    delay = data.origin.nanoseconds - origin.nanoseconds
    if not delay:
        return part
    return replace(part, data=replace(data, time=data.time + delay, origin=origin))


def _with_metrics(profile: Profile, sources: Mapping[Metric, Metric]) -> Profile:
    """With the keys of `sources` as its metrics, each taken from one of its own. The first is the default."""

    def renamed(columns: Mapping[str, Floats]) -> dict[str, Floats]:
        return {new.name: columns[old.name] for new, old in sources.items()}

    data = replace(profile.data, weights=renamed(profile.data.weights))
    if isinstance(data, CallGraph):
        data = replace(
            data,
            function_totals=renamed(data.function_totals),
            frame_totals=renamed(data.frame_totals),
            call_weights=renamed(data.call_weights),
        )
    sampled = frozenset(new.name for new, old in sources.items() if old.name in profile.sampled)
    return replace(
        profile,
        data=data,
        metrics=tuple(sources),
        default_metric=next(iter(sources)).name,
        sampled=sampled if SAMPLES.name in sampled else frozenset(),
        without_stack={new.name: profile.without_stack.get(old.name, 0) for new, old in sources.items()},
    )


def _merge(profiles: Sequence[Profile], are_runs: bool = False) -> Profile:
    """The first profile gives the default metric."""
    if len(profiles) == 1:
        return profiles[0]
    if are_runs:
        profiles = _as_if_of_one_kernel(profiles)
    table = SymbolTable()
    unifier = _FunctionUnifier(profiles)
    ids = [table.add_all(unifier.functions_of(profile), profile.frames) for profile in profiles]
    frames = table.frames()
    metrics = tuple(dict.fromkeys(metric for profile in profiles for metric in profile.metrics))
    names = [metric.name for metric in metrics]
    samples = _samples_of(profiles)
    data: Samples | LineCosts
    costs_by_run = []
    if len(samples) == len(profiles):
        data = join_samples(samples, ids, names)
        sampled = _sampled_in_all(profiles)
    else:
        costs = [_without_stacks(profile) for profile in profiles]
        data = join_costs(costs, ids, names, function_count=len(table.functions), frame_count=len(frames))
        sampled = frozenset()
        for own_costs, own_ids in zip(costs, ids, strict=True) if are_runs else ():
            costs_by_run.append(join_costs([own_costs], [own_ids], names, len(table.functions), len(frames)))
    caveats = dict.fromkeys(profile.caveat for profile in profiles if profile.caveat)
    return Profile(
        formats=tuple(dict.fromkeys(name for profile in profiles for name in profile.formats)),
        functions=tuple(table.functions),
        frames=frames,
        data=data,
        metrics=metrics,
        default_metric=profiles[0].default_metric,
        sampled=sampled,
        interval=_common([profile.interval for profile in profiles if SAMPLES.name in profile.data.weights]),
        span=_covering_span(profiles),
        revision=_common([profile.revision for profile in profiles]),
        warnings=tuple(dict.fromkeys(warning for profile in profiles for warning in profile.warnings)),
        cut_short=any(profile.cut_short for profile in profiles),
        caveat=" ".join(caveats) or None,
        traits=reduce(Traits.shared_with, (profile.traits for profile in profiles)),
        costs_by_run=tuple(costs_by_run),
        without_stack={name: sum(profile.without_stack.get(name, 0) for profile in profiles) for name in names},
        quoted_lines=_common([profile.quoted_lines for profile in profiles]) or {},
        line_totals=sum((Counter(profile.line_totals) for profile in profiles), Counter()),
    )


def _as_if_of_one_kernel(profiles: Sequence[Profile]) -> list[Profile]:
    """Each run of a notebook has its cells in another folder. A cell gets the path that it has in its first run."""
    first_paths: dict[str, str] = {}
    respelled = []
    for profile in profiles:
        cells = cell_files(profile.frames.files)
        paths = {path: first_paths.setdefault(cell.hash, path) for path, cell in cells.items() if cell.is_certain}
        if paths:
            functions = [replace(each, file=paths.get(each.file or "", each.file)) for each in profile.functions]
            frames = replace(profile.frames, files=tuple(paths.get(path, path) for path in profile.frames.files))
            profile = replace(profile, functions=tuple(functions), frames=frames)
        respelled.append(profile)
    return respelled


class _FunctionUnifier:
    """A function with a file is one function, whichever build it is of and whether or not its start is recorded."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        # By name and file, and then by line and column: the first function that was seen there.
        self._namesakes: dict[tuple[str, str], dict[tuple[int, int], Function]] = defaultdict(dict)
        for profile in profiles:
            for function in profile.functions:
                if function.file and function.address is None:
                    self._namesakes[function.name, function.file].setdefault((function.line, function.column), function)

    def functions_of(self, profile: Profile) -> tuple[Function, ...]:
        return tuple(self._unified(function) for function in profile.functions)

    def _unified(self, function: Function) -> Function:
        if not function.file or function.address is not None:
            return function
        namesakes = self._namesakes[function.name, function.file]
        if not function.line and not function.column:
            with_a_start = [each for each in namesakes.values() if each.line]
            if len(with_a_start) == 1:
                return with_a_start[0]
        return namesakes[function.line, function.column]


def _samples_of(profiles: Sequence[Profile]) -> list[Samples]:
    return [profile.data for profile in profiles if isinstance(profile.data, Samples)]


def _sampled_in_all(profiles: Sequence[Profile]) -> frozenset[str]:
    """The metrics that are sampled wherever they occur. Without a true count of samples, none is."""
    names = {metric.name for profile in profiles for metric in profile.metrics}
    unsampled = {name for profile in profiles for name in profile.data.weights if name not in profile.sampled}
    return frozenset() if SAMPLES.name in unsampled else frozenset(names - unsampled)


def _covering_span(profiles: Sequence[Profile]) -> Span | None:
    """A snapshot, which has no length, does not lengthen it."""
    spans = [profile.span for profile in profiles if profile.span and profile.span.end > profile.span.start]
    if not spans:
        return profiles[0].span
    return Span(min(span.start for span in spans), max(span.end for span in spans), spans[0].clock)


def _without_stacks(profile: Profile) -> LineCosts:
    """Stacks give pairs, though pairs cannot give stacks."""
    if isinstance(profile.data, LineCosts):
        return profile.data
    aggregator = unfiltered(profile)
    frame_count = len(profile.frames)
    by_function = Keys(profile.frames.function, len(profile.functions))
    by_frame = Keys(np.arange(frame_count), frame_count)
    calls = aggregator.calls([np.ones(frame_count, np.bool_)], "callees")
    pairs = pack_pairs(calls.callers, profile.frames.function[calls.callees])
    _, firsts, pair_of_call = np.unique(pairs, return_index=True, return_inverse=True)
    measures = {metric.name: Measure(metric.name) for metric in profile.metrics}
    return CallGraph(
        weights={name: aggregator.self_weights(measure) for name, measure in measures.items()},
        function_totals={name: aggregator.totals(by_function, measure) for name, measure in measures.items()},
        frame_totals={name: aggregator.totals(by_frame, measure) for name, measure in measures.items()},
        callers=calls.callers[firsts],
        callees=calls.callees[firsts],
        call_weights={name: calls.weigh(pair_of_call, len(firsts), measure) for name, measure in measures.items()},
    )


def _common(values: Sequence[_T | None]) -> _T | None:
    """The value if all are equal."""
    return values[0] if values and all(value == values[0] for value in values) else None
