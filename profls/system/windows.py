"""The calls to Windows that Python's `os` module lacks."""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _SHARE_READ_WRITE_AND_DELETE = 0x7

    # A copy of our own, because `ctypes.windll` shares its declarations with every other library.
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    # `_winapi.CreateFile` would do, but before Python 3.13 it garbles names that are not ASCII.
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

    def make_junction(link: Path, target: Path) -> None:
        _winapi.CreateJunction(str(target), str(link))
