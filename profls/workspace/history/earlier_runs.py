"""Remembers runs, since profilers overwrite their files, and finds the last ones before the source changed."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from profls.errors import ProflsError
from profls.facts.earlier import MOST_RUNS_IN_A_BASELINE
from profls.placement.files.index import SourceIndex
from profls.system import cache
from profls.system.cancellation import check_cancelled
from profls.workspace.history.by_facts import baseline_by_facts
from profls.workspace.history.kept_run import KeptFile, KeptRun, describe_run
from profls.workspace.loading.loaded import Load, Loaded
from profls.workspace.recording import Recording

_MOST_RUNS = 100
_MOST_RUNS_EXAMINED = 3
"""A run whose source is uncertain must be loaded and placed to tell whether it is of other text."""
_MOST_DOCUMENTS_EXAMINED = 20


class History:
    """Any thread may use it."""

    def __init__(self, roots: Sequence[Path], load: Load) -> None:
        self.version = 0
        """Goes up whenever a baseline may have changed."""
        self._record = f"runs {roots[0] if roots else ''}"
        self._load = load
        self._lock = threading.Lock()
        self._runs = self._stored_runs()
        """The newest first. The list is replaced and never changed, so reading it needs no lock."""

    def remember(self, recording: Recording) -> None:
        """Keep a copy of the recording's files, if it is one whole run that was made here."""
        if len(recording.runs) > 1 or recording.is_committed or recording.profile.cut_short:
            return
        if any(_has_failed(file.path) for file in recording.files):
            return
        digests = {file.digest for file in recording.files}
        if any(digests <= run.digests for run in self._runs):
            return
        run = describe_run(recording)
        if run and all(cache.put_file(file.path, file.digest) for file in recording.files):
            self._add(run)

    def baseline(self, recording: Recording, sources: SourceIndex) -> Recording | None:
        """The last runs of the same program from before its source changed."""
        runs = self._runs
        if recording.recorded_facts:
            if found := baseline_by_facts(recording, self._load, lambda: sources):
                return found
            # The facts have ruled out every run that has some. For the others, it is left to likeness.
            runs = [run for run in runs if not run.has_facts]
        current = describe_run(recording) if runs else None
        if current is None:
            return None
        earlier = [run for run in runs if _is_earlier_run_of(run, current)]
        for index, run in enumerate(earlier):
            if not run.is_same_source(current):
                return self._recall(_with_its_repeats(run, earlier[index + 1 :]), sources)
            if not run.is_source_certain and index < _MOST_RUNS_EXAMINED:
                old = self._recall([run], sources)
                if old and _was_other_text(old, recording):
                    return old
        return None

    def notice_a_deleted_run(self) -> None:
        with self._lock:
            self.version += 1

    def _stored_runs(self) -> list[KeptRun]:
        return cache.get_record(self._record, list[KeptRun]) or []

    def _add(self, run: KeptRun) -> None:
        with self._lock:
            known = [*self._stored_runs(), *self._runs]  # another editor may have stored some
            # An entry with only some of these files is the same run, seen before all its workers had ended.
            others = {each.files: each for each in known if not each.digests <= run.digests}
            self._runs = sorted([run, *others.values()], key=lambda each: -each.modified)[:_MOST_RUNS]
            self.version += 1
            cache.put_record(self._record, self._runs)

    def _recall(self, runs: Sequence[KeptRun], sources: SourceIndex) -> Recording | None:
        loaded = []
        for run in runs:
            with suppress(ProflsError):  # its copy has left the cache
                loaded.append([self._recall_file(file) for file in run.files])
        try:
            return Recording(loaded, lambda: sources) if loaded else None
        except ProflsError:
            return None

    def _recall_file(self, file: KeptFile) -> Loaded:
        check_cancelled()
        copy = self._load(cache.blob_path(file.digest))
        if copy.digest != file.digest:
            raise ProflsError("the cache is damaged")
        path = Path(file.path.decode(errors="surrogateescape"))
        return Loaded(path, file.modified, copy.profile, known_digest=file.digest)


def _has_failed(path: Path) -> bool:
    """`profls record` marks the profile of a program that failed, in its name or by a file beside it."""
    return ".failed." in path.name or os.path.exists(f"{path}.failed")


def _is_earlier_run_of(run: KeptRun, current: KeptRun) -> bool:
    is_earlier = run.modified <= current.modified and run.digests.isdisjoint(current.digests)
    return is_earlier and run.is_same_program(current)


def _with_its_repeats(run: KeptRun, older: Sequence[KeptRun]) -> list[KeptRun]:
    """The run, and the older ones that are certainly of the same source."""
    if not run.is_source_certain:
        return [run]
    repeats = [each for each in older if each.is_same_source(run) and each.is_source_certain]
    return [run, *repeats][:MOST_RUNS_IN_A_BASELINE]


def _was_other_text(old: Recording, new: Recording) -> bool:
    in_new = set(new.placer.my_documents)
    in_both = [document for document in old.placer.my_documents if document in in_new]
    for document in in_both[:_MOST_DOCUMENTS_EXAMINED]:
        before = old.placer.placement(document)
        after = new.placer.placement(document)
        assert before and after
        if before.outline.text != after.outline.text:
            return True
        if before.misfits and not after.misfits:
            return True
    return False
