"""Looks for changes without being told, at a rate that bounds the cost. Watches only make changes show sooner."""

import time
from collections.abc import Callable

from profls.workspace.discovery.scanner import Scanner

_LEAST_SECONDS = 0.5
"""The shortest time between two polls."""
_SHARE_OF_A_CORE = 0.003
_THOROUGH_EVERY = 20
"""One poll in this many looks at every file that could become a profile."""


class Poller:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._polls = 0
        self._due = now() + _LEAST_SECONDS

    def seconds_left(self) -> float:
        return max(self._due - self._now(), 0)

    def poll_if_due(self, scanner: Scanner) -> bool:
        """Returns whether it polled."""
        if self.seconds_left():
            return False
        self._polls += 1
        started = time.thread_time()
        scanner.poll(thorough=self._polls % _THOROUGH_EVERY == 0)
        cost = time.thread_time() - started
        self._due = self._now() + max(_LEAST_SECONDS, cost / _SHARE_OF_A_CORE)
        return True
