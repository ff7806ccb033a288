"""Profiles a running Node process through its inspector.

A process of its own, `visit.py`, does the talking. It outlives a killed profls, and so can still close the inspector.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from profls.capture.job import Job
from profls.capture.processes import MAX_COMPLAINT_CHARACTERS
from profls.capture.recorders.node import saving
from profls.capture.recorders.node.threads import ThreadProfile
from profls.errors import ProflsError
from profls.system import processes
from profls.system.running import RunningProcess

STARTED_FILE = "started"
STOP_FILE = "stop"
RESULT_FILE = "threads.json"
_SECONDS_TO_ANSWER = 30
_NO_ANSWER = (
    f"did not answer within {_SECONDS_TO_ANSWER} s. It may be stopped, or blocked in a synchronous call such as "
    "execSync, or have its inspector open on a port that its options do not name"
)
_NOTE_ON_INLINING = (
    "A function that V8 inlined, or whose loop it optimised before the recording, may count as its caller."
)
_NOTE_ON_BLOCKING = "Synchronous waits, as in execSync or Atomics.wait, count here as if they used the CPU."


def attach(job: Job, process: RunningProcess, seconds: float) -> Path:
    log = job.stage / "visit.log"
    visit = _start_visit(job, process, seconds, log)
    started = job.stage / STARTED_FILE

    def has_ended() -> bool:
        return visit.poll() is not None

    job.wait(_SECONDS_TO_ANSWER, lambda: started.exists() or has_ended())
    if started.exists():
        with job.timing(process):
            job.wait(seconds, has_ended)
    (job.stage / STOP_FILE).touch()
    if not started.exists() and not has_ended():
        why = "had not answered before the interruption" if job.interruptions else _NO_ANSWER
        raise ProflsError(f"process {process.pid} {why}")
    try:
        visit.wait(_SECONDS_TO_ANSWER)
    except subprocess.TimeoutExpired:
        raise ProflsError(f"process {process.pid} {_NO_ANSWER}") from None

    complaint = log.read_text("utf-8", errors="replace").strip()
    result = job.stage / RESULT_FILE
    if not result.exists():
        raise ProflsError(complaint.splitlines()[-1] if complaint else "the inspector's client was killed")
    if complaint:
        job.tell(complaint[-MAX_COMPLAINT_CHARACTERS:])
    return saving.save(job, _read_profiles(job, process, result), started=process.started)


def _start_visit(job: Job, process: RunningProcess, seconds: float, log: Path) -> "subprocess.Popen[bytes]":
    # It may run as root, so it writes no bytecode, and imports nothing from the current folder.
    isolation = "-I" if sys.flags.isolated else "-P"
    python = [sys.executable, "-B", isolation, "-X", "utf8", "-m", f"{__package__}.visit"]
    arguments = [str(process.pid), job.mode, str(seconds), str(job.stage), str(os.getpid())]
    with log.open("wb") as output:
        return processes.start([*python, *arguments], os.environ, output=output, own_group=True, privileged=True)


def _read_profiles(job: Job, process: RunningProcess, result: Path) -> list[ThreadProfile]:
    """The result has each thread's profile by its number, or null for a worker that ended too soon."""
    by_thread = json.loads(result.read_bytes())
    if lost := list(by_thread.values()).count(None):
        job.notes.append(f"{lost} of the workers ended during the recording, or did not answer, and are left out.")
    if children := _node_children(process):
        job.notes.append(f"Its Node child processes are left out; record each by its own pid: {', '.join(children)}.")
    if job.mode != "memory":
        job.notes.append(_NOTE_ON_INLINING)
    if job.mode == "cpu":
        job.notes.append(_NOTE_ON_BLOCKING)
    return [
        ThreadProfile(pid=process.pid, thread=int(thread), content=content)
        for thread, content in by_thread.items()
        if content
    ]


def _node_children(process: RunningProcess) -> list[str]:
    """Their pids. npm, tsx and a cluster's primary leave the real work to them."""
    try:
        children = psutil.Process(process.pid).children(recursive=True)
        return [str(child.pid) for child in children if child.exe() == process.executable]
    except psutil.Error:
        return []
