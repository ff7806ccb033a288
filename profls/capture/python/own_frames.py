"""Removes from a fresh profile what is not the program's: the launcher, the hooks, and Jupyter around a notebook."""

import os
import re
from collections.abc import Sequence
from typing import Any

from profls.capture.job import Job
from profls.capture.pprof_writer import Stack
from profls.capture.processes import HOOKS
from profls.capture.python.hooking import site_of
from profls.capture.python.launcher import LAUNCHER
from profls.capture.python.libraries import is_users, package_of
from profls.capture.python.tracks import SampledTrack, frame_of_py_spy, process_of_py_spy
from profls.placement.files.paths import parse_path

_LAUNCHER_COMMAND = re.compile(rf'(?<=:").*{re.escape(str(LAUNCHER))} \d+ \d+ \d+ -?\d+ ')
"""In py-spy's frame `process PID:"COMMAND"`, the words before the program's own."""
_CELL = re.compile(r".*[/\\]ipykernel_\d+[/\\]\d+\.py")
_JUPYTER = re.compile(r"ipykernel\w*|IPython|jupyter\w*|nbclient|nbconvert|papermill|traitlets|debugpy|pydevd\w*")
_AROUND_EVERY_THREAD = "run_closure"
"""ipykernel puts this function below the code of any thread."""
_STARTING_PYTHON = {"site", "importlib", "runpy", "zipimport", "encodings"}
_WAITING = {"threading", "asyncio", "selectors", "tqdm"}
"""A thread of nothing but these is one of Jupyter's idle ones. On a busy computer, py-spy takes it for running."""


class StackCleaner:
    def __init__(self, job: Job, files: set[str]) -> None:
        """`files` are all that the profile names."""
        own_folders = (os.path.join(site_of(job), ""), os.path.join(HOOKS, ""))
        self._own_files = {file for file in files if file.startswith(own_folders)}
        self._cells = {file for file in files if _CELL.fullmatch(file)}

    def clean(self, stack: Stack) -> Stack:
        """The inner part that is the program's. It is empty if the whole sample is not."""
        files = [frame.file for frame in stack]
        if not self._own_files.isdisjoint(files):
            return ()
        if not self._cells:
            return stack
        for depth, file in enumerate(files):
            if file in self._cells:
                return stack[depth:]
        return () if _is_jupyters(stack) and not any(map(is_users, stack)) else stack


def _is_jupyters(stack: Stack) -> bool:
    packages = {package_of(frame) or "" for frame in stack if frame.name != _AROUND_EVERY_THREAD}
    return any(_JUPYTER.fullmatch(package) for package in packages) or packages <= _STARTING_PYTHON | _WAITING


def cleaned_tracks(job: Job, tracks: Sequence[SampledTrack], launcher_pid: int | None = None) -> list[SampledTrack]:
    stacks = {stay.stack for track in tracks for stay in track.stays}
    cleaner = StackCleaner(job, {frame.file for stack in stacks for frame in stack})
    cleaned = []
    for track in tracks:
        for stay in track.stays:
            stay.stack = cleaner.clean(stay.stack)
        track.stays = [stay for stay in track.stays if stay.stack]
        if track.stays and track.owner.process != launcher_pid:
            cleaned.append(track)
    return cleaned


def remove_from_py_spy(job: Job, content: dict[str, Any], launcher_pid: int | None) -> None:
    """Changes its speedscope file in place.

    py-spy starts each stack with a frame for the process and for each of its ancestors, the launcher among them.
    """
    frames = content["shared"]["frames"]
    code = [frame_of_py_spy(frame) for frame in frames]
    cleaner = StackCleaner(job, {frame.file for frame in code if frame})
    of_launcher = {index for index, frame in enumerate(frames) if frame["name"].startswith(f"process {launcher_pid}:")}
    new_indices: dict[int, int] = {}
    threads = []
    for thread in content["profiles"]:
        if process_of_py_spy(thread) == launcher_pid:
            continue
        samples = []
        weights = []
        for stack, weight in zip(thread["samples"], thread["weights"], strict=True):
            kept_frames = len(cleaner.clean(tuple(frame for index in stack if (frame := code[index]))))
            if kept_frames:
                owners = [index for index in stack if code[index] is None and index not in of_launcher]
                kept = owners + stack[-kept_frames:]
                samples.append([new_indices.setdefault(index, len(new_indices)) for index in kept])
                weights.append(weight)
        if samples:
            threads.append({**thread, "samples": samples, "weights": weights})
    content["profiles"] = threads
    # A child that py-spy found before it became the program goes on bearing the launcher's command.
    content["shared"]["frames"] = [
        {**frames[index], "name": _LAUNCHER_COMMAND.sub("", frames[index]["name"])} for index in new_indices
    ]


def remove_from_pstats(stats: dict[Any, Any], hook_folder: str) -> None:
    """Removes the hooks' functions, and their calls to libraries.

    `stats` maps (file, line, name) to (primitive calls, calls, own time, total time, callers). `callers` maps such a
    key to that caller's share of the four figures, with the two counts in the other order.
    """
    to_remove = [function for function in stats if function[0].startswith(hook_folder)]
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
