"""What a recorder declares about itself, and how one is chosen for a command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from profls.capture import commands, recorders
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.errors import ProflsError


@dataclass(frozen=True, kw_only=True)
class Recorder:
    """Drives one profiler. Each mode of recording is a function that returns a profile in the job's stage folder."""

    name: str
    """The value of `--profiler` that asks for this recorder."""
    suits: Callable[[Invocation], bool]
    """Whether the recorder can profile this program, when the user has named no profiler."""
    launch: Callable[[Job, list[str]], Path]
    """The mode that starts a command and profiles it until it ends."""
    fallback_notice: str | None = None
    """What the user is told when this recorder takes the place of an unavailable one."""


class RecorderUnavailable(ProflsError):
    """The profiler cannot work here. The program has not been started, so another recorder may still run it."""


def recorder_named(name: str) -> Recorder:
    module = import_module(f"{recorders.__name__}.{name.replace('-', '_')}")
    recorder: Recorder = module.RECORDER
    return recorder


def recorders_for(command: Sequence[str]) -> list[Recorder]:
    """The recorders that suit a command, best first. The program's own name counts before its interpreter's."""
    registered = [recorder_named(name) for name in recorders.NAMES]
    for invocation in commands.invocations(command):
        suited = [recorder for recorder in registered if recorder.suits(invocation)]
        if suited:
            return suited
    return [recorder_named(recorders.DEFAULT)]
