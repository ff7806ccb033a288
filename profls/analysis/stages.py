"""The three stages between a profile and its figures. Each can be kept while the others change.

1. A `StackTransform` drops frames from the stacks.
2. A `SampleFilter` (in `filters`) chooses the samples that count.
3. An aggregator joins those two, and takes the metric as an argument of each question.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from profls.analysis.aggregator import Aggregator, Keys, Measure
from profls.analysis.cost_aggregator import CostAggregator
from profls.analysis.filters import FilteredSamples, SampleFilter, filter_samples
from profls.analysis.patterns import frames_matching
from profls.analysis.stack_aggregator import StackAggregator
from profls.model import NONE, SAMPLES, Bools, Floats, Ints, Profile, Samples, Stacks
from profls.model.arrays import sum_by


class StackTransform(Struct, frozen=True):
    """The weight of a frame that is dropped goes to its caller."""

    hide: str | None = None
    only_my_code: bool = False


class TransformedStacks(Struct, frozen=True, eq=False, weakref=True):
    stacks: Stacks
    became: Ints | None = None
    """For each recorded stack, the stack that it became, or NONE. None means that no frame was dropped."""


def transform_stacks(profile: Profile, samples: Samples, hide: str | None, mine: Bools | None) -> TransformedStacks:
    """Drop the frames that match `hide`, and, if `mine` is given, the frames that are not among those."""
    shown = np.ones(len(profile.frames), np.bool_)
    if mine is not None:
        shown &= mine
    if hide:
        shown &= ~frames_matching(profile, hide)
    if shown.all():
        return TransformedStacks(samples.stacks)
    stacks, became = samples.stacks.keeping(samples.stacks.mapped(shown))
    return TransformedStacks(stacks, became)


class StackScales(Struct, frozen=True, eq=False):
    """A factor for each recorded stack, and its bounds."""

    likeliest: Floats
    least: Floats
    most: Floats

    def under(self, measure: Measure) -> Floats:
        if measure.bound is None:
            return self.likeliest
        return self.least if measure.bound == "least" else self.most


class SampleAggregator(StackAggregator):
    """It keeps its two stages, for the questions that are about single samples, such as when they were taken."""

    def __init__(
        self,
        profile: Profile,
        transformed: TransformedStacks,
        filtered: FilteredSamples,
        weigh_stacks: Callable[[Measure], Floats],
        is_scaled: bool,
    ) -> None:
        super().__init__(profile, transformed.stacks, weigh_stacks)
        self.transformed = transformed
        self.filtered = filtered
        self._is_scaled = is_scaled

    def totals(self, keys: Keys, measure: Measure) -> Floats:
        counted = super().totals(keys, measure)
        if keys.are_lines and self.profile.line_totals and self._takes_all_samples(measure):
            return np.maximum(counted, sum_by(keys.of_frame, self._stated_totals, keys.size))
        return counted

    def _takes_all_samples(self, measure: Measure) -> bool:
        if measure.metric != SAMPLES.name or measure.run is not None or self._is_scaled:
            return False
        return self.transformed.became is None and bool(self.filtered.kept_rows.all() & self.filtered.kept_stacks.all())

    @cached_property
    def _stated_totals(self) -> Floats:
        """By frame. The first frame of a line gets all of that line's total."""
        frames = self.profile.frames
        left = dict(self.profile.line_totals)
        places = zip(frames.file.tolist(), frames.line.tolist(), strict=True)
        return np.array(
            [0 if file == NONE else left.pop((frames.files[file], line), 0) for file, line in places], float
        )


def aggregator_of(
    profile: Profile, transformed: TransformedStacks, filtered: FilteredSamples, scales: StackScales | None = None
) -> StackAggregator:
    """`scales` multiply the weight of each recorded stack, but not its number of samples."""

    def weigh_stacks(measure: Measure) -> Floats:
        weights = _weigh_recorded_stacks(filtered, measure)
        if scales is not None and not measure.counts:
            weights *= scales.under(measure)
        if transformed.became is None:
            return weights
        return sum_by(transformed.became, weights, len(transformed.stacks))

    return SampleAggregator(profile, transformed, filtered, weigh_stacks, is_scaled=scales is not None)


def unfiltered(profile: Profile) -> Aggregator:
    """The figures of a whole profile."""
    data = profile.data
    if not isinstance(data, Samples):
        return CostAggregator(profile, data)
    everything = filter_samples(profile, data, SampleFilter(), call_site=None)
    return aggregator_of(profile, TransformedStacks(data.stacks), everything)


def _weigh_recorded_stacks(filtered: FilteredSamples, measure: Measure) -> Floats:
    samples = filtered.samples
    weights = samples.weights[measure.metric]
    if measure.counts:
        # With two perf events in a file, each has samples of its own, in which the other's weight is 0.
        weights = np.where(weights != 0, samples.weights[SAMPLES.name], 0)
    weights = np.where(filtered.kept_rows, weights, 0)
    rows = slice(None) if measure.run is None else slice(samples.runs[measure.run], samples.runs[measure.run + 1])
    by_stack = sum_by(samples.stack[rows], weights[rows], len(samples.stacks))

    # V8 knows the line of self weight only in proportion, so each share moves to the stack that ends on its line.
    split = samples.split
    moved = by_stack[split.source] * split.share
    by_stack[split.source] = 0
    by_stack += sum_by(split.target, moved, len(by_stack))
    return np.where(filtered.kept_stacks, by_stack, 0)
