"""The source files of a workspace, and the dependencies that lie on this machine."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from profls.documents.text import read_text
from profls.placement.files.paths import DEPENDENCY_FOLDERS, RecordedPath

_MOST_NAMESAKES = 100


class SourceIndex:
    def __init__(
        self,
        roots: Sequence[Path],
        paths: Iterable[str],
        mappings: Mapping[str, Path],
        linked: Iterable[Path] = (),
    ) -> None:
        """`mappings` takes prefixes of recorded paths to folders here; `linked` are folders that links lead to."""
        self.roots, self.mappings, self._linked = tuple(roots), mappings, tuple(linked)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[str, dict[str, list[Path]]] = {}
        for path in paths:
            self._by_name[os.path.basename(path).casefold()].append(path)

    def __iter__(self) -> Iterator[Path]:
        return (Path(path) for paths in self._by_name.values() for path in paths)

    def named(self, name: str) -> list[Path]:
        """Whatever the case."""
        return [Path(path) for path in sorted(self._by_name.get(name.casefold(), ()))]

    def namesakes(self, parts: Sequence[str]) -> list[Path]:
        """The files of a path's name; only those in a folder of its folder's name, or at a root, if there are any."""
        name = parts[-1].casefold()
        if name not in self._by_folder:
            self._by_folder[name] = defaultdict(list)
            for path in self.named(name):
                self._by_folder[name]["" if path.parent in self.roots else path.parent.name.casefold()].append(path)
        by_folder = self._by_folder[name]
        if len(parts) > 1 and (closer := by_folder.get(parts[-2].casefold())):
            return [*closer, *by_folder.get("", ())]
        everywhere = [path for paths in by_folder.values() for path in paths]
        # Among hundreds, one would fit by chance.
        return everywhere if len(everywhere) <= _MOST_NAMESAKES else by_folder.get("", [])

    def relative(self, path: Path) -> tuple[str, ...] | None:
        """Its components below the innermost workspace folder that has it."""
        below = [path.relative_to(root).parts for root in (*self.roots, *self._linked) if path.is_relative_to(root)]
        return min(below, key=len, default=None)

    def is_mine(self, path: Path) -> bool:
        parts = self.relative(path)
        return parts is not None and DEPENDENCY_FOLDERS.isdisjoint(parts)

    @cached_property
    def go_modules(self) -> dict[tuple[str, ...], Path]:
        found = (
            (re.search(r'^module\s+"?([^\s"]+)', read_text(path) or "", re.M), path) for path in self.named("go.mod")
        )
        return {tuple(module[1].split("/")): path.parent for module, path in found if module}

    def dependencies(self, recorded: RecordedPath) -> Iterator[Path]:
        """Where a library's file from another machine would be on this one."""
        if recorded.in_library is None:
            return
        yield from (folder.joinpath(*recorded.in_library) for folder in self._library_folders)
        escaped = [re.sub("[A-Z]", lambda c: f"!{c[0].lower()}", part) for part in recorded.in_library[:-1]]
        modules = Path(os.environ.get("GOMODCACHE") or Path.home() / "go/pkg/mod")
        yield modules.joinpath(*escaped, recorded.in_library[-1])

    @cached_property
    def _library_folders(self) -> list[Path]:
        patterns = ("node_modules", "vendor", "*/lib/python*/site-packages", "*/Lib/site-packages")
        return [folder for root in self.roots for pattern in patterns for folder in root.glob(pattern)]
