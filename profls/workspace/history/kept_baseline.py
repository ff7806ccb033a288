"""A baseline that the user chose, kept so that the next server compares with the same content."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from profls.errors import ProflsError
from profls.facts.stored import RunFacts
from profls.placement.files.index import SourceIndex
from profls.system import cache
from profls.system.cancellation import check_cancelled
from profls.workspace.loading.loaded import Load, Loaded
from profls.workspace.recording import Recording
from profls.workspace.territory import territory_of


class KeptProfile(Struct, frozen=True):
    path: Path
    modified: float
    digest: str
    facts: RunFacts | None


class KeptBaseline(Struct, frozen=True):
    runs: Sequence[Sequence[KeptProfile]]
    is_committed: bool

    @staticmethod
    def of(recording: Recording) -> "KeptBaseline":
        runs = [
            [KeptProfile(file.path, file.modified, file.digest, file.facts) for file in run] for run in recording.runs
        ]
        return KeptBaseline(runs, recording.is_committed)

    def copy_files(self) -> None:
        """A file that is too large for the cache can still be recalled, for as long as it is not overwritten."""
        for run in self.runs:
            for file in run:
                cache.put_file(file.path, file.digest)

    def recall(self, load: Load, sources: SourceIndex) -> Recording:
        """Raises ProflsError unless the content of every file is still to be had."""
        runs = [[_recall_file(file, load) for file in run] for run in self.runs]
        recording = Recording(runs, lambda: sources, self.is_committed)
        territory_of(recording)  # so that choosing what to compare it with does not wait for it
        return recording


def _recall_file(file: KeptProfile, load: Load) -> Loaded:
    check_cancelled()
    for place in (file.path, cache.blob_path(file.digest)):
        with suppress(OSError):
            if cache.file_digest(place) == file.digest and (loaded := load(place)).digest == file.digest:
                return replace(
                    loaded, path=file.path, modified=file.modified, known_digest=file.digest, facts=file.facts
                )
    raise ProflsError(f"{file.path.name} has been changed or deleted, and the cache has no copy of it")
