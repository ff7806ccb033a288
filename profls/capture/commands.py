"""Tells from a command line what kind of program it starts."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from profls.errors import ProflsError

_PYTHON = re.compile(r"(python|pypy)[\d.]*[dtw]?|py")
_PYTHON_TOOLS = {"pytest", "py.test", "tox", "nox", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pipx"}
_NODE_TOOLS = {"node", "nodejs", "npm", "npx", "yarn", "pnpm", "pnpx", "corepack", "tsx", "ts-node"}


def check_runnable(command: Sequence[str]) -> None:
    if shutil.which(command[0]):
        return
    if os.path.isfile(command[0]):
        raise ProflsError(
            f"{command[0]} cannot be run by that name; put its interpreter before it, or ./ if it is executable"
        )
    raise ProflsError(f"{command[0]}: there is no such program")


def program_index(command: Sequence[str]) -> int:
    """ProfiledText any `env NAME=VALUE`."""
    if name_of(command[0]) != "env":
        return 0
    return next((at for at, word in enumerate(command) if at and "=" not in word and shutil.which(word)), 0)


def name_of(program: str) -> str:
    return re.sub(r"\.(exe|cmd|bat)$", "", Path(program).name.lower())


def is_python(program: str) -> bool:
    return _PYTHON.fullmatch(name_of(program)) is not None


def profiler_for(command: Sequence[str]) -> str:
    program, *arguments = command[program_index(command) :]
    for name in map(name_of, (program, *_interpreter_line(program))):
        if is_python(name) or name in _PYTHON_TOOLS:
            return "python"
        if name in _NODE_TOOLS:
            return "node"
    return "go" if name_of(program) == "go" and "test" in arguments[:3] else "perf"


def subject_of(command: Sequence[str]) -> str:
    """A word or two to name the profile by."""
    program, *arguments = command[program_index(command) :]
    words = [Path(word).stem for word in arguments if re.fullmatch(r"[\w./\\:][\w./\\:-]*", word)]
    return "-".join([name_of(program), *words[:1]])


def _interpreter_line(program: str) -> list[str]:
    try:
        with open(shutil.which(program) or program, "rb") as file:
            head = file.read(1024).decode(errors="replace")
    except OSError:
        return []
    # Where an interpreter's path is too long for `#!`, pip starts a script with a line for the shell.
    found = re.match(r"#!/bin/sh\n'''exec' (.*)|#!(.*)", head)
    return re.findall(r"""[^\s"']+""", found[1] or found[2]) if found else []
