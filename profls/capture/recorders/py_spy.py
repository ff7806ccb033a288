"""Python, sampled from outside by py-spy. For time on the clock, a hook adds the suspended asyncio tasks."""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

from profls.capture.job import Job
from profls.capture.python import garbage, launcher, own_frames, sampled
from profls.capture.python.programs import prepare, runs_python
from profls.capture.python.tracks import tracks_in_logs, tracks_of_py_spy
from profls.capture.recorder import Recorder, RecorderUnavailable
from profls.errors import ProflsError
from profls.system import processes, programs
from profls.system.libraries import command_to_install_beside_profls
from profls.system.running import RunningProcess

_OUTPUT = "profile.speedscope.json"
_LOST_AFTER_EXEC = (
    "A process replaced itself through exec, which py-spy cannot follow, so what it did afterwards may be missing."
)


def find() -> str | None:
    """Looks beside our own Python before PATH, because an environment need not be activated."""
    return programs.find_in(os.path.dirname(sys.executable), "py-spy") or programs.find("py-spy")


def _launch(job: Job, command: list[str]) -> Path:
    sampler = [*_sampler(job), "--"]
    program = prepare(command)
    job.announce([*sampler, *program.command])
    hooks = ["garbage", "tasks"] if job.mode == "wall" else ["garbage"]
    upgrade = command_to_install_beside_profls("py-spy") + " --upgrade"
    remedy = f"{processes.PERMISSION_TO_SAMPLE}; for a new Python, run `{upgrade}`"
    launcher_pid = launcher.run_below_sampler(job, sampler, program, hooks, remedy)
    if garbage.has_any_process_started_twice(job):
        job.notes.append(_LOST_AFTER_EXEC)
    return _profile(job, launcher_pid)


def _attach(job: Job, process: RunningProcess, seconds: float) -> Path:
    # If py-spy paused the process for each sample, and was killed at that moment, the process might stay paused.
    sampler = [*_sampler(job), "--nonblocking", "--pid", str(process.pid), "--duration", str(math.ceil(seconds))]
    job.announce(sampler)
    with launcher.log_of(job).open("wb") as log, job.timing(process):
        job.run(sampler, log=log, privileged=True)
    if (job.stage / _OUTPUT).stat().st_size == 0:
        raise ProflsError(
            f"py-spy could not sample process {process.pid} ({launcher.complaint(job)}); "
            f"if it was refused, {processes.PERMISSION_TO_ATTACH}"
        )
    if job.mode == "wall":
        job.notes.append(sampled.NO_AWAITS)
    return _profile(job, launcher_pid=None)


def _sampler(job: Job) -> list[str]:
    py_spy = find()
    if not py_spy:
        raise RecorderUnavailable(f"py-spy is not installed; run `{command_to_install_beside_profls('py-spy')}`")
    output = job.stage / _OUTPUT
    output.touch()  # Under sudo, py-spy would make it root's.
    idle = ["--idle"] if job.mode == "wall" else []
    return [py_spy, "record", "--subprocesses", *idle, "--format", "speedscope", "--output", str(output)]


def _profile(job: Job, launcher_pid: int | None) -> Path:
    output = job.stage / _OUTPUT
    content = _read(job, output)
    own_frames.remove_from_py_spy(job, content, launcher_pid)
    if not content["profiles"]:
        raise ProflsError(
            "py-spy took no samples: the program ended too soon, only waited, or is no Python that py-spy can read; "
            + (
                "--mode wall shows waiting, and --profiler cprofile every call"
                if job.mode == "cpu"
                else "try --profiler inside"
            )
        )
    if job.mode == "wall":
        return sampled.profile_of(job, [*tracks_of_py_spy(content), *tracks_in_logs(job.stage)])
    garbage.add_to_py_spy(content, garbage.take_collections(job))
    job.sampled_cpu_seconds = sum(sum(thread["weights"]) for thread in content["profiles"])
    output.write_text(json.dumps(content, separators=(",", ":")))
    return output


def _read(job: Job, output: Path) -> dict[str, Any]:
    if output.stat().st_size == 0:
        raise ProflsError(f"py-spy wrote no profile ({launcher.complaint(job)})")
    try:
        content: dict[str, Any] = json.loads(output.read_text(encoding="utf-8"))
    except ValueError:
        raise ProflsError("py-spy did not finish its profile") from None
    return content


RECORDER = Recorder(
    name="py-spy",
    language="Python",
    suits=runs_python,
    launch={"cpu": _launch, "wall": _launch},
    attach={"cpu": _attach, "wall": _attach},
    runtime_library="libpython",
)
