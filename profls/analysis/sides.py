"""The two sides of a comparison: the current profile, and its baseline."""

from collections.abc import Callable
from enum import Enum
from typing import TypeAlias

from msgspec import Struct

from profls.analysis.aggregator import Aggregator, Measure, Whole
from profls.model import Floats, Metric, Profile


class Role(Enum):
    CURRENT = "current"
    BASELINE = "baseline"


Weigh: TypeAlias = Callable[[Role, Measure], Floats]
"""Gives one side's weight for each row."""


class ProcessTime(Struct, frozen=True, eq=False):
    """What the system measured of each run of a side, which is more to be trusted than a sampler's clock."""

    nanoseconds: Floats
    """For each unit of work."""
    calibration: Floats
    """What turns the run's weights into amounts that can be compared with those of any other run of either side."""


class Side(Struct, frozen=True):
    """A profile under a selection, in one metric."""

    aggregator: Aggregator
    metric: Metric
    runs: int = 1
    work: float | None = None
    """As the user gave it."""
    process_time: ProcessTime | None = None
    """Either both sides have it, or neither has."""

    @property
    def profile(self) -> Profile:
        return self.aggregator.profile

    @property
    def measure(self) -> Measure:
        return Measure(self.metric.name)

    @property
    def whole(self) -> Whole:
        return self.aggregator.whole(self.measure)

    @property
    def self_weights(self) -> Floats:
        """By frame."""
        return self.aggregator.self_weights(self.measure)

    @property
    def is_sampled(self) -> bool:
        return self.metric.name in self.profile.sampled

    @property
    def is_exact(self) -> bool:
        return self.metric.is_exact


class WorkKnowledge(Enum):
    """How it is known that the two sides stand for the same work."""

    ASSUMED = "each run is taken to do the same"
    GIVEN = "the user gave the amounts"
    COUNTED = "the program printed its iterations, and the baseline's weights have been scaled by them"
    LACKING = "the program runs for a fixed time, and nothing says how much it did"


class Sides(Struct, frozen=True):
    current: Side
    baseline: Side | None = None
    work: WorkKnowledge = WorkKnowledge.ASSUMED

    @property
    def by_role(self) -> dict[Role, Side]:
        """The sides that there are, the current one first."""
        if self.baseline is None:
            return {Role.CURRENT: self.current}
        return {Role.CURRENT: self.current, Role.BASELINE: self.baseline}

    @property
    def scale(self) -> float:
        """What brings all the baseline's runs together to the work of all the current ones."""
        if self.baseline is None:
            return 1
        if self.current.work and self.baseline.work:
            return self.current.work / self.baseline.work
        return self.current.runs / self.baseline.runs

    @property
    def is_work_known(self) -> bool:
        return self.work in (WorkKnowledge.GIVEN, WorkKnowledge.COUNTED)

    def without_baseline(self) -> "Sides":
        return Sides(self.current)
