"""Puts the columns of several profiles together, once their functions and frames are in one `SymbolTable`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from profls.errors import ProflsError
from profls.model.arrays import NONE, Floats, Ints, lookup, offsets_of, sum_by
from profls.model.profile import CallGraph, LineCosts, Samples, SelfSplit
from profls.model.stacks import Stacks
from profls.model.symbols import AddedIds

_Item = TypeVar("_Item", bound=Hashable)


def join_samples(parts: Sequence[Samples], ids: Sequence[AddedIds], metrics: Sequence[str]) -> Samples:
    """The rows of all parts, end to end. A metric is 0 in the rows of a part that lacks it."""
    first_stacks = offsets_of(np.array([len(part.stacks) for part in parts]))[:-1].tolist()

    def joined_stack_ids(columns: Sequence[Ints]) -> Ints:
        pairs = zip(columns, first_stacks, strict=True)
        return np.concatenate([np.where(column == NONE, NONE, column + first) for column, first in pairs])

    stacks = Stacks(
        frames=np.concatenate([own.frames[part.stacks.frames] for own, part in zip(ids, parts, strict=True)]),
        offsets=offsets_of(np.concatenate([part.stacks.lengths for part in parts])),
        parents=joined_stack_ids([part.stacks.parents for part in parts]),
        ends=joined_stack_ids([part.stacks.ends for part in parts]),
    )
    threads = _join_tables([part.threads for part in parts], [part.thread for part in parts])
    labels = _join_tables([part.label_sets for part in parts], [part.labels for part in parts])
    return Samples(
        stacks=stacks,
        stack=joined_stack_ids([part.stack for part in parts]),
        weights={name: np.concatenate([_weights_of(part, name) for part in parts]) for name in metrics},
        thread=threads.column,
        threads=threads.table,
        time=_join_times(parts),
        labels=labels.column,
        label_sets=labels.table,
        split=SelfSplit(
            source=joined_stack_ids([part.split.source for part in parts]),
            target=joined_stack_ids([part.split.target for part in parts]),
            share=np.concatenate([part.split.share for part in parts]),
        ),
    )


def join_costs(
    parts: Sequence[LineCosts], ids: Sequence[AddedIds], metrics: Sequence[str], function_count: int, frame_count: int
) -> LineCosts:
    """The weights of each frame and function are added up, and the pairs of calls are put end to end."""
    frame_ids = [own.frames for own in ids]
    function_ids = [own.functions for own in ids]
    weights = _added_up([part.weights for part in parts], frame_ids, frame_count, metrics)
    graphs = [part for part in parts if isinstance(part, CallGraph)]
    if not graphs:
        return LineCosts(weights)
    if len(graphs) < len(parts):
        raise ProflsError("timings of lines alone cannot be merged with profiles of calls: they measure other things")
    first_pairs = offsets_of(np.array([len(graph.callers) for graph in graphs]))
    pair_count = int(first_pairs[-1])
    pair_ids = np.split(np.arange(pair_count), first_pairs[1:-1])
    return CallGraph(
        weights=weights,
        function_totals=_added_up([graph.function_totals for graph in graphs], function_ids, function_count, metrics),
        frame_totals=_added_up([graph.frame_totals for graph in graphs], frame_ids, frame_count, metrics),
        callers=np.concatenate([own[graph.callers] for own, graph in zip(frame_ids, graphs, strict=True)]),
        callees=np.concatenate([own[graph.callees] for own, graph in zip(frame_ids, graphs, strict=True)]),
        call_weights=_added_up([graph.call_weights for graph in graphs], pair_ids, pair_count, metrics),
    )


class _JoinedTable(NamedTuple, Generic[_Item]):
    table: tuple[_Item, ...]
    """The distinct items of all parts."""
    column: Ints
    """Indices into `table`, or NONE."""


def _join_tables(tables: Sequence[Sequence[_Item]], columns: Sequence[Ints]) -> _JoinedTable[_Item]:
    index_of: dict[_Item, int] = {}
    renumbered = []
    for table, column in zip(tables, columns, strict=True):
        indices = [index_of.setdefault(item, len(index_of)) for item in table]
        renumbered.append(lookup(np.array(indices, np.int32), column))
    return _JoinedTable(tuple(index_of), np.concatenate(renumbered))


def _weights_of(part: Samples, metric: str) -> Floats:
    return part.weights[metric] if metric in part.weights else np.zeros(len(part.stack))


def _join_times(parts: Sequence[Samples]) -> Floats | None:
    if all(part.time is None for part in parts):
        return None
    return np.concatenate([np.full(len(part.stack), np.nan) if part.time is None else part.time for part in parts])


def _added_up(
    parts: Sequence[Mapping[str, Floats]], ids: Sequence[Ints], size: int, metrics: Sequence[str]
) -> dict[str, Floats]:
    """For each metric, the sum for each id below `size`. `ids` has the id of each row of each part."""
    sums = {name: np.zeros(size) for name in metrics}
    for columns, own_ids in zip(parts, ids, strict=True):
        for name, column in columns.items():
            sums[name] += sum_by(own_ids, column, size)
    return sums
