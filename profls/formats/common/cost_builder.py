"""The builder for formats without stacks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from profls.formats.common.base_builder import Builder
from profls.model import NONE, CallGraph, Floats, Ints, LineCosts, Metric, Profile
from profls.model.arrays import pack_pairs, sum_by, unpack_pairs

WeightColumns = Mapping[Metric, ArrayLike]


class CostBuilder(Builder):
    """Add the self weights of frames, and whatever else the file has: calls, and totals.

    Rows for one frame, function or pair add up. A profile that was never given `calls` is of places alone.
    """

    def __init__(self, format: str) -> None:
        super().__init__(format)
        self._costs = _KeyedWeights()
        self._function_totals = _KeyedWeights()
        self._frame_totals = _KeyedWeights()
        self._calls: _KeyedWeights | None = None

    def costs(self, frames: ArrayLike, weights: WeightColumns) -> None:
        """Self weights. The profile has the metrics that are named here."""
        self._costs.add(frames, weights)

    def calls(self, callers: ArrayLike, callees: ArrayLike, weights: WeightColumns) -> None:
        """The weight through calls from frames to functions; NaN where the file does not tell."""
        if self._calls is None:
            self._calls = _KeyedWeights()
        self._calls.add(pack_pairs(np.asarray(callers, np.int64), np.asarray(callees, np.int64)), weights)

    def function_totals(self, functions: ArrayLike, totals: WeightColumns) -> None:
        """A total that is not given stays unknown."""
        self._function_totals.add(functions, totals)

    def frame_totals(self, frames: ArrayLike, totals: WeightColumns) -> None:
        self._frame_totals.add(frames, totals)

    def finish(self, default: Metric, sampled: Iterable[Metric] = ()) -> Profile:
        """`sampled` is as in `Profile`."""
        self.costs([], {default: []})
        metrics = list(self._costs.batches)
        frame_of_function = self._frame_of_each_function()
        frames = np.arange(len(self._frames))
        weights = self._costs.sums(metrics, frames, missing=0)
        if self._calls is None:
            return self._profile(LineCosts(weights), metrics, default, sampled)
        pairs = self._calls.keys()
        callers, called_functions = unpack_pairs(pairs)
        graph = CallGraph(
            weights=weights,
            function_totals=self._function_totals.sums(metrics, np.arange(len(self.functions))),
            frame_totals=self._frame_totals.sums(metrics, frames),
            callers=callers,
            callees=frame_of_function[called_functions],
            call_weights=self._calls.sums(metrics, pairs),
        )
        return self._profile(graph, metrics, default, sampled)

    def _frame_of_each_function(self) -> Ints:
        """Figures are reached through frames, so a function that has none gets one here."""
        function_of = self.frames().function
        frame_of = np.full(len(self.functions), NONE)
        np.maximum.at(frame_of, function_of, np.arange(len(function_of)))
        for function in np.flatnonzero(frame_of == NONE).tolist():
            frame_of[function] = self.frame(function)
        return frame_of


class _WeightBatch(NamedTuple):
    keys: Ints
    weights: Floats


class _KeyedWeights:
    """Weights by metric and key. A key is a frame, a function or a packed pair."""

    def __init__(self) -> None:
        self.batches: dict[Metric, list[_WeightBatch]] = {}

    def add(self, keys: ArrayLike, columns: WeightColumns) -> None:
        keys = np.asarray(keys, np.int64)
        for metric, values in columns.items():
            weights = np.broadcast_to(np.asarray(values, np.float64), keys.shape)
            self.batches.setdefault(metric, []).append(_WeightBatch(keys, weights))

    def keys(self) -> Ints:
        """Sorted, and each once."""
        parts = [batch.keys for batches in self.batches.values() for batch in batches]
        keys = np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))  # many times as fast as `np.unique`
        return keys.compress(np.diff(keys, prepend=NONE) != 0)

    def sums(self, metrics: Iterable[Metric], keys: Ints, missing: float = np.nan) -> dict[str, Floats]:
        """By the metric's name, a sum for each of `keys`, which are sorted and include all that were added."""
        return {metric.name: self._sums_of(metric, keys, missing) for metric in metrics}

    def _sums_of(self, metric: Metric, keys: Ints, missing: float) -> Floats:
        sums = np.zeros(len(keys))
        is_given = np.zeros(len(keys), np.bool_)
        for batch in self.batches.get(metric, []):
            rows = np.searchsorted(keys, batch.keys)
            sums += sum_by(rows, batch.weights, len(keys))
            is_given[rows] = True
        return np.where(is_given, sums, missing)
