"""Reads the stacks of this process's threads."""

import gc
import sys
from types import FrameType

real_current_frames = sys._current_frames


def current_frames() -> "dict[int, FrameType]":
    """Before Python 3.11.9, a collection during `sys._current_frames` can deadlock. This is that release's cure."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return real_current_frames()
    finally:
        if was_enabled:
            gc.enable()


def stack_of(innermost: "FrameType | None") -> "list[FrameType]":
    """The outermost frame first."""
    frames = []
    while innermost is not None:
        frames.append(innermost)
        innermost = innermost.f_back
    frames.reverse()
    return frames
