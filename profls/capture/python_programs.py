"""Recognises the programs that run Python, for every recorder of Python."""

import re

from profls.capture.commands import Invocation, name_of

_INTERPRETER = re.compile(r"(python|pypy)[\d.]*[dtw]?|py")
_TOOLS = {"pytest", "py.test", "tox", "nox", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pipx"}


def is_interpreter(program: str) -> bool:
    return _INTERPRETER.fullmatch(name_of(program)) is not None


def runs_python(invocation: Invocation) -> bool:
    return is_interpreter(invocation.name) or invocation.name in _TOOLS
