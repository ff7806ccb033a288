"""The workspace's folders: their settings, their files and their earlier runs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from profls.documents.identity import is_notebook
from profls.languages import SOURCE_SUFFIXES
from profls.placement.files.index import SourceIndex
from profls.system import programs
from profls.system.names import folded, real_path
from profls.system.stamps import Stamp, stamp_of
from profls.workspace.discovery.scanner import Scanner
from profls.workspace.discovery.skipping import may_be_profile
from profls.workspace.history.earlier_runs import History
from profls.workspace.loading.loaded import Loaded
from profls.workspace.read_settings import read_settings
from profls.workspace.recording import Recording
from profls.workspace.settings import FILE_NAME


@dataclass(frozen=True)
class SourceChanges:
    """Source files have come or gone."""

    stems: frozenset[str] = frozenset()
    """Their names up to the first dot, in lower case."""
    code: frozenset[str] = frozenset()
    """The paths of those in a language that profls knows."""
    has_notebook: bool = False
    is_everything: bool = False
    """The folders, or the settings that say what is in them, have changed."""

    def may_concern(self, recording: Recording) -> bool:
        return self.is_everything or recording.placer.depends_on(set(self.stems), self.code, self.has_notebook)


@dataclass(frozen=True)
class _Scope:
    """All that decides which files are seen, and which file a recorded path means."""

    roots: tuple[Path, ...]
    exclude: tuple[str, ...]
    paths: Mapping[str, str]


class Project:
    def __init__(
        self,
        roots: Sequence[Path],
        editor_settings: Mapping[str, Any],
        load: Callable[[Path, Sequence[Path]], Loaded],
        tell: Callable[[str], None],
    ) -> None:
        """`load` reads the kept copy of an earlier run. `tell` is given each problem with the settings, once."""
        self._load = load
        self._tell = tell
        self.settings_problems: list[str] = []
        self._scope: _Scope | None = None
        self._sources: SourceIndex | None = None
        self._has_rescanned = False
        self.configure(roots, editor_settings)

    def configure(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        self.roots = tuple(real_path(root) for root in roots)
        programs.distrust(self.roots)
        self._editor_settings = editor_settings
        self._settings_stamps = self._stamps_of_settings()
        problems: list[str] = []
        self.settings = read_settings(self.roots, editor_settings, problems)
        for problem in problems:
            if problem not in self.settings_problems:
                self._tell(problem)
        self.settings_problems = problems
        scope = _Scope(self.roots, self.settings.exclude, self.settings.paths)
        if scope != self._scope:
            self._scan(scope)

    def sources(self) -> SourceIndex:
        if self._sources is None:
            mappings = {prefix: Path(folder) for prefix, folder in self.settings.paths.items()}
            self._sources = SourceIndex(self.roots, self.scanner.files, mappings, self.scanner.linked)
        return self._sources

    def take_changes(self) -> SourceChanges | None:
        """Read the settings again if their file has changed, and say what happened to the source since last time."""
        if self._settings_stamps != self._stamps_of_settings():
            self.configure(self.roots, self._editor_settings)
        come_or_gone = self.scanner.take_changes()
        if come_or_gone:
            self._sources = None
        if self._has_rescanned:
            self._has_rescanned = False
            return SourceChanges(is_everything=True)
        names = {os.path.basename(path) for path in come_or_gone if not may_be_profile(path)}
        if not names:
            return None
        return SourceChanges(
            stems=frozenset(folded(name.split(".")[0]) for name in names),
            code=frozenset(path for path in come_or_gone if os.path.splitext(path)[1] in SOURCE_SUFFIXES),
            has_notebook=any(is_notebook(Path(name)) for name in names),
        )

    def _scan(self, scope: _Scope) -> None:
        self.scanner = Scanner(scope.roots, scope.exclude)
        self.history = History(scope.roots, lambda path: self._load(path, scope.roots))
        self._scope = scope
        self._sources = None
        self._has_rescanned = True

    def _stamps_of_settings(self) -> list[Stamp | None]:
        return [stamp_of(root / FILE_NAME) for root in self.roots]
