"""Finds the source files of recorded classes, so that the facts of the run can tell when one was edited."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from profls.capture.recorders.java.events import FlightRecording
from profls.languages.java import JVM_SUFFIXES
from profls.system.names import real_path

_SOURCE_ROOTS = ("src", "src/*/*", "*/src/*/*")
"""The usual layouts, such as Maven's `src/main/java`. The folder is not searched any further."""


def source_files(recordings: Iterable[FlightRecording], folder: Path, command: Sequence[str]) -> set[Path]:
    """The program ran in `folder`."""
    classes = {
        call.owner.partition("$")[0] for recording in recordings for stack in recording.stacks for call in stack.calls
    }
    roots = [folder, *(root for pattern in _SOURCE_ROOTS for root in folder.glob(pattern) if root.is_dir())]
    candidates = [root / f"{name}{suffix}" for root in roots for name in classes for suffix in JVM_SUFFIXES]
    candidates += [folder / word for word in command if word.endswith(".java")]
    return {real_path(path) for path in candidates if os.path.isfile(path)}
