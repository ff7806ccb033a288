"""All tuning of the garbage collector and of glibc's allocator. None of it changes a result."""

import gc
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_LARGEST_REUSED_BLOCK = 30 << 20
_LEAST_RETURNABLE_BLOCK = 1 << 18
_M_ARENA_MAX = -8
"""The option of glibc's `mallopt` that limits the number of heaps."""
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_YOUNG_COLLECTIONS_BETWEEN_MIDDLE_ONES = 20
_MIDDLE_COLLECTIONS_BETWEEN_FULL_ONES = 10


@contextmanager
def bulk_allocation() -> Iterator[None]:
    """For a reader, which makes millions of objects and no cycles: collecting would only walk them again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    # Once it has freed a block this large, glibc reuses smaller ones, and does not fetch fresh pages for each array.
    bytes(_LARGEST_REUSED_BLOCK)
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def returnable_copy(content: memoryview) -> mmap.mmap | bytes:
    """If it is large, the system gets its memory back as soon as it is freed. The C library would keep that."""
    if content.nbytes < _LEAST_RETURNABLE_BLOCK:
        return content.tobytes()
    block = mmap.mmap(-1, content.nbytes, access=mmap.ACCESS_COPY)
    block.write(content)
    return block


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects that last, which the collector need never walk."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def tune_for_one_query() -> None:
    """A query makes no garbage worth finding. Collecting it, and freeing all at exit, would be a fifth of its time."""
    gc.disable()


def tune_for_a_server() -> None:
    # A full collection walks every placed file, and would otherwise interrupt every few requests.
    gc.freeze()
    gc.set_threshold(
        _ALLOCATIONS_BETWEEN_COLLECTIONS, _YOUNG_COLLECTIONS_BETWEEN_MIDDLE_ONES, _MIDDLE_COLLECTIONS_BETWEEN_FULL_ONES
    )
    # With a heap for each thread, the arrays that one query freed would be of no use to the next.
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def collect_garbage() -> None:
    """For an idle server, which allocates too little to start a collection."""
    gc.collect()


def give_back_freed_memory() -> None:
    """glibc holds on to freed arrays that lie between live ones."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    """Does nothing where the C library has no such function."""
    if sys.platform == "linux":
        import ctypes  # slow to import, and only the server needs it

        function = getattr(ctypes.CDLL(None), name, None)
        if function is not None:
            function(*arguments)
