"""Work that can wait until the client is quiet, so that it delays no answer."""

import asyncio
import ctypes
import gc
import sys
import time
from collections.abc import Callable, Iterator

_QUIET, _IDLE = 0.05, 3.0
"""Seconds without a message before a short step, and before a long one."""


async def do_when_quiet(steps: Iterator[None], last_message: Callable[[], float]) -> None:
    """Takes the steps; then, until it is cancelled, gives memory back after each spell of messages."""

    async def quiet(seconds: float) -> None:
        await asyncio.sleep(0.001)
        while (left := last_message() + seconds - time.monotonic()) > 0:
            await asyncio.sleep(left)

    await quiet(_QUIET)
    for _ in steps:
        await quiet(_QUIET)
    await asyncio.sleep(_IDLE)
    await quiet(_IDLE)
    gc.collect()  # what was shown before may be large, and an idle server allocates too little to start a collection
    while True:
        _give_memory_back()
        seen = last_message()
        while last_message() == seen:
            await asyncio.sleep(_IDLE)
        await quiet(_IDLE)


def _give_memory_back() -> None:
    """glibc holds on to freed arrays that lie between live ones."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
