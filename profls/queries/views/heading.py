"""Gathers the facts that stand above a reply's figures."""

from profls.analysis.compare import whole_change
from profls.analysis.sides import Role, Sides
from profls.formats.common.metrics import PARKED, WALL
from profls.model import GC_FRAME, Metric, Samples
from profls.queries.replies import Comparison, Heading, RecordingFacts, RunTimes
from profls.queries.selection import Selection
from profls.queries.views.measured import Measured
from profls.system.libraries import is_installed
from profls.workspace.recording import Recording

_NO_PARSER = (
    "the library tree-sitter is not installed, so functions get no lens, and lines stand as the profiler gave them, "
    "which may be off; to add it, install profls with its extra `glibc`"
)


def heading_of(
    recordings: dict[Role, Recording], sides: Sides, selection: Selection, measured: Measured | None
) -> Heading:
    recording = recordings[Role.CURRENT]
    metric = sides.current.metric
    with_metric = [file.profile for file in recording.files if metric in file.profile.metrics]
    return Heading(
        recording=facts_of(recording),
        metric=metric,
        whole=sides.current.whole,
        filters=selection.in_words,
        seconds=None if selection.time else _seconds_recorded(recording, metric),
        times_include_callees=recording.profile.traits.line_times_include_callees and metric.unit == "nanoseconds",
        without_stack=recording.profile.without_stack.get(metric.name, 0),
        caveats=list(dict.fromkeys([*_notes_of_run(recording), *(each.caveat for each in with_metric if each.caveat)])),
        times=_run_times(recording),
        has_stacks=isinstance(recording.profile.data, Samples),
        parked=_parked(recording) if metric == WALL else 0,
        comparison=_comparison(recordings, sides, selection, measured) if measured else None,
    )


def facts_of(recording: Recording) -> RecordingFacts:
    of_files = {warning for file in recording.files for warning in file.profile.warnings}
    file_warnings = [f"{file.path}: {warning}" for file in recording.files for warning in file.profile.warnings]
    file_warnings += [f"{recording.name}: {each}" for each in recording.profile.warnings if each not in of_files]
    file_warnings += [f"{recording.name}: {each}" for each in recording.limits_of_placing]
    warnings = [*recording.profile.warnings, *recording.limits_of_placing]
    if not is_installed("tree_sitter"):
        warnings.append(_NO_PARSER)
        file_warnings.append(_NO_PARSER)
    return RecordingFacts(
        name=recording.name,
        started=recording.started,
        warnings=warnings,
        file_warnings=file_warnings,
        has_lines=bool(recording.profile.frames.line.any()),
        lacks_files=recording.lacks_files,
    )


def _notes_of_run(recording: Recording) -> tuple[str, ...]:
    """The newest run speaks for its repeats."""
    facts = recording.newest_file.facts
    return facts.notes if facts else ()


def _run_times(recording: Recording) -> RunTimes | None:
    runs = recording.recorded_facts
    elapsed = _sum_if_known([run.elapsed_seconds for run in runs])
    if elapsed is None:
        return None
    return RunTimes(
        elapsed=elapsed,
        cpu=_sum_if_known([run.cpu_seconds for run in runs]),
        gc=_sum_if_known([run.gc_seconds for run in runs]),
        has_gc_frame=any(function.name == GC_FRAME for function in recording.profile.functions),
    )


def _sum_if_known(seconds: list[float | None]) -> float | None:
    known = [each for each in seconds if each is not None]
    return sum(known) if known and len(known) == len(seconds) else None


def _parked(recording: Recording) -> float:
    weights = recording.profile.data.weights
    return float(weights[PARKED.name].sum()) if PARKED.name in weights else 0


def _seconds_recorded(recording: Recording, metric: Metric) -> float | None:
    """Only the files that have this metric say for how long it was recorded. Several runs have no one length."""
    profiles = [file.profile for file in recording.files if metric.name in file.profile.data.weights]
    spans = [profile.span for profile in profiles if profile.span]
    if len(recording.runs) > 1 or not spans or len(spans) < len(profiles):
        return None
    seconds = max(span.end for span in spans) - min(span.start for span in spans)
    return seconds if seconds > 0 else None


def _comparison(
    recordings: dict[Role, Recording], sides: Sides, selection: Selection, measured: Measured
) -> Comparison | None:
    change = whole_change(sides, is_filtered=bool(selection.in_words))
    if sides.baseline is None or change is None:
        return None
    return Comparison(
        recording=facts_of(recordings[Role.BASELINE]),
        whole=sides.baseline.whole,
        change=change,
        scale=sides.scale,
        work=sides.work,
        is_exact=sides.current.is_exact and sides.baseline.is_exact,
        runs=sides.current.runs + sides.baseline.runs,
        clock=measured.clock,
        elapsed=measured.elapsed,
        by_benchmark=measured.by_benchmark,
        commands_differ=measured.commands_differ,
        lacking_facts=[
            file.path.name
            for recording in recordings.values()
            for file in recording.files
            if file.facts is None and file.is_named_by_profls
        ],
    )
