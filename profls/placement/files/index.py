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
# So many can each be compared with a recorded path, although the folders of some agree better.
_FEW_NAMESAKES = 16


class DeclaredModule(NamedTuple):
    name: tuple[str, ...]
    folder: Path


class _Top(NamedTuple):
    """A folder of the workspace, or one that a link leads to."""

    prefix: str
    depth: int


class _Namesakes:
    """The files whose paths end in the same `depth` components, whatever their case."""

    def __init__(self, in_workspace: dict[Path, tuple[str, ...]], depth: int) -> None:
        """`in_workspace` has the components of each path below its workspace folder."""
        self.paths = list(in_workspace)
        self.at_roots = [path for path, parts in in_workspace.items() if len(parts) <= depth]
        """Those that have no further folder in the workspace."""
        self._in_workspace = in_workspace
        self.depth = depth

    @cached_property
    def by_folder(self) -> dict[str, "_Namesakes"]:
        """The others, by their next folder up."""
        groups: dict[str, dict[Path, tuple[str, ...]]] = defaultdict(dict)
        for path, parts in self._in_workspace.items():
            if len(parts) > self.depth:
                groups[folded(parts[-self.depth - 1])][path] = parts
        return {folder: _Namesakes(group, self.depth + 1) for folder, group in groups.items()}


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
        tops = [_Top(os.path.normcase(os.path.join(top, "")), len(top.parts)) for top in (*self.roots, *linked)]
        self._tops = sorted(tops, key=lambda top: top.depth, reverse=True)
        self._first_by_name: dict[str, str] = {}
        self._others_by_name: dict[str, list[str]] = defaultdict(list)
        """Most names have one file, and a list for each would double the time and memory that the index takes."""
        self._namesakes: dict[str, _Namesakes] = {}
        self._modules: dict[ImportPaths, list[DeclaredModule]] = {}
        for path in paths:
            name = folded(path.rpartition(os.sep)[2])
            if name in self._first_by_name:
                self._others_by_name[name].append(path)
            else:
                self._first_by_name[name] = path

    def named(self, name: str) -> list[Path]:
        """The files of this name, whatever its case and Unicode form."""
        return [Path(path) for path in sorted(self._spelled(folded(name)))]

    def with_suffixes(self, suffixes: tuple[str, ...]) -> Iterator[Path]:
        """The suffixes are in lower case, and match any."""
        return map(Path, self.spelled_with_suffixes(suffixes))

    def spelled_with_suffixes(self, suffixes: tuple[str, ...]) -> list[str]:
        """As `with_suffixes`, for a caller that cannot afford a `Path` for each file."""
        firsts = [path for name, path in self._first_by_name.items() if name.endswith(suffixes)]
        others = [path for name, paths in self._others_by_name.items() if name.endswith(suffixes) for path in paths]
        return firsts + others

    def is_too_common(self, name: str) -> bool:
        """Whether a recorded path of this name needs a folder that agrees too."""
        return 1 + len(self._others_by_name.get(folded(name), ())) > _MOST_NAMESAKES

    def namesakes(self, parts: Sequence[str], least_depth: int = 1) -> list[Path]:
        """The files that a recorded path could mean, going by its name.

        If some of them are in a folder of the recorded folder's name, only those and the ones at a root are returned.
        While many are left, the next folder up narrows them in the same way. If many are left in the end, and
        fewer than `least_depth` components agree, only those are returned whose whole path in the workspace agrees.
        """
        name = folded(parts[-1])
        if name not in self._namesakes:
            in_workspace = {path: self.relative(path) or path.parts for path in self.named(name)}
            self._namesakes[name] = _Namesakes(in_workspace, depth=1)
        every = self._namesakes[name]
        narrowed = every
        at_roots: list[Path] = []
        for folder in reversed(parts[:-1]):
            in_same_folder = narrowed.by_folder.get(folded(folder))
            if in_same_folder is None:
                break
            at_roots = narrowed.at_roots + at_roots
            narrowed = in_same_folder
            if len(narrowed.paths) <= _FEW_NAMESAKES:
                break
        is_too_shallow = narrowed.depth < least_depth and len(narrowed.paths) > _FEW_NAMESAKES
        if is_too_shallow or (narrowed is every and self.is_too_common(name)):
            return narrowed.at_roots + at_roots
        return narrowed.paths + at_roots

    def relative(self, path: Path) -> tuple[str, ...] | None:
        """The path's components below the innermost workspace folder that has it."""
        spelled = os.path.normcase(os.path.join(path, ""))
        for top in self._tops:
            if spelled.startswith(top.prefix):
                return path.parts[top.depth :]
        return None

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

    def _spelled(self, folded_name: str) -> list[str]:
        first = self._first_by_name.get(folded_name)
        return [first, *self._others_by_name.get(folded_name, ())] if first else []

    @cached_property
    def _library_folders(self) -> list[Path]:
        patterns = dict.fromkeys(pattern for language in LANGUAGES for pattern in language.library_globs)
        return [folder for root in self.roots for pattern in patterns for folder in root.glob(pattern)]
