"""The compiled libraries that some platforms have no wheels for."""

from functools import cache
from importlib.util import find_spec


@cache
def is_installed(module: str) -> bool:
    """It does not import the module."""
    return find_spec(module) is not None
