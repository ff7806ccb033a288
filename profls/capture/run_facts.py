"""Gathers the facts of a recorded run, which docs/facts.md describes."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from profls.capture import commands
from profls.capture.job import Job
from profls.capture.touched_files import own_files
from profls.facts.earlier import MOST_RUNS_IN_A_BASELINE, runs_of_the_same_command
from profls.facts.sources import describe_sources
from profls.facts.stored import VERSION, RunFacts
from profls.languages import SOURCE_SUFFIXES
from profls.system import cache, git


def facts_of_run(job: Job, command: Sequence[str], staged: Path, folder: Path, series: str | None) -> RunFacts:
    """Everything but the sources. The program ran in `folder`, and `staged` is its profile."""
    return RunFacts(
        version=VERSION,
        made_by="record",
        profile_sha1=cache.file_digest(staged),
        started=job.started,
        command=commands.without_environment_values(command),
        folder=str(folder),
        mode=job.mode,
        profiler=job.profiler,
        revision=git.commit_named(folder, "HEAD"),
        status=job.status,
        interrupted=job.was_interrupted or job.ended_early,
        elapsed_seconds=job.times.elapsed_seconds if job.times else None,
        cpu_seconds=job.times.cpu_seconds if job.times else None,
        gc_seconds=job.gc_seconds,
        notes=tuple(job.notes),
        benchmarks=tuple(job.benchmarks),
        series=series,
    )


def tracked_source(folder: Path) -> str | None:
    """An edit to a file that no sample names, such as one of constants, must still count as an edit."""
    top = git.top_folder(folder)
    return git.digest_of_tracked_files(top, SOURCE_SUFFIXES) if top else None


def with_sources(facts: RunFacts, local_files: Iterable[Path], profile_folder: Path, loaded_at: float) -> RunFacts:
    """Adds the user's own files among `local_files`, and the files that the command's newest runs list.

    The latter are needed because an edit may make a file so cheap that no sample names it.
    `loaded_at` is when the program started. A file that was saved later may not be what ran.
    """
    folder = Path(facts.folder)
    paths = own_files(local_files, git.top_folder(folder) or folder)
    for earlier in runs_of_the_same_command(facts, profile_folder)[:MOST_RUNS_IN_A_BASELINE]:
        paths.update(Path(os.path.normpath(folder / name)) for name in earlier.facts.sources)
    committed_hashes = git.hashes_at(folder, facts.revision) if facts.revision else set()
    return replace(facts, sources=describe_sources(paths, folder, committed_hashes, loaded_at))
