"""The source files of a workspace, and the dependencies that lie on this machine."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from profls.documents.identity import DocumentId
from profls.documents.store import saved_text
from profls.languages import LANGUAGES
from profls.languages.language import ImportPaths
from profls.placement.files.paths import DEPENDENCY_FOLDERS
from profls.system.names import folded

# Among more files of one name than this, one would fit by chance.
_MOST_NAMESAKES = 100
# In the place of a folder's name, this stands for a top folder of the workspace.
_AT_ROOT = ""


class DeclaredModule(NamedTuple):
    name: tuple[str, ...]
    folder: Path


class SourceIndex:
    """Any thread may use it. Its caches only ever gain finished values."""

    def __init__(
        self,
        roots: Sequence[Path],
        paths: Iterable[str],
        mappings: Mapping[str, Path],
        linked: Iterable[Path] = (),
    ) -> None:
        """`mappings` takes prefixes of recorded paths to folders here. `linked` are folders that links lead to."""
        self.roots = tuple(roots)
        self.mappings = mappings
        self._linked = tuple(linked)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_name_and_folder: dict[str, dict[str, list[Path]]] = {}
        self._modules: dict[ImportPaths, list[DeclaredModule]] = {}
        for path in paths:
            self._by_name[folded(os.path.basename(path))].append(path)

    def __iter__(self) -> Iterator[Path]:
        return (Path(path) for paths in self._by_name.values() for path in paths)

    def named(self, name: str) -> list[Path]:
        """The files of this name, whatever its case and Unicode form."""
        return [Path(path) for path in sorted(self._by_name.get(folded(name), ()))]

    def with_suffixes(self, suffixes: tuple[str, ...]) -> Iterator[Path]:
        """The suffixes are in lower case, and match any."""
        return (Path(path) for name, paths in self._by_name.items() if name.endswith(suffixes) for path in paths)

    def namesakes(self, parts: Sequence[str]) -> list[Path]:
        """The files that a recorded path could mean, going by its name.

        If some of them are in a folder of the recorded folder's name, only those and the ones at a root are returned.
        """
        by_folder = self._by_folder(folded(parts[-1]))
        at_roots = by_folder.get(_AT_ROOT, [])
        if len(parts) > 1 and (in_same_folder := by_folder.get(folded(parts[-2]))):
            return [*in_same_folder, *at_roots]
        everywhere = [path for paths in by_folder.values() for path in paths]
        return everywhere if len(everywhere) <= _MOST_NAMESAKES else at_roots

    def _by_folder(self, name: str) -> dict[str, list[Path]]:
        if name not in self._by_name_and_folder:
            by_folder = defaultdict(list)
            for path in self.named(name):
                folder = _AT_ROOT if path.parent in self.roots else folded(path.parent.name)
                by_folder[folder].append(path)
            self._by_name_and_folder[name] = by_folder
        return self._by_name_and_folder[name]

    def relative(self, path: Path) -> tuple[str, ...] | None:
        """The path's components below the innermost workspace folder that has it."""
        below = [path.relative_to(root).parts for root in (*self.roots, *self._linked) if path.is_relative_to(root)]
        return min(below, key=len, default=None)

    def is_mine(self, path: Path) -> bool:
        """Whether the file is in the workspace, and is no dependency."""
        parts = self.relative(path)
        return parts is not None and DEPENDENCY_FOLDERS.isdisjoint(parts)

    def read_at_roots(self, name: str) -> list[str]:
        """The text of the file of this name in each top folder. It is empty where there is no such file."""
        return [saved_text(DocumentId(root / name)) or "" for root in self.roots]

    def modules(self, import_paths: ImportPaths) -> list[DeclaredModule]:
        """The modules that the workspace's manifests declare, those with the longest names first."""
        if import_paths not in self._modules:
            folders = {}
            for manifest in self.named(import_paths.manifest):
                text = saved_text(DocumentId(manifest)) or ""
                if declaration := re.search(import_paths.declaration, text, re.MULTILINE):
                    folders[tuple(declaration[1].split("/"))] = manifest.parent
            names = sorted(folders, key=len, reverse=True)
            self._modules[import_paths] = [DeclaredModule(name, folders[name]) for name in names]
        return self._modules[import_paths]

    def dependencies(self, in_library: Sequence[str]) -> Iterator[Path]:
        """The places on this machine where a library's file could be."""
        for folder in self._library_folders:
            yield folder.joinpath(*in_library)
        for language in LANGUAGES:
            if downloaded := language.downloaded_library(in_library):
                yield downloaded

    @cached_property
    def _library_folders(self) -> list[Path]:
        patterns = dict.fromkeys(pattern for language in LANGUAGES for pattern in language.library_globs)
        return [folder for root in self.roots for pattern in patterns for folder in root.glob(pattern)]
