"""Leaves files for the recorder. A process may outlive the recording, and then their folder is gone."""

import os
from contextlib import suppress

GAVE_WAY = "gave-way"
"""The mark of a profiler that has stopped, because the program started the same one itself."""


def leave_mark(stage: str, name: str) -> None:
    """An empty file."""
    with suppress(OSError):
        os.close(os.open(os.path.join(stage, name), os.O_CREAT | os.O_WRONLY))


def leave_json(path: str, value: object) -> None:
    """The file appears whole."""
    import json

    with suppress(OSError):
        with open(path + ".partial", "w", encoding="ascii") as file:
            file.write(json.dumps(value))
        os.replace(path + ".partial", path)


def unused_path(stage: str, suffix: str) -> str:
    """It starts with the pid, which a later process may have too."""
    return os.path.join(stage, f"{os.getpid()}-{os.urandom(4).hex()}{suffix}")
