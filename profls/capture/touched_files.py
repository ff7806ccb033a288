"""Finds the files on this machine that a fresh profile names, and those of them that are the user's own."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from profls.model.arrays import NONE, Ints
from profls.model.profile import Profile, Samples
from profls.placement.files.paths import DEPENDENCY_FOLDERS, parse_path
from profls.system.names import real_path

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")


def local_files(profile: Profile, folder: Path, module_folders: Mapping[str, Path]) -> frozenset[Path]:
    """The real paths of the files that frames with weight name. The program ran in `folder`."""
    found = set()
    for recorded in _recorded_files(profile):
        path = _local_path(recorded, folder, module_folders)
        if path and os.path.isfile(path):
            found.add(real_path(path))
    return frozenset(found)


def own_files(files: Iterable[Path], workspace: Path) -> set[Path]:
    """The files that lie in the workspace and belong to no dependency, with the source maps beside them."""
    own = {file for file in files if _is_own(file, workspace)}
    maps = {file.with_name(f"{file.name}.map") for file in own if file.suffix in _JAVASCRIPT_SUFFIXES}
    return own | {each for each in maps if os.path.isfile(each)}


def _recorded_files(profile: Profile) -> set[str]:
    frames = _frames_with_weight(profile)
    files = {profile.frames.files[index] for index in np.unique(profile.frames.file[frames]).tolist() if index != NONE}
    # Where code was inlined, the function's own file differs from the frame's.
    functions = [profile.functions[index] for index in np.unique(profile.frames.function[frames]).tolist()]
    return files | {function.file for function in functions if function.file}


def _frames_with_weight(profile: Profile) -> Ints:
    data = profile.data
    has_weight = np.any([weights != 0 for weights in data.weights.values()], axis=0)
    if not isinstance(data, Samples):
        return np.flatnonzero(has_weight)
    stacks = np.unique(data.stack[has_weight])
    return data.stacks.frames[data.stacks.along(stacks).entries]


def _local_path(recorded: str, folder: Path, module_folders: Mapping[str, Path]) -> Path | None:
    parsed = parse_path(recorded)
    if parsed is None:
        return None
    if parsed.absolute:
        return parsed.local()
    if recorded.replace("\\", "/").startswith("//"):
        return None  # Looking at a network share would touch the network.
    # With Go's -trimpath, a path starts with its module's name. One module's name may start with another's.
    for module in sorted(module_folders, key=len, reverse=True):
        if recorded.startswith(f"{module}/"):
            return module_folders[module] / recorded.removeprefix(f"{module}/")
    return folder / recorded


def _is_own(file: Path, workspace: Path) -> bool:
    if not file.is_relative_to(workspace):
        return False
    folder = workspace
    for name in file.relative_to(workspace).parts[:-1]:
        folder = folder / name
        if name in DEPENDENCY_FOLDERS or any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS):
            return False
    return True
