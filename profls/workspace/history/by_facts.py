"""The default baseline of a run that `record` made: the runs of the same command from before the last edit."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from profls.errors import ProflsError
from profls.facts.earlier import EarlierRun, runs_before_the_edit, runs_since_the_edit
from profls.placement.files.index import SourceIndex
from profls.system import cache
from profls.system.cancellation import check_cancelled
from profls.workspace.history.kept_run import is_too_large_to_compare
from profls.workspace.loading.loaded import Load, Loaded
from profls.workspace.recording import Recording


def baseline_by_facts(recording: Recording, load: Load, sources: Callable[[], SourceIndex]) -> Recording | None:
    newest = recording.newest_file
    if newest.facts is None or not recording.recorded_facts or is_too_large_to_compare(recording):
        return None
    runs = load_runs(runs_before_the_edit(newest.facts, newest.path.parent)[::-1], load)
    try:
        return Recording(runs, sources) if runs else None
    except ProflsError:  # they have no metric in common
        return None


def uncounted_repeats(recording: Recording, baseline: Recording | None) -> list[EarlierRun]:
    """The runs of the recording's command and source, from just before it, that are in neither of these."""
    newest = recording.newest_file
    if newest.facts is None or not recording.recorded_facts:
        return []
    counted = {file.digest for file in [*recording.files, *(baseline.files if baseline else ())]}
    repeats = runs_since_the_edit(newest.facts, newest.path.parent)
    return [run for run in repeats if run.facts.profile_sha1 not in counted]


def load_runs(runs: Sequence[EarlierRun], load: Load) -> list[list[Loaded]]:
    loaded = []
    for run in runs:
        check_cancelled()
        with suppress(ProflsError, OSError):  # it was overwritten, and its copy has left the cache
            loaded.append([_load(run, load)])
    return loaded


def _load(run: EarlierRun, load: Load) -> Loaded:
    digest = run.facts.profile_sha1
    is_in_place = cache.file_digest(run.path) == digest
    loaded = load(run.path if is_in_place else cache.blob_path(digest))
    if loaded.digest != digest:
        raise ProflsError("it is not the profile that its facts describe")
    ended = run.facts.started + (run.facts.elapsed_seconds or 0)
    return Loaded(run.path, ended, loaded.profile, known_digest=digest, facts=run.facts)
