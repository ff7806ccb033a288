"""The answer to `profls/status`. It is made from the overview that was prepared with the context, so it never waits."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType

from profls.lsp.params import SelectParams
from profls.lsp.positions import Positions
from profls.present import changes, json_replies, summaries
from profls.present.json_types import MetricJson, WholeJson
from profls.queries.overview import Overview


class ProfileStatusJson(Struct, kw_only=True):
    uri: str
    format: str | None
    active: bool
    error: str | None
    pinned: bool
    baseline: bool
    modified: float


class RecordingJson(Struct, kw_only=True):
    name: str
    recorded: float
    summary: str


class BaselineJson(Struct, kw_only=True):
    name: str
    summary: str
    whole: WholeJson


class StatusJson(Struct, kw_only=True):
    loading: bool
    generation: int
    metric: str | None
    metrics: list[MetricJson]
    threads: list[str]
    profiles: list[ProfileStatusJson]
    recording: RecordingJson | None
    baseline: BaselineJson | None
    selection: SelectParams
    filters: list[str]
    problem: str | None


def status_json(overview: Overview, positions: Positions, generation: int, is_loading: bool) -> StatusJson:
    status = StatusJson(
        loading=is_loading,
        generation=generation,
        metric=None,
        metrics=[],
        threads=[],
        profiles=_profiles(overview, positions),
        recording=None,
        baseline=None,
        selection=_selection(overview, positions),
        filters=[],
        problem=None if is_loading and overview.active is None else overview.problem,
    )
    if overview.active is None:
        return status
    heading = overview.active.heading
    status.metric = heading.metric.name
    status.metrics = json_replies.metrics_json(overview.active)
    status.threads = overview.active.threads
    status.filters = heading.filters
    recording = heading.recording
    status.recording = RecordingJson(
        name=recording.name, recorded=recording.started, summary=summaries.summary(heading)
    )
    if comparison := heading.comparison:
        summary = changes.whole_change(heading, comparison)
        status.baseline = BaselineJson(
            name=comparison.recording.name, summary=summary, whole=json_replies.whole_json(comparison.change)
        )
    return status


def _profiles(overview: Overview, positions: Positions) -> list[ProfileStatusJson]:
    return [
        ProfileStatusJson(
            uri=positions.file_uri(file.path),
            format=file.format,
            active=file.is_active,
            error=file.error,
            pinned=any(file.path.is_relative_to(pin) for pin in overview.pins.profiles or ()),
            baseline=any(file.path.is_relative_to(pin) for pin in overview.pins.baseline or ()),
            modified=file.modified,
        )
        for file in overview.files
    ]


def _selection(overview: Overview, positions: Positions) -> SelectParams:
    """Only the keys that are set."""

    def uris(paths: Sequence[Path] | None) -> list[str] | UnsetType:
        return UNSET if paths is None else [positions.file_uri(path) for path in paths]

    return SelectParams(
        **overview.filters.mentioned(),
        profiles=uris(overview.pins.profiles),
        baseline=uris(overview.pins.baseline),
        work=overview.work.current or UNSET,
        baseline_work=overview.work.baseline or UNSET,
        hidden=overview.is_hidden or UNSET,
    )
