"""Python, sampled by py-spy."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from profls.capture import commands
from profls.capture.job import HOOKS, Job, output_of, shell_status
from profls.errors import ProflsError
from profls.system import programs

_EXEC_RUNNERS = ("poetry", "pipenv", "pdm", "hatch")


class Unavailable(ProflsError):
    """The program has not been started, so another profiler may have it."""


def find() -> str | None:
    """Beside us first: an environment need not be activated."""
    beside = os.path.join(os.path.dirname(sys.executable), "py-spy.exe" if os.name == "nt" else "py-spy")
    return shutil.which(beside) or programs.find("py-spy")


def record(job: Job) -> Path:
    py_spy = find()
    if not py_spy:
        raise Unavailable("py-spy is not installed; for figures by line, run `pip install py-spy`")
    profile, log = job.stage / "profile.speedscope.json", job.stage / "py-spy.log"
    sampler = [py_spy, "record", "--subprocesses", "--format", "speedscope", "--output", str(profile), "--"]
    command = _without_exec(job.command)
    # With the program's own Python, a version that py-spy cannot read shows before the program starts.
    python = command[0] if commands.is_python(command[0]) and os.path.isabs(command[0]) else sys.executable
    job.announce([*sampler, *command])
    _launch(job, [*sampler, python, "-I", "-S", str(HOOKS / "launch.py")], command, log)

    complaint = _complaint(log.read_text(errors="replace"))
    if not (job.stage / "launcher").exists():
        if job.was_interrupted:
            raise ProflsError("interrupted before the program started")
        job.status = 0
        raise Unavailable(f"py-spy could not attach ({complaint}); {_remedy()}")
    if not (status := job.stage / "status").exists():
        job.status = job.status or 1
        job.tell(f"py-spy stopped before the program did ({complaint})")
    else:
        job.status = shell_status(int(status.read_text()))
    if not profile.exists():
        raise ProflsError(f"py-spy wrote no profile ({complaint})")
    _drop_process(profile, (job.stage / "launcher").read_text())
    return profile


def _without_exec(command: list[str]) -> list[str]:
    """py-spy looks at each process once, and so misses a program that takes over the process of its launcher."""
    program, *arguments = command
    folder = Path(shutil.which(program) or program).parent
    manager = folder.parent.name.lstrip(".")
    if folder.name == "shims" and manager in ("pyenv", "asdf") and shutil.which(manager):
        program = os.fsdecode(output_of([manager, "which", Path(program).name])).strip()
    elif commands.is_python(program) and commands.name_of(program) != "py":
        asked = os.fsdecode(output_of([program, "-E", "-c", "import sys; print(sys.executable)"])).strip()
        program = asked if os.path.isfile(asked) else program
    is_run = os.name != "nt" and commands.name_of(program) in _EXEC_RUNNERS and arguments[:1] == ["run"]
    # Any other word may be an option, or the name of a script that only the runner knows.
    if is_run and any(commands.is_python(word) or word == "pytest" for word in arguments[1:2]):
        arguments[1:1] = ["sh", "-c", 'trap : INT; "$@"; exit $?', "sh"]
    return [program, *arguments]


def _launch(job: Job, launcher: list[str], command: list[str], log: Path) -> None:
    """py-spy's own output goes to the log; ours goes past it to the program, under other numbers."""
    with ExitStack() as stack:
        streams = [os.dup(1), os.dup(2)]
        for stream in streams:
            stack.callback(os.close, stream)
            os.set_inheritable(stream, True)
        options: dict[str, Any] = dict.fromkeys(("stdout", "stderr"), stack.enter_context(log.open("wb")))
        if sys.platform == "win32":
            import msvcrt

            streams = [msvcrt.get_osfhandle(stream) for stream in streams]
            group = 0
        else:
            # Out of reach of Ctrl-C, on which py-spy would stop sampling and kill the launcher.
            options["process_group"] = 0
            group = os.getpgrp() if job.shares_group else 0
        job.run([*launcher, *map(str, [*streams, group]), *command], **options)


def _complaint(log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    return next((line for line in lines if line.startswith("Error")), lines[-1] if lines else "it said nothing")[:300]


def _remedy() -> str:
    permission = {
        "darwin": "on macOS it needs sudo",
        "linux": "it needs ptrace: --cap-add SYS_PTRACE in a container, and kernel.yama.ptrace_scope at 1 or less",
    }.get(sys.platform, "it needs the right to debug programs")
    return f"{permission}; for a new Python, run `pip install --upgrade py-spy`"


def _drop_process(profile: Path, pid: str) -> None:
    try:
        content = json.loads(profile.read_text(encoding="utf-8"))
    except ValueError:
        raise ProflsError("py-spy did not finish its profile") from None
    content["profiles"] = [track for track in content["profiles"] if not track["name"].startswith(f"Process {pid} ")]
    if not content["profiles"]:
        raise ProflsError(
            "py-spy took no samples: the program ended too soon, only waited, or is no Python that py-spy can read; "
            "try --profiler cprofile"
        )
    profile.write_text(json.dumps(content, separators=(",", ":")))
