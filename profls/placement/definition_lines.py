"""Tells from all the files of a recording whether its lines are where functions start, and not where they ran."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from profls.model import Profile
from profls.model.arrays import pack_pairs
from profls.placement.lines.anchors import LEAST_FRAMES_ON_DEFINITIONS
from profls.placement.reached_file import ReachedFile

_MOST_FILES_ASKED = 20


class DefinitionLines:
    """For a file that has too few frames to tell by itself. Any thread may use it."""

    def __init__(self, profile: Profile, files: Collection[ReachedFile]) -> None:
        """`files` must be complete by the time that `are_recorded` is first called."""
        self._profile = profile
        self._files = files
        self._answer: bool | None = None

    def are_recorded(self) -> bool:
        if self._answer is None:
            self._answer = self._has_one_line_for_each_function() and self._are_all_on_definitions()
        return self._answer

    def _has_one_line_for_each_function(self) -> bool:
        frames = self._profile.frames
        has_line = frames.line > 0
        places = np.unique(pack_pairs(frames.function[has_line], frames.line[has_line]))
        return len(places) == len(np.unique(frames.function[has_line]))

    def _are_all_on_definitions(self) -> bool:
        count = 0
        for file in islice((file for file in self._files if file.is_mine), _MOST_FILES_ASKED):
            own = file.anchors_as_first_seen().frames_on_definitions
            if own is None:
                return False
            count += own
        return count >= LEAST_FRAMES_ON_DEFINITIONS
