"""One recording on one workspace: which file each frame is in, and where in its text as it is now."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from profls.documents.edits import Edits
from profls.documents.outline import Outline
from profls.documents.text import read_text
from profls.languages import family_of, language_of
from profls.model import NONE, Bools, Ints, Profile
from profls.placement.files.by_name import find_by_name, is_built_in, is_system
from profls.placement.files.index import SourceIndex
from profls.placement.files.resolver import Reason, Resolution, Resolver
from profls.placement.lines.anchors import Anchors, anchor
from profls.placement.lines.source_map import SourceMap
from profls.placement.profiled_text import ProfiledText
from profls.placement.visits import Visit, Visits


class Unplaced(NamedTuple):
    """Frames that reached no file: a recorded path, a binary or a name, and why."""

    what: str
    reason: Reason
    candidates: tuple[Path, ...] = ()


class Place(NamedTuple):
    """A line or a function in today's text. Columns count characters."""

    line: int
    stale: bool
    name: str = ""
    columns: tuple[int, int] = (0, 0)
    span: tuple[int, int] = (0, 0)


@dataclass(frozen=True, eq=False)
class Keyed:
    """A key for some frames. The keys stand for the profiled text, so an edit does not change them."""

    keys: dict[int, int]
    size: int
    frame_count: int

    @property
    def of_frame(self) -> Ints:
        """NONE for the other frames. It is not kept, as there is one for each file."""
        keys = np.full(self.frame_count, NONE, np.int32)
        keys[list(self.keys)] = list(self.keys.values())
        return keys


class FilePlacement:
    """The lines and functions of one file that have frames."""

    def __init__(self, anchors: Anchors, frame_count: int) -> None:
        self.anchors = replace(anchors, lines={}, definitions={}, unparsed={})  # the keys say the same
        anchors.outline.forget_tree()
        self.lines, self._lines = _keyed(anchors.lines, frame_count)
        self.functions, self._functions = _keyed(anchors.definitions | anchors.unparsed, frame_count)
        self._last: tuple[Outline, tuple[dict[int, Place], dict[int, Place]]] | None = None
        self._doubtful_lines = set(map(self.lines.keys.get, anchors.doubtful))
        self._doubtful_functions = set(map(self.functions.keys.get, anchors.doubtful))

    def in_text(self, now: Outline) -> tuple[dict[int, Place], dict[int, Place]]:
        """The place of each line's key and of each function's. What was deleted has none."""
        if self._last is None or self._last[0] is not now:
            self._last = now, self._follow(now)
        return self._last[1]

    def _follow(self, now: Outline) -> tuple[dict[int, Place], dict[int, Place]]:
        edits = Edits(self.anchors.outline, now)
        lines = {
            key: Place(moved.to, moved.changed or key in self._doubtful_lines)
            for key, line in enumerate(self._lines)
            if isinstance(line, int) and (moved := edits.line(line))
        }
        functions = {key: place for key in range(self.functions.size) if (place := self._function(key, now, edits))}
        return lines, functions

    def _function(self, key: int, now: Outline, edits: Edits) -> Place | None:
        recorded, doubtful = self._functions[key], key in self._doubtful_functions
        if not isinstance(recorded, int):
            name, line = recorded
            if (moved := edits.line(line)) is None:
                return None
            column = max(now.lines[moved.to - 1].find(name), 0)
            return Place(moved.to, moved.changed or doubtful, name, (column, column + len(name)), (moved.to, moved.to))
        if (moved := edits.definitions.get(recorded)) is None:
            return None
        definition = now.definitions[moved.to]
        name = definition.name or self.anchors.names[recorded] or "(anonymous)"
        span = definition.start, definition.end
        return Place(definition.line, moved.changed or doubtful, name, now.name_columns(definition), span)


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

    def visits(self) -> list[Visit]:
        return [visit for visitor in self.visitors for visit in visitor()]


class Placer:
    def __init__(self, profile: Profile, files: SourceIndex, past: ProfiledText) -> None:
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
        past.keep(path for path, file in self._files.items() if file.is_mine)
        for path in [path for path, file in self._files.items() if family_of(path) == "javascript" and file.is_mine]:
            self._follow_source_map(path)
        self.unplaced = {
            key: [frame for frame in frames if self.path_of(frame) is None] for key, frames in self.unplaced.items()
        }
        self.my_paths = [path for path in self.paths if self._files[path].is_mine]
        self.mine = self._mine()
        """The frames of the workspace's own code."""
        past.keep(self.my_paths)

    @cached_property
    def families(self) -> set[str]:
        return set(map(family_of, self.my_paths))

    def depends_on(self, stems: set[str], any_source: bool) -> bool:
        """Whether files with these names, up to the first dot, could change what it found by coming or going."""
        return not self._stems.isdisjoint({*stems, *["*"] * any_source})

    def path_of(self, frame: int) -> Path | None:
        key = self.path_keys.item(frame)
        return None if key == NONE else self.paths[key]

    def spots(self, path: Path) -> FilePlacement | None:
        if (file := self._files.get(path)) is None:
            return None
        # A recording that fitted no text may fit after a checkout.
        if file.spots is None or (file.spots.anchors.misfits and file.tried != read_text(path)):
            file.tried = read_text(path)
            anchors = self._best_anchors(path, file)
            if file.spots is None or not anchors.misfits:
                anchors.doubtful |= file.doubtful
                anchors.inlined |= file.inlined
                file.spots = FilePlacement(anchors, len(self.profile.frames))
        return file.spots

    def _best_anchors(self, path: Path, file: _File) -> Anchors:
        def texts() -> Iterator[tuple[str, bool]]:
            if file.spots is None:
                yield from ((text, True) for text in chain(file.known_texts, self.past.texts(path)))
                yield self.past.text(path) or "", False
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
        resolver, reached = Resolver(self.files, by_file, self.past.text), []
        for recorded in by_file:
            found = resolver.resolve(recorded)
            self._add(recorded, frames_in(recorded), partial(by_file.__getitem__, recorded), found)
            self._stems.add(re.split(r"[.$]", re.split(r"[/\\]", recorded)[-1])[0].casefold())
            if found.path:
                reached.append(found.path)
                known = contents.get(recorded) or (found.original and self.past.text(found.original))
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
        found = find_by_name(self.profile, visits, self.files, self.past.text)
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
            self.past.keep([file])
            return self.past.text(file)

        source_map = SourceMap.of(path, self.past.text(path) or "", read)
        if source_map is None:
            return
        # The map belongs to the generated text as it was first seen, whatever git has.
        visits = self._files[path].visits()
        generated = anchor(visits, Outline(self.past.text(path) or "", language_of(path)))
        originals = source_map.translate(visits, generated)
        frames = {source: [frame for visit in found for frame in visit.lines] for source, found in originals.items()}
        for original in self._resolve(originals, frames.__getitem__, source_map.contents):
            self._files[original].doubtful |= generated.doubtful
            self._files[original].inlined |= generated.inlined


def _keyed(
    places: dict[int, int] | dict[int, int | tuple[str, int]], frame_count: int
) -> tuple[Keyed, list[int | tuple[str, int]]]:
    ids: dict[int | tuple[str, int], int] = {}
    keys = {frame: ids.setdefault(place, len(ids)) for frame, place in places.items()}
    return Keyed(keys, len(ids), frame_count), list(ids)
