"""Compares all the paths of one recording with the workspace, for the rules that judge one path by the others."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from profls.documents.outline import Outline
from profls.languages import LANGUAGES, language_of
from profls.model.paths import shared_ending
from profls.placement.files.classes import DeclaredClasses
from profls.placement.files.index import SourceIndex
from profls.placement.files.packages import DeclaredPackages
from profls.placement.files.paths import RecordedPath, parse_path
from profls.placement.lines.anchors import anchor
from profls.placement.visits import Visit
from profls.system.names import RealPaths, composed, folded

# Each recorded file votes for the root that it implies, with one vote for each component that agrees.
# So a root is known from one file whose folder agrees too, or from two files at the top of the workspace.
_VOTES_FOR_KNOWN_ROOT = 2
_FILES_REMEMBERED = 128
_LEAST_TELLING_NAMES = 2


class Namesake(NamedTuple):
    """A file of the workspace that has a recorded path's name."""

    path: Path
    depth: int
    """How many trailing components of the two paths agree."""
    root: tuple[str, ...] | None
    """What the workspace folder was called, if the file's whole path in the workspace agrees."""


class TextFit(NamedTuple):
    """How the functions of a recorded file fit the text of a file here. The counts are those of `Anchors`."""

    known: int
    unknown: int
    fits: int
    misfits: int
    has_definitions: bool

    def is_beyond_chance(self, one_name_tells: bool) -> bool:
        """One common name, such as `main`, fits many a file by chance."""
        return self.known >= (1 if one_name_tells else _LEAST_TELLING_NAMES)


class Survey:
    """It parses a file only when a rule asks how that file fits."""

    def __init__(
        self, files: SourceIndex, visits: Mapping[str, Sequence[Visit]], text: Callable[[Path], str | None]
    ) -> None:
        """`text` gives a file as near to the time of the recording as is known without asking git."""
        self.files = files
        self.text = text
        self.packages = DeclaredPackages(files)
        self.classes = DeclaredClasses(files, text)
        self.visits = lru_cache(_FILES_REMEMBERED)(visits.__getitem__)
        self._outline = lru_cache(_FILES_REMEMBERED)(lambda path: Outline(text(path) or "", language_of(path)))
        self.real_path = cache(RealPaths().of_listed)
        """For a file of the workspace."""
        self._fits: dict[tuple[str, Path], TextFit] = {}
        self.paths = {recorded: path for recorded in visits if (path := parse_path(recorded))}
        """By recorded spelling. What is no file is left out."""
        self.namesakes = {recorded: self._namesakes_of(path) for recorded, path in self.paths.items()}
        """For each of those paths, with the namesakes whose folders agree best first."""
        self.by_root = self._group_by_root()
        """The recorded paths that end in the whole path of a file in the workspace, by what comes before that."""
        roots = {root for root, paths in self.by_root.items() if self._votes(paths) >= _VOTES_FOR_KNOWN_ROOT}
        self.foreign_roots = self._find_foreign_roots(roots)
        """The folders of other projects that merely have files with the same paths, such as `src/lib.rs`."""
        self.known_roots = roots - self.foreign_roots
        """What the workspace's folders were called on the machine that recorded."""

    def fit(self, recorded: str, path: Path) -> TextFit:
        if (recorded, path) not in self._fits:
            anchors = anchor(self.visits(recorded), self._outline(path))
            self._fits[recorded, path] = TextFit(
                known=anchors.known,
                unknown=anchors.unknown,
                fits=anchors.fits,
                misfits=anchors.misfits,
                has_definitions=bool(anchors.outline.definitions),
            )
        return self._fits[recorded, path]

    def defines(self, path: Path, visit: Visit) -> bool:
        """Whether the file has a definition for the recorded function."""
        return bool(anchor([visit], self._outline(path)).definitions)

    def has_closure_at(self, path: Path, line: int) -> bool:
        return any(each.is_closure and each.holds(line) for each in self._outline(path).definitions)

    def _namesakes_of(self, recorded: RecordedPath) -> list[Namesake]:
        folders = recorded.parts[:-1]
        name = recorded.parts[-1]
        source_names = [other for language in LANGUAGES for other in language.source_names(name)]
        # An installed copy keeps its whole path in the package.
        least_depth = len(recorded.in_library) if recorded.in_library else 1
        found = {}
        for source_name in [name, *source_names]:
            parts = (*folders, source_name)
            for path in self.files.namesakes(parts, least_depth):
                if namesake := self._compare(parts, path, recorded.ignores_case):
                    found[namesake.path] = namesake
        return sorted(found.values(), key=lambda namesake: (-namesake.depth, namesake.root is None))

    def _compare(self, parts: tuple[str, ...], path: Path, ignores_case: bool) -> Namesake | None:
        comparable = folded if ignores_case else composed
        depth = shared_ending([comparable(part) for part in parts], [comparable(part) for part in path.parts])
        if not depth:
            return None
        depth_in_workspace = len(self.files.relative(path) or path.parts)
        if depth < depth_in_workspace:
            return Namesake(self.real_path(path), depth, root=None)
        return Namesake(self.real_path(path), depth_in_workspace, root=parts[:-depth_in_workspace])

    def _group_by_root(self) -> dict[tuple[str, ...], list[str]]:
        by_root = defaultdict(list)
        for recorded, namesakes in self.namesakes.items():
            if namesakes and self.paths[recorded].in_library is None and (root := namesakes[0].root):
                by_root[root].append(recorded)
        return dict(by_root)

    def _votes(self, paths: list[str]) -> int:
        return sum(self.namesakes[recorded][0].depth for recorded in paths)

    def _find_foreign_roots(self, roots: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
        """Of several roots, those whose files here define none of the recorded names, while another's do."""
        if len(roots) <= 1:
            return set()
        refuted = {root for root in roots if self._is_refuted(self.by_root[root])}
        return refuted if refuted != roots else set()

    def _is_refuted(self, paths: list[str]) -> bool:
        if all(self._has_lines_only_astray(recorded) for recorded in paths):
            return True
        has_unknown_names = False
        for recorded in paths:
            fit = self.fit(recorded, self.namesakes[recorded][0].path)
            if fit.known and (fit.known > fit.unknown or fit.fits > fit.misfits):
                return False
            has_unknown_names |= fit.has_definitions and (fit.unknown > 0 or fit.misfits > 0)
        return has_unknown_names

    def _has_lines_only_astray(self, recorded: str) -> bool:
        """Every crate has a `src/lib.rs`, and a dependency's lines come under our names where we inlined them."""
        path = self.namesakes[recorded][0].path
        has_lines = any(line for visit in self.visits(recorded) for line in visit.lines.values())
        return has_lines and bool(self.packages.of_file(path)) and not self.fit(recorded, path).fits
