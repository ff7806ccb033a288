"""Python's memory, traced by tracemalloc, which every Python has."""

from pathlib import Path

from profls.capture.job import Job
from profls.capture.python.heaps import memory_profile
from profls.capture.python.hooking import IGNORES_HOOKS, note_if_it_gave_way, run_with_hooks
from profls.capture.python.programs import prepare, runs_python
from profls.capture.recorder import Recorder
from profls.errors import ProflsError

ABOUT_THE_METRICS = (
    "peak_bytes is what was held near the peak, and the metric retained_bytes what was held at the end. "
    "tracemalloc cannot tell how much was allocated and freed again."
)


def _launch(job: Job, command: list[str]) -> Path:
    run_with_hooks(job, prepare(command), ["live_blocks"])
    note_if_it_gave_way(job, "tracemalloc", other_profiler="memray")
    job.notes.append(ABOUT_THE_METRICS)
    profile = memory_profile(job)
    if profile is None:
        raise ProflsError(f"tracemalloc left no profile: the program stopped it, or {IGNORES_HOOKS}")
    return profile


RECORDER = Recorder(
    name="tracemalloc",
    language="Python",
    suits=runs_python,
    launch={"memory": _launch},
    fallback_notice="using tracemalloc, which is slow, and sees only the memory that is held",
)
