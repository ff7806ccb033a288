"""Finds where a file went that has been renamed or moved since it was recorded."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rapidfuzz.distance import Indel

from profls.documents.identity import DocumentId
from profls.documents.store import saved_text
from profls.languages import LANGUAGES, suffixes_like
from profls.placement.files.evidence import PathEvidence
from profls.placement.files.resolution import Resolution
from profls.placement.files.survey import Survey
from profls.placement.profiled_text import ProfiledText
from profls.system import git
from profls.system.files import last_changed_or_renamed
from profls.system.names import real_path

# A profile of another project can lack any number of files, and each may cost a call to git.
_MOST_FILES_SOUGHT = 200
_MOST_CHARACTERS_SEARCHED = 64 << 20
_TOO_MANY_TO_SEEK = (
    f"of the recorded files that are missing, only {_MOST_FILES_SOUGHT} were looked for under other names, "
    "so a file that was moved may lack its figures"
)
_TOO_MUCH_TO_SEARCH = (
    "the recorded files that are missing were not looked for under other names, as more than "
    f"{_MOST_CHARACTERS_SEARCHED >> 20} MiB of source is newer than the recording; a moved file lacks its figures"
)
# A file is the old one if this share of their lines is the same, and no other file comes close to it.
_LEAST_LIKENESS = 0.6
_LEAD_OVER_NEXT = 0.1


@dataclass(frozen=True)
class _GoneFile:
    evidence: PathEvidence
    path: Path
    """Where it was in the workspace."""
    texts: list[str]
    """What it may have held when it ran, the likeliest first."""

    @property
    def marks(self) -> set[str]:
        """What to look for in other files: its lines, or else the names of its functions."""
        if self.texts:
            return set(_stripped_lines(self.texts[0]))
        return _names_in(self.evidence)


class MovedFiles:
    """For the recorded paths that have no file."""

    def __init__(self, survey: Survey, profiled_text: ProfiledText) -> None:
        self._survey = survey
        self._profiled_text = profiled_text
        self.has_searched = False
        self.limits: list[str] = []

    def find(self, missing: Sequence[PathEvidence], taken: Collection[Path]) -> dict[str, Resolution]:
        """By recorded path, for those that were found. `taken` are the files that other recorded paths mean."""
        places = {evidence.recorded: self._former_places(evidence, taken) for evidence in missing}
        sought = [evidence for evidence in missing if places[evidence.recorded]]
        if not sought:
            return {}
        self.has_searched = True
        arrivals = _texts_of(self._arrivals([places[evidence.recorded][0] for evidence in sought], taken))
        if arrivals is None:
            self.limits.append(_TOO_MUCH_TO_SEARCH)
            return {}
        if arrivals and len(sought) > _MOST_FILES_SOUGHT:
            self.limits.append(_TOO_MANY_TO_SEEK)
        # Git is asked only about files whose functions, if they have any, are named in some file that has arrived.
        words = {word for text in arrivals.values() for word in re.findall(r"\w+", text)}
        gone = [
            self._gone_file(evidence, places[evidence.recorded])
            for evidence in sought[:_MOST_FILES_SOUGHT]
            if arrivals and (not _names_in(evidence) or _names_in(evidence) & words)
        ]
        found = {}
        for file, alike in zip(gone, _files_with_marks(gone, arrivals), strict=True):
            new = [path for path in alike if self._is_new(path, file.path)]
            resolution = _moved_with_its_text(file, new) if file.texts else _moved_with_its_functions(file, new)
            if resolution:
                found[file.evidence.recorded] = resolution
        return found

    def _former_places(self, evidence: PathEvidence, taken: Collection[Path]) -> list[Path]:
        """Where in the workspace the recorded file may have been, the likeliest first. Nothing is there now."""
        if evidence.in_library is not None or not evidence.path.parts:
            return []
        files = self._survey.files
        parts = evidence.path.parts
        if evidence.local and files.is_mine(evidence.local):
            return [evidence.local]
        if evidence.in_modules:
            return evidence.in_modules[:1]
        if source_names := [name for language in LANGUAGES for name in language.source_names(parts[-1])]:
            # A class tells only the end of its file's path, so the rest must come from a file that was there.
            ends = [(*parts[:-1], name) for name in source_names]
            return [path for path in self._gone_since if path.parts[-len(parts) :] in ends]
        roots = self._survey.known_roots or self._survey.by_root.keys()
        if not evidence.path.absolute:
            endings = [parts]
        elif taken and roots:
            endings = [parts[len(root) :] for root in roots if parts[: len(root)] == root]
        else:  # The other recorded files have moved too, or their paths are relative, so any ending could be the path.
            endings = [parts[start:] for start in range(len(parts))]
        places = [root.joinpath(*ending) for ending in endings if ending for root in files.roots]
        return [place for place in places if place.suffix and not os.path.lexists(place)]

    @cached_property
    def _gone_since(self) -> list[Path]:
        """The files that were seen with the recording, or that git had at that time, and that are there no more."""
        paths = self._profiled_text.seen_paths()
        for root in self._survey.files.roots:
            paths += git.deleted_since(root, self._profiled_text.recorded_at)
        return [path for path in dict.fromkeys(paths) if not os.path.lexists(path)]

    def _gone_file(self, evidence: PathEvidence, places: list[Path]) -> _GoneFile:
        for place in places:
            if texts := self._profiled_text.texts_of_gone_file(DocumentId(place)):
                return _GoneFile(evidence, place, texts)
        return _GoneFile(evidence, places[0], texts=[])

    def _arrivals(self, former: list[Path], taken: Collection[Path]) -> list[Path]:
        """The files of the same languages that may have come to their place since the recording."""
        suffixes = tuple({suffix for path in former for suffix in suffixes_like(path)})
        names = {path.name for path in former}
        since = min(self._profiled_text.last_known_at(DocumentId(path)) for path in former)
        return [
            real_path(path)
            for path in self._survey.files.with_suffixes(suffixes)
            if path not in taken and (path.name in names or _last_changed(path) >= since)
        ]

    def _is_new(self, path: Path, former: Path) -> bool:
        """A look-alike that was there beside the old file is not that file."""
        if path.suffix.lower() not in suffixes_like(former):
            return False
        # Moving a folder leaves the times of its files as they are.
        moved_along = [path, *(folder for folder in path.parents if not former.is_relative_to(folder))]
        if max(map(_last_changed, moved_along)) < self._profiled_text.last_known_at(DocumentId(former)):
            return False
        commit = git.last_commit_with(former) or git.commit_before(path.parent, self._profiled_text.recorded_at)
        return commit is None or git.text_at(path, commit) is None


def _names_in(evidence: PathEvidence) -> set[str]:
    names = (visit.name for visit in evidence.visits)
    return {name.simple for name in names if name.kind == "named" and name.simple.isidentifier()}


def _texts_of(paths: list[Path]) -> dict[Path, str] | None:
    """None if they are too many, because the files that were left out might hold a better match."""
    texts = {}
    characters = 0
    for path in paths:
        texts[path] = saved_text(DocumentId(path)) or ""
        characters += len(texts[path])
        if characters > _MOST_CHARACTERS_SEARCHED:
            return None
    return texts


def _files_with_marks(gone: list[_GoneFile], texts: dict[Path, str]) -> list[list[Path]]:
    """For each gone file, the files that have at least half of its marks."""
    marks = [file.marks for file in gone]
    seekers = defaultdict(list)
    for index, own in enumerate(marks):
        for mark in own:
            seekers[mark].append(index)
    found: list[list[Path]] = [[] for _ in gone]
    for path, text in texts.items() if gone else ():
        present = seekers.keys() & {*_stripped_lines(text), *re.findall(r"\w+", text)}
        for index, count in Counter(index for mark in present for index in seekers[mark]).items():
            if 2 * count >= len(marks[index]):
                found[index].append(path)
    return found


def _moved_with_its_text(file: _GoneFile, paths: list[Path]) -> Resolution | None:
    old = _stripped_lines(file.texts[0])
    likeness = {
        path: Indel.normalized_similarity(old, _stripped_lines(saved_text(DocumentId(path)) or "")) for path in paths
    }
    best = max(likeness.values(), default=0)
    if best < _LEAST_LIKENESS:
        return None
    return _one_of([path for path in paths if likeness[path] > best - _LEAD_OVER_NEXT], file)


def _moved_with_its_functions(file: _GoneFile, paths: list[Path]) -> Resolution | None:
    """The old text is not known, so the new one must fit without fault, and that must be more than chance."""
    visits = file.evidence.visits
    has_start = any(visit.start for visit in visits)
    has_several_lines = any(len(set(visit.lines.values())) > 1 for visit in visits)
    fitting = []
    for path in paths:
        fit = file.evidence.fit(path)
        one_name_tells = has_start or (has_several_lines and path.name == file.path.name)
        if fit.is_beyond_chance(one_name_tells) and fit.fits and not fit.misfits and not fit.unknown:
            fitting.append(path)
    return _one_of(fitting, file) if fitting else None


def _one_of(paths: list[Path], file: _GoneFile) -> Resolution:
    """Between equals, one that has kept the file's name is taken."""
    paths = [path for path in paths if path.name == file.path.name] or paths
    if len(paths) > 1:
        return Resolution(reason="ambiguous", candidates=tuple(sorted(paths)))
    return Resolution(paths[0], earlier_texts=tuple(file.texts), ran_here=file.evidence.local == file.path)


def _stripped_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _last_changed(path: Path) -> float:
    try:
        return last_changed_or_renamed(path)
    except OSError:
        return 0
