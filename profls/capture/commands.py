"""Reads a command line: which program it starts, and through which interpreter."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.errors import ProflsError
from profls.system.processes import which

_SCRIPT_HEAD_BYTES = 1024
_HASH_DIGITS = 4
"""Enough to tell two values apart, and too few to confirm a guess at a secret."""
# Where an interpreter's path is too long for `#!`, pip starts a script with a line for the shell.
_INTERPRETER_LINE = re.compile(r"#!/bin/sh\r?\n'''exec' (?P<through_shell>.*)|#!(?P<direct>.*)")
_PATH_OR_NAME = re.compile(r"[\w./\\:][\w./\\:-]*")


@dataclass(frozen=True)
class Invocation:
    """A program that a command starts."""

    name: str
    """As `name_of` gives it: `python` for `venv/Scripts/Python.exe`."""
    arguments: Sequence[str] = ()


def check_runnable(command: Sequence[str]) -> None:
    program = command[0]
    if which(program):
        return
    if os.path.isfile(program):
        raise ProflsError(
            f"{program} cannot be run by that name; put its interpreter before it, or ./ if it is executable"
        )
    raise ProflsError(f"{program}: there is no such program")


def program_index(command: Sequence[str]) -> int:
    """The position of the program in the command, after any `env NAME=VALUE`."""
    if name_of(command[0]) != "env":
        return 0
    for index, word in enumerate(command[1:], start=1):
        if "=" not in word and which(word):
            return index
    return 0


def without_environment_values(command: Sequence[str]) -> tuple[str, ...]:
    """The command, with a short hash for each VALUE of `env NAME=VALUE`."""
    words = []
    follows_env = False
    for word in command:
        name, equals, value = word.partition("=")
        if follows_env and equals:
            words.append(f"{name}={hashlib.sha256(os.fsencode(value)).hexdigest()[:_HASH_DIGITS]}")
            continue
        words.append(word)
        if name_of(word) == "env":
            follows_env = True
        elif follows_env and which(word):
            follows_env = False
    return tuple(words)


def name_of(program: str) -> str:
    """The program's file name, in lower case and without a Windows extension."""
    return re.sub(r"\.(exe|cmd|bat)$", "", Path(program).name.lower())


def invocation_of(command: Sequence[str]) -> Invocation:
    program, *arguments = command[program_index(command) :]
    return Invocation(name_of(program), arguments)


def invocations(command: Sequence[str]) -> list[Invocation]:
    """The command's program. If that is a script, each word of its `#!` line follows, as a possible interpreter."""
    program = command[program_index(command)]
    interpreters = [Invocation(name_of(word)) for word in interpreter_line(program)]
    return [invocation_of(command), *interpreters]


def subject_of(command: Sequence[str]) -> str:
    """One or two words to name the profile by, such as `python-app`."""
    invocation = invocation_of(command)
    for argument in invocation.arguments:
        if _PATH_OR_NAME.fullmatch(argument):
            return f"{invocation.name}-{Path(argument).stem}"
    return invocation.name


def interpreter_line(program: str) -> list[str]:
    """The words of a script's `#!` line."""
    try:
        with open(which(program) or program, "rb") as file:
            head = file.read(_SCRIPT_HEAD_BYTES).decode(errors="replace")
    except OSError:
        return []
    found = _INTERPRETER_LINE.match(head)
    if not found:
        return []
    line = found["through_shell"] or found["direct"] or ""
    return re.findall(r"""[^\s"']+""", line)
