"""Python, sampled by py-spy. py-spy starts a launcher (hooks/launch.py), and the launcher starts the program."""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from profls.capture import commands
from profls.capture.job import Job
from profls.capture.processes import HOOKS, MAX_COMPLAINT_CHARACTERS, ProcessTimes, output_of
from profls.capture.python_programs import is_interpreter, runs_python
from profls.capture.recorder import Recorder, RecorderUnavailable
from profls.capture.recorders import own_frames
from profls.errors import ProflsError
from profls.system import processes, programs, sudo

_VERSION_MANAGERS = ("pyenv", "asdf")
_RUNNERS_THAT_EXEC = ("poetry", "pipenv", "pdm", "hatch")
_SHELL_THAT_FORKS = ("sh", "-c", 'trap : INT; "$@"; exit $?', "sh")
"""Runs the words after it in a new process, outlives a Ctrl-C, and passes the exit status on."""
_REMEDY = f"{processes.PERMISSION_TO_SAMPLE}; for a new Python, run `pip install --upgrade py-spy`"
_NO_USER = -1
_STDOUT = 1
_STDERR = 2


def find() -> str | None:
    """Looks beside our own Python before PATH, because an environment need not be activated."""
    return programs.find_in(os.path.dirname(sys.executable), "py-spy") or programs.find("py-spy")


def _launch(job: Job, command: list[str]) -> Path:
    py_spy = find()
    if not py_spy:
        raise RecorderUnavailable("py-spy is not installed; for figures by line, run `pip install py-spy`")
    profile = job.stage / "profile.speedscope.json"
    profile.touch()  # Under sudo, py-spy would make it root's.
    log = job.stage / "py-spy.log"
    sampler = [py_spy, "record", "--subprocesses", "--format", "speedscope", "--output", str(profile), "--"]
    command = _without_exec(command)
    launcher = [_launcher_python(command[0]), "-I", "-S", "-B", str(HOOKS / "launch.py")]
    job.announce([*sampler, *command])
    _run_sampler(job, [*sampler, *launcher], command, log)

    complaint = _complaint(log.read_text(errors="replace"))
    launcher_pid_file = job.stage / "launcher"
    if not launcher_pid_file.exists():
        if job.was_interrupted:
            raise ProflsError("interrupted before the program started")
        job.status = 0  # The status is py-spy's own, because the program never ran.
        raise RecorderUnavailable(f"py-spy could not attach ({complaint}); {_REMEDY}")
    _take_program_status(job, complaint)
    job.times = _program_times(job.stage)
    if profile.stat().st_size == 0:
        raise ProflsError(f"py-spy wrote no profile ({complaint})")
    _drop_launcher(profile, launcher_pid_file.read_text())
    return profile


def _launcher_python(program: str) -> str:
    """With the program's own Python, a version that py-spy cannot read shows before the program starts."""
    starts_as_root = sudo.user_behind_sudo() is not None
    if is_interpreter(program) and os.path.isabs(program) and not starts_as_root:
        return program
    return sys.executable


def _without_exec(command: list[str]) -> list[str]:
    """py-spy looks at each process once, and so misses a program that takes over the process of its wrapper."""
    program = _behind_wrapper(command[0])
    arguments = command[1:]
    if _runner_would_exec(program, arguments):
        return [program, "run", *_SHELL_THAT_FORKS, *arguments[1:]]
    return [program, *arguments]


def _behind_wrapper(program: str) -> str:
    """The real program behind a version manager's shim, or behind a script that is named like an interpreter."""
    folder = Path(processes.which(program) or program).parent
    manager = folder.parent.name.lstrip(".")
    if folder.name == "shims" and manager in _VERSION_MANAGERS and processes.which(manager):
        return os.fsdecode(output_of([manager, "which", Path(program).name])).strip()
    if is_interpreter(program) and commands.name_of(program) != "py":
        executable = os.fsdecode(output_of([program, "-E", "-c", "import sys; print(sys.executable)"])).strip()
        if os.path.isfile(executable):
            return executable
    return program


def _runner_would_exec(program: str, arguments: list[str]) -> bool:
    """Whether the command is like `poetry run python` or `poetry run pytest`."""
    if not processes.HAS_POSIX_SHELL or commands.name_of(program) not in _RUNNERS_THAT_EXEC:
        return False
    match arguments:
        case ["run", target, *_]:
            # Any other word may be an option, or the name of a script that only the runner knows.
            return is_interpreter(target) or target == "pytest"
    return False


def _run_sampler(job: Job, sampler: list[str], command: list[str], log: Path) -> None:
    """py-spy writes to the log. Copies of our output streams pass through it, for the launcher to give the program."""
    with ExitStack() as cleanup:
        streams = [os.dup(_STDOUT), os.dup(_STDERR)]
        for stream in streams:
            cleanup.callback(os.close, stream)
            os.set_inheritable(stream, True)
        log_file = cleanup.enter_context(log.open("wb"))
        program_group = processes.our_group() if job.shares_group else processes.NEW_GROUP
        user = sudo.user_behind_sudo() or _NO_USER
        launcher_arguments = [str(number) for number in (*map(processes.as_a_child_sees, streams), program_group, user)]
        # Its own group keeps py-spy from Ctrl-C, on which it would stop sampling and kill the launcher.
        job.run(
            [*sampler, *launcher_arguments, *processes.startable(command)],
            log=log_file,
            own_group=True,
            privileged=True,
        )


def _take_program_status(job: Job, complaint: str) -> None:
    """Replaces py-spy's exit status with the program's, which the launcher has written down."""
    status_file = job.stage / "status"
    if status_file.exists():
        job.status = processes.shell_status(int(status_file.read_text()))
    else:
        job.status = job.status or 1
        job.tell(f"py-spy stopped before the program did ({complaint})")


def _program_times(stage: Path) -> ProcessTimes | None:
    """The launcher measures the program alone, without py-spy."""
    times_file = stage / "times"
    return ProcessTimes(**json.loads(times_file.read_text())) if times_file.exists() else None


def _complaint(log: str) -> str:
    """The first error in py-spy's output, or else its last line."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    if not lines:
        return "it said nothing"
    errors = [line for line in lines if line.startswith("Error")]
    complaint = errors[0] if errors else lines[-1]
    return complaint[:MAX_COMPLAINT_CHARACTERS]


def _drop_launcher(profile: Path, pid: str) -> None:
    try:
        content = json.loads(profile.read_text(encoding="utf-8"))
    except ValueError:
        raise ProflsError("py-spy did not finish its profile") from None
    own_frames.remove_from_speedscope(content, pid)
    if not content["profiles"]:
        raise ProflsError(
            "py-spy took no samples: the program ended too soon, only waited, or is no Python that py-spy can read; "
            "try --profiler cprofile"
        )
    profile.write_text(json.dumps(content, separators=(",", ":")))


RECORDER = Recorder(name="py-spy", language="Python", suits=runs_python, launch={"cpu": _launch})
