"""What is shown, and what there is to choose from: the answers to `profls info` and to the editor's status."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from profls.analysis.aggregator import Measure
from profls.analysis.stages import unfiltered
from profls.analysis.thread_names import thread_names
from profls.errors import ProflsError
from profls.model import Samples
from profls.queries.choices import Choices, choices
from profls.queries.context import KEYS_OF_ONE_RECORDING, Context
from profls.queries.replies import Heading, Metric
from profls.queries.selection import Filters, Work
from profls.queries.views.view import View
from profls.workspace.snapshot import PassedOver, Pins

_WHY_PASSED_OVER = {
    "pin": "another profile is pinned",
    "no source": "matches no source in the workspace",
    "little source": "matches almost no source in the workspace",
}


class MetricTotal(NamedTuple):
    metric: Metric
    total: float
    busy: float
    """Without V8's `(idle)`."""


class Info(Struct, frozen=True, kw_only=True):
    heading: Heading
    format: str
    metrics: list[MetricTotal]
    default_metric: str
    files: list[Path]
    """Those with the shown metric come first."""
    runs: int
    threads: list[str]
    """Each as the filter `thread` takes it."""
    recorded: float | None
    """When the profile says that it began, in seconds since 1970."""
    seconds: float | None
    has_times: bool
    """Whether any of its metrics has a timeline."""


class ProfileFile(Struct, frozen=True, kw_only=True):
    path: Path
    format: str | None
    modified: float
    error: str | None
    is_active: bool
    """It is part of the active recording."""
    is_shown: bool
    """It is part of the active recording, or of the one that is shown for another program."""


class Overview(Struct, frozen=True, kw_only=True):
    active: Info | None = None
    files: list[ProfileFile] = []
    problem: str | None = None
    pins: Pins = field(default_factory=Pins)
    filters: Filters = field(default_factory=Filters)
    """As the user set them, without those that mean something only in another recording."""
    has_filters: bool = False
    work: Work = field(default_factory=Work)
    is_hidden: bool = False
    choices: Choices = field(default_factory=Choices)
    passed_over: PassedOver | None = None


def heading(context: Context) -> Heading | None:
    view = context.active_view()
    return view.heading if view else None


def has_function(context: Context, name: str) -> bool:
    """Whether the active recording or its baseline spells some function in this way."""
    view = context.active_view()
    recordings = view.recordings.values() if view else ()
    return any(function.name == name for recording in recordings for function in recording.profile.functions)


def info(context: Context) -> Info | None:
    """Of the active recording."""
    view = context.active_view()
    if view is None:
        return None
    profile = view.recording.profile
    span = profile.span
    recording = view.choice.recording
    metric = view.heading.metric
    return Info(
        heading=view.heading,
        format=profile.format,
        metrics=_metrics(view),
        default_metric=recording.profile.default_metric,
        files=[file.path for file in sorted(recording.files, key=lambda file: metric not in file.profile.metrics)],
        runs=len(view.recording.runs),
        threads=list(dict.fromkeys(thread_names(profile))),
        recorded=span.start if span and span.clock == "epoch" else None,
        seconds=span.end - span.start if span and span.end > span.start else None,
        has_times=isinstance(profile.data, Samples) and profile.data.time is not None,
    )


def _metrics(shown: View) -> list[MetricTotal]:
    """Of every part of the recording. The filters count for the part that is shown, and may not apply to another."""
    recording = shown.choice.recording
    found = []
    for part in recording.parts:
        aggregator = shown.current.aggregator if part is shown.recording else unfiltered(part.profile)
        for metric in part.profile.metrics:
            if recording.part_with(metric.name) is part:
                whole = aggregator.whole(Measure(metric.name))
                found.append(MetricTotal(metric, whole.total, whole.busy))
    return found


def overview(context: Context) -> Overview:
    chosen = choices(context)
    names = [each.name for each in chosen.filters if each.applies or each.name not in KEYS_OF_ONE_RECORDING]
    return Overview(
        active=info(context),
        files=profile_files(context),
        problem=problem(context),
        pins=context.snapshot.pins,
        filters=context.selection.keeping(names).filters,
        has_filters=bool(context.selection.in_words),
        work=chosen.work,
        is_hidden=context.is_hidden,
        choices=chosen,
        passed_over=context.snapshot.passed_over,
    )


def profile_files(context: Context) -> list[ProfileFile]:
    """Every profile that was found, the likeliest first."""
    recordings = context.snapshot.recordings
    active = {file.path for file in recordings[context.active].files} if recordings else set()
    shown = {file.path for recording in recordings for file in recording.files}
    return [
        ProfileFile(
            path=file.path,
            format=file.format,
            modified=file.modified,
            error=file.error,
            is_active=file.path in active,
            is_shown=file.path in shown,
        )
        for file in context.snapshot.files
    ]


def problem(context: Context) -> str | None:
    """Why nothing is shown, or not the newest profile, or not all that was selected."""
    snapshot = context.snapshot
    if snapshot.problem:
        return snapshot.problem
    if snapshot.files and snapshot.files[0].error and not snapshot.pins.profiles:
        return snapshot.files[0].error
    view = context.active_view()
    if view is None:
        return "no profile was found in the workspace"
    in_use = {file.path for recording in view.recordings.values() for file in recording.files}
    for file in snapshot.files:
        if file.error and file.path in in_use:
            return file.error
    name = view.recording.name
    if not view.current.whole.base:
        return f"the filters leave no samples of {name}" if view.heading.filters else f"there are no samples in {name}"
    if not view.recording.placer.my_documents:
        return f"{name} matches no source in the workspace"
    try:
        context.check()
    except ProflsError as error:
        return f"part of the selection does not apply: {error}"
    if snapshot.passed_over and snapshot.passed_over.why != "pin":
        return why_passed_over(snapshot.passed_over)
    return None


def why_passed_over(recording: PassedOver) -> str:
    return f"{recording.name} is newer, but {_WHY_PASSED_OVER[recording.why]}"
