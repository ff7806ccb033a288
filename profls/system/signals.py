"""Tells what a signal would do to a running process, before anybody sends it. Only Linux shows that."""

import os
import re
import signal
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from profls.system import processes

SIGUSR1: int | None = getattr(signal, "SIGUSR1", None)
SIGQUIT: int | None = getattr(signal, "SIGQUIT", None)
"""Windows has neither."""

_CAUGHT_SIGNALS = re.compile(r"^SigCgt:\s*(\w+)", re.MULTILINE)
_PRIVATE_MEMORY = re.compile(r"^(\w+)-(\w+) rw-p \w+ 00:00 0\b", re.MULTILINE)
_BLOCK_BYTES = 1 << 24

# libuv's `uv_signal_t`, from its field `type` on. The layout is part of libuv's public and stable interface.
_SIGNAL_HANDLE = struct.Struct("@i PPP4PP I P i")
_UV_SIGNAL = 16
_UV_HANDLE_ACTIVE = 0x4


class CannotTell(Exception):
    """The message says why."""


def is_caught(pid: int, number: int) -> bool:
    """Whether the process has a handler for the signal."""
    found = _CAUGHT_SIGNALS.search(_read(pid, "status"))
    if found is None:
        raise CannotTell("this system does not show it")
    return bool(int(found[1], 16) >> (number - 1) & 1)


def has_libuv_listener(pid: int, number: int) -> bool:
    """Whether a Node program listens for the signal, as with `process.on`.

    To the system, that looks the same as Node's own handler. So this searches the process's memory for libuv's handle.
    """
    code = _executable_ranges(pid)
    has_seen_memory = False
    for block in _private_memory(pid, overlap=_SIGNAL_HANDLE.size):
        has_seen_memory = True
        # A handle's type is the first of these words, and its signal the last.
        words = np.frombuffer(block, np.int32)
        distance = _SIGNAL_HANDLE.size // words.itemsize - 1
        for index in np.flatnonzero((words[:-distance] == _UV_SIGNAL) & (words[distance:] == number)).tolist():
            *_others, flags, callback, _number = _SIGNAL_HANDLE.unpack_from(block, index * words.itemsize)
            if flags & _UV_HANDLE_ACTIVE and any(callback in addresses for addresses in code):
                return True
    if not has_seen_memory:
        raise CannotTell("its memory cannot be read")
    return False


def is_ours(pid: int) -> bool:
    """Whether the process runs as the user that we work as. Under `sudo`, that is the user who typed it."""
    if sys.platform == "win32":
        return True  # There, another user's process cannot even be looked at.
    try:
        return psutil.Process(pid).uids().effective == os.geteuid()
    except psutil.Error:
        return False


def shares_our_network(pid: int) -> bool:
    """Whether the process's loopback is ours. In a container it is not."""
    try:
        return os.readlink(f"/proc/{pid}/ns/net") == os.readlink("/proc/self/ns/net")
    except OSError:
        return True  # This system has no namespaces.


def _executable_ranges(pid: int) -> list[range]:
    found = re.findall(r"^(\w+)-(\w+) r.x", _read(pid, "maps"), re.MULTILINE)
    return [range(int(start, 16), int(end, 16)) for start, end in found]


def _private_memory(pid: int, overlap: int) -> Iterator[bytes]:
    """In blocks, which overlap so that nothing of that size is cut in two."""
    regions = _PRIVATE_MEMORY.findall(_read(pid, "maps"))
    try:
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            for first, last in regions:
                end = int(last, 16)
                for start in range(int(first, 16), end, _BLOCK_BYTES):
                    try:
                        memory.seek(start)
                        yield memory.read(min(_BLOCK_BYTES + overlap, end - start))
                    except OSError:
                        continue  # The process has freed it meanwhile.
    except OSError:
        raise CannotTell(processes.PERMISSION_TO_INSPECT) from None


def _read(pid: int, name: str) -> str:
    if sys.platform != "linux":
        raise CannotTell("only Linux shows it")
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        raise CannotTell(processes.PERMISSION_TO_INSPECT) from None
