"""Lets a reader use a second core, for steps that release the GIL: decompression, and NumPy on long arrays."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from typing import TypeVar

_T = TypeVar("_T")
_JOBS_WITHOUT_A_THREAD = 2
"""A small file is done by then, and is spared the thread and its imports."""


def results_of(jobs: Iterable[Callable[[], _T]], backlog: int) -> Generator[_T, None, None]:
    """Runs the jobs in order on another thread, up to `backlog` of them ahead of the result that is in use."""
    jobs = iter(jobs)
    for job in islice(jobs, _JOBS_WITHOUT_A_THREAD):
        yield job()
    following = next(jobs, None)
    if following is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        started = deque([thread.submit(following)])
        for job in jobs:
            started.append(thread.submit(job))
            if len(started) > backlog:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
