"""Runs a command with V8's profiler switched on in each of its Node processes and workers."""

import json
import os
import shlex
import time
from pathlib import Path

from profls.capture import commands
from profls.capture.job import Job
from profls.capture.processes import HOOKS, prepended
from profls.capture.recorders.node import saving
from profls.capture.recorders.node.threads import HEAP_SAMPLING, MAIN_THREAD, NODE_NAMES, ThreadProfile
from profls.errors import ProflsError
from profls.system import processes

_SECONDS_TO_SAVE = 5
_SECONDS_BETWEEN_LOOKS = 0.1


def launch(job: Job, command: list[str]) -> Path:
    flag = "--heap-prof" if job.mode == "memory" else "--cpu-prof"
    for word in command:
        if word.startswith(flag):
            raise ProflsError(f"leave {word} out: profls sets the profiler's flags, and --output names the file")
    # There is no --cpu-prof-name, because under one name each worker would overwrite the last.
    flags = [flag, f"{flag}-dir={job.stage}"]
    hook = json.dumps(str(HOOKS / "preload.cjs"), ensure_ascii=False)
    environment = {"NODE_OPTIONS": prepended("NODE_OPTIONS", f"--require {hook}", " ")}
    profiled_command = _with_flags(command, flags)
    job.announce(profiled_command, environment)
    if job.mode == "memory":
        environment["PROFLS_HEAP_SAMPLING"] = json.dumps(HEAP_SAMPLING)
    job.run(profiled_command, environment | _node_on_path(job.stage / "bin", flags))

    profiles = _wait_for_profiles(job)
    if not profiles:
        raise ProflsError("Node wrote no profile: the program was killed, or the command ran no Node program")
    if unsaved := _unsaved_processes(job.stage, profiles):
        job.tell(f"{len(unsaved)} of the Node processes left no profile: killed by a signal, or still running")
    return saving.save(job, profiles, started=job.started)


def _with_flags(command: list[str], flags: list[str]) -> list[str]:
    """Adds the flags to a command that starts Node itself. The full path keeps it clear of `_node_on_path`."""
    index = commands.program_index(command)
    program = command[index]
    if commands.name_of(program) not in NODE_NAMES:
        return command
    return [*command[:index], processes.which(program) or program, *flags, *command[index + 1 :]]


def _node_on_path(folder: Path, flags: list[str]) -> dict[str, str]:
    """Node 20 refuses --cpu-prof in NODE_OPTIONS, so this gives scripts a PATH with a `node` that adds the flags."""
    node = processes.which("node")
    if not node or not processes.HAS_POSIX_SHELL:
        return {}
    folder.mkdir()
    wrapper = folder / "node"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([os.path.abspath(node), *flags])} "$@"\n')
    wrapper.chmod(0o755)
    return {"PATH": prepended("PATH", str(folder))}


def _wait_for_profiles(job: Job) -> list[ThreadProfile]:
    """npm does not wait for an interrupted script, so after an interruption the script gets some time to save."""
    profiles = _read_profiles(job)
    if job.was_interrupted:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        while _unsaved_processes(job.stage, profiles) and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            profiles = _read_profiles(job)
    return profiles


def _recorded_processes(stage: Path) -> set[int]:
    """The hook writes a file `PID.process` for every Node process but a package manager's."""
    return {int(marker.stem) for marker in stage.glob("*.process")}


def _unsaved_processes(stage: Path, profiles: list[ThreadProfile]) -> set[int]:
    saved = {profile.pid for profile in profiles if profile.thread == MAIN_THREAD}
    return _recorded_processes(stage) - saved


def _read_profiles(job: Job) -> list[ThreadProfile]:
    """The hook's files about a thread are named `PID.THREAD.KIND`."""
    wanted = _recorded_processes(job.stage)
    profiles = []
    for path in sorted(job.stage.glob("*.heapprofile" if job.mode == "memory" else "*.cpuprofile")):
        _prefix, _date, _time, pid, thread, *_rest = path.name.split(".")
        files = {file.suffix: file for file in job.stage.glob(f"{pid}.{thread}.*")}
        is_hooks_own_worker = ".watcher" in files
        if int(pid) not in wanted or is_hooks_own_worker:
            continue
        if job.mode == "memory" and ".resampled" not in files:
            saving.note_once(job, "A worker that was given an environment of its own is left out.")
            continue
        try:
            content = json.loads(path.read_bytes())
            running = float(files[".running"].read_text()) if ".running" in files else None
        except ValueError:
            continue  # Node is still writing it, or was killed while it did.
        profile = ThreadProfile(
            pid=int(pid),
            thread=int(thread),
            content=content,
            scripts=files.get(".scripts"),
            running_microseconds=running,
        )
        profiles.append(profile)
    return profiles
