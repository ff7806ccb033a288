"""Python, traced by cProfile.

`python -m cProfile` would lose the exit status and the child processes, so a hook starts it in every process.
"""

import os
import pstats
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from profls.capture.job import HOOKS, Job, prepended
from profls.errors import ProflsError

_WAKE_EVERY, _WAKE_FOR = 0.2, 10
"""In seconds."""


def record(job: Job) -> Path:
    (site := job.stage / "site").mkdir()
    shutil.copyfile(HOOKS / "trace_calls.py", site / "sitecustomize.py")
    environment = {"PYTHONPATH": prepended("PYTHONPATH", str(site))}
    job.announce(job.command, environment)
    ended = threading.Event()
    threading.Thread(target=_wake_the_terminated, args=(job.stage, ended), daemon=True).start()
    try:
        job.run(job.command, environment)
    finally:
        ended.set()
    parts = sorted(job.stage.glob("*.pstats"))
    if not parts:
        raise ProflsError(
            "cProfile wrote no profile: the program was killed, is not Python, or ignores PYTHONPATH (-E, -I, -S)"
        )
    if len(parts) > 1:
        job.tell(f"merged the profiles of {len(parts)} processes")
    profile = job.stage / "profile.prof"
    pstats.Stats(*map(str, parts)).dump_stats(profile)
    return profile


def _wake_the_terminated(stage: Path, ended: threading.Event) -> None:
    """The hook handles SIGTERM between instructions, so a worker that has just gone back to waiting misses it.

    SIGURG ends that wait, and any other program ignores it.
    """
    while sys.platform != "win32" and not ended.wait(_WAKE_EVERY):
        with suppress(OSError):
            for marker in stage.glob("*.terminated"):
                if time.time() > marker.stat().st_mtime + _WAKE_FOR or not _wake(int(marker.stem)):
                    marker.unlink()


def _wake(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGURG)
    except OSError:
        return False
    return True
