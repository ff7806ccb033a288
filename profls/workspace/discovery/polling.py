"""Looks for changes without being told, at a rate that bounds the cost. Watches only make changes show sooner."""

import time
from collections.abc import Callable

from profls.workspace.discovery.scanner import Scanner

_LEAST_SECONDS = 0.5
"""The shortest time between two polls."""
_MOST_SECONDS = 4.0
"""The longest. In a workspace of more than a few thousand folders, polling takes more than its share for this."""
_SHARE_OF_A_CORE = 0.003
_THOROUGH_SECONDS = 10.0
"""The shortest time between two looks at every file that could become a profile."""


class Poller:
    def __init__(self, now: Callable[[], float], cpu_time: Callable[[], float] = time.thread_time) -> None:
        self._now = now
        self._cpu_time = cpu_time
        self._due = now() + _LEAST_SECONDS
        self._thorough_due = now() + _THOROUGH_SECONDS

    def seconds_left(self) -> float:
        return max(self._due - self._now(), 0)

    def poll_if_due(self, scanner: Scanner) -> bool:
        """Returns whether it polled."""
        if self.seconds_left():
            return False
        started = self._cpu_time()
        changed = scanner.changed_folders()
        scanner.poll_files(thorough=False)
        pause = self._pause_for_work_since(started)
        # This does not count: it is done once, and after a checkout it would put the next poll off for long.
        scanner.list_again(changed)
        if self._now() >= self._thorough_due:
            started = self._cpu_time()
            scanner.poll_files(thorough=True)
            self._thorough_due = self._now() + max(_THOROUGH_SECONDS, self._pause_for_work_since(started))
        self._due = self._now() + min(max(_LEAST_SECONDS, pause), _MOST_SECONDS)
        return True

    def _pause_for_work_since(self, started: float) -> float:
        return (self._cpu_time() - started) / _SHARE_OF_A_CORE
