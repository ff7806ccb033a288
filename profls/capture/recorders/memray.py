"""Python's memory, traced by memray. It must be importable by the program's own Python."""

import importlib.util
import sys
from pathlib import Path

from profls.capture.hooks.python.allocations import LENT_VARIABLE
from profls.capture.job import Job
from profls.capture.processes import output_of
from profls.capture.python.heaps import memory_profile
from profls.capture.python.hooking import IGNORES_HOOKS, note_if_it_gave_way, run_with_hooks, running_main_of
from profls.capture.python.programs import Interpreter, describe, prepare, runs_python
from profls.capture.recorder import Recorder, RecorderDoesNotApply, RecorderUnavailable
from profls.errors import ProflsError
from profls.formats.common.metrics import ABOUT_MEMORY_METRICS
from profls.system.libraries import HAS_MEMRAY, command_to_install


def _launch(job: Job, command: list[str]) -> Path:
    program = prepare(command)
    interpreter = program.interpreter
    if not HAS_MEMRAY:
        raise RecorderDoesNotApply("memray does not exist for this system")
    if interpreter is None:
        raise RecorderUnavailable("memray needs a command that is known to run one Python, such as `python app.py`")
    environment = {}
    if "memray" not in interpreter.modules:
        environment[LENT_VARIABLE] = _folder_of_our_memray(interpreter)
    run_with_hooks(job, program, ["allocations"], **environment)
    note_if_it_gave_way(job, "memray", other_profiler="tracemalloc")

    if (job.stage / "without-memray").exists():
        job.notes.append("Some of the program's processes could not import memray, and are left out.")
    captures = [str(path) for path in sorted(job.stage.glob("*.memray*"))]
    if captures:
        job.tell("adding up the allocations")
        output_of(
            [*interpreter.command, *running_main_of(job, "allocations"), *captures],
            **program.environment,
            **environment,
        )
    job.notes.append(ABOUT_MEMORY_METRICS)
    profile = memory_profile(job)
    if profile is None:
        raise ProflsError(f"memray wrote no profile: {IGNORES_HOOKS}")
    return profile


def _folder_of_our_memray(interpreter: Interpreter) -> str:
    ours = importlib.util.find_spec("memray")
    own_python = describe([sys.executable], {}) if ours else None
    if ours and ours.origin and own_python and own_python.tag == interpreter.tag:
        return str(Path(ours.origin).parents[1])
    install = command_to_install("memray", interpreter.executable, has_pip="pip" in interpreter.modules)
    raise RecorderUnavailable(f"the program's Python has no memray; run `{install}`")


RECORDER = Recorder(name="memray", language="Python", suits=runs_python, launch={"memory": _launch})
