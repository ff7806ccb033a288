"""What launching and attaching have in common: how V8 is asked for a thread's profile, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

NODE_NAMES = {"node", "nodejs"}
MAIN_THREAD = 0
HEAP_SAMPLING = {
    "samplingInterval": 64 * 1024,
    "includeObjectsCollectedByMajorGC": True,
    "includeObjectsCollectedByMinorGC": True,
}
"""The parameters of the inspector's `HeapProfiler.startSampling`. The interval is in bytes."""


@dataclass(frozen=True, kw_only=True)
class ThreadProfile:
    """The .cpuprofile or .heapprofile of one main thread or worker."""

    pid: int
    thread: int
    content: Any
    scripts: Path | None = None
    """The file in which hooks/scripts.cjs saved the scripts that have source maps."""
    running_microseconds: float | None = None
    """For at most how long the thread was not blocked."""
