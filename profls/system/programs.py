"""Runs the few outside programs that reading needs: git, perf, jfr and a symboliser."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from profls.errors import ProflsError

_OFFLINE = {"DEBUGINFOD_URLS": "", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_LONGEST_COMPLAINT = 300
"""How many characters of a program's error output go into a message."""


def distrust(folders: Iterable[Path]) -> None:
    """Take these folders off PATH, here and in child processes, so that no workspace supplies a program."""
    home = Path(os.path.expanduser("~"))  # unlike Path.home(), this does not fail for a user without a home
    # A workspace that is the home folder or above holds the user's own tools, and not a stranger's.
    foreign = [folder for folder in map(Path.resolve, folders) if not home.is_relative_to(folder)]

    def is_trusted(entry: str) -> bool:
        real = Path(entry).resolve()
        return not any(real.is_relative_to(folder) for folder in foreign)

    os.environ["PATH"] = os.pathsep.join(filter(is_trusted, os.get_exec_path()))


def find(name: str) -> str | None:
    # Entry by entry, because a search of PATH includes the current folder on Windows.
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := find_in(folder, name):
            return found
    return None


def find_in(folder: str, name: str) -> str | None:
    suffixes = (".exe", "") if os.name == "nt" else ("",)
    for suffix in suffixes:
        if found := shutil.which(os.path.join(folder, name + suffix)):
            return found
    return None


def command_for(function: Callable[[], None]) -> list[str]:
    """Calls a function of profls in a process of its own."""
    # Nothing in the workspace may be importable: a numpy.py there would run.
    isolation = "-I" if sys.flags.isolated else "-P"
    spelling = f"-Xutf8={sys.flags.utf8_mode}"  # both processes must spell a file's name alike
    name = function.__name__
    return [sys.executable, isolation, spelling, "-c", f"from {function.__module__} import {name}; {name}()"]


def run(
    command: Sequence[str],
    timeout: float,
    stdin: bytes = b"",
    stdout: IO[bytes] | None = None,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """The output of a program from PATH, unless it is sent to `stdout`."""
    import subprocess

    program = find(command[0])
    if program is None:
        raise ProflsError(f"{command[0]} is not installed")
    try:
        done = subprocess.run(
            [program, *command[1:]],
            input=stdin,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=timeout,
            cwd=Path(program).anchor,
            env={**os.environ, **(environment or {}), **_OFFLINE},
        )
    except subprocess.TimeoutExpired:
        raise ProflsError(f"{command[0]} took more than {timeout:g} s") from None
    except (OSError, ValueError) as error:
        raise ProflsError(f"{command[0]} could not be run: {error}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())[:_LONGEST_COMPLAINT]
        raise ProflsError(f"{command[0]} failed: {complaint or f'exit status {done.returncode}'}")
    return done.stdout or b""
