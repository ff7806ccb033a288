"""Native programs, sampled by Linux's perf."""

import os
from dataclasses import replace
from pathlib import Path

from profls.capture import commands
from profls.capture.commands import Invocation
from profls.capture.destination import read_whole_profile
from profls.capture.job import Job
from profls.capture.recorder import Recorder
from profls.capture.recorders.perf import recording
from profls.capture.recorders.perf.binaries import build_of
from profls.capture.recorders.perf.cargo import parse_cargo_command, record_cargo
from profls.capture.recorders.perf.missing_lines import notes_on_missing_lines
from profls.capture.recorders.perf.source_lines import with_source_lines
from profls.errors import ProflsError
from profls.formats.common.timing import SECOND
from profls.system import processes, programs, sudo
from profls.system.running import RunningProcess

_RUNTIMES = {"ruby", "php", "perl", "lua", "deno", "bun", "dotnet"}
_BUILDERS = {"go", "cargo", "make", "ninja", "cmake", "zig", "bazel"}


def _suits(_invocation: Invocation) -> bool:
    """No name marks a program as native. perf gets its commands by being the registry's default."""
    return False


def _launch(job: Job, command: list[str]) -> Path:
    perf = _find_perf(command[0])
    if cargo := parse_cargo_command(command):
        return _profile_of(job, record_cargo(job, perf, cargo), cargo.build_profile)
    _check_command(job, command)
    program = command[commands.program_index(command)]
    call_graph = _choose_call_graph(job, Path(processes.which(program) or program))
    raw = _run_perf(job, perf, call_graph, [], [*recording.hook("time_program.py"), *command])
    return _profile_of(job, [raw])


def _attach(job: Job, process: RunningProcess, seconds: float) -> Path:
    perf = _find_perf(process.executable)
    _warn_of_runtime(job, commands.name_of(process.executable))
    # perf follows the children that a process starts later, but not those that it has already.
    pids = [str(pid) for pid in (process.pid, *process.descendants())]
    reading_end, writing_end = os.pipe()
    job.callback(os.close, reading_end)
    job.callback(os.close, writing_end)
    os.set_inheritable(reading_end, True)
    timer = [*recording.hook("time_attachment.py"), str(seconds), str(reading_end), *pids]
    call_graph = _choose_call_graph(job, Path(process.executable))
    raw = _run_perf(job, perf, call_graph, ["--pid", ",".join(pids)], timer)
    staged = _profile_of(job, [raw], is_attached=True)
    if job.times:  # The timer does not know the children that were started later.
        job.times = replace(job.times, cpu_seconds=max(job.times.cpu_seconds or 0, job.sampled_cpu_seconds))
    return staged


def _find_perf(program: str) -> str:
    if perf := programs.find("perf"):
        return perf
    if processes.HAS_PERF:
        remedy = "install it (linux-perf on Debian, linux-tools-generic on Ubuntu, perf elsewhere)"
    else:
        remedy = "it exists only on Linux, so record with `samply record --save-only` instead"
    raise ProflsError(
        f"{program} looks like a native program, and perf is not on PATH: {remedy}. "
        "If it starts Python or Node, say so with --profiler"
    )


def _check_command(job: Job, command: list[str]) -> None:
    """Refuses a command whose profile would be useless, and warns of one whose profile may mislead."""
    name = commands.invocation_of(command).name
    if name == "go" and "run" in command[1:3]:
        raise ProflsError(
            "`go run` deletes the symbols that perf needs: leave --profiler out, or record a built binary"
        )
    _warn_of_runtime(job, name)
    if name in _BUILDERS:
        job.tell(f"whatever {name} compiles is recorded too; to avoid that, build first and record the program")


def _warn_of_runtime(job: Job, name: str) -> None:
    if name in _RUNTIMES:
        job.tell(f"perf sees the inside of {name}, not your functions; its own profiler will tell you more")


def _choose_call_graph(job: Job, program: Path) -> str:
    """perf cannot unwind a copy of Go's stack."""
    build = build_of(program)
    if build and build.is_go:
        job.notes.append("In a Go binary, perf misses the direct caller of a small function that calls no other.")
        return recording.FRAME_POINTERS
    return recording.STACK_COPIES


def _run_perf(job: Job, perf: str, call_graph: str, flags: list[str], command: list[str]) -> Path:
    raw = job.stage / "profile.data"
    raw.touch()  # Under sudo, perf would make it root's.
    is_root = sudo.is_root() or sudo.user_behind_sudo() is not None
    before = recording.words_before_output(perf, call_graph, is_root=is_root)
    words = [*before, str(raw), *flags, "--", *recording.as_the_user(command)]
    job.announce(words)
    job.run(words, privileged=True)
    return raw


def _profile_of(job: Job, recordings: list[Path], cargo_profile: str | None = None, is_attached: bool = False) -> Path:
    written = [raw for raw in recordings if raw.exists() and raw.stat().st_size > 0]
    if not written:
        job.status = 0  # The status is perf's own, because the program never ran.
        raise ProflsError(_refused_message(is_attached))
    timings = recording.timings_in(job.stage)
    job.times = recording.total_times(timings)
    staged = with_source_lines(job, written, timers={timing.timer for timing in timings})
    if staged not in written:
        profile = read_whole_profile(staged)
        job.sampled_cpu_seconds = float(profile.data.weights[profile.default_metric].sum()) / SECOND
        job.notes += notes_on_missing_lines(profile, cargo_profile)
    return staged


def _refused_message(is_attached: bool) -> str:
    level = recording.paranoid_level()
    setting = "" if level is None else f" (it is {level})"
    ownership = ". For a process that is not yours, run profls with sudo" if is_attached else ""
    return (
        f"perf could not record. If it was refused, kernel.perf_event_paranoid must be 2 or less{setting}: "
        f"`sudo sysctl kernel.perf_event_paranoid=2`; a container also needs --cap-add PERFMON{ownership}"
    )


RECORDER = Recorder(name="perf", language="native", suits=_suits, launch={"cpu": _launch}, attach={"cpu": _attach})
