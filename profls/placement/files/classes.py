"""Finds the file of a JVM class by what the files declare. In Kotlin and Scala, a file's path does not tell."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from profls.languages import language_of
from profls.languages.java import JVM_SUFFIXES
from profls.placement.files.index import SourceIndex

# A package's files are in a folder of its last name, or else at the top of a tree of sources.
_TOPS_OF_SOURCES = ("kotlin", "java", "scala", "src")
_MOST_KOTLIN_FILES_READ = 2000
_TOO_MANY_KOTLIN_FILES = (
    f"the workspace has more than {_MOST_KOTLIN_FILES_READ:,} Kotlin files, "
    "so a class lacks its figures if its folder is not named after its package"
)
_PACKAGE = re.compile(r"^package +([\w.]+)", re.MULTILINE)
_TOP_LEVEL_CLASS = re.compile(
    r"^(?:(?:@[\w.:]+(?:\(.*?\))?|[a-z-]+) +)*(?:class|object|interface|trait|enum|record) +(?!class\b)(\w+)",
    re.MULTILINE,
)


class DeclaredClasses:
    """It reads the folders in which a wanted package could be, and only then other files."""

    def __init__(self, files: SourceIndex, text: Callable[[Path], str | None]) -> None:
        self._files = files
        self._text = text
        self._read_folders: set[str] = set()
        self._read_files: set[Path] = set()
        self._has_read_kotlin = False
        self.limits: list[str] = []
        self._declaring: dict[tuple[str, ...], list[Path]] = defaultdict(list)

    def files_of(self, qualified_class: Sequence[str]) -> list[Path]:
        """For a top-level class, given as the components of its package and then its name."""
        package = qualified_class[:-1]
        for folder in (*package[-1:], *_TOPS_OF_SOURCES, *(root.name for root in self._files.roots)):
            if folder not in self._read_folders:
                self._read_folders.add(folder)
                for path in self._sources_by_folder.get(folder, []):
                    self._read(path)
        if tuple(qualified_class) not in self._declaring and not self._has_read_kotlin:
            self._read_all_kotlin()
        return self._declaring.get(tuple(qualified_class), [])

    @property
    def has_searched(self) -> bool:
        return bool(self._read_folders)

    @cached_property
    def _sources_by_folder(self) -> dict[str, list[Path]]:
        by_folder = defaultdict(list)
        for path in self._files.with_suffixes(JVM_SUFFIXES):
            by_folder[path.parent.name.rpartition(".")[2]].append(path)  # A folder may be named `com.shop`.
        return by_folder

    def _read_all_kotlin(self) -> None:
        """Kotlin allows a file in any folder."""
        self._has_read_kotlin = True
        paths = list(self._files.with_suffixes((".kt",)))
        if len(paths) > _MOST_KOTLIN_FILES_READ:
            self.limits.append(_TOO_MANY_KOTLIN_FILES)
            return
        for path in paths:
            self._read(path)

    def _read(self, path: Path) -> None:
        if path in self._read_files:
            return
        self._read_files.add(path)
        text = self._text(path) or ""
        declaration = _PACKAGE.search(text)
        package = declaration[1].split(".") if declaration else []
        names = set(_TOP_LEVEL_CLASS.findall(text))
        language = language_of(path)
        if language and (of_file := language.class_of_file(path, text)):
            names.add(of_file)
        for name in names:
            self._declaring[*package, name].append(path)
