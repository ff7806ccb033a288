"""Tells whose code a Python frame is in."""

import re
import sys
from functools import cache

from profls.capture.pprof_writer import SourceFrame
from profls.placement.files.paths import parse_path

_FROZEN = re.compile(r"<frozen (?P<module>[\w.]+)>")
_BELOW_LIB_ON_WINDOWS = re.compile(r".*\\[Ll]ib\\(?P<module>[\w\\]+?)(\\__init__)?\.py")
"""There, Python's own library is in `Lib` below a folder of any name, such as a conda environment."""


@cache
def library_module(file: str) -> str | None:
    """Such as `asyncio.tasks`, for a file of Python's own library or of an installed package. Otherwise None."""
    if frozen := _FROZEN.fullmatch(file):
        return frozen["module"]
    if below_lib := _BELOW_LIB_ON_WINDOWS.fullmatch(file):
        names = below_lib["module"].split("\\")
        if names[0] in sys.stdlib_module_names:
            return ".".join(names)
    path = parse_path(file)
    if path is None or path.in_library is None:
        return None
    return ".".join(path.in_library).removesuffix(".py").removesuffix(".__init__")


def package_of(frame: SourceFrame) -> str | None:
    module = library_module(frame.file)
    return module and module.partition(".")[0]


def is_users(frame: SourceFrame) -> bool:
    """A launcher such as `bin/pytest` is not, and nor is code without a file."""
    return frame.file.endswith((".py", ".pyw")) and library_module(frame.file) is None
