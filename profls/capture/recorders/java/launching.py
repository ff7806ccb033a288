"""Runs a command with Flight Recorder switched on in its JVM."""

import time
from pathlib import Path

from profls.capture import commands
from profls.capture.job import Job
from profls.capture.processes import ProcessTimes, prepended
from profls.capture.recorder import RecorderUnavailable
from profls.capture.recorders.java import events, jdk, saving
from profls.capture.recorders.java.sources import source_files
from profls.errors import ProflsError
from profls.formats.common.timing import SECOND
from profls.system import processes

LAUNCHERS = {"java", "javaw"}
BUILD_TOOLS = {"mvn", "mvnw", "gradle", "gradlew"}
_DEEPEST_STACK = 2048
"""The most that a JVM records."""


def launch(job: Job, command: list[str]) -> Path:
    index = commands.program_index(command)
    name = commands.name_of(command[index])
    if name in BUILD_TOOLS:
        raise ProflsError(
            f"{name} builds and runs in one go, so a profile would mix the two. Build first and record "
            "`java -jar ...` or `java -cp ...`, or use --pid on the JVM that runs your code"
        )
    java = command[index] if name in LAUNCHERS else processes.which("java")
    if java is None:
        raise RecorderUnavailable(f"recording Java takes a JDK, and there is no java on PATH; {jdk.HOW_TO_INSTALL}")
    jdk.check(java)

    folder = job.stage / "recordings"
    folder.mkdir()
    flags = _flags(job, folder)
    environment = {}
    if name in LAUNCHERS:
        command = [*command[: index + 1], *flags, *command[index + 1 :]]
    else:
        environment["JDK_JAVA_OPTIONS"] = prepended("JDK_JAVA_OPTIONS", " ".join(map(_quoted, flags)), " ")
    job.announce(command, environment)
    launched = time.time()
    job.run(command, environment)

    # The JVM makes its file at the start, and fills it at the end.
    files = [file for file in sorted(folder.glob("*.jfr")) if file.stat().st_size]
    if not files:
        raise ProflsError("the JVM wrote no recording: it was killed or halted, or the command ran no Java program")
    recordings = [events.read_recording(java, file) for file in files]
    if program_start := saving.end_of_compiling(recordings[0]):
        _leave_out_of_times(job, seconds=program_start / SECOND - launched)
    job.source_files = source_files(recordings, Path.cwd(), command)
    return saving.save(job, recordings)


def _flags(job: Job, folder: Path) -> list[str]:
    """Given a folder, each JVM names its own file."""
    recording = [f'filename="{folder}"', "maxsize=0", *events.settings_of(job.mode)]
    return [
        # Without these two, the JIT compiler keeps lines only for calls and the ends of loops.
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        # JFR would announce itself on the program's standard output.
        "-Xlog:jfr+startup=off",
        f"-XX:FlightRecorderOptions=stackdepth={_DEEPEST_STACK}",
        f"-XX:StartFlightRecording={','.join(recording)}",
    ]


def _quoted(flag: str) -> str:
    """For JDK_JAVA_OPTIONS, which knows quotes but no escapes."""
    return "'" + flag.replace("'", "'\"'\"'") + "'"


def _leave_out_of_times(job: Job, seconds: float) -> None:
    """Nothing tells how much of the CPU time was the compiler's, so that becomes unknown."""
    assert job.times
    job.times = ProcessTimes(elapsed_seconds=max(job.times.elapsed_seconds - seconds, 0), cpu_seconds=None)
