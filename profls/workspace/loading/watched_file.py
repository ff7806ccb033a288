"""One profile file, and its last good figures, while other programs empty, write and delete it.

    UNREAD  -- quiet for long enough --> LOADING -- the load ends --> READ, or HELD if the file looks half-written
    HELD    -- GRACE_SECONDS pass -----> LOADING
    any     -- the file changes -------> UNREAD
    any     -- the file is deleted ----> GONE

Each method is given the time, so nothing here reads a clock or waits.
"""

import logging
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from profls.errors import ProflsError
from profls.system.stamps import Stamp
from profls.workspace.loading.loaded import Loaded

QUIET_SECONDS = 0.015
"""A file is read when it has not been written for this long."""
SETTLED_SECONDS = 1.5
"""The same for a file that keeps growing. An error is also told only after this long."""
GRACE_SECONDS = 5.0
"""How long the figures of a deleted file stay, and those of a file that looks half-written."""
REPLACED_SECONDS = 0.25
"""A file's first load is given up when other content has been in the file for this long."""
_MOST_GROWTHS = 2
"""A file that has grown more often in a row is still being recorded."""
_log = logging.getLogger(__name__)


class Phase(Enum):
    UNREAD = auto()
    LOADING = auto()
    HELD = auto()
    READ = auto()
    GONE = auto()


@dataclass(frozen=True)
class RunningLoad:
    future: Future[Loaded]
    stamp: Stamp
    """The version of the file that is being read."""
    started: float


class WatchedFile:
    def __init__(self, path: Path, stamp: Stamp, now: float) -> None:
        self.path = path
        self.stamp = stamp
        """The last that was seen; a deleted file keeps it."""
        self.phase = Phase.UNREAD
        self.changed_at = now
        self.load: RunningLoad | None = None
        self.loaded: Loaded | None = None
        """The last good figures, which may be of an earlier version."""
        self.error: str | None = None
        self.is_error_told = False
        self.is_committed = False
        self.listed_modified = stamp.modified
        """The modification time that the user sees. It follows reads and not writes, of which there may be many."""
        self._growths = 0

    @property
    def is_growing(self) -> bool:
        return self._growths > _MOST_GROWTHS

    @property
    def is_pending(self) -> bool:
        """Whether new figures are about to come."""
        return self.phase is Phase.LOADING or (self.phase is Phase.UNREAD and not self.is_growing)

    @property
    def due(self) -> float | None:
        """When to read the file; None if it needs no reading."""
        if self.phase is Phase.HELD:
            return self.changed_at + GRACE_SECONDS
        if self.phase is Phase.UNREAD:
            return self.changed_at + (SETTLED_SECONDS if self.is_growing else QUIET_SECONDS)
        return None

    @property
    def superseded_at(self) -> float | None:
        """When to give up the running load; None if it is still of use."""
        if self.load is None or self.load.stamp == self.stamp:
            return None
        if self.loaded:
            return self.changed_at
        # Early figures are better than none, so the first load of a file that is written on and on must get to end.
        has_only_grown = self.stamp.inode == self.load.stamp.inode and self.stamp.size > self.load.stamp.size
        return None if has_only_grown else self.changed_at + REPLACED_SECONDS

    def see(self, stamp: Stamp | None, now: float) -> bool:
        """Note what is on disk. Returns whether the file has new content."""
        if stamp is None:
            if self.phase is not Phase.GONE:
                self.cancel_load()
                self.phase = Phase.GONE
                self.changed_at = now
            return False
        was_gone = self.phase is Phase.GONE
        if stamp == self.stamp and not was_gone:
            return False
        has_grown = not was_gone and 0 < self.stamp.size < stamp.size and now - self.changed_at < SETTLED_SECONDS
        self._growths = self._growths + 1 if has_grown else 0
        self.stamp = stamp
        self.changed_at = now
        if self.phase is not Phase.LOADING:
            self.phase = Phase.UNREAD
        return True

    def refuse_as_empty(self) -> None:
        self.phase = Phase.READ
        self.listed_modified = self.stamp.modified
        self.error = f"{self.path}: the file is empty"

    def begin_load(self, future: Future[Loaded], now: float) -> None:
        self.phase = Phase.LOADING
        self.load = RunningLoad(future, self.stamp, now)

    def cancel_load(self) -> None:
        if self.load:
            self.load.future.cancel()
            self.load = None
            self.phase = Phase.UNREAD

    def end_load(self, now: float) -> None:
        """Take the outcome of the load, whose future is done."""
        load = self.load
        assert load
        self.load = None
        self.listed_modified = load.stamp.modified
        is_current = load.stamp == self.stamp
        self.phase = Phase.READ if is_current else Phase.UNREAD
        if not is_current and self.loaded:
            return  # it was written to meanwhile, so what was read may be a mixture
        try:
            loaded = load.future.result()
            _log.info("read %s (%s) in %.3f s", self.path, loaded.profile.format, now - load.started)
            self._accept(loaded, now)
        except ProflsError as error:
            _log.info("%s", error)
            self.error = str(error)

    def unload(self) -> None:
        """Drop the figures, to save memory."""
        self.cancel_load()
        self.loaded = None
        if self.phase is not Phase.GONE:
            self.phase = Phase.UNREAD

    def _accept(self, loaded: Loaded, now: float) -> None:
        if self.loaded:
            old = self.loaded.profile
            if loaded.profile.cut_short and not old.cut_short:
                raise ProflsError(f"{self.path}: the file is cut short")
            has_lost_last_newline = loaded.profile.ends_mid_line and not old.ends_mid_line
            if has_lost_last_newline and now < self.changed_at + GRACE_SECONDS:
                self.phase = Phase.HELD  # its last weight may be half-written
                return
        self.loaded = loaded
        self.error = None
        self.is_error_told = False
