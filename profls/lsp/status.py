"""The answer to `profls/status`. It is made from the overview that was prepared with the context, so it never waits."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct, UnsetType

from profls.lsp.params import SelectParams
from profls.lsp.positions import Positions
from profls.present import changes, json_replies, summaries
from profls.present.choices import PartKind, SelectionPart, metric_in_words, selection_parts
from profls.present.json_types import MetricJson, WholeJson
from profls.present.numbers import counted
from profls.queries.overview import Info, Overview


class ProfileStatusJson(Struct, kw_only=True):
    uri: str
    format: str | None
    active: bool
    error: str | None
    pinned: bool
    baseline: bool
    shown: bool
    automatic_baseline: bool
    modified: float


class RecordingJson(Struct, kw_only=True):
    name: str
    recorded: float
    summary: str
    first_file: str
    other_files: str | None
    measures: str
    has_times: bool
    pinned: bool


class BaselineJson(Struct, kw_only=True):
    name: str
    summary: str
    brief: str
    whole: WholeJson
    automatic: bool


class SelectionPartJson(Struct, kw_only=True):
    key: str
    kind: PartKind
    title: str
    text: str
    note: str
    applies: bool
    removal: SelectParams


class NewerProfileJson(Struct, kw_only=True):
    uri: str
    name: str
    modified: float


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
    parts: list[SelectionPartJson]
    newer: NewerProfileJson | None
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
        parts=[_part(part) for part in selection_parts(overview.choices)],
        newer=_newer(overview, positions),
        problem=None if is_loading and overview.active is None else _problem(overview),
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
        name=recording.name,
        recorded=recording.started,
        summary=summaries.summary(heading),
        first_file=overview.active.files[0].name,
        other_files=_other_files(overview.active),
        measures=metric_in_words(heading.metric.name),
        has_times=overview.active.has_times,
        pinned=overview.choices.is_active_pinned,
    )
    if comparison := heading.comparison:
        status.baseline = BaselineJson(
            name=comparison.recording.name,
            summary=changes.whole_change(heading, comparison),
            brief=changes.brief_whole_change(heading, comparison),
            whole=json_replies.whole_json(comparison.change),
            automatic=overview.choices.automatic_baseline is not None,
        )
    return status


def _other_files(active: Info) -> str | None:
    """The words that follow the name of the first."""
    if active.heading.recording.lacks_files:
        return "(part of its run)" if len(active.files) == 1 else f"and {len(active.files) - 1} more (part of the run)"
    if active.runs > 1:
        return f"merged with {counted(active.runs - 1, 'more run')}"
    return f"and {counted(len(active.files) - 1, 'more file')}" if len(active.files) > 1 else None


def _part(part: SelectionPart) -> SelectionPartJson:
    return SelectionPartJson(
        key=part.key,
        kind=part.kind,
        title=part.title,
        text=part.text,
        note=part.note,
        applies=part.applies,
        removal=msgspec.convert(part.removal, SelectParams),
    )


def _newer(overview: Overview, positions: Positions) -> NewerProfileJson | None:
    newer = overview.passed_over
    if newer is None or newer.why != "pin":
        return None
    return NewerProfileJson(uri=positions.file_uri(newer.path), name=newer.name, modified=newer.modified)


def _problem(overview: Overview) -> str | None:
    """A status bar is short, and a file's folder would crowd out the cause."""
    problem = overview.problem
    for path in [*(file.path for file in overview.files), *(overview.pins.profiles or ())]:
        if problem and problem.startswith(f"{path}:"):
            return problem.removeprefix(f"{path.parent}{os.sep}")
    return problem


def _profiles(overview: Overview, positions: Positions) -> list[ProfileStatusJson]:
    return [
        ProfileStatusJson(
            uri=positions.file_uri(file.path),
            format=file.format,
            active=file.is_active,
            error=file.error,
            pinned=any(file.path.is_relative_to(pin) for pin in overview.pins.profiles or ()),
            baseline=any(file.path.is_relative_to(pin) for pin in overview.pins.baseline or ()),
            shown=file.is_shown,
            automatic_baseline=file.path in overview.choices.automatic_baseline_files and not file.is_shown,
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
