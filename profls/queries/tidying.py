"""Gives memory back to the system when a server has had nothing to do for a while."""

import asyncio
from collections.abc import Callable

from profls.languages.names import parse_name
from profls.queries.context import Context
from profls.queries.scheduling import Scheduler
from profls.system import memory

IDLE_SECONDS = 3.0
_MOST_GENERATIONS_UNCOLLECTED = 50
"""A server that is never idle would otherwise keep the recordings of hundreds of reloads."""


class Tidier:
    def __init__(self, scheduler: Scheduler, current_context: Callable[[], Context]) -> None:
        self._scheduler = scheduler
        self._current_context = current_context
        self._timer: asyncio.TimerHandle | None = None
        self._collected_generation: int | None = None

    def postpone(self) -> None:
        """Tidy once, if nothing more happens for IDLE_SECONDS."""
        generation = self._current_context().generation
        if generation - (self._collected_generation or 0) >= _MOST_GENERATIONS_UNCOLLECTED:
            self._collected_generation = generation
            memory.collect_garbage()
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.tidy)

    def tidy(self) -> None:
        if not self._scheduler.is_idle:  # the end of the running job will postpone it again
            return
        context = self._current_context()
        context.caches.recent_views.clear()
        parse_name.cache_clear()  # placing fills it, and has been done by now
        # A collection stops every thread, and only the figures of an earlier generation leave much to collect.
        if context.generation != self._collected_generation:
            self._collected_generation = context.generation
            memory.collect_garbage()
        memory.give_back_freed_memory()
