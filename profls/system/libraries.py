"""The compiled libraries that some platforms have no wheels for, and the command that installs one."""

import importlib
import sys
from functools import cache
from importlib.util import find_spec

HAS_MEMRAY = sys.platform != "win32"
"""Whether memray exists for this system."""


@cache
def is_installed(module: str) -> bool:
    """It does not import the module."""
    return find_spec(module) is not None


def is_installed_now(module: str) -> bool:
    """For a library that the user may have installed since the server started."""
    importlib.invalidate_caches()
    return find_spec(module) is not None


def command_to_install(package: str, python: str, has_pip: bool) -> str:
    """An environment that uv made has no pip."""
    import shlex  # these two are slow to import
    import subprocess

    words = [python, "-m", "pip", "install", package] if has_pip else ["uv", "pip", "install", "-p", python, package]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def command_to_install_beside_profls(package: str) -> str:
    return command_to_install(package, sys.executable, is_installed("pip"))
