"""Finds IPython's additions to Python in a cell, such as `%time f()` and `files = !ls`."""

import re
from typing import NamedTuple

_TARGET = r"(?: [\w., *] | \[ [^\]\n]* \] | \( [\w., *]* \) )+"
"""What stands left of `=`."""
# Comments and strings are matched only so that the search passes over them. A string may lack its end.
_MAGIC_OR_TEXT = re.compile(
    rf"""
    ^ (?P<python> [ \t]*+ (?: {_TARGET} = [ \t]* )? ) (?P<command> (?: %%?[A-Za-z] | !(?!=) ) (?: .* \\ \n )* .* )
    | \# .*
    | (?P<quotes> "{{3}} | '{{3}} ) (?s: \\. | [^\\] )*? (?: (?P=quotes) | \Z )
    | (?P<quote> ["'] ) (?: \\ (?s:.) | [^\\\n] )*? (?: (?P=quote) | $ )
    """,
    re.MULTILINE | re.VERBOSE,
)


class Magic(NamedTuple):
    """Lines count from 1."""

    command: str
    """From the `%` or `!` on."""
    first_line: int
    last_line: int
    """Backslashes continue a magic."""


def magics_in(code: str) -> list[Magic]:
    magics = []
    for found in _MAGIC_OR_TEXT.finditer(code):
        if command := found["command"]:
            line = code.count("\n", 0, found.start()) + 1
            magics.append(Magic(command, line, line + command.count("\n")))
    return magics


def as_plain_python(code: str) -> str:
    """A name takes the place of each magic. All other code stays on its line."""

    def replaced(found: re.Match[str]) -> str:
        command = found["command"]
        return found["python"] + "magic" + "\n" * command.count("\n") if command else found[0]

    return _MAGIC_OR_TEXT.sub(replaced, code)
