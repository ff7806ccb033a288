"""Words the command that installs a package for one Python."""

import shlex
import subprocess
import sys

from profls.system import processes
from profls.system.libraries import is_installed


def command_to_install(package: str, python: str, has_pip: bool) -> str:
    """An environment that uv made has no pip."""
    words = [python, "-m", "pip", "install", package] if has_pip else ["uv", "pip", "install", "-p", python, package]
    return shlex.join(words) if processes.HAS_POSIX_SHELL else subprocess.list2cmdline(words)


def command_to_install_beside_profls(package: str) -> str:
    return command_to_install(package, sys.executable, is_installed("pip"))
