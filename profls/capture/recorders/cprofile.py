"""Python, traced by cProfile.

`python -m cProfile` would lose the exit status and the child processes, so a hook starts it in every process.
"""

import pstats
from pathlib import Path

from profls.capture.job import Job
from profls.capture.python import garbage, own_frames
from profls.capture.python.hooking import IGNORES_HOOKS, note_if_it_gave_way, run_with_hooks, site_of
from profls.capture.python.programs import prepare, runs_python
from profls.capture.recorder import Recorder
from profls.errors import ProflsError


def _launch(job: Job, command: list[str]) -> Path:
    run_with_hooks(job, prepare(command), ["garbage", "calls"])
    note_if_it_gave_way(job, "cProfile", other_profiler="py-spy")
    garbage.take_collections(job)
    return _merge_processes(job)


def _merge_processes(job: Job) -> Path:
    parts = [str(part) for part in sorted(job.stage.glob("*.pstats"))]
    if not parts:
        raise ProflsError(f"cProfile wrote no profile: {IGNORES_HOOKS}")
    if len(parts) > 1:
        job.tell(f"merged the profiles of {len(parts)} processes")
    profile = job.stage / "profile.prof"
    merged = pstats.Stats(*parts)
    own_frames.remove_from_pstats(merged.stats, str(site_of(job)))  # type: ignore[attr-defined]
    merged.dump_stats(profile)
    return profile


RECORDER = Recorder(
    name="cprofile",
    language="Python",
    suits=runs_python,
    launch={"cpu": _launch},
    fallback_notice="using cProfile, which times functions but not lines, and slows every call",
)
