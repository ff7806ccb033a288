"""Gives each file one path, however an editor, a user or a profile spells it.

An accented letter can be stored as one character (NFC) or as two (NFD). macOS keeps a name as it was made, and
accepts either form and usually any case. Unlike on Windows, `realpath` settles neither there.
"""

import os
import sys
import unicodedata
from functools import lru_cache
from pathlib import Path

_ACCEPTS_OTHER_SPELLINGS = sys.platform == "darwin"
_FOLDERS_REMEMBERED = 256


def real_path(path: str | Path) -> Path:
    """The absolute path without links, spelled as it is on disk. The file need not exist."""
    real = Path(os.path.realpath(path))
    # A folder that was copied from a Mac keeps its NFD names on any system.
    may_be_in_other_form = not str(real).isascii() and not os.path.lexists(real)
    if not _ACCEPTS_OTHER_SPELLINGS and not may_be_in_other_form:
        return real
    stored = Path(real.anchor)
    for name in real.parts[1:]:
        stored /= _stored_name(stored, name)
    return stored


class RealPaths:
    """`real_path` for many files at one moment. It follows the links above each folder once."""

    def __init__(self) -> None:
        self._folders: dict[str, Path | None] = {}
        """None for a folder whose path is real already."""

    def of_listed(self, path: Path) -> Path:
        """For a file whose name is spelled as its folder lists it."""
        if os.path.islink(path):
            return real_path(path)
        folder = self._real_folder(os.path.dirname(path))
        return folder / path.name if folder else path

    def _real_folder(self, folder: str) -> Path | None:
        if folder not in self._folders:
            real = folder if self._is_plainly_real(folder) else str(real_path(folder))
            self._folders[folder] = None if real == folder else Path(real)
        return self._folders[folder]

    def _is_plainly_real(self, folder: str) -> bool:
        """It takes one look at the disk, where `real_path` takes one for each folder above."""
        parent, name = os.path.split(folder)
        if sys.platform == "win32" or _ACCEPTS_OTHER_SPELLINGS or not name.isascii() or name in ("", ".", ".."):
            return False
        return self._real_folder(parent) is None and not os.path.islink(folder)


def composed(name: str) -> str:
    """For comparing names whatever their Unicode form."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """For comparing names whatever their Unicode form and their case."""
    return name.lower() if name.isascii() else composed(name.casefold())


def as_editors_spell(path: Path) -> str:
    """On macOS, VS Code composes every name, and would open a second tab for the other form."""
    return composed(str(path)) if _ACCEPTS_OTHER_SPELLINGS else str(path)


def _stored_name(folder: Path, name: str) -> str:
    try:
        names = _names_in(folder, folder.stat().st_mtime_ns)
    except OSError:
        return name
    if name in names:
        return name
    # If the system finds a file under a name that it does not list, this volume ignores case.
    comparable = folded if os.path.lexists(folder / name) else composed
    wanted = comparable(name)
    return min((each for each in names if comparable(each) == wanted), default=name)


@lru_cache(_FOLDERS_REMEMBERED)
def _names_in(folder: Path, _modified: int) -> frozenset[str]:
    return frozenset(os.listdir(folder))
