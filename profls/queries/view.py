"""One recording under one selection, beside its baseline."""

import os
import re
import weakref
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from profls.analysis.compare import Side
from profls.analysis.merge import counterpart, describe
from profls.analysis.selection import Selection, select
from profls.analysis.tables import Tables
from profls.analysis.trees import Tree
from profls.analysis.trees import View as TreeView
from profls.errors import ProflsError
from profls.model import NONE, Bools, Metric
from profls.workspace.recording import Recording

if TYPE_CHECKING:
    from profls.placement.placer import FilePlacement, Place
    from profls.queries.texts import Texts


Frames: TypeAlias = list[Bools]
"""Some frames of each side."""


class Location(NamedTuple):
    path: Path
    place: "Place"


class Work(Struct, frozen=True):
    """How much each side did, in any one unit, as the user says."""

    now: float | None = None
    baseline: float | None = None

    @staticmethod
    def of(now: float | None, baseline: float | None) -> "Work":
        if (now, baseline) != (None, None) and not (now and baseline and now > 0 and baseline > 0):
            raise ProflsError("the amount of work must be given for both sides, and be above 0")
        return Work(now, baseline)


class View:
    def __init__(
        self,
        recording: Recording,
        baseline: Recording | None,
        selection: Selection,
        work: Work,
        texts: "Texts | None" = None,
    ) -> None:
        self.recording, self.baseline, self.selection, self.work, self._texts = (
            recording,
            baseline,
            selection,
            work,
            texts,
        )
        self.recordings = [recording, baseline] if baseline else [recording]
        self.metric = recording.profile.metric(selection.metric)
        self.sides = [self._side(recording, self.metric, work.now)]
        if baseline:
            metric = counterpart(baseline.profile, self.metric, recording.profile)
            if metric is None:
                raise ProflsError(
                    f"{baseline.name} cannot be the baseline for {self.metric.name} ({self.metric.unit}): "
                    f"it has {describe(baseline.profile)}"
                )
            try:
                self.sides.append(self._side(baseline, metric, work.baseline))
            except ProflsError as error:
                raise ProflsError(f"{baseline.name}, the baseline: {error}") from None
        itself = weakref.proxy(self)  # without a cycle, its arrays go as soon as the selection changes
        self.tables = Tables(self.sides, lambda side, frame: itself._line_identity(side, frame))
        self._trees: dict[TreeView, Tree] = {}

    @cached_property
    def texts(self) -> "Texts":
        from profls.queries.texts import Texts

        return self._texts or Texts()

    def tree(self, view: TreeView) -> Tree:
        return self._trees.setdefault(view, Tree(self.tables, view))

    def changed(self, **selection: object) -> "View":
        changed = replace(self.selection, **selection)
        return (
            self if changed == self.selection else View(self.recording, self.baseline, changed, self.work, self._texts)
        )

    @cached_property
    def with_libraries(self) -> "View":
        """Of a view of only my code."""
        return self.changed(only_my_code=False)

    def places(self, path: Path, side: int = 0) -> "tuple[FilePlacement, dict[int, Place], dict[int, Place]] | None":
        """A file's spots, and where its lines and its functions are now."""
        return self._places(self.recordings[side], path)

    def locate(self, frame: int, side: int = 0, line: bool = False) -> Location | None:
        """A frame's function; or its line, where that still exists."""
        found = self._locate(frame, side, line)
        if found or line:
            return found
        # This frame may be of code that was inlined into the function from another file.
        frames = self.recordings[side].profile.frames
        others = np.flatnonzero(frames.function == frames.function[frame])[:50].tolist()
        found = next(filter(None, (self._locate(each, side, False) for each in others)), None)
        return found or (self._locate(frame, side, True) if frames.line[frame] else None)

    def _locate(self, frame: int, side: int, line: bool) -> Location | None:
        recording = self.recordings[side]
        if (path := recording.placer.path_of(frame)) and (found := self._places(recording, path)):
            spots, lines, definitions = found
            place = lines.get(spots.lines.keys.get(frame, NONE)) if line else None
            if place := place or definitions.get(spots.functions.keys.get(frame, NONE)):
                return Location(path, place)
        return None

    def locate_file(self, recorded: str | None) -> Location | None:
        from profls.placement.placer import Place

        frames = self.recording.profile.frames
        if recorded not in frames.files:
            return None
        path = self.recording.placer.path_of(int(np.argmax(frames.file == frames.files.index(recorded))))
        return Location(path, Place(1, False)) if path else None

    def frames_at(self, path: Path, place: "Place") -> Frames:
        """For each side, the frames of a line, or of a function, in today's text."""
        found = []
        for side, recording in enumerate(self.recordings):
            frames = np.zeros(len(recording.profile.frames), np.bool_)
            if placed := self.places(path, side):
                spots, lines, functions = placed
                keyed, places = (spots.functions, functions) if place.name else (spots.lines, lines)
                for key, other in places.items():
                    if (other.line, other.columns) == (place.line, place.columns):
                        frames |= keyed.of_frame == key
            found.append(frames)
        return found

    def _places(
        self, recording: Recording, path: Path
    ) -> "tuple[FilePlacement, dict[int, Place], dict[int, Place]] | None":
        spots = recording.placer.spots(path)
        return (spots, *spots.in_text(self.texts.outline(path, spots.anchors.outline))) if spots else None

    def _side(self, recording: Recording, metric: Metric, work: float | None) -> Side:
        selection = self.selection
        mine = recording.placer.mine if selection.only_my_code else None
        site = self._site(recording, selection.called_from) if selection.called_from else None
        return Side(select(recording.profile, selection, mine, site), metric, len(recording.runs), work)

    def _site(self, recording: Recording, text: str) -> Bools:
        """A function's name, or FILE:LINE: in today's text if the file is here, else as recorded."""
        frames = recording.profile.frames
        site = np.array([function.name == text for function in recording.profile.functions], np.bool_)[frames.function]
        if not site.any() and (found := re.fullmatch(r"(.+):(\d+)", text)):
            file, line = found[1], int(found[2])
            if os.path.isfile(file) and (placed := self._places(recording, Path(os.path.realpath(file)))):
                spots, lines, functions = placed
                for keyed, places in ((spots.lines, lines), (spots.functions, functions)):
                    site |= np.isin(keyed.of_frame, [key for key, place in places.items() if place.line == line])
            else:
                named = [name == file or name.endswith((f"/{file}", f"\\{file}")) for name in frames.files]
                site = np.array([*named, False])[frames.file] & (frames.line == line)
        if not site.any() and recording is self.recording:
            raise ProflsError(
                f"nothing is called from {text!r}; give a function's name as `top` spells it, or FILE:LINE"
            )
        return site

    def _line_identity(self, side: int, frame: int) -> object | None:
        path = self.recordings[side].placer.path_of(frame)
        placed = [self.places(path, each) for each in range(len(self.recordings))] if path else []
        if not placed or any(each is None or each[0].anchors.doubtful for each in placed):
            return None
        found = placed[side]
        assert found
        key = found[0].lines.keys.get(frame, NONE)
        return None if key == NONE else (path, found[1][key].line if key in found[1] else ("deleted", side, key))
