"""One recording under one selection, beside its baseline."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from msgspec.structs import replace

from profls.analysis.aggregator import Aggregator
from profls.analysis.filters import FilteredSamples, filter_samples
from profls.analysis.frame_paths import stacks_on_path
from profls.analysis.merge import counterpart, describe
from profls.analysis.pairing import Pairing
from profls.analysis.sides import Role, Side, Sides
from profls.analysis.stages import (
    StackScales,
    StackTransform,
    TransformedStacks,
    aggregator_of,
    transform_stacks,
    unfiltered,
)
from profls.analysis.tables import Tables
from profls.analysis.trees import CallTree, TreeShape
from profls.errors import ProflsError, listed
from profls.model import Bools, Metric, Samples
from profls.queries.replies import Heading, OtherMetrics, SecondMetric
from profls.queries.selection import Selection, Work
from profls.queries.views.call_site import frames_of_call_site
from profls.queries.views.cells import renamed_cells
from profls.queries.views.heading import facts_of, heading_of
from profls.queries.views.measured import Measured, measure
from profls.workspace.recording import Recording

_T = TypeVar("_T")


class ViewChoice(NamedTuple):
    """All that decides a view's figures."""

    recording: Recording
    baseline: Recording | None
    selection: Selection
    work: Work

    @property
    def recordings(self) -> dict[Role, Recording]:
        """Of each side, the part that has the metric."""
        current = self.recording.part_with(self.selection.metric)
        if self.baseline is None:
            return {Role.CURRENT: current}
        metric = current.profile.metric(self.selection.metric)
        fitting = [part for part in self.baseline.parts if metric in part.profile.metrics]
        return {Role.CURRENT: current, Role.BASELINE: fitting[0] if fitting else self.baseline.parts[0]}


class SecondView(NamedTuple):
    """A metric that is shown beside that of a view, under the same filters and without a baseline."""

    metric: Metric
    recording: Recording
    view: "View | None"
    """None if the filters do not apply to the metric, or leave nothing of it."""
    joint: "View | None"
    """If the metric is another recording's: a view with that as its baseline, whose keys match the rows of the two."""


class View:
    """It knows no source text, so an edit leaves it as it is. Threads may share it."""

    def __init__(self, choice: ViewChoice, tables: Tables, measured: Measured | None) -> None:
        self.choice = choice
        self.recordings = choice.recordings
        self.recording = self.recordings[Role.CURRENT]
        self.seconds: list[SecondView] = []
        self.selection = choice.selection
        self.tables = tables
        self.sides = tables.sides
        self.current = tables.sides.current
        self._measured = measured
        self._trees: dict[TreeShape, CallTree] = {}
        self._heading: Heading | None = None

    @property
    def heading(self) -> Heading:
        if self._heading is None:
            self._heading = replace(
                heading_of(self.recordings, self.sides, self.selection, self._measured),
                second_metrics=[self._second_metric(second) for second in self.seconds],
                other_metrics=self._other_metrics(),
                has_time_range=self.selection.time is not None,
            )
        return self._heading

    def _second_metric(self, second: SecondView) -> SecondMetric:
        return SecondMetric(
            metric=second.metric,
            whole=second.view.current.whole if second.view else None,
            recording=None if second.recording is self.recording else facts_of(second.recording),
        )

    def _other_metrics(self) -> list[OtherMetrics]:
        """Of the parts of which nothing is shown."""
        whole = self.choice.recording
        in_use = [self.recording, *(second.recording for second in self.seconds)]
        found = []
        for part in whole.parts:
            if part not in in_use:
                names = [metric.name for metric in part.profile.metrics if whole.part_with(metric.name) is part]
                found.append(OtherMetrics(part.name, names))
        return found

    def tree(self, shape: TreeShape) -> CallTree:
        if shape not in self._trees:
            self._trees[shape] = CallTree(self.tables, shape)
        return self._trees[shape]


class ViewBuilder:
    """Builds views from the stages in `analysis.stages`, and reuses each stage for as long as some view holds it.

    So another metric recomputes no stage, and another time range leaves the stacks and the groupings as they are.
    """

    def __init__(self) -> None:
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def view(self, choice: ViewChoice) -> View:
        """Raises `ProflsError` if the selection or the baseline does not apply to the recording."""
        return self._reuse((View, choice), lambda: self._view_with_seconds(choice))

    def _reuse(self, key: Hashable, make: Callable[[], _T]) -> _T:
        found = self._in_use.get(key)
        if found is None:
            found = self._in_use.setdefault(key, make())
        return cast(_T, found)

    def _pairing(self, choice: ViewChoice) -> Pairing:
        recordings = choice.recordings
        current = recordings[Role.CURRENT]
        baseline = recordings.get(Role.BASELINE)
        profiles = {role: recording.profile for role, recording in recordings.items()}
        renamed = partial(renamed_cells, current, baseline) if baseline else dict
        return self._reuse((Pairing, current, baseline), lambda: Pairing(profiles, renamed))

    def _view_with_seconds(self, choice: ViewChoice) -> View:
        view = self._new_view(choice)
        view.seconds = [self._second_view(view, name) for name in choice.selection.second_metrics]
        return view

    def _second_view(self, main: View, name: str) -> SecondView:
        recording = main.choice.recording.part_with(name)
        not_shown = SecondView(recording.profile.metric(name), recording, view=None, joint=None)
        is_another = recording is not main.recording
        if is_another and main.selection.time:  # a range of one run says nothing about another
            return not_shown
        try:
            view = self.view(ViewChoice(recording, None, main.selection.in_metric(name), Work()))
        except ProflsError:
            return not_shown
        # A heap profile has no times or threads. Zeros would say that nothing was allocated.
        if main.selection.in_words and not view.current.whole.base:
            return not_shown
        joint = None
        if is_another:
            both = ViewChoice(main.recording, recording, main.selection, Work())
            joint = View(both, Tables(Sides(main.current, view.current), self._pairing(both)), measured=None)
        return not_shown._replace(view=view, joint=joint)

    def _new_view(self, choice: ViewChoice) -> View:
        recordings = choice.recordings
        recording = recordings[Role.CURRENT]
        before = recordings.get(Role.BASELINE)
        metric = recording.profile.metric(choice.selection.metric)
        aggregator = self._aggregator(choice, Role.CURRENT)
        current = Side(aggregator, metric, runs=len(recording.runs), work=choice.work.current)
        if before is None:
            return View(choice, Tables(Sides(current), self._pairing(choice)), measured=None)

        metrics = {Role.CURRENT: metric, Role.BASELINE: _baseline_metric(recording, before, metric)}
        key = Measured, recording, before, metric, choice.work
        measured = self._reuse(key, lambda: measure(recordings, metrics, choice.work))
        try:
            aggregator = self._aggregator(choice, Role.BASELINE, measured.baseline_stack_scales)
        except ProflsError as error:
            raise ProflsError(f"{before.name}, the baseline: {error}") from None
        baseline = Side(
            aggregator=aggregator,
            metric=metrics[Role.BASELINE],
            runs=len(before.runs),
            work=choice.work.baseline,
            process_time=measured.times.get(Role.BASELINE),
        )
        sides = Sides(replace(current, process_time=measured.times.get(Role.CURRENT)), baseline, measured.work)
        return View(choice, Tables(sides, self._pairing(choice)), measured)

    def _aggregator(self, choice: ViewChoice, role: Role, stack_scales: StackScales | None = None) -> Aggregator:
        recording = choice.recordings[role]
        selection = choice.selection
        profile = recording.profile
        if not isinstance(profile.data, Samples):
            if selection.in_words:
                raise ProflsError(
                    f"a {profile.format} profile has no stacks, threads or timestamps, so it cannot be filtered "
                    f"({selection.in_words[0]}); it offers the metrics {listed(m.name for m in profile.metrics)}"
                )
            return self._reuse((Aggregator, recording), lambda: unfiltered(profile))
        samples = self._filtered_samples(recording, profile.data, selection, role)
        stacks = self._transformed_stacks(recording, profile.data, selection.stack_transform)
        if selection.focus_paths:
            samples = self._on_focus_paths(samples, choice, role)
        if stack_scales is not None:
            return aggregator_of(profile, stacks, samples, stack_scales)
        return self._reuse((Aggregator, stacks, samples), lambda: aggregator_of(profile, stacks, samples))

    def _transformed_stacks(
        self, recording: Recording, samples: Samples, transform: StackTransform
    ) -> TransformedStacks:
        def make() -> TransformedStacks:
            mine = recording.placer.mine if transform.only_my_code else None
            return transform_stacks(recording.profile, samples, transform.hide, mine)

        return self._reuse((TransformedStacks, recording, transform), make)

    def _on_focus_paths(self, filtered: FilteredSamples, choice: ViewChoice, role: Role) -> FilteredSamples:
        paths = choice.selection.focus_paths
        pairing = self._pairing(choice)

        def make() -> FilteredSamples:
            kept_stacks = filtered.kept_stacks
            for path in paths:
                stacks = self._transformed_stacks(choice.recordings[role], filtered.samples, path.stack_transform)
                kept_stacks = kept_stacks & stacks_on_path(path, stacks, pairing, role)
            return FilteredSamples(filtered.samples, filtered.kept_rows, kept_stacks)

        return self._reuse((FilteredSamples, filtered, pairing, paths), make)

    def _filtered_samples(
        self, recording: Recording, samples: Samples, selection: Selection, role: Role
    ) -> FilteredSamples:
        site = selection.call_site

        def make() -> FilteredSamples:
            site_frames: Bools | None = None
            if site is not None:
                site_frames = frames_of_call_site(recording, site)
                # A baseline may well lack the site, which then has no weight there.
                if role is Role.CURRENT and not site_frames.any():
                    raise ProflsError(
                        f"nothing is called from {site.spelling!r}; "
                        "give a function's name as `top` spells it, or FILE:LINE"
                    )
            return filter_samples(recording.profile, samples, selection.sample_filter, site_frames)

        return self._reuse((FilteredSamples, recording, role, selection.sample_filter, site), make)


def _baseline_metric(recording: Recording, baseline: Recording, wanted: Metric) -> Metric:
    if recording.mode and baseline.mode and recording.mode != baseline.mode:
        raise ProflsError(
            f"{baseline.name} cannot be the baseline: it was recorded with --mode {baseline.mode}, "
            f"and {recording.name} with --mode {recording.mode}"
        )
    metric = counterpart(baseline.profile, wanted, recording.profile)
    if metric is None:
        raise ProflsError(
            f"{baseline.name} cannot be the baseline for {wanted.name} ({wanted.unit}): "
            f"it has {describe(baseline.profile)}"
        )
    return metric
