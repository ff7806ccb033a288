"""What a recorder declares about itself, and how one is chosen for a command or for a running process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

from profls.capture import commands, recorders
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.modes import Mode
from profls.errors import ProflsError
from profls.system.running import RunningProcess

Launch: TypeAlias = Callable[[Job, list[str]], Path]
"""Starts a command, and profiles it until it ends. Returns a profile in the job's stage folder."""
Attach: TypeAlias = Callable[[Job, RunningProcess, float], Path]
"""Profiles a running process for that many seconds, or until an interruption or the process's own end.

The process must go on as before, even if profls is killed. So the profiler must also stop by itself in time.
"""


@dataclass(frozen=True, kw_only=True)
class Recorder:
    """Drives one profiler."""

    name: str
    """The value of `--profiler` that asks for this recorder."""
    language: str
    """As in "a Python program"."""
    suits: Callable[[Invocation], bool]
    """Whether the recorder can profile this program, when the user has named no profiler."""
    launch: Mapping[Mode, Launch]
    attach: Mapping[Mode, Attach] = field(default_factory=dict)
    runtime_library: str | None = None
    """How the name of the language's shared library starts. It gives away a process with a name of its own."""
    fallback_notice: str | None = None
    """What the user is told when this recorder takes the place of an unavailable one."""


class RecorderUnavailable(ProflsError):
    """The profiler cannot work here. The program has not been started, so another recorder may still run it."""


class RecorderDoesNotApply(RecorderUnavailable):
    """As its base, but nothing is amiss, so the user is not told unless no recorder is left."""


def recorder_named(name: str) -> Recorder:
    module = import_module(f"{recorders.__name__}.{name.replace('-', '_')}")
    recorder: Recorder = module.RECORDER
    return recorder


def recorders_for(command: Sequence[str]) -> list[Recorder]:
    """The recorders that suit a command, best first. The program's own name counts before its interpreter's."""
    for invocation in commands.invocations(command):
        if suited := _suited_to(invocation):
            return suited
    return [recorder_named(recorders.DEFAULT)]


def recorders_for_process(process: RunningProcess) -> list[Recorder]:
    """As `recorders_for`. The executable decides, because a process may rewrite its command."""
    suited = _suited_to(Invocation(commands.name_of(process.executable), process.command[1:]))
    if any(recorder.attach for recorder in suited):
        return suited
    libraries = process.libraries()
    embedded = [
        recorder
        for recorder in _registered()
        if recorder.runtime_library and any(name.startswith(recorder.runtime_library) for name in libraries)
    ]
    return embedded or [recorder_named(recorders.DEFAULT)]


def _suited_to(invocation: Invocation) -> list[Recorder]:
    return [recorder for recorder in _registered() if recorder.suits(invocation)]


def _registered() -> list[Recorder]:
    return [recorder_named(name) for name in recorders.NAMES]
