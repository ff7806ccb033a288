"""Native programs, sampled by Linux's perf."""

import gzip
import os
import shutil
from pathlib import Path

from profls.capture import commands
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.recorder import Recorder
from profls.errors import ProflsError
from profls.system import processes, programs, sudo

# Frame pointers skip the caller of a leaf and give return addresses for lines. Copies of the stack do neither.
_SAMPLING_FLAGS = ("--event", "cpu-clock", "--freq", "199", "--call-graph", "dwarf,16384", "--no-buildid")
_SOURCE_LINE_FLAGS = ("--ns", "--fields", "+pid,+srcline", "--full-source-path")
_SECONDS_TO_CONVERT = 600
_RUNTIMES = {"java", "ruby", "php", "perl", "lua", "deno", "bun", "dotnet"}
_BUILDERS = {"go", "cargo", "make", "ninja", "cmake", "zig", "bazel"}


def _suits(_invocation: Invocation) -> bool:
    """No name marks a program as native. perf gets its commands by being the registry's default."""
    return False


def _launch(job: Job, command: list[str]) -> Path:
    perf = programs.find("perf")
    if not perf:
        raise ProflsError(_missing_message(command[0]))
    _check_command(job, command)
    raw = job.stage / "profile.data"
    raw.touch()  # Under sudo, perf would make it root's.
    profiled_command = [perf, "record", *_SAMPLING_FLAGS, "--output", str(raw), "--", *_as_the_user(command)]
    job.announce(profiled_command)
    job.run(profiled_command, privileged=True)
    if not raw.exists() or raw.stat().st_size == 0:
        job.status = 0  # The status is perf's own, because the program never ran.
        raise ProflsError(_refused_message())
    return _with_source_lines(job, raw)


def _as_the_user(command: list[str]) -> list[str]:
    """Under sudo, perf runs as root and would start the program so."""
    user = sudo.user_behind_sudo()
    if user is None:
        return command
    setpriv = programs.find("setpriv")
    if not setpriv:
        raise ProflsError("under sudo, perf needs setpriv to run the program as you: install util-linux")
    return [setpriv, f"--reuid={user}", "--", *command]


def _check_command(job: Job, command: list[str]) -> None:
    """Refuses a command whose profile would be useless, and warns of one whose profile may mislead."""
    name = commands.invocation_of(command).name
    if name == "go" and "run" in command[1:3]:
        raise ProflsError("`go run` deletes the symbols that perf needs: use `go build -o app`, and record ./app")
    if name in _RUNTIMES:
        job.tell(f"perf sees the inside of {name}, not your functions; its own profiler will tell you more")
    elif name in _BUILDERS:
        job.tell(f"whatever {name} compiles is recorded too; to avoid that, build first and record the program")


def _with_source_lines(job: Job, raw: Path) -> Path:
    """Converts the recording to gzipped text, which loads quickly and stays true after the program is rebuilt."""
    job.tell("looking up source lines")
    try:
        text = _run_perf_script(job, raw)
    except ProflsError as error:
        job.tell(f"keeping the raw recording, which can be read only while the program is unchanged: {error}")
        return raw
    if text.stat().st_size == 0:
        raise ProflsError("perf took no samples: the program ended too soon, or only waited")
    packed = raw.with_suffix(".perf.gz")
    with text.open("rb") as file, gzip.open(packed, "wb", compresslevel=1) as copy:
        shutil.copyfileobj(file, copy)
    return packed


def _run_perf_script(job: Job, raw: Path) -> Path:
    earlier_interruptions = job.interruptions
    text = raw.with_suffix(".txt")
    with text.open("wb") as file:
        script = ["perf", "script", f"--input={raw}", *_SOURCE_LINE_FLAGS]
        programs.run(script, _SECONDS_TO_CONVERT, stdout=file, environment={"PERF_CONFIG": os.devnull})
    # On an interruption perf stops halfway, and reports success.
    if job.interruptions > earlier_interruptions:
        raise ProflsError("the look-up was interrupted")
    return text


def _missing_message(program: str) -> str:
    if processes.HAS_PERF:
        remedy = "install it (linux-perf on Debian, linux-tools-generic on Ubuntu, perf elsewhere)"
    else:
        remedy = "it exists only on Linux, so record with `samply record --save-only` instead"
    return (
        f"{program} looks like a native program, and perf is not on PATH: {remedy}. "
        "If it starts Python or Node, say so with --profiler"
    )


def _refused_message() -> str:
    try:
        level = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
        setting = f" (it is {level})"
    except OSError:
        setting = ""
    return (
        f"perf could not record. If it was refused, kernel.perf_event_paranoid must be 2 or less{setting}: "
        "`sudo sysctl kernel.perf_event_paranoid=2`; a container also needs --cap-add PERFMON"
    )


RECORDER = Recorder(name="perf", language="native", suits=_suits, launch={"cpu": _launch})
