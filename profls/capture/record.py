"""Records a command or a running process with the profiler that suits it, and keeps the profile with its facts."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from profls.capture import Tell, commands
from profls.capture.destination import NOT_WHERE_ASKED_STATUS, Destination, has_weight, read_whole_profile
from profls.capture.job import Job
from profls.capture.modes import MODES, Mode
from profls.capture.recorder import (
    Recorder,
    RecorderDoesNotApply,
    RecorderUnavailable,
    recorder_named,
    recorders_for,
    recorders_for_process,
)
from profls.capture.run_facts import facts_of_run, tracked_source, with_sources
from profls.capture.time_notes import note_times
from profls.capture.touched_files import local_files
from profls.capture.touched_notebooks import notebooks_that_ran
from profls.errors import ProflsError
from profls.facts.earlier import keep_copy
from profls.facts.stored import RunFacts, path_of_facts
from profls.system.names import real_path
from profls.system.running import RunningProcess

LONGEST_ATTACHMENT_SECONDS = 3600
"""Without `--seconds`. If profls is killed, the profiler still lets go of the process after this long."""
_SERIES_BYTES = 8
_WHY_NO_SAMPLES: dict[Mode, str] = {
    "cpu": "the program ended too soon, or only waited; --mode wall shows waiting",
    "wall": "the program ended too soon",
    "memory": "the program allocated too little",
}


@dataclass(frozen=True, kw_only=True)
class Method:
    """How the user wants a program recorded."""

    mode: Mode = "cpu"
    profiler: str | None = None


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


@dataclass(frozen=True, kw_only=True)
class _Subject:
    """What is recorded."""

    command: Sequence[str]
    take_profile: Callable[[Job], Path]
    process: RunningProcess | None = None
    series: str | None = None


def new_series() -> str:
    return secrets.token_hex(_SERIES_BYTES)


def record_runs(
    command: Sequence[str], output: Path | None, method: Method, tell: Tell, *, repeat: int = 1
) -> Iterator[RecordOutcome]:
    """Records the command `repeat` times, or until a run fails or is interrupted."""
    commands.check_runnable(command)
    series = new_series() if repeat > 1 else None
    for number in range(1, repeat + 1):
        destination = Destination(_numbered(output, number), title_of(command, method.mode))
        if repeat > 1:
            tell(f"run {number} of {repeat}")
        outcome = record_run(command, destination, method, tell, series=series)
        yield outcome
        if outcome.status != 0 or outcome.interrupted:
            return


def record_run(
    command: Sequence[str],
    destination: Destination,
    method: Method,
    tell: Tell,
    *,
    series: str | None = None,
    quiet: bool = False,
) -> RecordOutcome:
    """Records one run in the current folder. `quiet` leaves out what is run and written, but no warning."""
    commands.check_runnable(command)
    suited = [recorder_named(method.profiler)] if method.profiler else recorders_for(command)
    able = [recorder for recorder in suited if method.mode in recorder.launch]
    if not able:
        offered = {mode for recorder in suited for mode in recorder.launch}
        raise _refusal(method, f"a {suited[0].language} program", offered)

    def launch(job: Job) -> Path:
        staged = _with_first_available(job, able, lambda recorder: recorder.launch[job.mode](job, list(command)))
        note_times(job, has_wall_mode=any("wall" in each.launch for each in recorders_for(command) + suited))
        return staged

    return _record(_Subject(command=command, take_profile=launch, series=series), destination, method, tell, quiet)


def record_process(
    process: RunningProcess, seconds: float | None, output: Path | None, method: Method, tell: Tell
) -> RecordOutcome:
    """Records a running process for some seconds, or until Ctrl-C, and leaves it running."""
    suited = [recorder_named(method.profiler)] if method.profiler else recorders_for_process(process)
    able = [recorder for recorder in suited if method.mode in recorder.attach]
    if not able:
        offered = {mode for recorder in suited for mode in recorder.attach}
        raise _refusal(method, f"a {suited[0].language} process that is already running", offered)

    def attach(job: Job) -> Path:
        how_long = f"for {seconds:g} s, or until Ctrl-C" if seconds else "until Ctrl-C"
        tell(f"recording process {process.pid} {how_long}; it keeps running afterwards")
        limit = seconds or LONGEST_ATTACHMENT_SECONDS
        try:
            staged = _with_first_available(job, able, lambda recorder: recorder.attach[job.mode](job, process, limit))
            note_times(job, has_wall_mode=any("wall" in recorder.attach for recorder in suited))
            return staged
        finally:
            # These are the profiler's. And Ctrl-C is how such a recording is meant to end, so it is no failure.
            job.status = 0
            job.was_interrupted = False

    command = process.command or [process.executable]
    destination = Destination(output, title_of(command, method.mode))
    return _record(_Subject(command=command, take_profile=attach, process=process), destination, method, tell, False)


def title_of(command: Sequence[str], mode: Mode) -> str:
    """What the profile is named after, such as `python-app` or `wall-python-app`."""
    subject = commands.subject_of(command)
    return subject if mode == "cpu" else f"{mode}-{subject}"


def _refusal(method: Method, what: str, offered: set[Mode]) -> ProflsError:
    who = method.profiler or "profls"
    others = " and ".join(f"--mode {mode}" for mode in MODES if mode in offered)
    if not others:
        return ProflsError(f"{who} cannot record {what}")
    return ProflsError(f"{who} has no --mode {method.mode} for {what}, only {others}")


def _record(subject: _Subject, destination: Destination, method: Method, tell: Tell, quiet: bool) -> RecordOutcome:
    process = subject.process
    folder = real_path(os.curdir)
    source_at_start = tracked_source(folder)
    with destination.stage() as stage, Job(stage, tell, method.mode, quiet=quiet) as job:
        try:
            staged = subject.take_profile(job)
            profile = read_whole_profile(staged)
            if not has_weight(profile):
                why = "the program failed early" if job.status else _WHY_NO_SAMPLES[job.mode]
                raise ProflsError(f"the profile has no samples; {why}")
        except ProflsError as error:
            if job.status == 0:
                raise
            # The program failed too, and its status matters more to the caller than ours.
            tell(f"{error} (exit status {job.status})")
            return RecordOutcome(status=job.status, path=None, interrupted=job.interruptions > 0)

        files: frozenset[Path] = frozenset()
        facts = None
        try:
            files = local_files(profile, process.folder if process else folder, job.module_folders)
            files |= job.source_files
            files |= notebooks_that_ran(profile, subject.command, process.folder if process else folder, job.started)
            facts = facts_of_run(job, subject.command, staged, folder, subject.series)
            facts = replace(facts, tracked_source=source_at_start)
            if process:
                facts = replace(facts, pid=process.pid, process_started=process.started)
            facts = with_sources(facts, files, destination.folder, facts.process_started or facts.started)
        except Exception as error:  # Whatever went wrong, the profile is worth more than its facts.
            facts = None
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


def _with_first_available(job: Job, candidates: list[Recorder], take_profile: Callable[[Recorder], Path]) -> Path:
    recorder, *fallbacks = candidates
    for fallback in fallbacks:
        try:
            job.profiler = recorder.name
            return take_profile(recorder)
        except RecorderDoesNotApply:
            pass
        except RecorderUnavailable as error:
            job.tell(str(error))
        if fallback.fallback_notice:
            job.tell(fallback.fallback_notice)
        recorder = fallback
    job.profiler = recorder.name
    return take_profile(recorder)


def _numbered(output: Path | None, number: int) -> Path | None:
    """The file of a series' run: x.json, then x-2.json, and so on."""
    if output is None or number == 1:
        return output
    return output.with_name(f"{output.stem}-{number}{output.suffix}")
