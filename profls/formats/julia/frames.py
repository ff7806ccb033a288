"""A function and its place, as Julia prints them."""

import re
from typing import NamedTuple

from profls.formats.common.base_builder import Builder

_CUT = ("…", "...")
"""Julia puts one of these in the place of what does not fit the width of its display."""
_CALLABLE = re.compile(r"\((?:\w*::)?(?P<type>[^(){}]+)")
"""A closure or another object that is called: `(::var"#3#4"{Int})(x)`."""
_QUOTED = re.compile(r'var"(.*)"$')
_BODY_OF_KEYWORD_METHOD = re.compile(r"#([^#]+)#\d+")
_OPERATOR = re.compile(r"\((?P<name>[^\w\s()]+)\)\(")
_WIDE_DISPLAY = "print to `IOContext(io, :displaysize => (100_000, 1000))`"


class JuliaFrame(NamedTuple):
    text: str
    """The function, with the types of its arguments unless it was inlined."""
    file: str = ""
    line: int = 0

    @property
    def is_inlined(self) -> bool:
        return not self.text.endswith(")")

    def function_in(self, builder: Builder) -> int:
        """All the methods that a file gives a function are one function, whatever types they were compiled for."""
        name = _name_in(self.text)
        file = self.file
        if name.endswith(_CUT) or _is_cut(file):
            builder.warn(f"some names or paths are cut to the width of the display; {_WIDE_DISPLAY}")
        if _is_cut(file):
            file = _whole_part_of(file)
        return builder.function(name, None if file == "[unknown file]" else file)

    def frame_in(self, builder: Builder) -> int:
        return builder.frame(self.function_in(builder), self.line)


def _name_in(text: str) -> str:
    if operator := _OPERATOR.match(text):
        return operator["name"]
    called = _CALLABLE.match(text)
    name = called["type"] if called else re.split(r"(?<=.)[({]", text)[0].strip()
    if quoted := _QUOTED.search(name):
        name = quoted[1]
    body = _BODY_OF_KEYWORD_METHOD.fullmatch(name)
    return body[1] if body and not body[1].isdecimal() else name


def _is_cut(file: str) -> bool:
    return any(mark in file for mark in _CUT)


def _whole_part_of(cut: str) -> str:
    """Its package, and the folders and the name after the cut. If the name itself is cut, it matches no file."""
    package, rest = re.split(r"…|\.\.\.", cut, maxsplit=1)
    whole = re.split(r"[/\\]", rest, maxsplit=1)[1:]
    return package + whole[0] if whole else cut
