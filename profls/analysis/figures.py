"""A row's weights, and how each compares with the baseline."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.verdicts import LESS, MORE, VERDICTS, Verdict
from profls.model import Bools, Floats, Ints

_ROUNDING = 1e-12


class Change(NamedTuple):
    """One weight against its baseline."""

    baseline: float
    """Scaled to the same amount of work. It is NaN where it is not known."""
    verdict: Verdict = "unknown"
    significant: bool | None = None
    """Both the weight and its share changed beyond noise. It is None without sample counts."""

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("less", "more")


class Changes(Struct, frozen=True, eq=False):
    """The fields of `Change`, as columns."""

    baseline: Floats
    verdicts: Ints
    significant: Bools | None

    @property
    def has_moved(self) -> Bools:
        return np.isin(self.verdicts, [LESS, MORE])

    def at(self, row: int) -> Change:
        significant = None if self.significant is None else self.significant.item(row)
        return Change(self.baseline.item(row), VERDICTS[self.verdicts.item(row)], significant)


class Figures(Struct, frozen=True, gc=False):
    """The weights of one function, line or other group. The changes are None without a baseline."""

    self: float
    total: float | None
    """None where the format cannot give it."""
    self_change: Change | None = None
    total_change: Change | None = None
    also: "Mapping[str, Figures] | None" = None
    """In each second metric that has figures here, by its name. None if second metrics were not counted."""

    @property
    def weight(self) -> float:
        """The total if there is one, else self."""
        return self.self if self.total is None else self.total

    @property
    def weight_change(self) -> Change | None:
        return self.self_change if self.total is None else self.total_change

    @property
    def verdict(self) -> Verdict | None:
        """The row's one verdict. It is that of its total, unless only its self weight is shown to have changed."""
        change = self.weight_change
        if change is None or self.self_change is None:
            return None
        return self.self_change.verdict if self.self_change.has_moved and not change.has_moved else change.verdict

    @property
    def has_callees(self) -> bool:
        """Self and total are added up in different orders, so equal fractions may differ in their last digits."""
        return self.total is None or not math.isclose(self.self, self.total, rel_tol=_ROUNDING)


class Column(Struct, frozen=True, eq=False):
    """The current side's weight for each row, and its change if there is a baseline."""

    weights: Floats
    changes: Changes | None = None

    @property
    def has_weight(self) -> Bools:
        """For each row, whether either side gives it weight."""
        has_weight: Bools = np.nan_to_num(self.weights) != 0
        if self.changes:
            has_weight |= np.nan_to_num(self.changes.baseline) != 0
        return has_weight


def figures_at(own: Column, total: Column, row: int) -> Figures:
    total_weight = total.weights.item(row)
    return Figures(
        self=own.weights.item(row),
        total=None if math.isnan(total_weight) else total_weight,
        self_change=own.changes.at(row) if own.changes else None,
        total_change=total.changes.at(row) if total.changes else None,
    )
