"""Python from 3.15, sampled from outside by its own `profiling.sampling`, which is also called Tachyon."""

from pathlib import Path

from profls.capture.job import Job
from profls.capture.python import launcher, sampled
from profls.capture.python.hooking import running_main_of
from profls.capture.python.programs import Interpreter, describe, is_interpreter, prepare, runs_python
from profls.capture.python.tracks import tracks_in_logs
from profls.capture.recorder import Recorder, RecorderDoesNotApply, RecorderUnavailable
from profls.system import processes
from profls.system.running import RunningProcess


def _launch(job: Job, command: list[str]) -> Path:
    program = prepare(command)
    sampler = [*_sampler(job, program.interpreter), "run"]
    job.announce(program.command, under="Python's profiling.sampling")
    hooks = ["garbage", "tasks"] if job.mode == "wall" else ["garbage"]
    launcher_pid = launcher.run_below_sampler(job, sampler, program, hooks, processes.PERMISSION_TO_SAMPLE)
    return sampled.profile_of(job, tracks_in_logs(job.stage), launcher_pid)


def _attach(job: Job, process: RunningProcess, seconds: float) -> Path:
    interpreter = describe([process.executable, "-I", "-S"], {}) if is_interpreter(process.executable) else None
    sampler = [*_sampler(job, interpreter), "attach", str(process.pid), str(seconds)]
    with launcher.log_of(job).open("wb") as log, job.timing(process):
        job.run(sampler, log=log, privileged=True)
    if job.status != 0:
        raise RecorderUnavailable(
            f"tachyon could not sample process {process.pid} ({launcher.complaint(job)}); "
            f"if it was refused, {processes.PERMISSION_TO_ATTACH}"
        )
    if job.mode == "wall":
        job.notes.append(sampled.NO_AWAITS)
    return sampled.profile_of(job, tracks_in_logs(job.stage))


def _sampler(job: Job, interpreter: Interpreter | None) -> list[str]:
    """It must run in the very version of Python that it samples."""
    if interpreter is None or not interpreter.has_sampler:
        raise RecorderDoesNotApply("tachyon needs a program that is known to run in Python 3.15 or later")
    return [interpreter.executable, "-I", "-S", *running_main_of(job, "remote"), str(job.stage), job.mode]


RECORDER = Recorder(
    name="tachyon",
    language="Python",
    suits=runs_python,
    launch={"cpu": _launch, "wall": _launch},
    attach={"cpu": _attach, "wall": _attach},
)
