"""Starts and stops Flight Recorder in a running JVM, with the JDK's `jcmd`."""

import math
import os
import secrets
import time
from pathlib import Path

from profls.capture.job import Job
from profls.capture.processes import MAX_COMPLAINT_CHARACTERS
from profls.capture.recorder import RecorderUnavailable
from profls.capture.recorders.java import events, jdk, saving
from profls.capture.recorders.java.sources import source_files
from profls.errors import ProflsError
from profls.system import programs, signals
from profls.system.running import RunningProcess

_SPARE_SECONDS = 5
"""If profls is killed, the JVM ends the recording by itself, this long after it was due."""
_SECONDS_TO_EXIT = 10
_SECONDS_BETWEEN_LOOKS = 0.1
_NAME_BYTES = 4
_NOTE_ON_LINES = (
    "The JVM was started without -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints, "
    "so in compiled code a sample may be charged to a nearby call or loop, or to the caller of an inlined method."
)


def attach(job: Job, process: RunningProcess, seconds: float) -> Path:
    _check_process(process)
    jcmd = _find_jcmd(process)
    java = programs.find_in(os.path.dirname(os.path.realpath(jcmd)), "java") or "java"
    jdk.check(java)

    file = job.stage / "attached.jfr"
    name = f"name=profls-{secrets.token_hex(_NAME_BYTES)}"
    limits = [f"duration={math.ceil(seconds) + _SPARE_SECONDS}s", "dumponexit=true", "maxsize=0"]
    # jcmd joins its arguments with spaces, so the file needs quotes of its own.
    start = ["JFR.start", name, f'filename="{file}"', *limits, *events.settings_of(job.mode)]
    reply = _tell_jvm(jcmd, process, start)
    if not file.exists():
        raise ProflsError(
            f"process {process.pid} started no recording: {reply}. "
            f"It must be Java {jdk.OLDEST_VERSION} or later, and be able to write to {job.stage.parent.parent}"
        )
    with job.timing(process):
        job.wait(seconds, lambda: not process.is_alive())
    _stop(jcmd, process, name)

    if not file.stat().st_size:
        raise ProflsError(f"process {process.pid} was killed before it wrote its recording")
    if job.mode == "cpu" and "-XX:+DebugNonSafepoints" not in process.command:
        job.notes.append(_NOTE_ON_LINES)
    recordings = [events.read_recording(java, file)]
    job.source_files = source_files(recordings, process.folder, process.command)
    return saving.save(job, recordings)


def _find_jcmd(process: RunningProcess) -> str:
    jcmd = programs.find_in(os.path.dirname(process.executable), "jcmd") or programs.find("jcmd")
    if jcmd is None:
        raise RecorderUnavailable(f"attaching to Java takes a JDK's jcmd, and there is none; {jdk.HOW_TO_INSTALL}")
    return jcmd


def _check_process(process: RunningProcess) -> None:
    """jcmd sends SIGQUIT, which ends any process but a JVM that is ready for it."""
    if not signals.is_ours(process.pid):
        raise ProflsError(
            f"a JVM answers only its owner, and process {process.pid} is another user's; "
            "run `sudo -u OWNER profls ...` in a folder to which that user can write"
        )
    libraries = process.libraries()
    is_jvm = any(name.startswith(("libjvm.", "jvm.dll")) for name in libraries)
    if not is_jvm and (libraries or Path(process.executable).name != "java"):
        raise ProflsError(f"process {process.pid} is not a JVM, but {process.executable}")
    if signals.SIGQUIT is None:
        return
    try:
        is_caught = signals.is_caught(process.pid, signals.SIGQUIT)
    except signals.CannotTell:
        is_caught = "-Xrs" not in process.command
    # With -Xrs, a JVM leaves the signal alone, and opens this socket at its start.
    if not is_caught and not os.path.exists(f"/tmp/.java_pid{process.pid}"):
        raise ProflsError(f"process {process.pid} does not handle SIGQUIT, so jcmd would end it; start it without -Xrs")


def _stop(jcmd: str, process: RunningProcess, name: str) -> None:
    """A JVM that is exiting answers no more, but writes the recording by itself."""
    if not process.is_alive():
        return
    try:
        _tell_jvm(jcmd, process, ["JFR.stop", name])
    except ProflsError:
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while process.is_alive():
            if time.monotonic() > deadline:
                raise
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _tell_jvm(jcmd: str, process: RunningProcess, words: list[str]) -> str:
    reply = jdk.run_tool([jcmd, str(process.pid), *words]).decode(errors="replace")
    return " ".join(reply.split())[:MAX_COMPLAINT_CHARACTERS]
