"""One recording on one workspace: which file each frame is in, and where in its text as it is now."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.documents.store import saved_text
from profls.languages import family_of, language_of
from profls.model import NONE, Bools, Ints, Profile
from profls.placement.file_placement import FilePlacement, Keyed
from profls.placement.files.by_name import find_by_name, is_built_in, is_system
from profls.placement.files.index import SourceIndex
from profls.placement.files.resolver import Resolution, Resolver
from profls.placement.lines.anchors import Anchors, anchor
from profls.placement.lines.source_map import SourceMap
from profls.placement.places import Place, Reason, Unplaced
from profls.placement.profiled_text import ProfiledText
from profls.placement.visits import Visit, Visits

__all__ = ["FilePlacement", "Keyed", "Place", "Placer", "Unplaced"]


@dataclass
class _File:
    key: int
    is_mine: bool
    visitors: list[Callable[[], list[Visit]]] = field(default_factory=list)
    known_texts: list[str] = field(default_factory=list)
    """What ran, from outside the file's own history: an installed copy, or a source map's content."""
    doubtful: set[int] = field(default_factory=set)
    inlined: set[int] = field(default_factory=set)
    ran_here: bool = False
    spots: FilePlacement | None = None
    tried: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def visits(self) -> list[Visit]:
        return [visit for visitor in self.visitors for visit in visitor()]


class Placer:
    def __init__(self, profile: Profile, files: SourceIndex, profiled_text: ProfiledText) -> None:
        self.profiled_text = past = profiled_text
        self.profile, self.files, self.past = profile, files, past
        self.unplaced: dict[Unplaced, list[int]] = defaultdict(list)
        self.paths: list[Path] = []
        self.path_keys: Ints = np.full(len(profile.frames), NONE, np.int32)
        """For each frame, an index into `paths`, or NONE."""
        self._files: dict[Path, _File] = {}
        visits = Visits(profile)
        self._stems = {"go"} if visits else {"*"}  # go.mod; and any source, where functions are found by name
        self._resolve(visits, visits.frames_in, {})
        # A native function may have no recorded line but those of library code that was inlined into it.
        mine = self._mine()
        self._find_by_name({i: visit for i, visit in visits.without_a_file() if not mine[list(visit.lines)].any()})
        past.keep(DocumentId(path) for path, file in self._files.items() if file.is_mine)
        for path in [path for path, file in self._files.items() if family_of(path) == "javascript" and file.is_mine]:
            self._follow_source_map(path)
        self.unplaced = {
            key: [frame for frame in frames if self.path_of(frame) is None] for key, frames in self.unplaced.items()
        }
        self.my_paths = [path for path in self.paths if self._files[path].is_mine]
        self.mine = self._mine()
        """The frames of the workspace's own code."""
        self.documents = [DocumentId(path) for path in self.paths]
        self.my_documents = [DocumentId(path) for path in self.my_paths]
        self.document_keys = self.path_keys
        past.keep(self.my_documents)

    @cached_property
    def families(self) -> set[str]:
        return set(map(family_of, self.my_paths))

    def depends_on(self, stems: set[str], any_source: bool) -> bool:
        """Whether files with these names, up to the first dot, could change what it found by coming or going."""
        return not self._stems.isdisjoint({*stems, *["*"] * any_source})

    def document_of(self, frame: int) -> DocumentId | None:
        key = self.document_keys.item(frame)
        return None if key == NONE else self.documents[key]

    def path_of(self, frame: int) -> Path | None:
        key = self.path_keys.item(frame)
        return None if key == NONE else self.paths[key]

    def spots(self, path: Path) -> FilePlacement | None:
        return self.placement(DocumentId(path))

    def placement(self, document: DocumentId) -> FilePlacement | None:
        """None for a document without frames. This may run git, but only callers for the same document wait."""
        path = document.path
        if (file := self._files.get(path)) is None:
            return None
        with file.lock:
            # A recording that fitted no text may fit after a checkout.
            if file.spots is None or (file.spots.misfits and file.tried != saved_text(document)):
                file.tried = saved_text(document)
                anchors = self._best_anchors(path, file)
                if file.spots is None or not anchors.misfits:
                    anchors.doubtful |= file.doubtful
                    anchors.inlined |= file.inlined
                    file.spots = FilePlacement(anchors, len(self.profile.frames))
            return file.spots

    def _text(self, path: Path) -> str | None:
        return self.profiled_text.text(DocumentId(path))

    def _best_anchors(self, path: Path, file: _File) -> Anchors:
        def texts() -> Iterator[tuple[str, bool]]:
            if file.spots is None:
                yield from ((text, True) for text in chain(file.known_texts, self.past.texts(DocumentId(path))))
                yield self._text(path) or "", False
            yield file.tried or "", False

        tried: dict[str, Anchors] = {}
        visits = file.visits()
        for text, is_vouched_for in texts():
            if text not in tried:
                anchors = tried[text] = anchor(visits, Outline(text, language_of(path)))
                seen = self.past.seen(path)
                if file.ran_here and seen and seen.postdates and not is_vouched_for:
                    anchors.doubtful.update(anchors.lines)  # this very file ran, and was saved since
                if text and not anchors.misfits:
                    return anchors
        return min(tried.values(), key=lambda anchors: (not anchors.outline.text, anchors.misfits))

    def _mine(self) -> Bools:
        return np.array([*(file.is_mine for file in self._files.values()), False])[self.path_keys]

    def _resolve(
        self, by_file: Mapping[str, list[Visit]], frames_in: Callable[[str], list[int]], contents: dict[str, str]
    ) -> list[Path]:
        resolver, reached = Resolver(self.files, by_file, self._text), []
        for recorded in by_file:
            found = resolver.resolve(recorded)
            self._add(recorded, frames_in(recorded), partial(by_file.__getitem__, recorded), found)
            self._stems.add(re.split(r"[.$]", re.split(r"[/\\]", recorded)[-1])[0].casefold())
            if found.path:
                reached.append(found.path)
                known = contents.get(recorded) or (found.original and self._text(found.original))
                self._files[found.path].known_texts += [known] if known else []
        return reached

    def _add(self, what: str, frames: list[int], visitor: Callable[[], list[Visit]], found: Resolution) -> None:
        for path in filter(None, (found.original, found.path)):
            if path not in self._files:
                self._files[path] = _File(len(self.paths), self.files.is_mine(path))
                self.paths.append(path)
            self._files[path].visitors.append(visitor)
            self._files[path].ran_here |= found.ran_here
            self.path_keys[frames] = self._files[path].key
        if not found.path:
            self.unplaced[Unplaced(what, found.reason or "missing", found.candidates)] += frames

    def _find_by_name(self, visits: dict[int, Visit]) -> None:
        found = find_by_name(self.profile, visits, self.files, self._text)
        for index, visit in visits.items():
            function, paths = self.profile.functions[index], found.get(index, [])
            frames, visitor = list(visit.lines), partial(list[Visit], [visit])
            if len(paths) == 1:
                self._add(function.name, frames, visitor, Resolution(paths[0].resolve()))
            elif paths:
                self._add(
                    function.name, frames, visitor, Resolution(None, None, "ambiguous", tuple(dict.fromkeys(paths)))
                )
            elif self.profile.function_files[index] is None:
                has_no_symbol = function.address is not None or function.name.startswith(("0x", "[unknown]"))
                reason: Reason = "library" if is_system(function) else "no symbols" if has_no_symbol else "no file"
                if reason == "no file" and is_built_in(function, self.profile):
                    reason = "built in"
                self._add(function.binary or "", frames, visitor, Resolution(reason=reason))

    def _follow_source_map(self, path: Path) -> None:
        def read(file: Path) -> str | None:
            self.past.keep([DocumentId(file)])
            return self._text(file)

        source_map = SourceMap.of(path, self._text(path) or "", read)
        if source_map is None:
            return
        # The map belongs to the generated text as it was first seen, whatever git has.
        visits = self._files[path].visits()
        generated = anchor(visits, Outline(self._text(path) or "", language_of(path)))
        originals = source_map.translate(visits, generated)
        frames = {source: [frame for visit in found for frame in visit.lines] for source, found in originals.items()}
        for original in self._resolve(originals, frames.__getitem__, source_map.contents):
            self._files[original].doubtful |= generated.doubtful
            self._files[original].inlined |= generated.inlined
