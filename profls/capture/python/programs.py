"""Recognises the commands that run Python, and finds out which Python that is."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import msgspec

from profls.capture import commands
from profls.capture.commands import Invocation, name_of
from profls.capture.processes import output_of
from profls.capture.python import uv
from profls.system import processes

_INTERPRETER = re.compile(r"(python|pypy)[\d.]*[dtw]?|py")
_RUNNERS_THAT_EXEC = {"poetry", "pipenv", "pdm", "hatch"}
_MAKERS_OF_ENVIRONMENTS = {"tox", "nox", "uv", "uvx", "pipx", *_RUNNERS_THAT_EXEC}
_TOOLS = {"pytest", "py.test", "jupyter", "papermill", "ipython", *_MAKERS_OF_ENVIRONMENTS}
_VERSION_MANAGERS = ("pyenv", "asdf")
_FIRST_WITH_SAMPLER = (3, 15)
_VERSION_FOR_PY = re.compile(r"-(\d|V:)")
_DESCRIBE = """
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, json, os
print("\\n" + json.dumps({
    "executable": sys.executable,
    "version": sys.version_info[:2],
    "tag": sys.implementation.cache_tag + getattr(sys, "abiflags", ""),
    "modules": [name for name in ("memray", "pip") if importlib.util.find_spec(name)],
    "folder": os.getcwd(),
    "environment": dict(os.environ),
}))
"""


class Interpreter(msgspec.Struct, frozen=True):
    """What a Python says of itself."""

    executable: str
    version: tuple[int, int]
    tag: str
    """Two Pythons with one tag can load the same compiled modules."""
    modules: list[str]
    """Those that it has, of memray and pip."""
    folder: str
    environment: dict[str, str]
    command: list[str] = []
    """What starts it. Its executable may not, because a runner may make an environment for one command alone."""

    @property
    def has_sampler(self) -> bool:
        return self.version >= _FIRST_WITH_SAMPLER and self.tag.startswith("cpython")


@dataclass(frozen=True, kw_only=True)
class PythonProgram:
    command: Sequence[str]
    """It does what the user's command does, but starts Python as directly as possible."""
    environment: Mapping[str, str]
    """What must be set for that."""
    interpreter: Interpreter | None = None
    """None if the command chooses a Python only as it runs."""


def is_interpreter(program: str) -> bool:
    return _INTERPRETER.fullmatch(name_of(program)) is not None


def runs_python(invocation: Invocation) -> bool:
    return is_interpreter(invocation.name) or invocation.name in _TOOLS


def prepare(command: Sequence[str]) -> PythonProgram:
    """Whatever a runner must build or install, it does now, and so outside the recording."""
    return _prepare(tuple(command), os.getcwd())


@cache
def _prepare(command: tuple[str, ...], _folder: str) -> PythonProgram:
    """It is kept, because several recorders may be tried for one command. `_folder` is part of the key."""
    program = _without_env(command)
    if commands.program_index(program.command) > 0:
        return program
    name = name_of(program.command[0])
    if name == "uv":
        python = uv.python_of(program.command)
        return replace(program, interpreter=describe(python, program.environment) if python else None)
    if name in _RUNNERS_THAT_EXEC:
        return _without_runner(program)
    if name in _MAKERS_OF_ENVIRONMENTS:
        return program
    return _without_wrapper(program)


def describe(python: Sequence[str], environment: Mapping[str, str]) -> Interpreter | None:
    """`python` is a command that starts one. The user sees its errors, among which a runner reports its progress."""
    try:
        done = subprocess.run(
            processes.startable([*python, "-c", _DESCRIBE]),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env={**os.environ, **environment},
            check=True,
        )
        last_line = done.stdout.strip().rpartition(b"\n")[2]
        return msgspec.structs.replace(msgspec.convert(json.loads(last_line), Interpreter), command=list(python))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None  # If the real command fails too, it will say why.


def _without_env(command: Sequence[str]) -> PythonProgram:
    """`env PYTHONPATH=src python` would replace the PYTHONPATH that leads to the hooks."""
    index = commands.program_index(command)
    settings = command[1:index]
    if any("=" not in word or word.startswith("-") for word in settings):
        return PythonProgram(command=command, environment={})
    environment = dict(word.split("=", 1) for word in settings)
    program, *arguments = command[index:]
    if "PATH" in environment:
        program = shutil.which(program, path=environment["PATH"]) or program
    return PythonProgram(command=[program, *arguments], environment=environment)


def _without_runner(program: PythonProgram) -> PythonProgram:
    """For `poetry run X`, it is X in the environment that poetry would give it.

    Such a runner is written in Python, so its start would be in the profile. And it hands its process over to X,
    which py-spy would not notice.
    """
    words = list(program.command)
    if "run" not in words[:-1]:
        return program
    index = words.index("run") + 1
    target, *arguments = words[index:]
    # Only poetry has no scripts of its own, whose names would hide those of programs.
    if name_of(words[0]) != "poetry" and not is_interpreter(target) and target != "pytest":
        return program
    interpreter = describe([*words[:index], target if is_interpreter(target) else "python"], program.environment)
    if interpreter is None:
        return program
    found = shutil.which(target, path=interpreter.environment.get("PATH"))
    if found is None or not os.path.samefile(interpreter.folder, os.curdir):
        return replace(program, interpreter=interpreter)
    changed = {name: value for name, value in interpreter.environment.items() if os.environ.get(name) != value}
    return PythonProgram(command=[found, *arguments], environment=changed, interpreter=interpreter)


def _without_wrapper(program: PythonProgram) -> PythonProgram:
    """py-spy looks at each process once, and so misses a program that takes over the process of its wrapper."""
    executable, *arguments = program.command
    executable = _behind_shim(executable)
    if name_of(executable) == "jupyter" and arguments:
        folder = os.path.dirname(processes.which(executable) or executable)
        if subcommand := processes.which(os.path.join(folder, f"jupyter-{arguments[0]}")):
            executable, arguments = subcommand, arguments[1:]
    if name_of(executable) == "py":
        python = [executable, *filter(_VERSION_FOR_PY.match, arguments[:1])]
    elif is_interpreter(executable):
        python = [executable]
    else:
        python = _python_of_script(executable)
    interpreter = describe(python, program.environment) if python else None
    is_perhaps_a_script = is_interpreter(executable) and name_of(executable) != "py"
    if interpreter and is_perhaps_a_script and os.path.isfile(interpreter.executable):
        executable = interpreter.executable
    return PythonProgram(command=[executable, *arguments], environment=program.environment, interpreter=interpreter)


def _behind_shim(program: str) -> str:
    folder = Path(processes.which(program) or program).parent
    manager = folder.parent.name.lstrip(".")
    if folder.name == "shims" and manager in _VERSION_MANAGERS and processes.which(manager):
        return os.fsdecode(output_of([manager, "which", Path(program).name])).strip()
    return program


def _python_of_script(script: str) -> list[str]:
    """A command that starts the script's Python, or an empty one. On Windows, that Python lies beside or above it."""
    for word in commands.interpreter_line(script):
        if is_interpreter(word):
            return [word]
    folder = Path(processes.which(script) or script).parent
    return [str(python) for python in (folder / "python.exe", folder.parent / "python.exe") if python.is_file()][:1]
