"""Finds the earlier runs of a recorded command, and among them the ones from before the last edit.

Runs are found by their files of facts. `--output` overwrites a run, so the cache keeps a copy of each such run.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from profls.errors import ProflsError
from profls.facts.stored import RECORDINGS_FOLDER, SUFFIX, RunFacts, decode_facts, encode_facts, read_facts
from profls.system import cache
from profls.system.names import real_path

MOST_RUNS_IN_A_BASELINE = 5
"""A series with more runs is taken whole."""
_MOST_COPIES = 50


class EarlierRun(NamedTuple):
    path: Path
    """Where it was recorded to. That file may hold a later run by now."""
    facts: RunFacts


class _Copy(NamedTuple):
    path: bytes
    facts_blob: str


def keep_copy(profile: Path, facts: RunFacts) -> None:
    """For a run outside the usual folder, which could otherwise be neither found nor kept from the next one."""
    if cache.put_file(profile, facts.profile_sha1):
        copy = _Copy(os.fsencode(real_path(profile)), cache.put_blob(encode_facts(facts)))
        cache.put_record(_record_name(facts), [copy, *_copies(facts)][:_MOST_COPIES])


def runs_of_the_same_command(facts: RunFacts, folder: Path | None = None) -> list[EarlierRun]:
    """Those that succeeded and were not deleted, the newest first. `folder` is one more folder to look in."""
    folders = {Path(facts.folder, RECORDINGS_FOLDER), *([folder] if folder else [])}
    found = [*_runs_in_the_cache(facts), *(run for each in sorted(folders) for run in _runs_in(each))]
    alike = {
        run.facts.started: run
        for run in found
        if run.facts.is_same_command(facts) and not run.facts.has_failed and run.path.is_file()
    }
    return sorted(alike.values(), key=lambda run: -run.facts.started)


def runs_before_the_edit(facts: RunFacts, folder: Path) -> list[EarlierRun]:
    """The baseline of a run whose profile is in `folder`."""
    runs = runs_of_the_same_command(facts, folder)
    if facts.baseline_series:
        return [run for run in runs if run.facts.series == facts.baseline_series]
    earlier = [run for run in runs if run.facts.started < facts.started]
    of_other_source = [run for run in earlier if not run.facts.is_same_source(facts)]
    return _with_its_repeats(of_other_source[0], of_other_source) if of_other_source else []


def runs_since_the_edit(facts: RunFacts, folder: Path) -> list[EarlierRun]:
    """The runs that came just before this one, on the same source. With it, they are as many as a baseline has."""
    if facts.baseline_series:  # `compare` made both sides, in turns
        return []
    earlier = [run for run in runs_of_the_same_command(facts, folder) if run.facts.started < facts.started]
    return list(takewhile(lambda run: run.facts.is_same_source(facts), earlier))[: MOST_RUNS_IN_A_BASELINE - 1]


def _with_its_repeats(newest: EarlierRun, runs: Sequence[EarlierRun]) -> list[EarlierRun]:
    repeats = [run for run in runs if run.facts.is_same_source(newest.facts)]
    series = [run for run in repeats if newest.facts.series and run.facts.series == newest.facts.series]
    return series if len(series) >= MOST_RUNS_IN_A_BASELINE else repeats[:MOST_RUNS_IN_A_BASELINE]


def _runs_in(folder: Path) -> Iterator[EarlierRun]:
    for path in folder.glob(f"*{SUFFIX}"):
        profile = path.with_suffix("")
        with suppress(ProflsError):  # the damage is told when that profile is shown
            if facts := read_facts(profile):
                yield EarlierRun(real_path(profile), facts)


def _runs_in_the_cache(facts: RunFacts) -> Iterator[EarlierRun]:
    for copy in _copies(facts):
        with suppress(ProflsError):  # it has left the cache
            yield EarlierRun(Path(os.fsdecode(copy.path)), decode_facts(cache.get_blob(copy.facts_blob) or b""))


def _copies(facts: RunFacts) -> list[_Copy]:
    return cache.get_record(_record_name(facts), list[_Copy]) or []


def _record_name(facts: RunFacts) -> str:
    return f"recorded {facts.folder!r} {facts.command!r}"
