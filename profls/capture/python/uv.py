"""Reads a `uv run` command, to find the Python that it will use."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from profls.capture.processes import output_of

_OPTION_WITH_VALUE = re.compile(r"^ +(?:(-\w), )?(--[\w-]+) <", re.MULTILINE)
_KINDS_OF_TARGET = {"-m", "--module", "-s", "--script", "--gui-script"}
_INLINE_REQUIREMENTS = re.compile(rb"^# /// script\s*$", re.MULTILINE)


def python_of(command: Sequence[str]) -> list[str] | None:
    """A command that starts that Python, after installing what `command` needs. None if it is not `uv run`."""
    uv, *words = command
    if "run" not in words:
        return None
    help_text = output_of([uv, "run", "--help"], NO_COLOR="1").decode(errors="replace")
    take_values = {option for spellings in _OPTION_WITH_VALUE.findall(help_text) for option in spellings}
    subcommand = _next_argument(words, 0, take_values)
    target = _next_argument(words, subcommand + 1, take_values)
    if target >= len(words) or words[subcommand] != "run":
        return None
    if _has_inline_requirements(Path(words[target])):
        return _python_of_script(uv, words[target], words[:target])
    return [uv, *(word for word in words[:target] if word not in _KINDS_OF_TARGET), "python"]


def _next_argument(words: Sequence[str], start: int, take_values: set[str]) -> int:
    """The position of the first word that is neither an option nor the value of one."""
    index = start
    while index < len(words) and words[index].startswith("-") and words[index] != "-":
        index += 2 if words[index] in take_values else 1
    return index


def _has_inline_requirements(target: Path) -> bool:
    return os.path.isfile(target) and _INLINE_REQUIREMENTS.search(target.read_bytes()) is not None


def _python_of_script(uv: str, script: str, options: Sequence[str]) -> list[str] | None:
    """Such a script has an environment of its own. With any option, `uv run` might choose another."""
    if not set(options) <= {"run", "-q", "--quiet", *_KINDS_OF_TARGET}:
        return None
    output_of([uv, "sync", "--script", script])
    return [os.fsdecode(output_of([uv, "python", "find", "--script", script])).strip()]
