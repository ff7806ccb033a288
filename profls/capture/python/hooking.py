"""Gets the modules of hooks/python/ into every Python process of a program."""

import os
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from profls.capture.hooks.python.notes import GAVE_WAY
from profls.capture.job import Job
from profls.capture.processes import HOOKS
from profls.capture.python.programs import PythonProgram
from profls.system import processes

IGNORES_HOOKS = "the program was killed, is not Python, or ignores PYTHONPATH (-E, -I, -S)"
_PACKAGE = "_profls_hooks"
"""As hooks/sitecustomize.py has it."""
_SECONDS_BETWEEN_WAKES = 0.2
_SECONDS_TO_KEEP_WAKING = 10


def site_of(job: Job) -> Path:
    """The folder of the hooks' copies."""
    return job.stage / "site"


def hooked_environment(job: Job, program: PythonProgram, hooks: Sequence[str]) -> dict[str, str]:
    """What must be set for the program, so that it installs these hooks."""
    site = _copy_hooks(job)
    (site / "hooks.txt").write_text(" ".join(hooks))
    present = program.environment.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
    return {**program.environment, "PYTHONPATH": os.pathsep.join(filter(None, [str(site), present]))}


def running_main_of(job: Job, module: str) -> list[str]:
    """The arguments that make a Python run a hook's `main`."""
    folder = str(_copy_hooks(job))
    return ["-B", "-c", f"import sys; sys.path[0:0] = [{folder!r}]; from {_PACKAGE}.{module} import main; main()"]


def run_with_hooks(job: Job, program: PythonProgram, hooks: Sequence[str], **environment: str) -> None:
    hooked = hooked_environment(job, program, hooks)
    job.announce(program.command, {"PYTHONPATH": hooked["PYTHONPATH"]})
    ended = threading.Event()
    threading.Thread(target=_wake_terminated_processes, args=(job.stage, ended), daemon=True).start()
    try:
        job.run(program.command, hooked | environment)
    finally:
        ended.set()


def note_if_it_gave_way(job: Job, profiler: str, other_profiler: str) -> None:
    if (job.stage / GAVE_WAY).exists():
        job.ended_early = True
        job.tell(
            f"the program started a {profiler} of its own, so this recording ends there; "
            f"--profiler {other_profiler} can record all of it"
        )


def _copy_hooks(job: Job) -> Path:
    site = site_of(job)
    if not site.exists():
        (site / _PACKAGE).mkdir(parents=True)
        shutil.copyfile(HOOKS / "sitecustomize.py", site / "sitecustomize.py")
        for module in (HOOKS / "python").glob("*.py"):
            shutil.copyfile(module, site / _PACKAGE / module.name)
    return site


def _wake_terminated_processes(stage: Path, ended: threading.Event) -> None:
    """Wakes each process that the program has terminated, which hooks/python/endings.py notes in `PID.terminated`.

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
