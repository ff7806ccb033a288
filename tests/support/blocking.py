"""Stand-ins for slow work, with which a test decides the order of events and needs no timer."""

import asyncio
import threading

from profls.system.cancellation import Cancelled, check_cancelled

PATIENCE = 30
"""Seconds. They only end a failing test."""


class Gate:
    """Holds every thread that reaches it until it is opened."""

    def __init__(self):
        self._reached, self._opened, self._cancelled = threading.Event(), threading.Event(), threading.Event()

    def hold(self):
        self._reached.set()
        assert self._opened.wait(PATIENCE)

    def hold_until_cancelled(self):
        """As a long loop does."""
        self._reached.set()
        try:
            while not self._opened.wait(0.001):
                check_cancelled()
        except Cancelled:
            self._cancelled.set()
            raise

    def before(self, function):
        def held(*arguments, **options):
            self.hold()
            return function(*arguments, **options)

        return held

    def open(self):
        self._opened.set()

    async def reached(self):
        assert await asyncio.to_thread(self._reached.wait, PATIENCE)

    async def cancelled(self):
        assert await asyncio.to_thread(self._cancelled.wait, PATIENCE)
