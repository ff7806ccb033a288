"""`go run` and `go test`, by the profilers in Go's runtime.

Go's -exec flag puts hooks/run_go_binary.py before each binary, which so gets profile files of its own and is timed
without the build. The test harness takes a test's CPU profile, and hooks/profile.go takes every other one.
"""

import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.modes import MODES
from profls.capture.processes import HOOKS
from profls.capture.recorder import Recorder
from profls.capture.recorders.go import overlays
from profls.capture.recorders.go.command import GoCommand, GoFlag, parse_command, refuse_flags, verb_of
from profls.capture.recorders.go.cpu import cpu_profile
from profls.capture.recorders.go.memory import memory_profile
from profls.capture.recorders.go.results import take_results
from profls.capture.recorders.go.waits import WaitJudge
from profls.capture.recorders.go.wall import wall_profile
from profls.errors import ProflsError

_CLASHING_FLAGS = {"cpuprofile", "exec", "fuzz", "c"}
_WHY_NO_PROFILE = {
    "run": "the program was not built, was killed, or crashed outside its main goroutine",
    "test": "no test was run, or its process crashed",
}


def _suits(invocation: Invocation) -> bool:
    return invocation.name == "go" and verb_of(invocation.arguments) is not None


def _launch(job: Job, words: list[str]) -> Path:
    command = parse_command(words)
    refuse_flags(command.flags, _CLASHING_FLAGS, f"`go {command.verb}`")
    toolchain = overlays.toolchain_of(command)
    folder = Path(job.enter_context(tempfile.TemporaryDirectory(prefix="profls-", ignore_cleanup_errors=True)))
    if command.verb == "test" and job.mode == "cpu":
        _run(job, overlays.with_interrupt_hook(command, toolchain, folder), profiler="testing")
        return cpu_profile(job, _written_profiles(job, command), command.go)

    packages = overlays.packages_of(command)
    _run(job, overlays.with_profile_hook(command, packages, toolchain, folder), profiler=job.mode)
    parts = _written_profiles(job, command)
    if job.mode == "cpu":
        return cpu_profile(job, parts, command.go)
    if job.mode == "memory":
        return memory_profile(job, parts)
    return wall_profile(job, parts, WaitJudge(toolchain.root, [package.import_path for package in packages]))


def _run(job: Job, command: GoCommand, profiler: str) -> None:
    runner = [sys.executable, "-I", "-S", str(HOOKS / "run_go_binary.py"), profiler]
    flags = [GoFlag(name="exec", value=" ".join(map(_quoted, runner)))]
    if command.verb == "test":
        flags.append(GoFlag(name="count", value="1"))  # Without this, a cached result would run nothing.
    words = replace(command, flags=[*flags, *command.flags]).words()
    job.announce(words)
    job.run(words)
    take_results(job)


def _written_profiles(job: Job, command: GoCommand) -> list[Path]:
    """One for each binary that left one. Its suffix is the mode."""
    started = sorted(job.stage.glob("*.started"))
    written = [path for path in sorted(job.stage.glob(f"*.{job.mode}")) if path.stat().st_size > 0]
    if not written:
        ended_well = any(job.stage.glob("*.saved"))
        why = "the program ended too soon" if ended_well else _WHY_NO_PROFILE[command.verb]
        raise ProflsError(f"Go wrote no profile: {why}")
    saved = {path.stem for path in (*written, *job.stage.glob("*.saved"))}
    if len(saved) < len(started):
        job.tell(f"{len(started) - len(saved)} of {len(started)} packages ended without writing a profile")
    return written


def _quoted(word: str) -> str:
    """Quotes a word for -exec, where Go knows both kinds of quote and no escapes."""
    if '"' in word:
        return f"'{word}'"
    if re.search(r"[\s']", word):
        return f'"{word}"'
    return word


RECORDER = Recorder(name="go", language="Go", suits=_suits, launch=dict.fromkeys(MODES, _launch))
