"""Several profiles as one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.grouping import number
from profls.analysis.stages import unfiltered
from profls.errors import ProflsError
from profls.model import (
    CallGraph,
    Floats,
    Function,
    Ints,
    LineCosts,
    Metric,
    Profile,
    Samples,
    SelfSplit,
    Span,
    Stacks,
    SymbolTable,
    Traits,
)
from profls.model.arrays import lookup, offsets_of, sum_by

_T = TypeVar("_T")


def merge_parts(parts: Sequence[Profile]) -> Profile:
    """The files of one run: workers add up, and a heap profile adds its metrics to a CPU profile's."""
    first = min(parts, key=lambda part: (part.metric().unit != "nanoseconds", part.metric().kind == "waited"))
    return _merge([first, *(part for part in parts if part is not first)])


def merge_runs(runs: Mapping[str, Profile], metric: str | None = None) -> Profile:
    """Runs by name. Only the metrics that all of them have are kept, so no figure covers just some."""
    profiles = list(runs.values())
    if len(profiles) == 1:
        return profiles[0]
    leader = next((each for each in profiles if metric in [m.name for m in each.metrics]), profiles[0])
    wanted = leader.metric(metric)
    shared = [each for each in leader.metrics if all(each in profile.metrics for profile in profiles)]
    counterparts = [counterpart(profile, wanted, leader) for profile in profiles]
    if None not in counterparts:
        default = wanted
    elif shared and metric is None:
        default, counterparts = shared[0], [shared[0]] * len(profiles)
    else:
        listed = "; ".join(f"{name} has {describe(profile)}" for name, profile in runs.items())
        raise ProflsError(f"these profiles cannot be merged, as they share no metric: {listed}")
    merged = _merge(
        [
            _renamed(profile, {default: own or default} | {each: each for each in shared if each != default})
            for profile, own in zip(profiles, counterparts, strict=True)
        ]
    )
    if isinstance(merged.data, Samples):
        rows = offsets_of(np.array([len(each.data.stack) for each in profiles if isinstance(each.data, Samples)]))
        merged = replace(merged, data=replace(merged.data, runs=tuple(rows.tolist())))
    return replace(merged, span=None)  # the time between runs is no part of a rate


def counterpart(profile: Profile, wanted: Metric, other: Profile) -> Metric | None:
    """This profile's metric for one of another's.

    Two formats may each have a name of their own for time or bytes. Within a format, and among counts,
    two names are two things: CPU time and waiting, or cycles and cache misses.
    """
    if wanted in profile.metrics:
        return wanted
    if profile.formats == other.formats or wanted.unit == "count":
        return None
    alike = [metric for metric in profile.metrics if metric.unit == wanted.unit]
    return profile.metric() if profile.metric() in alike else alike[0] if len(alike) == 1 else None


def describe(profile: Profile) -> str:
    return ", ".join(f"{metric.name} ({metric.unit})" for metric in profile.metrics)


def _renamed(profile: Profile, sources: Mapping[Metric, Metric]) -> Profile:
    def renamed(columns: Mapping[str, Floats]) -> dict[str, Floats]:
        return {new.name: columns[old.name] for new, old in sources.items()}

    data = replace(profile.data, weights=renamed(profile.data.weights))
    if isinstance(data, CallGraph):
        totals = renamed(data.function_totals), renamed(data.frame_totals)
        data = replace(data, function_totals=totals[0], frame_totals=totals[1], call_weights=renamed(data.call_weights))
    sampled = [new.name for new, old in sources.items() if old.name in profile.sampled]
    return replace(
        profile,
        data=data,
        metrics=tuple(sources),
        default_metric=next(iter(sources)).name,
        sampled=frozenset(sampled if "samples" in sampled else ()),
    )


def _merge(profiles: Sequence[Profile]) -> Profile:
    if len(profiles) == 1:
        return profiles[0]
    table = SymbolTable()
    ids = [table.add_all(functions, each.frames) for each, functions in zip(profiles, _unified(profiles), strict=True)]
    frames = table.frames()
    metrics = tuple(dict.fromkeys(metric for profile in profiles for metric in profile.metrics))
    names = [metric.name for metric in metrics]
    data: Samples | LineCosts
    if samples := _all_samples(profiles):
        data = _merge_samples(samples, [frame_ids for _, frame_ids in ids], names)
    else:
        data = _merge_costs([_without_stacks(each) for each in profiles], ids, names, len(table.functions), len(frames))
    spans = [each.span for each in profiles if each.span and (each.span.end > each.span.start)]
    unsampled = {metric.name for each in profiles for metric in each.metrics if metric.name not in each.sampled}
    return Profile(
        tuple(dict.fromkeys(name for profile in profiles for name in profile.formats)),
        tuple(table.functions),
        frames,
        data,
        metrics,
        profiles[0].default_metric,
        frozenset(names) - unsampled if samples and "samples" not in unsampled else frozenset(),
        _common([each.interval for each in profiles if "samples" in each.data.weights]),
        Span(min(s.start for s in spans), max(s.end for s in spans), spans[0].clock) if spans else profiles[0].span,
        _common([profile.revision for profile in profiles]),
        tuple(dict.fromkeys(warning for profile in profiles for warning in profile.warnings)),
        any(profile.cut_short for profile in profiles),
        " ".join(dict.fromkeys(profile.caveat for profile in profiles if profile.caveat)) or None,
        traits=reduce(Traits.shared_with, (profile.traits for profile in profiles)),
    )


def _unified(profiles: Sequence[Profile]) -> list[tuple[Function, ...]]:
    """A function with a file is one function, whichever build it is of and whether or not its start is recorded."""
    known: dict[tuple[str, str], dict[tuple[int, int], Function]] = defaultdict(dict)
    for profile in profiles:
        for function in profile.functions:
            if function.file and function.address is None:
                known[function.name, function.file].setdefault((function.line, function.column), function)

    def unified(function: Function) -> Function:
        alike = known.get((function.name, function.file or ""), {}) if function.address is None else {}
        placed = [each for each in alike.values() if each.line] if not function.line else []
        return placed[0] if len(placed) == 1 else alike.get((function.line, function.column), function)

    return [tuple(map(unified, profile.functions)) for profile in profiles]


def _all_samples(profiles: Sequence[Profile]) -> list[Samples]:
    samples = [profile.data for profile in profiles if isinstance(profile.data, Samples)]
    return samples if len(samples) == len(profiles) else []


def _merge_samples(parts: Sequence[Samples], frame_ids: Sequence[Ints], metrics: Sequence[str]) -> Samples:
    shifts = offsets_of(np.array([len(part.stacks) for part in parts])).tolist()

    def shifted(columns: Sequence[Ints]) -> Ints:
        return np.concatenate([np.where(c < 0, c, c + shift) for c, shift in zip(columns, shifts, strict=False)])

    def interned(tables: Sequence[Sequence[_T]], columns: Sequence[Ints]) -> tuple[Ints, tuple[_T, ...]]:
        ids, distinct = number(each for table in tables for each in table)
        by_part = np.split(ids, np.cumsum([len(table) for table in tables]))
        return np.concatenate(list(map(lookup, by_part, columns))), tuple(distinct)

    stacks = Stacks(
        np.concatenate([ids[part.stacks.frames] for ids, part in zip(frame_ids, parts, strict=True)]),
        offsets_of(np.concatenate([part.stacks.lengths for part in parts])),
        shifted([part.stacks.parents for part in parts]),
        shifted([part.stacks.ends for part in parts]),
    )
    times = [np.full(len(part.stack), np.nan) if part.time is None else part.time for part in parts]
    return Samples(
        stacks,
        shifted([part.stack for part in parts]),
        {name: np.concatenate([p.weights.get(name, np.zeros(len(p.stack))) for p in parts]) for name in metrics},
        *interned([part.threads for part in parts], [part.thread for part in parts]),
        np.concatenate(times) if any(part.time is not None for part in parts) else None,
        *interned([part.label_sets for part in parts], [part.labels for part in parts]),
        SelfSplit(
            shifted([part.split.source for part in parts]),
            shifted([part.split.target for part in parts]),
            np.concatenate([part.split.share for part in parts]),
        ),
    )


def _without_stacks(profile: Profile) -> LineCosts:
    """Stacks give pairs, though pairs cannot give stacks."""
    if isinstance(profile.data, LineCosts):
        return profile.data
    aggregator, size = unfiltered(profile), len(profile.frames)
    functions = profile.frames.function
    calls = aggregator.calls([np.ones(size, np.bool_)], "callees")
    pairs = calls.callers.astype(np.int64) << 32 | functions[calls.callees]
    _, firsts, keys = np.unique(pairs, return_index=True, return_inverse=True)
    measures = {metric.name: Measure(metric.name) for metric in profile.metrics}
    return CallGraph(
        {name: aggregator.self_weights(each) for name, each in measures.items()},
        {name: aggregator.totals(Keys(functions, len(profile.functions)), each) for name, each in measures.items()},
        {name: aggregator.totals(Keys(np.arange(size), size), each) for name, each in measures.items()},
        calls.callers[firsts],
        calls.callees[firsts],
        {name: calls.weigh(keys, len(firsts), each) for name, each in measures.items()},
    )


def _merge_costs(
    parts: Sequence[LineCosts],
    ids: Sequence[tuple[Ints, Ints]],
    metrics: Sequence[str],
    functions: int,
    frames: int,
) -> LineCosts:
    function_ids, frame_ids = [each for each, _ in ids], [each for _, each in ids]

    def added(columns: Sequence[Mapping[str, Floats]], keys: Sequence[Ints], size: int) -> dict[str, Floats]:
        having = {name: [(k, c[name]) for k, c in zip(keys, columns, strict=True) if name in c] for name in metrics}
        return {name: np.sum([sum_by(*pair, size) for pair in pairs], axis=0) for name, pairs in having.items()}

    weights = added([part.weights for part in parts], frame_ids, frames)
    graphs = [part for part in parts if isinstance(part, CallGraph)]
    if not graphs:
        return LineCosts(weights)
    if len(graphs) < len(parts):
        raise ProflsError("timings of lines alone cannot be merged with profiles of calls: they measure other things")
    callers = [each[graph.callers] for each, graph in zip(frame_ids, graphs, strict=True)]
    callees = [each[graph.callees] for each, graph in zip(frame_ids, graphs, strict=True)]
    bounds = offsets_of(np.array([len(each) for each in callers]))
    return CallGraph(
        weights,
        added([graph.function_totals for graph in graphs], function_ids, functions),
        added([graph.frame_totals for graph in graphs], frame_ids, frames),
        np.concatenate(callers),
        np.concatenate(callees),
        added(
            [graph.call_weights for graph in graphs],
            np.split(np.arange(bounds[-1]), bounds[1:-1]),
            bounds[-1],
        ),
    )


def _common(values: Sequence[_T | None]) -> _T | None:
    return values[0] if len(set(values)) == 1 else None
