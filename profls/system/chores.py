"""Work that nobody waits for, such as writing to the cache. It runs on another core, and ends before profls does."""

from collections.abc import Callable
from threading import Thread

_running: set[Thread] = set()


def start(chore: Callable[[], object]) -> None:
    def run() -> None:
        try:
            chore()
        finally:
            _running.discard(thread)

    thread = Thread(target=run, name="chore")
    _running.add(thread)
    try:
        thread.start()
    except RuntimeError:  # the system allows no more threads
        run()


def wait() -> None:
    for thread in list(_running):
        thread.join()
