"""Remembers runs, since profilers overwrite their files, and finds the last ones before the source changed."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.stages import unfiltered
from profls.errors import ProflsError
from profls.placement.files.index import SourceIndex
from profls.placement.profiled_text import Seen
from profls.system import cache
from profls.workspace.loading.loaded import Load, Loaded
from profls.workspace.recording import Recording

_MOST_RUNS, _MOST_IN_BASELINE, _MOST_MEMORY = 100, 5, 32 << 20


class _File(NamedTuple):
    path: bytes
    modified: float
    digest: str


class _Run(msgspec.Struct, frozen=True):
    files: tuple[_File, ...]
    modified: float
    kind: str
    entries: frozenset[bytes]
    """The workspace files in which its stacks begin."""
    functions: frozenset[str]
    sources: dict[bytes, Seen]

    @property
    def digests(self) -> set[str]:
        return {file.digest for file in self.files}

    def is_same_program(self, other: "_Run") -> bool:
        shared = len(self.functions & other.functions) * 3 >= min(len(self.functions), len(other.functions))
        return self.kind == other.kind and bool(self.entries & other.entries) and shared

    def is_same_source(self, other: "_Run") -> bool:
        return all(seen.digest == other.sources.get(path, seen).digest for path, seen in self.sources.items())


class History:
    def __init__(self, roots: Sequence[Path], load: Load, sources: Callable[[], SourceIndex]) -> None:
        self._record, self._load, self._sources = f"runs {roots[0] if roots else ''}", load, sources
        self._runs = cache.get_record(self._record, list[_Run]) or []

    def remember(self, recording: Recording) -> None:
        digests = {file.digest for file in recording.files}
        is_whole = not recording.profile.cut_short and not any(_has_failed(file.path) for file in recording.files)
        is_own = len(recording.runs) == 1 and not recording.is_committed
        if not (is_whole and is_own) or any(digests <= run.digests for run in self._runs):
            return
        if (run := _describe(recording)) is None:
            return
        with suppress(OSError):
            if all(cache.put_file(file.path, file.digest) for file in recording.files):
                known = [
                    *(cache.get_record(self._record, list[_Run]) or []),
                    *self._runs,
                ]  # another editor's too
                others = {each.files: each for each in known if not each.digests <= digests}.values()
                self._runs = sorted([run, *others], key=lambda each: -each.modified)[:_MOST_RUNS]
                cache.put_record(self._record, self._runs)

    def baseline(self, recording: Recording) -> Recording | None:
        now = _describe(recording) if self._runs else None
        if now is None:
            return None
        earlier = [
            run
            for run in self._runs
            if run.modified <= now.modified and run.digests.isdisjoint(now.digests) and run.is_same_program(now)
        ]
        for number, run in enumerate(earlier):
            # A run first seen after its source was written may be of other text, and cannot be grouped with any.
            unsure = [path for path, seen in run.sources.items() if not seen.predates]
            if not run.is_same_source(now):
                alike = [each for each in earlier[number + 1 :] if each.is_same_source(run) and _is_sure(each)]
                return self._recall([run, *alike * (not unsure)][:_MOST_IN_BASELINE])
            if unsure and number < 3 and (old := self._recall([run])) and _was_other_text(old, recording):
                return old
        return None

    def _recall(self, runs: Sequence[_Run]) -> Recording | None:
        loaded = []
        for run in runs:
            with suppress(ProflsError):
                loaded.append([self._recall_file(file) for file in run.files])
        try:
            return Recording(loaded, self._sources) if loaded else None
        except ProflsError:
            return None

    def _recall_file(self, file: _File) -> Loaded:
        copy = self._load(cache.blob_path(file.digest))
        if copy.digest != file.digest:
            raise ProflsError("the cache is damaged")
        loaded = Loaded(Path(file.path.decode(errors="surrogateescape")), file.modified, copy.profile)
        vars(loaded)["digest"] = file.digest  # its path holds another run by now
        return loaded


def _has_failed(path: Path) -> bool:
    """`profls record` marks the profile of a program that failed, in its name or by a file beside it."""
    return ".failed." in path.name or os.path.exists(f"{path}.failed")


def _is_sure(run: _Run) -> bool:
    return all(seen.predates for seen in run.sources.values())


def _was_other_text(old: Recording, new: Recording) -> bool:
    for path in [path for path in old.placer.my_paths if path in new.placer.my_paths][:20]:
        before, after = old.placer.spots(path), new.placer.spots(path)
        assert before and after
        if before.anchors.outline.text != after.anchors.outline.text:
            return True
        if before.anchors.misfits and not after.anchors.misfits:
            return True
    return False


def _describe(recording: Recording) -> _Run | None:
    """None for a recording that has no part in comparisons: too large to keep, or not of this workspace."""
    placer, profile = recording.placer, recording.profile
    if not placer.my_paths or sum(file.memory for file in recording.files) > _MOST_MEMORY:
        return None
    aggregator, measure, functions = (
        unfiltered(profile),
        Measure(profile.default_metric),
        profile.frames.function,
    )
    totals = aggregator.totals(Keys(functions, len(profile.functions)), measure)
    is_hot = placer.mine & ~(np.abs(totals) < aggregator.whole(measure).base / 100)[functions]
    is_called = np.zeros(len(profile.functions), np.bool_)
    with suppress(ProflsError):
        calls = aggregator.calls([placer.mine], "callees")
        is_called[functions[calls.callees][functions[calls.callees] != functions[calls.callers]]] = True
    entries = np.unique(placer.path_keys[is_hot & ~is_called[functions]])
    if not len(entries):  # they all call each other
        entries = np.unique(placer.path_keys[is_hot])
    return _Run(
        tuple(_File(bytes(file.path), file.modified, file.digest) for file in recording.files),
        recording.modified,
        f"{profile.format.split('+')[0]} {profile.default_metric}",
        frozenset(bytes(placer.paths[key]) for key in entries),
        frozenset(profile.functions[index].name for index in np.unique(functions[is_hot])),
        {bytes(path): seen for path in placer.my_paths if (seen := placer.past.seen(path))},
    )
