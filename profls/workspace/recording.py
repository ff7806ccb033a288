"""What is shown as one: the files of a run, or the runs that the user merged."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from profls.analysis.merge import merge_parts, merge_runs
from profls.workspace.loading.loaded import Loaded

if TYPE_CHECKING:
    from profls.placement.files.index import SourceIndex
    from profls.placement.placer import Placer


class Recording:
    def __init__(
        self,
        runs: Sequence[Sequence[Loaded]],
        sources: Callable[[], "SourceIndex"],
        is_committed: bool = False,
        metric: str | None = None,
    ) -> None:
        self.runs, self.is_committed, self._sources = runs, is_committed, sources
        self.files = [file for run in runs for file in run]
        names = [str(run[0].path) for run in runs]
        names = [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
        parts = [merge_parts([file.profile for file in run]) for run in runs]
        self.profile = merge_runs(dict(zip(names, parts, strict=True)), metric)

    @property
    def name(self) -> str:
        files = sorted(self.files, key=lambda file: self.profile.metric() not in file.profile.metrics)
        names = list(dict.fromkeys(file.path.name for file in files))
        more = f" ({len(self.runs)} runs)" * (len(self.runs) > 1)
        return (" + ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more") + more

    @property
    def key(self) -> str:
        """Of its newest run, whose source stands for that of all."""
        newest = max(self.runs, key=lambda run: max(file.modified for file in run))
        return " ".join(sorted(file.digest for file in newest))

    @property
    def modified(self) -> float:
        return max(file.modified for file in self.files)

    @property
    def started(self) -> float:
        """In seconds since 1970: by its own word, else by its files."""

        def start(file: Loaded) -> float:
            span = file.profile.span
            if span and span.clock == "epoch" and span.start > 1e8:
                return span.start
            return file.modified - (span.end - span.start if span else 0)

        return max(min(map(start, run)) for run in self.runs)

    @cached_property
    def placer(self) -> "Placer":
        from profls.placement.placer import Placer
        from profls.placement.profiled_text import (
            ProfiledText,  # here, so that a plain table needs none of the source layer
        )

        committed = self.files[0].path if self.is_committed else None
        past = ProfiledText(self.key, self.started, self.modified, self.profile.revision, committed)
        return Placer(self.profile, self._sources(), past)
