"""Python, traced by cProfile.

`python -m cProfile` would lose the exit status and the child processes, so a hook starts it in every process.
"""

import os
import pstats
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from profls.capture.job import Job
from profls.capture.processes import HOOKS, prepended
from profls.capture.python_programs import runs_python
from profls.capture.recorder import Recorder
from profls.capture.recorders import own_frames
from profls.errors import ProflsError
from profls.system import processes

_SECONDS_BETWEEN_WAKES = 0.2
_SECONDS_TO_KEEP_WAKING = 10


def _launch(job: Job, command: list[str]) -> Path:
    site = job.stage / "site"
    site.mkdir()
    hook = site / "sitecustomize.py"
    shutil.copyfile(HOOKS / "trace_calls.py", hook)
    environment = {"PYTHONPATH": prepended("PYTHONPATH", str(site))}
    job.announce(command, environment)
    ended = threading.Event()
    threading.Thread(target=_wake_terminated_processes, args=(job.stage, ended), daemon=True).start()
    try:
        job.run(command, environment)
    finally:
        ended.set()
    if (job.stage / "gave-way").exists():
        job.ended_early = True
        job.tell("the program started a cProfile of its own, so this recording ends there; py-spy can record all of it")
    return _merge_processes(job, hook)


def _merge_processes(job: Job, hook: Path) -> Path:
    parts = [str(part) for part in sorted(job.stage.glob("*.pstats"))]
    if not parts:
        raise ProflsError(
            "cProfile wrote no profile: the program was killed, is not Python, or ignores PYTHONPATH (-E, -I, -S)"
        )
    if len(parts) > 1:
        job.tell(f"merged the profiles of {len(parts)} processes")
    profile = job.stage / "profile.prof"
    merged = pstats.Stats(*parts)
    own_frames.remove_from_pstats(merged.stats, os.path.abspath(hook))  # type: ignore[attr-defined]
    merged.dump_stats(profile)
    return profile


def _wake_terminated_processes(stage: Path, ended: threading.Event) -> None:
    """Wakes each process that the program has terminated, which the hook notes in a file `PID.terminated`.

    The hook handles SIGTERM between instructions, so a worker that has just gone back to waiting misses it.
    """
    while not ended.wait(_SECONDS_BETWEEN_WAKES):
        with suppress(OSError):
            for marker in stage.glob("*.terminated"):
                _wake_or_forget(marker)


def _wake_or_forget(marker: Path) -> None:
    if time.time() > marker.stat().st_mtime + _SECONDS_TO_KEEP_WAKING:
        marker.unlink()
        return
    try:
        processes.end_wait_of(int(marker.stem))
    except OSError:
        marker.unlink()  # The process has ended.


RECORDER = Recorder(
    name="cprofile",
    language="Python",
    suits=runs_python,
    launch={"cpu": _launch},
    fallback_notice="using cProfile, which times functions but not lines, and slows every call",
)
