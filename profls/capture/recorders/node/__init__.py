"""Node, by `--cpu-prof`."""

import json
import os
import shlex
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from profls.capture import commands
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.processes import HOOKS, prepended
from profls.capture.recorder import Recorder
from profls.capture.recorders.node import own_frames
from profls.errors import ProflsError
from profls.system import processes

_NODE = {"node", "nodejs"}
_TOOLS = {"npm", "npx", "yarn", "pnpm", "pnpx", "corepack", "tsx", "ts-node"}
_SECONDS_TO_SAVE = 5
_SECONDS_BETWEEN_LOOKS = 0.1
_MAIN_THREAD = 0


@dataclass(frozen=True, kw_only=True)
class _ThreadProfile:
    """The .cpuprofile of one main thread or worker."""

    pid: int
    thread: int
    content: Any


def _suits(invocation: Invocation) -> bool:
    return invocation.name in _NODE or invocation.name in _TOOLS


def _launch(job: Job, command: list[str]) -> Path:
    for word in command:
        if word.startswith("--cpu-prof"):
            raise ProflsError(f"leave {word} out: profls sets the profiler's flags, and --output names the file")
    # There is no --cpu-prof-name, because under one name each worker would overwrite the last.
    flags = ["--cpu-prof", f"--cpu-prof-dir={job.stage}"]
    hook = json.dumps(str(HOOKS / "preload.cjs"), ensure_ascii=False)
    environment = {"NODE_OPTIONS": prepended("NODE_OPTIONS", f"--require {hook}", " ")}
    profiled_command = _with_flags(command, flags)
    job.announce(profiled_command, environment)
    job.run(profiled_command, environment | _node_on_path(job.stage / "bin", flags))
    return _merge_threads(job, _wait_for_profiles(job))


def _with_flags(command: list[str], flags: list[str]) -> list[str]:
    """Adds the flags to a command that starts Node itself. The full path keeps it clear of `_node_on_path`."""
    index = commands.program_index(command)
    program = command[index]
    if commands.name_of(program) not in _NODE:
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


def _wait_for_profiles(job: Job) -> list[_ThreadProfile]:
    """npm does not wait for an interrupted script, so after an interruption the script gets some time to save."""
    profiles = _read_profiles(job.stage)
    if job.was_interrupted:
        deadline = time.monotonic() + _SECONDS_TO_SAVE
        while _unsaved_processes(job.stage, profiles) and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            profiles = _read_profiles(job.stage)
    return profiles


def _recorded_processes(stage: Path) -> set[int]:
    """The hook writes a file `PID.process` for every Node process but a package manager's."""
    return {int(marker.stem) for marker in stage.glob("*.process")}


def _unsaved_processes(stage: Path, profiles: list[_ThreadProfile]) -> set[int]:
    saved = {profile.pid for profile in profiles if profile.thread == _MAIN_THREAD}
    return _recorded_processes(stage) - saved


def _read_profiles(stage: Path) -> list[_ThreadProfile]:
    """Leaves out the hook's own worker, for which the hook writes a file `PID.THREAD.watcher`."""
    wanted = _recorded_processes(stage)
    profiles = []
    for path in sorted(stage.glob("CPU.*.cpuprofile")):
        _prefix, _date, _time, pid, thread, *_rest = path.name.split(".")
        if int(pid) not in wanted or (stage / f"{pid}.{thread}.watcher").exists():
            continue
        try:
            content = json.loads(path.read_bytes())
        except ValueError:
            continue  # Node is still writing it, or was killed while it did.
        profiles.append(_ThreadProfile(pid=int(pid), thread=int(thread), content=content))
    return profiles


def _merge_threads(job: Job, profiles: list[_ThreadProfile]) -> Path:
    if not profiles:
        raise ProflsError("Node wrote no profile: the program was killed, or the command ran no Node program")
    if unsaved := _unsaved_processes(job.stage, profiles):
        job.tell(f"{len(unsaved)} of the Node processes left no profile: killed by a signal, or still running")
    for profile in profiles:
        own_frames.remove_from_cpuprofile(profile.content)
    _apply_source_maps(job, profiles)
    if len(profiles) == 1:
        single = job.stage / "profile.cpuprofile"
        single.write_text(json.dumps(profiles[0].content, separators=(",", ":")))
        return single
    job.tell(f"merged the profiles of {len(profiles)} processes and workers into one Chrome trace")
    events = [event for profile in profiles for event in _trace_events(profile)]
    trace = job.stage / "profile.trace.json"
    trace.write_text(json.dumps({"traceEvents": events}))
    return trace


def _apply_source_maps(job: Job, profiles: list[_ThreadProfile]) -> None:
    """The hook writes a file `PID.THREAD.scripts` for each thread that has scripts with source maps."""
    for profile in profiles:
        saved = job.stage / f"{profile.pid}.{profile.thread}.scripts"
        if saved.exists():
            from profls.capture.recorders.node import compiled_scripts  # Most runs need no parser.

            compiled_scripts.apply_source_maps(profile.content, compiled_scripts.read_scripts(saved))


def _trace_events(profile: _ThreadProfile) -> list[dict[str, Any]]:
    """Two events of a Chrome trace: one names the thread, and one holds its profile."""
    name = f"node {profile.pid}"
    if profile.thread != _MAIN_THREAD:
        name += f" worker {profile.thread}"
    where = {"pid": profile.pid, "tid": profile.thread, "ts": profile.content["startTime"]}
    return [
        {**where, "ph": "M", "cat": "__metadata", "name": "thread_name", "args": {"name": name}},
        {
            **where,
            "ph": "I",
            "cat": "disabled-by-default-devtools.timeline",
            "name": "CpuProfile",
            "args": {"data": {"cpuProfile": profile.content}},
        },
    ]


RECORDER = Recorder(name="node", language="Node", suits=_suits, launch={"cpu": _launch})
