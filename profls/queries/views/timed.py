"""A view whose samples have timestamps, as the timeline and the flame chart need it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath
from weakref import WeakKeyDictionary

import numpy as np

from profls.analysis.sample_times import SampleTimes, sample_times
from profls.analysis.sides import Role
from profls.analysis.stages import SampleAggregator
from profls.analysis.thread_names import thread_names
from profls.analysis.timeline import ShownSamples
from profls.documents.store import Documents
from profls.errors import ProflsError
from profls.languages import family_of
from profls.model import Bools, Floats, Metric, Profile, Samples
from profls.queries.context import Context
from profls.queries.functions import FunctionChoice, find_function
from profls.queries.overview import problem
from profls.queries.views.view import View
from profls.workspace.recording import Recording

_FLAGS_FOR_TIMES = {"python": "--mode wall --profiler inside", "go": "--mode wall"}
"""By the family of a language whose default profiler keeps no times."""
_HOW_TO_GET_TIMES = (
    "`profls record` keeps them for Node, Java, native programs and Python 3.15, "
    "for Go with `--mode wall`, and for older Pythons with `--mode wall --profiler inside`"
)


@dataclass
class _WorkedOut:
    lane_names: list[str]
    times: dict[Metric, SampleTimes] = field(default_factory=dict)
    """Of the latest metric alone, since they are as large as the samples."""
    source_names: dict[int, str] = field(default_factory=dict)
    named_in: Documents | None = None


_worked_out: WeakKeyDictionary[Recording, _WorkedOut] = WeakKeyDictionary()
"""No selection changes these, so they last as long as their recording."""


@dataclass(frozen=True, eq=False)
class TimedView:
    view: View
    shown: ShownSamples
    time: Floats

    @property
    def metric(self) -> Metric:
        return self.view.current.metric

    @property
    def lane_names(self) -> list[str]:
        """The name of each thread, and then one for the samples without a thread."""
        return self._worked_out.lane_names

    @property
    def times(self) -> SampleTimes:
        kept = self._worked_out
        times = kept.times.get(self.metric)
        if times is None:
            times = sample_times(self.shown.profile, self.shown.samples, self.time, self.metric)
            kept.times = {self.metric: times}
        return times

    def source_names(self, documents: Documents) -> dict[int, str]:
        """By the key of a function, the names that were looked up since the last edit. Callers add to them."""
        kept = self._worked_out
        if kept.named_in is not documents:
            kept.source_names = {}
            kept.named_in = documents
        return kept.source_names

    def frames_of(self, context: Context, function: FunctionChoice | None) -> Bools | None:
        """None if no function is chosen, or if it is not of this recording."""
        found = find_function(context, function) if function else None
        if found is None or found.frames is None or found.locator.view.recording is not self.view.recording:
            return None
        return found.frames[Role.CURRENT]

    @property
    def _worked_out(self) -> _WorkedOut:
        recording = self.view.recording
        if recording not in _worked_out:
            without_thread = "(no thread)" if recording.profile.threads else "(all)"
            _worked_out[recording] = _WorkedOut([*thread_names(recording.profile), without_thread])
        return _worked_out[recording]


def shown_view(context: Context) -> View:
    view = context.active_view()
    if view is None:
        raise ProflsError(problem(context) or "no profile is shown")
    return view


def timed_view(view: View) -> TimedView:
    """Raises `ProflsError` if nothing says when the metric's samples were taken."""
    profile = view.recording.profile
    metric = view.current.metric
    aggregator = view.current.aggregator
    time = times_of(profile, metric)
    if time is not None and isinstance(aggregator, SampleAggregator):
        return TimedView(view, ShownSamples(profile, aggregator.filtered, aggregator.transformed), time)
    name = view.recording.name
    if others := [each.name for each in profile.metrics if times_of(profile, each) is not None]:
        raise ProflsError(
            f"{name} has no timestamps for the metric {metric.name}, so that has no timeline; "
            f"it has them for {', '.join(others)}"
        )
    raise ProflsError(f"{name} has no timestamps, so it has no timeline; {_how_to_get_times(view.recording)}")


def _how_to_get_times(recording: Recording) -> str:
    """The one command for this program, if most of its functions are in a language that needs flags."""
    files = Counter(function.file for function in recording.profile.functions if function.file)
    families: Counter[str] = Counter()
    for file, functions in files.items():
        families[family_of(PurePath(file))] += functions
    flags = _FLAGS_FOR_TIMES.get(families.most_common(1)[0][0]) if families else None
    if flags is None:
        return _HOW_TO_GET_TIMES
    return f"to get them, record with `profls record {flags} -- COMMAND`"


def times_of(profile: Profile, metric: Metric) -> Floats | None:
    """The time of each row. None if the metric is only in rows without one, as a heap profile beside a CPU profile."""
    data = profile.data
    if not isinstance(data, Samples) or data.time is None:
        return None
    is_untimed = np.isnan(data.time)
    weights = data.weights[metric.name]
    if is_untimed.any() and weights[is_untimed].any() and not weights[~is_untimed].any():
        return None
    return data.time
