"""Runs a command under the profiler that suits it, and keeps the profile with the facts of the run."""

import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from profls.capture import Tell, commands
from profls.capture.destination import NOT_WHERE_ASKED_STATUS, Destination, has_weight, read_whole_profile
from profls.capture.job import Job
from profls.capture.recorder import Recorder, RecorderUnavailable, recorder_named, recorders_for
from profls.capture.run_facts import facts_of_run, tracked_source, with_sources
from profls.capture.touched_files import local_files
from profls.errors import ProflsError
from profls.facts.earlier import keep_copy
from profls.facts.stored import RunFacts, path_of_facts
from profls.system.names import real_path

_SERIES_BYTES = 8


@dataclass(frozen=True, kw_only=True)
class RecordOutcome:
    status: int
    """The program's exit status, as a shell reports it. It is not 0 if `--output` could not be replaced."""
    path: Path | None
    """The profile, unless the program failed and left none."""
    interrupted: bool = False
    """Whether the user asked to stop, while the program ran or while its profile was saved."""
    facts: RunFacts | None = None
    """None if there is no profile, or if the facts could not be gathered."""
    local_files: frozenset[Path] = frozenset()
    """The real paths of all the files on this machine that frames with weight name, dependencies included."""


def new_series() -> str:
    return secrets.token_hex(_SERIES_BYTES)


def record_runs(
    command: Sequence[str], output: Path | None, profiler: str | None, tell: Tell, *, repeat: int = 1
) -> Iterator[RecordOutcome]:
    """Records the command `repeat` times, or until a run fails or is interrupted."""
    commands.check_runnable(command)
    series = new_series() if repeat > 1 else None
    for number in range(1, repeat + 1):
        destination = Destination(_numbered(output, number), commands.subject_of(command))
        if repeat > 1:
            tell(f"run {number} of {repeat}")
        outcome = record_run(command, destination, profiler, tell, series=series)
        yield outcome
        if outcome.status != 0 or outcome.interrupted:
            return


def record_run(
    command: Sequence[str],
    destination: Destination,
    profiler: str | None,
    tell: Tell,
    *,
    series: str | None = None,
    quiet: bool = False,
) -> RecordOutcome:
    """Records one run in the current folder. `quiet` leaves out what is run and written, but no warning."""
    commands.check_runnable(command)
    candidates = [recorder_named(profiler)] if profiler else recorders_for(command)
    folder = real_path(os.curdir)
    source_at_start = tracked_source(folder)
    with destination.stage() as stage, Job(stage, tell, quiet=quiet) as job:
        try:
            staged = _launch(job, list(command), candidates)
            profile = read_whole_profile(staged)
            if not has_weight(profile):
                raise ProflsError("the profile has no samples; the program ended too soon, or only waited")
        except ProflsError as error:
            if job.status == 0:
                raise
            # The program failed too, and its status matters more to the caller than ours.
            tell(f"{error} (exit status {job.status})")
            return RecordOutcome(status=job.status, path=None, interrupted=job.interruptions > 0)

        files: frozenset[Path] = frozenset()
        facts = None
        try:
            files = local_files(profile, folder, job.module_folders)
            facts = with_sources(facts_of_run(job, command, staged, folder, series), files, destination.folder)
            facts = replace(facts, tracked_source=source_at_start)
        except Exception as error:  # Whatever went wrong, the profile is worth more than its facts.
            tell(f"the facts of this run could not be gathered ({error}); the profile is kept without them")
        failed = job.status != 0 or job.was_interrupted or job.ended_early
        path = destination.publish(staged, tell, failed=failed, facts=facts)
        if facts and not os.path.isfile(path_of_facts(path)):
            tell(f"{path_of_facts(path)} could not be written; the profile is kept without its facts")
        if facts and destination.is_named_by_user:
            keep_copy(path, facts)

    if not quiet:
        tell(f"wrote {path}")
    if failed:
        tell(f"{_how_it_failed(job)}, so this run is marked as failed and will be no baseline")
    status = job.status or (NOT_WHERE_ASKED_STATUS if destination.was_diverted else 0)
    return RecordOutcome(status=status, path=path, interrupted=job.interruptions > 0, facts=facts, local_files=files)


def _how_it_failed(job: Job) -> str:
    if job.was_interrupted:
        return "the program was interrupted"
    if job.status != 0:
        return f"the program ended with status {job.status}"
    return "the profile lacks the end of the run"


def _launch(job: Job, command: list[str], candidates: list[Recorder]) -> Path:
    """Launches the command under the first of the recorders that is available."""
    recorder, *fallbacks = candidates
    for fallback in fallbacks:
        try:
            job.profiler = recorder.name
            return recorder.launch(job, command)
        except RecorderUnavailable as error:
            job.tell(str(error))
        if fallback.fallback_notice:
            job.tell(fallback.fallback_notice)
        recorder = fallback
    job.profiler = recorder.name
    return recorder.launch(job, command)


def _numbered(output: Path | None, number: int) -> Path | None:
    """The file of a series' run: x.json, then x-2.json, and so on."""
    if output is None or number == 1:
        return output
    return output.with_name(f"{output.stem}-{number}{output.suffix}")
