"""Lists the running processes that `record --pid` can profile."""

import os
from dataclasses import dataclass

from profls.capture import recorders
from profls.capture.modes import MODES, Mode
from profls.capture.recorder import recorders_for_process
from profls.system.names import real_path
from profls.system.running import open_processes


@dataclass(frozen=True, kw_only=True)
class AttachableProcess:
    pid: int
    language: str
    modes: list[Mode]
    command: list[str]
    folder: str


def attachable_processes() -> list[AttachableProcess]:
    """The likeliest come first: those that work in or below the current folder, and of those the newest."""
    here = real_path(os.curdir)
    ranked = []
    for process in open_processes():
        suited = recorders_for_process(process)
        attachable = AttachableProcess(
            pid=process.pid,
            language=suited[0].language,
            modes=[mode for mode in MODES if any(mode in recorder.attach for recorder in suited)],
            command=process.command,
            folder=str(process.folder),
        )
        is_elsewhere = not process.folder.is_relative_to(here)
        may_be_any_tool = suited[0].name == recorders.DEFAULT
        ranked.append(((is_elsewhere, may_be_any_tool, -process.started), attachable))
    return [attachable for _rank, attachable in sorted(ranked, key=lambda each: each[0]) if attachable.modes]
