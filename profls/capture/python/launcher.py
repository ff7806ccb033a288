"""Runs a program below a sampler that watches it from outside.

The sampler starts a launcher (hooks/launch.py), and the launcher starts the program.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from profls.capture.job import Job
from profls.capture.processes import HOOKS, MAX_COMPLAINT_CHARACTERS, ProcessTimes
from profls.capture.python.hooking import hooked_environment
from profls.capture.python.programs import PythonProgram
from profls.capture.recorder import RecorderUnavailable
from profls.errors import ProflsError
from profls.system import processes, sudo

LAUNCHER = HOOKS / "launch.py"
_NO_USER = -1
_STDOUT = 1
_STDERR = 2


def run_below_sampler(
    job: Job, sampler: Sequence[str], program: PythonProgram, hooks: Sequence[str], remedy: str
) -> int:
    """Returns the launcher's pid. `remedy` is for a sampler that may not attach; the program has not run then."""
    launcher = [_launcher_python(program), "-I", "-S", "-B", str(LAUNCHER)]
    with ExitStack() as cleanup:
        # The sampler writes to the log. Copies of our output streams pass through it, to be given to the program.
        streams = [os.dup(_STDOUT), os.dup(_STDERR)]
        for stream in streams:
            cleanup.callback(os.close, stream)
            os.set_inheritable(stream, True)
        log = cleanup.enter_context(log_of(job).open("wb"))
        program_group = processes.our_group() if job.shares_group else processes.NEW_GROUP
        user = sudo.user_behind_sudo() or _NO_USER
        launcher_arguments = [str(number) for number in (*map(processes.as_a_child_sees, streams), program_group, user)]
        # Its own group keeps the sampler from Ctrl-C, on which it would stop, and py-spy would kill the launcher.
        job.run(
            [*sampler, *launcher, *launcher_arguments, *processes.startable(program.command)],
            hooked_environment(job, program, hooks),
            log=log,
            own_group=True,
            privileged=True,
        )

    launcher_pid_file = job.stage / "launcher"
    if not launcher_pid_file.exists():
        if job.was_interrupted:
            raise ProflsError("interrupted before the program started")
        job.status = 0  # The status is the sampler's own, because the program never ran.
        raise RecorderUnavailable(f"{job.profiler} could not attach ({complaint(job)}); {remedy}")
    _take_program_status(job)
    times_file = job.stage / "times"  # The launcher measures the program alone, without the sampler.
    job.times = ProcessTimes(**json.loads(times_file.read_text())) if times_file.exists() else None
    return int(launcher_pid_file.read_text())


def log_of(job: Job) -> Path:
    return job.stage / "sampler.log"


def complaint(job: Job) -> str:
    """The first error in the sampler's output, or else its last line."""
    lines = [line.strip() for line in log_of(job).read_text(errors="replace").splitlines() if line.strip()]
    if not lines:
        return "it said nothing"
    errors = [line for line in lines if line.startswith(("Error", "Permission"))]
    return (errors[0] if errors else lines[-1])[:MAX_COMPLAINT_CHARACTERS]


def _launcher_python(program: PythonProgram) -> str:
    """With the program's own Python, a version that the sampler cannot read shows before the program starts."""
    starts_as_root = sudo.user_behind_sudo() is not None
    if program.interpreter and (program.interpreter.has_sampler or not starts_as_root):
        return program.interpreter.executable
    return sys.executable


def _take_program_status(job: Job) -> None:
    """Replaces the sampler's exit status with the program's, which the launcher has written down."""
    status_file = job.stage / "status"
    if status_file.exists():
        job.status = processes.shell_status(int(status_file.read_text()))
    else:
        job.status = job.status or 1
        job.tell(f"{job.profiler} stopped before the program did ({complaint(job)})")
