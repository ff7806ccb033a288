"""The stacks of the profiles that Go wrote, in the form that `PprofWriter` takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from profls.capture.destination import read_whole_profile
from profls.capture.pprof_writer import SourceFrame, Stack
from profls.capture.recorders.go.overlays import HOOK_FILE_ENDINGS
from profls.model import Samples

_WORK_FOR_THE_HOOK = ("os/signal.loop", "time.goFunc")
"""These receive its signals and start its timers, without a frame of its own."""


class GoSample(NamedTuple):
    stack: Stack
    weights: dict[str, float]
    """By Go's name for the metric."""


def samples_in(path: Path) -> Iterator[GoSample]:
    """Without those of the hook."""
    profile = read_whole_profile(path)
    data = profile.data
    assert isinstance(data, Samples) and data.stacks.is_flat
    frames = []
    for index, line in zip(profile.frames.function.tolist(), profile.frames.line.tolist(), strict=True):
        function = profile.functions[index]
        frames.append(SourceFrame(function.name, function.file or "", line, function.line))
    offsets = data.stacks.offsets.tolist()
    for row, index in enumerate(data.stack.tolist()):
        stack = tuple(frames[frame] for frame in data.stacks.frames[offsets[index] : offsets[index + 1]].tolist())
        if not is_of_hook(stack):
            yield GoSample(stack, {name: float(column[row]) for name, column in data.weights.items()})


def is_of_hook(stack: Stack) -> bool:
    return any(frame.file.endswith(HOOK_FILE_ENDINGS) or frame.name in _WORK_FOR_THE_HOOK for frame in stack)
