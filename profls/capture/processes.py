"""What the recorders need to prepare a process, and to read how it ended."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.errors import ProflsError
from profls.system.processes import startable

HOOKS = Path(__file__).parent / "hooks"
"""The folder of the code that recorders run inside or beside the user's program."""
MAX_COMPLAINT_CHARACTERS = 300
"""How much of a tool's error output is quoted to the user."""


@dataclass(frozen=True, kw_only=True)
class ProcessTimes:
    """Of a process and all the descendants that were waited for."""

    elapsed_seconds: float
    cpu_seconds: float | None
    """User and system time. None on Windows, which does not add up the time of a process's children."""


def output_of(command: Sequence[str], **environment: str) -> bytes:
    """Runs a tool that the recording needs, in the user's folder and environment, and returns what it prints."""
    try:
        done = subprocess.run(
            startable(command), stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | environment
        )
    except OSError as error:
        raise ProflsError(f"{command[0]} could not be run: {error.strerror}") from None
    if done.returncode:
        on_one_line = " ".join(done.stderr.decode(errors="replace").split())
        complaint = on_one_line[-MAX_COMPLAINT_CHARACTERS:] or f"exit status {done.returncode}"
        raise ProflsError(f"{command[0]} failed: {complaint}")
    return done.stdout


def prepended(variable: str, value: str, separator: str = os.pathsep) -> str:
    """The value of an environment variable that holds a list, with `value` put first."""
    present = os.environ.get(variable)
    return f"{value}{separator}{present}" if present else value
