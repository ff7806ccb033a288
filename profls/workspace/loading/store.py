"""Decides which profile files are read, in which order, and which are dropped from memory.

Files are read one at a time, the newest first, so that an older run is never shown on the way to a newer one. A newer
file does not wait for an older one's load, and a small file does not wait long for any. The small parts of a run are
queued together, so that the worker never waits for its next order.
"""

import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from pathlib import Path

from profls.system import git
from profls.system.stamps import stamp_of
from profls.workspace.background import Alarm
from profls.workspace.loading.loaded import Loaded
from profls.workspace.loading.parts import BURST_SECONDS
from profls.workspace.loading.watched_file import (
    GRACE_SECONDS,
    QUIET_SECONDS,
    SETTLED_SECONDS,
    Phase,
    RunningLoad,
    WatchedFile,
)

MEMORY_BYTES = 128 << 20
"""For the profiles that are not in use."""
MOST_LOADS = 2
"""How many files may be loading at once, apart from one that a request waits for."""
SMALL_BYTES = 4 << 20
SLOW_SECONDS = 2.0
"""A small file waits at most this long for the load of a newer one."""
NEXT_PART_SECONDS = 0.3
GATHERING_SECONDS = 5.0
"""Files that were written together are shown together, unless one takes `NEXT_PART_SECONDS` or all take this long."""
_SLOWEST_PART = 3
"""A run waits longer for its next part if its parts are slow: this many times as long as the last one took."""
_MOST_QUEUED_PARTS = 32


class ProfileStore:
    def __init__(self, load: Callable[[Path], Future[Loaded]], alarm: Alarm, waits_for_writers: bool) -> None:
        self.files: dict[Path, WatchedFile] = {}
        self._load = load
        self._alarm = alarm
        self._waits_for_writers = waits_for_writers
        self._last_read: WatchedFile | None = None
        """The file whose load ended since `advance` was last called."""
        self._next_part: RunningLoad | None = None
        self._gathering_since = 0.0
        self._pending: set[Path] = set()
        self._last_load_ended = 0.0
        self._last_load_seconds = 0.0
        self._queued: set[WatchedFile] = set()
        """The parts whose loads were started ahead of their turn, and have not ended."""

    @property
    def is_busy(self) -> bool:
        """Whether a file is being read, or is about to be."""
        return bool(self._pending)

    @property
    def has_queue(self) -> bool:
        """Whether so many loads have been started that the worker will not run out of them at once."""
        return len(self._queued) > MOST_LOADS

    @property
    def is_gathering(self) -> bool:
        """Whether the load that is running may add to the run that was just read, and is worth waiting for."""
        if self._next_part is None:
            return False
        end = min(self._next_part.started + NEXT_PART_SECONDS, self._gathering_since + GATHERING_SECONDS)
        return not self._alarm.has_come(end)

    def is_about_to_read(self, paths: Collection[Path]) -> bool:
        """Whether some of these files are yet to be read, and loads end often enough to wait for that."""
        changes = [self.files[path].changed_at for path in self._pending.intersection(paths) if path in self.files]
        if not changes:
            return False
        # The more parts are lacking, the less the others would be worth showing.
        patience = max(
            min(len(changes) * NEXT_PART_SECONDS, GATHERING_SECONDS), _SLOWEST_PART * self._last_load_seconds
        )
        return not self._alarm.has_come(max(self._last_load_ended, *changes) + patience)

    def observe(self, paths: Collection[Path]) -> None:
        """Look at these files on disk. Any other file is forgotten, but a deleted one only after a while."""
        changed = []
        for path in {*paths, *self.files}:
            file = self.files.get(path)
            stamp = stamp_of(path)
            if file and stamp and path not in paths:
                self.files.pop(path).cancel_load()
            elif file:
                if file.see(stamp, self._alarm.now()):
                    changed.append(path)
            elif stamp:
                is_old = time.time() - stamp.modified > SETTLED_SECONDS
                quiet_since = self._alarm.now() - QUIET_SECONDS if is_old else self._alarm.now()
                self.files[path] = WatchedFile(path, stamp, quiet_since)
                changed.append(path)
        committed = git.is_committed(changed)
        for path in changed:
            self.files[path].is_committed = path in committed

    def ranked(self) -> list[WatchedFile]:
        """The newest first. Files that git has as they are come after all others."""

        def rank(file: WatchedFile) -> tuple[bool, float, float, str]:
            span = file.loaded.profile.span if file.loaded else None
            ended = span.end if span and span.clock == "epoch" else 0
            return file.is_committed, -file.stamp.modified, -ended, str(file.path)

        return sorted(self.files.values(), key=rank)

    def advance(
        self, wanted: Sequence[Path], in_use: Sequence[Path], asked: Sequence[Path], parts: Collection[Path]
    ) -> None:
        """Take in the loads that have ended, start those that are due, and unload the files that are not needed.

        `wanted` are kept, in that order, as far as memory allows. `in_use` are always kept. So are `asked`, which a
        request is waiting for: they are read at once, beside the others. `parts` may complete a run that is being read.
        """
        previous_part = self._next_part
        self._last_read = None
        for file in list(self.files.values()):
            self._update(file)
        self._queued = {file for file in self._queued if file.load}
        self._read_asked(self._existing(asked))
        kept = self._read_wanted(self._existing([*wanted, *in_use]), {*in_use, *asked}, set(asked))
        self._queue_parts(self._existing([path for path in wanted if path in parts and path in kept]))
        for path in self.files.keys() - kept - set(asked):
            self.files[path].unload()
        self._pending = {file.path for file in self._existing([*kept, *asked]) if file.is_pending}
        if self._next_part and not any(file.load is self._next_part for file in self.files.values()):
            self._next_part = None
        if previous_part is None:
            self._gathering_since = self._alarm.now()

    def take_lasting_errors(self) -> list[str]:
        """Each is returned once. A file that is empty, or was written just now, is probably still being recorded."""
        errors = []
        for file in self.files.values():
            if not file.error or file.is_error_told or file.phase is not Phase.READ or not file.stamp.size:
                continue
            if self._alarm.has_come(file.changed_at + SETTLED_SECONDS):
                file.is_error_told = True
                errors.append(f"{file.error}; its last good figures stay" if file.loaded else file.error)
        return errors

    def _existing(self, paths: Sequence[Path]) -> list[WatchedFile]:
        return [self.files[path] for path in dict.fromkeys(paths) if path in self.files]

    def _update(self, file: WatchedFile) -> None:
        self._collect(file)
        superseded_at = file.superseded_at
        if superseded_at is not None and self._alarm.has_come(superseded_at):
            file.cancel_load()
        if file.phase is Phase.GONE and (not file.loaded or self._alarm.has_come(file.changed_at + GRACE_SECONDS)):
            del self.files[file.path]

    def _read_asked(self, files: Sequence[WatchedFile]) -> None:
        if any(file.load for file in files):
            return
        for file in files:
            if file.phase is Phase.UNREAD:
                self._start(file)
            if file.load:
                return

    def _read_wanted(self, files: Sequence[WatchedFile], in_use: set[Path], asked: set[Path]) -> set[Path]:
        """Returns the paths of the files that are to stay in memory."""
        kept = set()
        memory = 0
        ahead: list[RunningLoad] = []
        queued: RunningLoad | None = None
        for file in files:
            if memory > MEMORY_BYTES and file.path not in in_use:
                continue
            kept.add(file.path)
            if file.path in asked:
                continue
            if file in self._queued:
                queued = queued or file.load
                continue
            if len(ahead) >= MOST_LOADS:
                file.cancel_load()  # newer files have taken its place
            elif self._is_due(file) and all(self._may_pass(file, load) for load in [*ahead, queued] if load):
                self._start(file)
            if file.load:
                ahead.append(file.load)
            if file.loaded and file.path not in in_use:
                memory += file.loaded.memory
        return kept

    def _queue_parts(self, files: Sequence[WatchedFile]) -> None:
        """Together they are no larger than one small file, so a new profile does not wait long behind them."""
        size = sum(file.stamp.size for file in self._queued)
        for file in files:
            if file.load or not self._is_due(file):
                continue
            size += file.stamp.size
            if size > SMALL_BYTES or len(self._queued) >= _MOST_QUEUED_PARTS:
                return
            self._start(file)
            if file.load:
                self._queued.add(file)

    def _is_due(self, file: WatchedFile) -> bool:
        due = file.due
        if due is None:
            return False
        return not self._waits_for_writers or self._alarm.has_come(due)

    def _may_pass(self, file: WatchedFile, load: RunningLoad) -> bool:
        """Whether to read a file although one that ranks above it is still loading."""
        if file.stamp.size > SMALL_BYTES:
            return False
        return file.changed_at > load.started or self._alarm.has_come(load.started + SLOW_SECONDS)

    def _start(self, file: WatchedFile) -> None:
        has_changed = self._look_again(file)
        if has_changed and file.loaded and not self._is_due(file):
            return
        if file.phase is Phase.GONE:
            return
        if not file.stamp.size:
            file.refuse_as_empty()
            return
        file.begin_load(self._load(file.path), self._alarm.now())
        last = self._last_read
        if last and last is not file and abs(last.stamp.modified - file.stamp.modified) < BURST_SECONDS:
            self._next_part = file.load
        self._collect(file)  # a single command's loads end at once

    def _collect(self, file: WatchedFile) -> None:
        if file.load and file.load.future.done():
            self._look_again(file)  # this cancels the load of a file that has gone
        if file.load and file.load.future.done():
            self._last_load_ended = self._alarm.now()
            self._last_load_seconds = self._last_load_ended - file.load.started
            file.end_load(self._last_load_ended)
            self._last_read = file

    def _look_again(self, file: WatchedFile) -> bool:
        """Returns whether the file has changed since it was observed. A single command reads each file once."""
        if not self._waits_for_writers or not file.see(stamp_of(file.path), self._alarm.now()):
            return False
        file.is_committed = bool(git.is_committed([file.path]))
        return True
