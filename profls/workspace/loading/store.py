"""The last good state of each profile file, while other programs empty, write and delete them."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.errors import ProflsError
from profls.system import git
from profls.workspace.discovery.scanner import Stamp, stamp_of
from profls.workspace.loading.loaded import Load, Loaded

QUIET = 0.03
"""Seconds without a write before a file is read; `SETTLED` for one that keeps growing, and before an error is told."""
SETTLED = 1.5
GRACE = 5.0
"""Seconds for which a deleted file's figures stay."""
MEMORY = 128 << 20
"""For the profiles that are neither the newest nor in use."""
_log = logging.getLogger(__name__)


@dataclass
class Entry:
    stamp: Stamp | None = None
    since: float = 0
    """When the stamp was first seen, on the monotonic clock."""
    growth: int = 0
    held_until: float = 0
    tried: Stamp | None = None
    is_committed: bool = False
    loaded: Loaded | None = None
    error: str | None = None
    is_told: bool = False


class ProfileStore:
    def __init__(self, load: Load, on_loading: Callable[[Path], None]) -> None:
        self.entries: dict[Path, Entry] = {}
        self._load, self._on_loading = load, on_loading
        self._deadlines: list[float] = []

    @property
    def wait(self) -> float:
        """Seconds until there is something to do although nothing changes."""
        return max(min(self._deadlines, default=float("inf")) - time.monotonic(), 0)

    def observe(self, paths: Collection[Path]) -> None:
        """Note the state of these files. Others are forgotten, a deleted one only after a while."""
        now, changed, self._deadlines = time.monotonic(), [], []
        for path in {*paths, *self.entries}:
            entry, stamp = self.entries.setdefault(path, Entry()), stamp_of(path)
            if stamp != entry.stamp:
                grew = stamp and entry.stamp and 0 < entry.stamp.size < stamp.size and now - entry.since < SETTLED
                is_old = entry.stamp is None and stamp is not None and time.time() - stamp.modified > SETTLED
                entry.stamp, entry.since, entry.growth = (
                    stamp,
                    now - QUIET * is_old,
                    entry.growth + 1 if grew else 0,
                )
                entry.held_until = 0
                changed += [path] * bool(stamp)
            if stamp is None and entry.loaded and now < entry.since + GRACE:
                self._deadlines.append(entry.since + GRACE)
            elif stamp is None or path not in paths:
                del self.entries[path]
        committed = git.is_committed(changed)
        for path in set(changed) & self.entries.keys():
            self.entries[path].is_committed = path in committed

    def ranked(self) -> list[Path]:
        """The newest first, but any that git has as it is below all others."""

        def rank(path: Path) -> tuple[bool, float, float, Path]:
            entry = self.entries[path]
            span = entry.loaded and entry.loaded.profile.span
            modified = entry.stamp.modified if entry.stamp else entry.loaded.modified if entry.loaded else 0
            return entry.is_committed, -modified, -span.end if span and span.clock == "epoch" else 0, path

        return sorted(self.entries, key=rank)

    def fill(self, wanted: Sequence[Path], in_use: Collection[Path], seconds: float, patient: bool) -> bool:
        """Load what changed, in order, for about this long, and drop the rest. Returns whether more is to come."""
        end, memory, unfinished, kept = time.monotonic() + seconds, 0, False, set(in_use)
        newest = 0.0
        for path in [*wanted, *(in_use & self.entries.keys())]:
            entry = self.entries[path]
            if memory > MEMORY and path not in in_use:
                continue
            if entry.stamp and entry.stamp != entry.tried:
                ready = max(entry.since + (SETTLED if entry.growth > 2 else QUIET), entry.held_until) if patient else 0
                # An older run may take long to read, and the newest should be shown first.
                if patient and newest and not in_use and entry.stamp.modified < newest - 10:
                    end = 0
                if time.monotonic() < ready or time.monotonic() > end:
                    self._deadlines.append(ready)
                    unfinished |= entry.growth <= 2 and entry.held_until < time.monotonic()
                else:
                    self.read(path)
                    newest = newest or (entry.stamp.modified if path == wanted[0] else 0)
            memory += entry.loaded.memory if entry.loaded and path != wanted[0] and path not in kept else 0
            kept.add(path)
        for path in self.entries.keys() - kept:
            self.entries[path].loaded = self.entries[path].tried = None
        return unfinished

    def read(self, path: Path) -> None:
        entry = self.entries[path]
        entry.tried = entry.stamp
        if entry.stamp and not entry.stamp.size:
            entry.error = f"{path}: the file is empty"
            return
        self._on_loading(path)
        started = time.monotonic()
        try:
            loaded = self._load(path)
            if entry.loaded and not entry.loaded.profile.cut_short and loaded.profile.cut_short:
                raise ProflsError(f"{path}: the file is cut short")
        except ProflsError as error:
            entry.error = str(error)
            _log.info("%s", error)
        else:
            is_odd = entry.loaded and loaded.profile.ends_mid_line and not entry.loaded.profile.ends_mid_line
            if is_odd and time.monotonic() < entry.since + GRACE:  # its last weight may be half-written
                entry.tried, entry.held_until = None, entry.since + GRACE
            elif not entry.loaded or stamp_of(path) == entry.stamp:  # else it was written to meanwhile
                entry.loaded, entry.error, entry.is_told = loaded, None, False
            _log.info("read %s (%s) in %.3f s", path, loaded.profile.format, time.monotonic() - started)

    def lasting_errors(self) -> list[str]:
        """Each once. A file that is empty, or was written just now, is probably still being recorded."""
        errors = []
        for entry in self.entries.values():
            if entry.error and not entry.is_told and entry.stamp and entry.stamp.size and entry.tried == entry.stamp:
                if time.monotonic() < entry.since + SETTLED:
                    self._deadlines.append(entry.since + SETTLED)
                else:
                    entry.is_told = True
                    errors.append(entry.error + "; its last good figures stay" * bool(entry.loaded))
        return errors
