"""Decides which file here a recorded path means. Where it cannot be sure, it says why and picks none."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Indel

from profls.documents.outline import Outline
from profls.documents.text import read_text
from profls.languages import language_of
from profls.model.paths import shared_ending
from profls.placement.files.index import SourceIndex
from profls.placement.files.paths import RecordedPath, parse_path
from profls.placement.lines.anchors import Anchors, anchor
from profls.placement.places import Reason as Reason
from profls.placement.visits import Visit


@dataclass(frozen=True)
class Resolution:
    path: Path | None = None
    original: Path | None = None
    """The file that ran, where that is on this machine and `path` is the workspace's copy of it."""
    reason: Reason | None = None
    candidates: tuple[Path, ...] = ()
    ran_here: bool = False


class _Match(NamedTuple):
    path: Path
    depth: int
    """How many trailing components agree."""
    root: tuple[str, ...] | None
    """What the workspace folder was called, if the file's whole path in the workspace agrees."""


class Resolver:
    def __init__(
        self, files: SourceIndex, visits: Mapping[str, Sequence[Visit]], text: Callable[[Path], str | None]
    ) -> None:
        """`text` gives a file as near to the time of the recording as is known without asking git."""
        self._files, self._visits, self._text = files, lru_cache(128)(visits.__getitem__), text
        self._outline = lru_cache(128)(lambda path: Outline(text(path) or "", language_of(path)))
        self._paths = {recorded: parse_path(recorded) for recorded in visits}
        self._matches = {recorded: self._match(path) for recorded, path in self._paths.items() if path}
        # Each file votes for the root that it implies; a longer agreement is worth more.
        self._votes: Counter[tuple[str, ...]] = Counter()
        for recorded, matches in self._matches.items():
            path = self._paths[recorded]
            if path and path.in_library is None and matches and matches[0].root:
                self._votes[matches[0].root] += min(matches[0].depth, 2)

    def resolve(self, recorded: str) -> Resolution:
        if mapped := self._mapped(recorded):
            return Resolution(_real(mapped)) if _is_file(mapped) else Resolution(reason="missing")
        path = self._paths[recorded]
        if path is None:
            return Resolution(reason="built in")
        local = path.local()
        original = _real(local) if local and _is_file(local) else None
        if original and local and (self._files.is_mine(original) or self._files.is_mine(local)):
            return Resolution(original, ran_here=True)
        if local and not original and self._files.is_mine(local):  # it ran here, and has been deleted since
            return Resolution(reason="missing")
        if in_module := self._in_go_module(path):
            return Resolution(_real(in_module)) if _is_file(in_module) else Resolution(reason="missing")
        if path.parts[-1].endswith(".go") and self._files.go_modules and not path.absolute and len(path.parts) > 1:
            path = path._replace(in_library=path.in_library or path.parts)
        found = self._choose(recorded, path, original)
        if found.path or found.reason == "ambiguous":
            return found
        if original:
            return Resolution(original)
        for dependency in filter(_is_file, self._files.dependencies(path)):
            if not self._evidence(recorded, dependency).unknown:
                return Resolution(_real(dependency))
        return Resolution(reason="library") if path.in_library else found

    def _mapped(self, recorded: str) -> Path | None:
        path = self._paths[recorded]
        spellings = [recorded.replace("\\", "/"), *([path.absolute] if path and path.absolute else [])]
        for prefix in sorted(self._files.mappings, key=len, reverse=True):
            start = prefix.replace("\\", "/").rstrip("/")
            for spelling in spellings:
                if spelling == start or spelling.startswith(f"{start}/"):
                    return self._files.mappings[prefix] / spelling[len(start) + 1 :]
        return None

    def _in_go_module(self, path: RecordedPath) -> Path | None:
        if path.parts[-1].endswith((".go", ".s")):
            for module, folder in sorted(self._files.go_modules.items(), key=lambda each: -len(each[0])):
                if path.parts[: len(module)] == module and not path.absolute and not path.in_library:
                    return folder.joinpath(*path.parts[len(module) :])
        return None

    def _match(self, recorded: RecordedPath) -> list[_Match]:
        """The files of the same name, those whose folders agree best first."""
        spellings = [recorded.parts]
        if "." not in recorded.parts[-1] or recorded.parts[-1].endswith(".class"):  # a JVM class
            outer = recorded.parts[-1].removesuffix(".class").split("$")[0]
            spellings += [(*recorded.parts[:-1], outer + suffix) for suffix in (".java", ".kt", ".scala")]
        fold = str.casefold if recorded.ignores_case else str
        matches = {}
        for parts in spellings:
            for path in self._files.namesakes(parts):
                depth = shared_ending([*map(fold, parts)], [*map(fold, path.parts)])
                own = len(self._files.relative(path) or path.parts)
                if depth:
                    root = parts[:-own] if depth >= own else None
                    matches[_real(path)] = _Match(_real(path), min(depth, own), root)
        return sorted(matches.values(), key=lambda match: (-match.depth, match.root is None))

    def _choose(self, recorded: str, path: RecordedPath, original: Path | None) -> Resolution:
        matches = self._matches[recorded]
        is_bare = len(path.parts) == 1  # many producers keep only the base name, so the root's file is no likelier
        ranked: dict[tuple[int, bool], list[_Match]] = {}
        for match in matches:
            ranked.setdefault((match.depth, match.root is not None and not is_bare), []).append(match)
        for equals in ranked.values():
            plausible = [match for match in equals if self._is_plausible(recorded, path, match, original)]
            if len(plausible) > 1:
                evidence = {match: self._evidence(recorded, match.path) for match in plausible}
                scores = {match: (each.known, each.fits - each.misfits) for match, each in evidence.items()}
                plausible = [match for match in plausible if scores[match] == max(scores.values())]
            if len(plausible) > 1:
                return Resolution(original, None, "ambiguous", tuple(match.path for match in plausible))
            if plausible:
                return Resolution(plausible[0].path, original)
        return Resolution(reason="different" if matches else "missing", candidates=tuple(m.path for m in matches))

    def _is_plausible(self, recorded: str, path: RecordedPath, match: _Match, original: Path | None) -> bool:
        library = path.in_library
        if library is not None:
            # A library's file is the workspace's only as an installed copy, which keeps its path in the package.
            is_package = "node_modules" in path.parts and match.root is not None and len(library) > match.depth
            if match.depth < len(library) and not (is_package and self._is_own_package(library[: -match.depth])):
                # Unless the whole project merely lay under a folder with such a name.
                evidence = self._evidence(recorded, match.path) if match.root and match.depth > 1 else None
                return bool(evidence and evidence.known > 1 and not evidence.unknown and not evidence.misfits)
        elif match.root is None and match.depth < len(path.parts):
            # Its folders disagree with ours, although another file showed what the workspace was called.
            known = (root for root, votes in self._votes.items() if votes > 1)
            if not path.absolute or any(path.parts[: len(root)] == root for root in known):
                return False
        if original:
            ran, ours = (read_text(original) or "").split("\n"), (self._text(match.path) or "").split("\n")
            return Indel.normalized_similarity([*filter(None, ran)], [*filter(None, ours)]) >= 0.6
        is_rooted = library is None and match.root is not None
        if is_rooted and match.root and self._votes[match.root] > 1:
            return True
        evidence = self._evidence(recorded, match.path)
        is_outsider = bool(path.absolute) and library is None and any(votes > 1 for votes in self._votes.values())
        is_relative = library is None and not path.absolute and match.depth == len(path.parts)
        if is_outsider and self._has_rival(recorded, match):
            return False
        if is_outsider or not (is_rooted or is_relative or (library and match.depth > 1)):
            # One common name, such as `run`, fits many a file by chance.
            is_telling = evidence.known > 1 or any(visit.start for visit in self._visits(recorded))
            fits = evidence.fits > 0 and not evidence.misfits and evidence.known >= evidence.unknown
            return fits and (is_telling or (library is None and not self._is_stray(recorded, path, match)))
        if library is None and (match.depth > 1 or (is_relative and not evidence.outline.definitions)):
            return True
        language = evidence.outline.language
        if language and not language.exact:  # inlined lines come under the names of other files' functions
            return evidence.known > 0 or not evidence.misfits
        return evidence.known >= evidence.unknown

    def _is_stray(self, recorded: str, path: RecordedPath, match: _Match) -> bool:
        """Whether other files are the workspace's, and none of them agrees that this folder is."""
        others = [
            (other.parts[:-1] == path.parts[:-1], [each.path.parent for each in self._matches[name]])
            for name, other in self._paths.items()
            if other and name != recorded and other.in_library is None and self._matches[name]
        ]
        return bool(others) and not any(is_beside and match.path.parent in folders for is_beside, folders in others)

    def _is_own_package(self, name: tuple[str, ...]) -> bool:
        return any(
            f'"{"/".join(name)}"' in (read_text(root / "package.json") or "")[:300] for root in self._files.roots
        )

    def _has_rival(self, recorded: str, match: _Match) -> bool:
        """Whether a file under the known root is this one already, with functions that differ."""
        names = {visit.name for visit in self._visits(recorded)}
        return any(
            matches[0].path == match.path
            and matches[0].root
            and self._votes[matches[0].root] > 1
            and names.isdisjoint(visit.name for visit in self._visits(other))
            for other, matches in self._matches.items()
            if matches and other != recorded
        )

    def _evidence(self, recorded: str, path: Path) -> Anchors:
        return anchor(self._visits(recorded), self._outline(path))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)
