"""The builder for formats without stacks."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from profls.formats.common.builder import Builder
from profls.model import CallGraph, Floats, Ints, LineCosts, Metric, Profile
from profls.model.arrays import sum_by

Columns = Mapping[Metric, ArrayLike]


class CostBuilder(Builder):
    """Add the self weights of frames, and whatever else the file has: calls, and totals.

    Rows for one frame, function or pair add up. A profile that was never given `calls` is of places alone.
    """

    def __init__(self, format: str) -> None:
        super().__init__(format)
        self._costs, self._function_totals, self._frame_totals = _Rows(), _Rows(), _Rows()
        self._calls: _Rows | None = None

    def costs(self, frames: ArrayLike, weights: Columns) -> None:
        """Self weights. The profile has the metrics that are named here."""
        self._costs.add(frames, weights)

    def calls(self, callers: ArrayLike, callees: ArrayLike, weights: Columns) -> None:
        """The weight through calls from frames to functions; NaN where the file does not tell."""
        self._calls = self._calls or _Rows()
        self._calls.add(np.asarray(callers, np.int64) << 32 | np.asarray(callees, np.int64), weights)

    def function_totals(self, functions: ArrayLike, totals: Columns) -> None:
        """A total that is not given stays unknown."""
        self._function_totals.add(functions, totals)

    def frame_totals(self, frames: ArrayLike, totals: Columns) -> None:
        self._frame_totals.add(frames, totals)

    def finish(self, default: Metric) -> Profile:
        self.costs([], {default: []})
        metrics = list(self._costs.batches)
        frame_of = self._frame_of_each_function()

        def sums(rows: _Rows, keys: Ints, missing: float = np.nan) -> dict[str, Floats]:
            return {metric.name: rows.sums(metric, keys, missing) for metric in metrics}

        frames = np.arange(len(self._frames))
        data = LineCosts(sums(self._costs, frames, 0))
        if self._calls:
            pairs = self._calls.keys()
            data = CallGraph(
                data.weights,
                sums(self._function_totals, np.arange(len(self.functions))),
                sums(self._frame_totals, frames),
                pairs >> 32,
                frame_of[pairs & 0xFFFFFFFF],
                sums(self._calls, pairs),
            )
        return self._profile(data, metrics, default, ())

    def _frame_of_each_function(self) -> Ints:
        """Figures are reached through frames, so a function that has none gets one here."""
        known = {function: frame for frame, function in enumerate(self.frames().function.tolist())}
        return np.array([known[f] if f in known else self.frame(f) for f in range(len(self.functions))], np.int64)


class _Rows:
    def __init__(self) -> None:
        self.batches: dict[Metric, list[tuple[Ints, Floats]]] = {}

    def add(self, keys: ArrayLike, columns: Columns) -> None:
        ids = np.asarray(keys, np.int64)
        for metric, values in columns.items():
            column = np.broadcast_to(np.asarray(values, np.float64), ids.shape)
            self.batches.setdefault(metric, []).append((ids, column))

    def keys(self) -> Ints:
        parts = [keys for batches in self.batches.values() for keys, _ in batches]
        return np.unique(np.concatenate([np.zeros(0, np.int64), *parts]))

    def sums(self, metric: Metric, keys: Ints, missing: float) -> Floats:
        """For each of `keys`, which are sorted and include all that were added."""
        sums, given = np.zeros(len(keys)), np.zeros(len(keys), np.bool_)
        for ids, values in self.batches.get(metric, []):
            rows = np.searchsorted(keys, ids)
            sums += sum_by(rows, values, len(keys))
            given[rows] = True
        return np.where(given, sums, missing)
