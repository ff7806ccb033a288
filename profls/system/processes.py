"""Starts, waits for and interrupts the programs of a recording."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import IO

from profls.system import sudo

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
HAS_POSIX_SHELL = sys.platform != "win32"
HAS_PERF = sys.platform == "linux"
NEW_GROUP = 0
_WINDOWS_EXTENSIONS = (".exe", ".cmd", ".bat")
_SIGNAL_STATUS_BASE = 128
_SECONDS_BETWEEN_LOOKS = 0.1

if sys.platform == "darwin":
    PERMISSION_TO_SAMPLE = "on macOS it needs sudo"
elif sys.platform == "linux":
    PERMISSION_TO_SAMPLE = (
        "it needs ptrace: --cap-add SYS_PTRACE in a container, and kernel.yama.ptrace_scope at 1 or less"
    )
else:
    PERMISSION_TO_SAMPLE = "it needs the right to debug programs"

if sys.platform == "linux":
    PERMISSION_TO_ATTACH = (
        "it needs the ptrace permission: run profls with sudo, or `sudo sysctl kernel.yama.ptrace_scope=0`; "
        "a container needs --cap-add SYS_PTRACE"
    )
elif sys.platform == "darwin":
    PERMISSION_TO_ATTACH = "it needs root: run profls with sudo"
else:
    PERMISSION_TO_ATTACH = "it needs the right to debug programs: run profls in a terminal opened as administrator"

if sys.platform == "win32":
    PERMISSION_TO_INSPECT = "run profls as the user who owns that process, or in a terminal opened as administrator"
elif sys.platform == "linux":
    PERMISSION_TO_INSPECT = (
        "looking into it takes the ptrace permission. Run profls as the user who owns that process, or with sudo; "
        "a container also needs --cap-add SYS_PTRACE"
    )
else:
    PERMISSION_TO_INSPECT = "run profls as the user who owns that process, or with sudo"


def which(program: str) -> str | None:
    """The file that a shell would run. Python 3.11 adds no Windows extension to a name that has a folder."""
    if sys.platform == "win32" and os.path.dirname(program):
        for extension in _WINDOWS_EXTENSIONS:
            if os.path.isfile(program + extension):
                return program + extension
    return shutil.which(program)


def startable(command: Sequence[str]) -> Sequence[str]:
    """The command as a shell would find it.

    Windows would look beside our own Python before PATH, and starts a script such as npm.cmd only by its full name.
    """
    if sys.platform != "win32":
        return command
    program, *arguments = command
    return [which(program) or program, *arguments]


def start(
    command: Sequence[str],
    environment: Mapping[str, str],
    *,
    output: IO[bytes] | None,
    own_group: bool,
    privileged: bool,
) -> "subprocess.Popen[bytes]":
    """With `own_group`, Ctrl-C at the terminal does not reach it. `privileged` runs it as root under `sudo`."""
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP if own_group else 0
        return subprocess.Popen(
            startable(command), env=environment, stdout=output, stderr=output, close_fds=False, creationflags=flags
        )
    group = NEW_GROUP if own_group else None
    runs_as_root = privileged and sudo.user_behind_sudo() is not None
    with sudo.as_root() if runs_as_root else nullcontext():
        return subprocess.Popen(
            command,
            env=environment,
            stdout=output,
            stderr=output,
            close_fds=False,
            process_group=group,
            user=sudo.ROOT if runs_as_root else None,
        )


def wait_for(process: "subprocess.Popen[bytes]") -> int:
    """Returns the exit status as a shell reports it."""
    if sys.platform == "win32":
        # No handler for Ctrl-C runs during a wait there.
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_LOOKS)
    return shell_status(process.wait())


def interrupt(pid: int, *, whole_group: bool) -> None:
    """Sends SIGINT. Windows cannot aim that at a process, but there the console has sent Ctrl-C to all."""
    if sys.platform != "win32":
        _send(signal.SIGINT, pid, whole_group)


def kill(pid: int, *, whole_group: bool) -> None:
    if sys.platform == "win32":
        # With its descendants, because a virtual environment's python.exe and npm.cmd only start the real program.
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
        with suppress(OSError):
            os.kill(pid, signal.SIGTERM)
    else:
        _send(signal.SIGKILL, pid, whole_group)


def end_wait_of(pid: int) -> None:
    """Sends a signal that ends a wait in a process that handles it, and that any other process ignores."""
    if sys.platform != "win32":
        os.kill(pid, signal.SIGURG)


def has_terminal() -> bool:
    """Whether Ctrl-C reaches our children without our help."""
    if sys.platform == "win32":
        return True
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True


def our_group() -> int:
    """Windows has no group that a process could join."""
    if sys.platform == "win32":
        return NEW_GROUP
    return os.getpgrp()


def as_a_child_sees(descriptor: int) -> int:
    """The number by which a child finds an inherited file: its handle on Windows, and elsewhere its descriptor."""
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.get_osfhandle(descriptor)
    return descriptor


def cpu_seconds_of_children() -> float | None:
    """Of all the children that this process has waited for so far. Windows does not add them up."""
    if sys.platform == "win32":
        return None
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def shell_status(return_code: int) -> int:
    """Python reports death by signal N as -N, and a shell reports it as 128 + N."""
    if return_code < 0:
        return _SIGNAL_STATUS_BASE - return_code
    return return_code


def _send(number: int, pid: int, whole_group: bool) -> None:
    assert sys.platform != "win32"
    send = os.killpg if whole_group else os.kill
    send(pid, number)
