"""Runs a command under the profiler that suits it, and keeps the profile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.capture import Tell, commands
from profls.capture.destination import Destination, has_samples
from profls.capture.job import Job
from profls.capture.recorder import Recorder, RecorderUnavailable, recorder_named, recorders_for
from profls.errors import ProflsError


@dataclass(frozen=True)
class RecordOutcome:
    status: int
    """The program's exit status, as a shell reports it."""
    path: Path | None
    """The profile, unless the program failed and left none."""


def record(command: Sequence[str], output: Path | None, profiler: str | None, tell: Tell) -> RecordOutcome:
    commands.check_runnable(command)
    destination = Destination(output, commands.subject_of(command))
    candidates = [recorder_named(profiler)] if profiler else recorders_for(command)
    return _run_job(destination, tell, lambda job: _launch(job, list(command), candidates))


def _launch(job: Job, command: list[str], candidates: list[Recorder]) -> Path:
    """Launches the command under the first of the recorders that is available."""
    recorder, *fallbacks = candidates
    for fallback in fallbacks:
        try:
            return recorder.launch(job, command)
        except RecorderUnavailable as error:
            job.tell(str(error))
        if fallback.fallback_notice:
            job.tell(fallback.fallback_notice)
        recorder = fallback
    return recorder.launch(job, command)


def _run_job(destination: Destination, tell: Tell, make_profile: Callable[[Job], Path]) -> RecordOutcome:
    """Gives `make_profile` a job to work in, checks the profile that it returns, and publishes it."""
    with destination.stage() as stage, Job(stage, tell) as job:
        try:
            staged = make_profile(job)
            if not has_samples(staged):
                raise ProflsError("the profile has no samples; the program ended too soon, or only waited")
        except ProflsError as error:
            if job.status == 0:
                raise
            # The program failed too, and its status matters more to the caller than ours.
            tell(f"{error} (exit status {job.status})")
            return RecordOutcome(job.status, None)
        failed = job.status != 0 or job.was_interrupted
        path = destination.publish(staged, failed=failed)
    tell(f"wrote {path}")
    if failed:
        how = "was interrupted" if job.was_interrupted else f"ended with status {job.status}"
        tell(f"the program {how}, so this run is marked as failed and will be no baseline")
    return RecordOutcome(job.status, path)
