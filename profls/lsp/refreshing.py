"""Asks the editor to fetch its hints and lenses again."""

import asyncio
from collections.abc import Callable
from typing import Protocol

SECONDS_BEFORE_REPEAT = 0.2


class Clock(Protocol):
    """The part of an event loop that tells the time."""

    def time(self) -> float: ...

    def call_later(self, delay: float, callback: Callable[[], object]) -> asyncio.TimerHandle: ...


class Refresher:
    def __init__(self, send_refresh: Callable[[], None], clock: Clock) -> None:
        self._send_refresh = send_refresh
        self._clock = clock
        self._repeat: asyncio.TimerHandle | None = None

    def on_new_figures(self) -> None:
        self._send_refresh()

    def repeat_soon(self) -> None:
        if self._repeat:
            self._repeat.cancel()
        self._repeat = self._clock.call_later(SECONDS_BEFORE_REPEAT, self._send_refresh)
