"""Which function of the source each frame of a flame chart is in, and what that is called."""

from collections import defaultdict

import numpy as np

from profls.analysis.figures import Figures
from profls.analysis.sides import Role
from profls.model import NONE, Ints
from profls.queries.context import Context
from profls.queries.replies import Row
from profls.queries.views.locator import Locator
from profls.queries.views.naming import namesakes_in, short_recorded_name
from profls.queries.views.rows import RowMaker
from profls.queries.views.view import View
from profls.workspace.recording import Recording

_NO_WEIGHT = Figures(self=0, total=0)


class FrameNamer:
    """For one request. It names a frame's function as the rows of a table do."""

    def __init__(self, context: Context, view: View) -> None:
        self._recording = view.recording
        self._rows = RowMaker(context, context.locator(view), "source")

    def has_source(self, frame: int) -> bool:
        return self._recording.placer.document_of(frame) is not None

    def row(self, frame: int) -> Row:
        """It has names and a place, and no figures. Making it may take the reading of a file."""
        return self._rows.row_of_frame(frame, _NO_WEIGHT, spot=None)

    def recorded_name(self, frame: int) -> str:
        profile = self._recording.profile
        return short_recorded_name(profile.functions[profile.frames.function.item(frame)]) or "(anonymous)"


def frames_of_possible_namesakes(recording: Recording, among: Ints) -> list[list[int]]:
    """The frames of each function that is seen on several lines of a source file, and has no recorded start."""
    profile = recording.profile
    placed = among[recording.placer.document_keys[among] != NONE]
    by_function = defaultdict(list)
    for frame, function in zip(placed.tolist(), profile.frames.function[placed].tolist(), strict=True):
        if not profile.functions[function].line:
            by_function[function].append(frame)
    return [frames for frames in by_function.values() if len(frames) > 1]


def keys_with_namesakes_apart(locator: Locator, possible_namesakes: list[list[int]]) -> Ints | None:
    """For each frame, a key that differs between two overloads, say. None if the recorded functions already do that."""
    profile = locator.view.recording.profile
    keys = profile.frames.function.astype(np.int64)
    for frames in possible_namesakes:
        definitions = namesakes_in(locator, frames[0], Role.CURRENT, np.array(frames))
        if len(definitions) < 2:
            continue
        key_of_spot = {spot: len(profile.functions) + frame for spot, frame in definitions}
        for frame in frames:
            for own in namesakes_in(locator, frames[0], Role.CURRENT, np.array([frame])):
                keys[frame] = key_of_spot[own.spot]
    return keys if (keys != profile.frames.function).any() else None
