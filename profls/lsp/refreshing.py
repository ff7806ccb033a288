"""Asks the editor to fetch its hints and lenses again, so that it never keeps a reply made from old figures.

One refresh for each change is not enough. A reply that was being computed may be sent after that refresh. And VS Code
listens for refreshes only once it has drawn a reply, so it can miss one that follows a reply closely.
"""

import asyncio
import math
from collections.abc import Callable
from typing import Protocol

SECONDS_BEFORE_REPEAT = 0.2
SECONDS_TO_DRAW_A_REPLY = 0.25


class LoopClock(Protocol):
    """The part of an event loop that tells the time."""

    def time(self) -> float: ...

    def call_later(self, delay: float, callback: Callable[[], object]) -> asyncio.TimerHandle: ...


class Refresher:
    def __init__(self, send_refresh: Callable[[], None], clock: LoopClock) -> None:
        self._send_refresh = send_refresh
        self._clock = clock
        self._repeat: asyncio.TimerHandle | None = None
        self._last_reply = -math.inf

    def on_new_figures(self) -> None:
        self._send_refresh()
        if self._clock.time() - self._last_reply < SECONDS_TO_DRAW_A_REPLY:
            self.repeat_soon()

    def on_reply_sent(self, is_outdated: bool) -> None:
        self._last_reply = self._clock.time()
        if is_outdated:
            self.on_new_figures()

    def repeat_soon(self) -> None:
        if self._repeat:
            self._repeat.cancel()
        self._repeat = self._clock.call_later(SECONDS_BEFORE_REPEAT, self._send_refresh)
