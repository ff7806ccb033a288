"""Looks at the processes that are running on this machine. It never signals one."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from profls.errors import ProflsError
from profls.system import processes, sudo


@dataclass(frozen=True, kw_only=True)
class RunningProcess:
    pid: int
    executable: str
    command: list[str]
    folder: Path
    started: float
    """In seconds since 1970. With the pid, it tells this process from a later one."""

    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            return process.create_time() == self.started and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def cpu_seconds(self) -> float | None:
        """Its user and system time so far, with that of its descendants. None once it has ended."""
        try:
            with sudo.as_root():
                process = psutil.Process(self.pid)
                family = [process, *process.children(recursive=True)]
                return sum(_cpu_seconds(member) for member in family) if self.is_alive() else None
        except psutil.Error:
            return None

    def descendants(self) -> list[int]:
        """The pids of its children and of theirs. If profls is among them, it is left out."""
        try:
            children = psutil.Process(self.pid).children(recursive=True)
        except psutil.Error:
            return []
        return [child.pid for child in children if child.pid != os.getpid()]

    def libraries(self) -> list[str]:
        """The names of the files that it has loaded. macOS does not tell them."""
        if sys.platform == "darwin":
            return []
        try:
            with sudo.as_root():
                return [Path(each.path).name for each in psutil.Process(self.pid).memory_maps()]
        except psutil.Error:
            return []


def running_process(pid: int) -> RunningProcess:
    try:
        with sudo.as_root():
            return _described(psutil.Process(pid))
    except psutil.AccessDenied:
        raise ProflsError(f"process {pid} is closed to you: {processes.PERMISSION_TO_INSPECT}") from None
    except psutil.Error:
        raise ProflsError(f"there is no running process {pid}") from None


def open_processes() -> Iterator[RunningProcess]:
    """Those that the user may look at, apart from this one."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            described = _described(process)
            if described.command and described.pid != os.getpid():
                yield described


def _described(process: psutil.Process) -> RunningProcess:
    return RunningProcess(
        pid=process.pid,
        executable=process.exe(),
        command=process.cmdline(),
        folder=Path(process.cwd()),
        started=process.create_time(),
    )


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system
