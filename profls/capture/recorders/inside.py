"""Python's time on the clock, sampled by a thread inside the program. It needs no install and no permission."""

from pathlib import Path

from profls.capture.job import Job
from profls.capture.python import sampled
from profls.capture.python.hooking import IGNORES_HOOKS, run_with_hooks
from profls.capture.python.programs import prepare, runs_python
from profls.capture.python.tracks import tracks_in_logs
from profls.capture.recorder import Recorder
from profls.errors import ProflsError


def _launch(job: Job, command: list[str]) -> Path:
    run_with_hooks(job, prepare(command), ["garbage", "threads_and_tasks"])
    tracks = tracks_in_logs(job.stage)
    if not tracks:
        raise ProflsError(f"no sample was taken: it ended too soon, or {IGNORES_HOOKS}")
    return sampled.profile_of(job, tracks)


RECORDER = Recorder(
    name="inside",
    language="Python",
    suits=runs_python,
    launch={"wall": _launch},
    fallback_notice="sampling from inside the program, which can miss work that is shorter than a millisecond",
)
