"""Removes the frames of the code in hooks/ from a fresh profile. What that code calls of the user's own code stays."""

import re
from typing import Any

from profls.capture.processes import HOOKS
from profls.placement.files.paths import parse_path

_LAUNCHER = str(HOOKS / "launch.py")
_LAUNCHER_COMMAND = re.compile(rf'(?<=:").*{re.escape(_LAUNCHER)} \d+ \d+ \d+ ')
"""In py-spy's frame `process PID:"COMMAND"`, the words before the program's own."""


def remove_from_speedscope(content: dict[str, Any], launcher_pid: str) -> None:
    """Removes py-spy's launcher, and its forked child until that became the program.

    py-spy starts each stack with a frame for the process and for each of its ancestors, the launcher among them.
    """
    frames = content["shared"]["frames"]
    in_launcher = {index for index, frame in enumerate(frames) if frame.get("file") == _LAUNCHER}
    process_frames = {
        index for index, frame in enumerate(frames) if frame["name"].startswith(f"process {launcher_pid}:")
    }
    new_indices: dict[int, int] = {}
    tracks = []
    for track in content["profiles"]:
        if track["name"].startswith(f"Process {launcher_pid} "):
            continue
        samples = []
        weights = []
        for stack, weight in zip(track["samples"], track["weights"], strict=True):
            if in_launcher.isdisjoint(stack):
                kept = [index for index in stack if index not in process_frames]
                samples.append([new_indices.setdefault(index, len(new_indices)) for index in kept])
                weights.append(weight)
        if samples:
            tracks.append({**track, "samples": samples, "weights": weights})
    content["profiles"] = tracks
    # A child that py-spy found before it became the program goes on bearing the launcher's command.
    content["shared"]["frames"] = [
        {**frames[index], "name": _LAUNCHER_COMMAND.sub("", frames[index]["name"])} for index in new_indices
    ]


def remove_from_pstats(stats: dict[Any, Any], hook_file: str) -> None:
    """Removes the hook's functions, and their calls to libraries.

    `stats` maps (file, line, name) to (primitive calls, calls, own time, total time, callers). `callers` maps such a
    key to that caller's share of the four figures, with the two counts in the other order.
    """
    to_remove = [function for function in stats if function[0] == hook_file]
    while to_remove:
        removed = to_remove.pop()
        del stats[removed]
        for function, (primitive_calls, calls, own, total, callers) in stats.items():
            share = callers.pop(removed, None)
            if share is None or function in to_remove or not _is_library(function[0]):
                continue
            its_calls, its_primitive_calls, its_own, its_total = share
            if its_calls >= calls:
                to_remove.append(function)
                continue
            stats[function] = (
                primitive_calls - its_primitive_calls,
                calls - its_calls,
                max(0.0, own - its_own),
                max(0.0, total - its_total),
                callers,
            )


def _is_library(file: str) -> bool:
    """Built-in functions count as a library's."""
    path = parse_path(file)
    return path is None or path.in_library is not None
