"""The calls to Windows that Python's `os` module lacks."""

import os
import stat
import sys
from pathlib import Path
from typing import NamedTuple


class Attributes(NamedTuple):
    modified: float
    """In seconds since 1970."""
    size: int
    is_link: bool


if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _SHARE_READ_WRITE_AND_DELETE = 0x7
    _STANDARD_ATTRIBUTES = 0
    _TICKS_PER_SECOND = 10_000_000
    _SECONDS_FROM_1601_TO_1970 = 11_644_473_600

    # A copy of our own, because `ctypes.windll` shares its declarations with every other library.
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = wintypes.HANDLE
    _INVALID_HANDLE = wintypes.HANDLE(-1).value

    def open_shared(path: str, _flags: int) -> int:
        """An opener for `open`, for reading only."""
        name = os.fspath(path)
        access = wintypes.DWORD(_winapi.GENERIC_READ)
        handle = _kernel.CreateFileW(name, access, _SHARE_READ_WRITE_AND_DELETE, None, _winapi.OPEN_EXISTING, 0, None)
        if handle == _INVALID_HANDLE:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), name, code)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    class _AttributeData(ctypes.Structure):
        _fields_ = (
            ("flags", wintypes.DWORD),
            ("created", wintypes.FILETIME),
            ("read", wintypes.FILETIME),
            ("written", wintypes.FILETIME),
            ("size_high", wintypes.DWORD),
            ("size_low", wintypes.DWORD),
        )

    def attributes_of(path: str) -> Attributes | None:
        """Without opening the file. None if there is none."""
        data = _AttributeData()
        if not _kernel.GetFileAttributesExW(path, _STANDARD_ATTRIBUTES, ctypes.byref(data)):
            return None
        ticks = _joined(data.written.dwHighDateTime, data.written.dwLowDateTime)
        return Attributes(
            modified=ticks / _TICKS_PER_SECOND - _SECONDS_FROM_1601_TO_1970,
            size=_joined(data.size_high, data.size_low),
            is_link=bool(data.flags & stat.FILE_ATTRIBUTE_REPARSE_POINT),
        )

    def _joined(high: int, low: int) -> int:
        return high << 32 | low

    def make_junction(link: Path, target: Path) -> None:
        _winapi.CreateJunction(str(target), str(link))
