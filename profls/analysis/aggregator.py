"""The one place where weights are added up.

A question first gives each frame an integer key (a function, a line, a place in today's text), and the aggregator
then weighs the keys. Totals must never be added afterwards: a sample that passes through two keys would count twice.
`stack_aggregator` does the work for profiles with stacks, and `cost_aggregator` for the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from profls.model import NONE, Bools, Floats, Ints, Profile
from profls.model.arrays import rows_of, sum_by

Direction: TypeAlias = Literal["callers", "callees"]


class Measure(NamedTuple):
    """What to add up."""

    metric: str
    counts: bool = False
    """Add up the number of samples that measured the metric, and not their weight."""
    run: int | None = None
    """Add up only this run of a merged profile."""
    bound: Literal["least", "most"] | None = None
    """Where stacks are scaled by factors that are not known exactly, take the least or the most that they can be."""


class Keys(Struct, frozen=True, eq=False):
    """A key below `size` for each frame, or NONE for a frame that is not of interest."""

    of_frame: Ints
    size: int
    are_lines: bool = False


class Weights(Struct, frozen=True, eq=False):
    """The weights of each key. A total that the format cannot give is NaN."""

    self: Floats
    total: Floats


class Whole(Struct, frozen=True):
    """All the weight of one metric that a selection leaves."""

    total: float
    idle: float
    """V8's `(idle)`, which is part of the total and no part of any share."""
    base: float
    """What shares are shares of. It adds the absolute self weights, so that it holds with negative ones too."""
    is_signed: bool = False

    @property
    def busy(self) -> float:
        return self.total - self.idle

    def share(self, weight: float) -> float:
        return weight / self.base if self.base else 0.0


class Calls(ABC):
    """Some calls, found by looking from some frames in one direction. A call is a pair of frames."""

    def __init__(self, callers: Ints, callees: Ints, direction: Direction) -> None:
        self.callers = callers
        self.callees = callees
        self.direction = direction

    @property
    def near(self) -> Ints:
        """For each call, the frame that was looked from."""
        return self.callees if self.direction == "callers" else self.callers

    @property
    def far(self) -> Ints:
        """For each call, the frame that was found."""
        return self.callers if self.direction == "callers" else self.callees

    @abstractmethod
    def weigh(self, keys: Ints, size: int, measure: Measure) -> Floats:
        """The weight that passes through each key below `size`, given a key for each call."""

    @abstractmethod
    def further(self, frames: Bools) -> "Calls":
        """The next calls in the same direction, after those that found one of these frames."""


class Aggregator(ABC):
    """The figures of one profile under one selection, in any of its metrics. Threads may share it."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._wholes: dict[Measure, Whole] = {}

    @abstractmethod
    def self_weights(self, measure: Measure) -> Floats:
        """The self weight of each frame."""

    @abstractmethod
    def totals(self, keys: Keys, measure: Measure) -> Floats:
        """The total weight of each key."""

    @abstractmethod
    def _calls_of(self, frames: Bools, direction: Direction) -> Calls: ...

    def calls(self, chain: Sequence[Bools], direction: Direction) -> Calls:
        """The calls into or out of the last set of frames, where it was reached along the sets before it."""
        calls = self._calls_of(chain[0], direction)
        for frames in chain[1:]:
            calls = calls.further(frames)
        return calls

    def weigh(self, keys: Keys, measure: Measure) -> Weights:
        kept = rows_of(keys.of_frame != NONE)
        own = sum_by(keys.of_frame[kept], self.self_weights(measure)[kept], keys.size)
        return Weights(own, self.totals(keys, measure))

    def whole(self, measure: Measure) -> Whole:
        if measure not in self._wholes:
            is_idle = self.profile.idle_functions
            by_function = sum_by(self.profile.frames.function, self.self_weights(measure), len(is_idle))
            self._wholes[measure] = Whole(
                total=float(by_function.sum()),
                idle=float(by_function[is_idle].sum()),
                base=float(np.abs(by_function[~is_idle]).sum()),
                is_signed=bool((by_function < 0).any()),
            )
        return self._wholes[measure]
