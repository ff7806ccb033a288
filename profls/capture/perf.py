"""Native programs, sampled by Linux's perf."""

import gzip
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from profls.capture import commands
from profls.capture.job import Job
from profls.errors import ProflsError
from profls.system import programs

# Frame pointers skip the caller of a leaf and give return addresses for lines. Copies of the stack do neither.
_SAMPLING = ("--event", "cpu-clock", "--freq", "199", "--call-graph", "dwarf,16384", "--no-buildid")
_WITH_LINES = ("--ns", "--fields", "+pid,+srcline", "--full-source-path")
_SECONDS_TO_CONVERT = 600
_RUNTIMES = {"java", "ruby", "php", "perl", "lua", "deno", "bun", "dotnet"}
_BUILDERS = {"go", "cargo", "make", "ninja", "cmake", "zig", "bazel"}


def record(job: Job) -> Path:
    perf = programs.find("perf")
    if not perf:
        raise ProflsError(_missing(job.command[0]))
    name = commands.name_of(job.command[commands.program_index(job.command)])
    if name == "go" and "run" in job.command[1:3]:
        raise ProflsError("`go run` deletes the symbols that perf needs: use `go build -o app`, and record ./app")
    if name in _RUNTIMES:
        job.tell(f"perf sees the inside of {name}, not your functions; its own profiler will tell you more")
    elif name in _BUILDERS:
        job.tell(f"whatever {name} compiles is recorded too; to avoid that, build first and record the program")
    raw = job.stage / "profile.data"
    command = [perf, "record", *_SAMPLING, "--output", str(raw), "--", *job.command]
    job.announce(command)
    job.run(command)
    if not raw.exists() or not raw.stat().st_size:
        job.status = 0  # it is perf's: the program never ran
        raise ProflsError(_refused())
    job.tell("looking up source lines")
    interruptions = job.interruptions
    try:
        text = _as_text(raw)
        if job.interruptions > interruptions:  # perf then stops halfway, and reports success
            raise ProflsError("the look-up was interrupted")
    except ProflsError as error:
        job.tell(f"keeping the raw recording, which can be read only while the program is unchanged: {error}")
        return raw
    if not text.stat().st_size:
        raise ProflsError("perf took no samples: the program ended too soon, or only waited")
    packed = raw.with_suffix(".perf.gz")
    with text.open("rb") as file, gzip.open(packed, "wb", compresslevel=1) as copy:
        shutil.copyfileobj(file, copy)
    return packed


def _as_text(raw: Path) -> Path:
    """Text loads quickly, and stays true after the program is rebuilt."""
    text = raw.with_suffix(".txt")
    with text.open("wb") as file:
        script = ["perf", "script", f"--input={raw}", *_WITH_LINES]
        programs.run(script, _SECONDS_TO_CONVERT, stdout=file, environment={"PERF_CONFIG": os.devnull})
    return text


def _missing(program: str) -> str:
    remedy = (
        "install it (linux-perf on Debian, linux-tools-generic on Ubuntu, perf elsewhere)"
        if sys.platform == "linux"
        else "it exists only on Linux, so record with `samply record --save-only` instead"
    )
    return (
        f"{program} looks like a native program, and perf is not on PATH: {remedy}. "
        "If it starts Python or Node, say so with --profiler"
    )


def _refused() -> str:
    setting = ""
    with suppress(OSError):
        setting = f" (it is {Path('/proc/sys/kernel/perf_event_paranoid').read_text().strip()})"
    return (
        f"perf could not record. If it was refused, kernel.perf_event_paranoid must be 2 or less{setting}: "
        "`sudo sysctl kernel.perf_event_paranoid=2`; a container also needs --cap-add PERFMON"
    )
