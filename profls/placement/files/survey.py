"""Compares all the paths of one recording with the workspace, for the rules that judge one path by the others."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from profls.documents.outline import Outline
from profls.languages import LANGUAGES, language_of
from profls.model.paths import shared_ending
from profls.placement.files.index import SourceIndex
from profls.placement.files.paths import RecordedPath, parse_path
from profls.placement.lines.anchors import anchor
from profls.placement.visits import Visit

# Each recorded file votes for the root that it implies, with one vote for each component that agrees.
# So a root is known from one file whose folder agrees too, or from two files at the top of the workspace.
_VOTES_FOR_KNOWN_ROOT = 2
_FILES_REMEMBERED = 128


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


class Survey:
    """It parses a file only when a rule asks how that file fits."""

    def __init__(
        self, files: SourceIndex, visits: Mapping[str, Sequence[Visit]], text: Callable[[Path], str | None]
    ) -> None:
        """`text` gives a file as near to the time of the recording as is known without asking git."""
        self.files = files
        self.text = text
        self.visits = lru_cache(_FILES_REMEMBERED)(visits.__getitem__)
        self._outline = lru_cache(_FILES_REMEMBERED)(lambda path: Outline(text(path) or "", language_of(path)))
        self._fits: dict[tuple[str, Path], TextFit] = {}
        self.paths = {recorded: path for recorded in visits if (path := parse_path(recorded))}
        """By recorded spelling. What is no file is left out."""
        self.namesakes = {recorded: self._namesakes_of(path) for recorded, path in self.paths.items()}
        """For each of those paths, with the namesakes whose folders agree best first."""
        self.known_roots = self._find_known_roots()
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

    def _namesakes_of(self, recorded: RecordedPath) -> list[Namesake]:
        folders = recorded.parts[:-1]
        name = recorded.parts[-1]
        source_names = [other for language in LANGUAGES for other in language.source_names(name)]
        found = {}
        for source_name in [name, *source_names]:
            parts = (*folders, source_name)
            for path in self.files.namesakes(parts):
                if namesake := self._compare(parts, path, recorded.ignores_case):
                    found[namesake.path] = namesake
        return sorted(found.values(), key=lambda namesake: (-namesake.depth, namesake.root is None))

    def _compare(self, parts: tuple[str, ...], path: Path, ignores_case: bool) -> Namesake | None:
        if ignores_case:
            depth = shared_ending([part.casefold() for part in parts], [part.casefold() for part in path.parts])
        else:
            depth = shared_ending(parts, path.parts)
        if not depth:
            return None
        depth_in_workspace = len(self.files.relative(path) or path.parts)
        if depth < depth_in_workspace:
            return Namesake(real_path(path), depth, root=None)
        return Namesake(real_path(path), depth_in_workspace, root=parts[:-depth_in_workspace])

    def _find_known_roots(self) -> set[tuple[str, ...]]:
        votes: Counter[tuple[str, ...]] = Counter()
        for recorded, namesakes in self.namesakes.items():
            if namesakes and self.paths[recorded].in_library is None and (root := namesakes[0].root):
                votes[root] += namesakes[0].depth
        return {root for root, count in votes.items() if count >= _VOTES_FOR_KNOWN_ROOT}


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))
