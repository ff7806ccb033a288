"""Keeps a list of a workspace's files, and tells the profiles among them by their content."""

import os
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from profls.formats import sniff
from profls.formats.registry import usual_suffixes
from profls.system import cache, files
from profls.system.names import real_path
from profls.system.stamps import Stamp, stamp_at_a_glance, stamp_of
from profls.workspace.discovery.skipping import ENVIRONMENT_MARKS, is_skipped_folder, may_be_profile

_PROFILE_ENDINGS = tuple(suffix + compression for suffix in usual_suffixes() for compression in ("", ".gz", ".zst"))
"""A file with such a name is worth a message if it cannot be read."""
_LINK_DEPTH = 4
"""How many levels below a linked folder are searched. A link may lead anywhere."""
_CLOCK_TICK_SECONDS = 2
"""The coarsest step of a file system's clock."""
_RECENT_SECONDS = 60
_MOST_UNSETTLED = 200
"""At most this many empty or recent files are looked at in every poll."""


@dataclass
class _ScannedFolder:
    path: str
    levels_left: int | None
    """How many levels below it are searched. None means all, and is for folders that no link leads to."""
    stamp: Stamp | None = None
    """None makes the next poll list the folder again."""
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    """Those of `folders` that are links."""

    def child(self, path: str) -> "_ScannedFolder":
        if path in self.links:
            return _ScannedFolder(path, _LINK_DEPTH)
        return _ScannedFolder(path, None if self.levels_left is None else self.levels_left - 1)


class Scanner:
    """Paths are strings here, because `Path` objects would be too slow for 200,000 files."""

    def __init__(self, roots: Sequence[Path], exclude: Sequence[str]) -> None:
        self.roots = roots
        self.profiles: dict[Path, str | None] = {}
        """The format of each profile; None for a file that only has a profile's name."""
        self.linked: set[Path] = set()
        """The folders outside the workspace to which its links lead."""
        self._patterns = [pattern.removeprefix("./").rstrip("/").removeprefix("**/") for pattern in exclude]
        self._cache = str(real_path(cache.folder()))
        self._folders: dict[str, _ScannedFolder] = {}
        self._stamps: dict[str, Stamp] = {}
        """Of every file that could be a profile."""
        self._unidentified: set[str] = set()
        self._restless: set[str] = set()
        """Unidentified too, but so recently written that opening them could disturb their writer."""
        self._has_caught_up = False
        self._unsettled: set[str] = set()
        self._come_or_gone: set[str] = set()
        for root in roots:
            self._walk(_ScannedFolder(str(root), None), notes_new_files=False)

    @property
    def files(self) -> Iterable[str]:
        return (path for folder in self._folders.values() for path in folder.files)

    @property
    def folders(self) -> Collection[str]:
        return self._folders.keys()

    @property
    def is_behind(self) -> bool:
        """Whether `identify` has more to do."""
        return bool(self._unidentified)

    @property
    def awaits_quiet(self) -> bool:
        """Whether `identify` will have more to do when some files have been left alone for a while."""
        return bool(self._restless)

    def may_find_more(self, suffix: str) -> bool:
        """Whether some files with this suffix are yet to be identified."""
        return any(path.endswith(suffix) for path in self._unidentified)

    def take_changes(self) -> set[str]:
        """The files that have come or gone since the last call."""
        changes = self._come_or_gone
        self._come_or_gone = set()
        return changes

    def look_at(self, paths: Iterable[str]) -> None:
        """Something happened to these files or folders."""
        folders = set()
        for path in paths:
            if path in self._stamps and stamp_at_a_glance(path):
                self._look_at_file(path)
            else:
                folders |= {path, os.path.dirname(path)}
        self.list_again(folders)

    def poll(self) -> None:
        """Look for every change at once, without being told."""
        self.list_again(self.changed_folders())
        self.poll_files(thorough=True)

    def changed_folders(self) -> list[str]:
        """Those to look at again. A folder's own stamp shows all changes in it but the writes to its files."""
        return [path for path, folder in self._folders.items() if stamp_of(path) != folder.stamp]

    def poll_files(self, thorough: bool) -> None:
        """Look for writes to the profiles and to files that may soon be. If `thorough`, to any that could be one."""
        paths = set(self._stamps) if thorough else self._unsettled | set(map(str, self.profiles))
        for path in paths:
            self._look_at_file(path)

    def list_again(self, folders: Iterable[str]) -> None:
        for path in sorted(folders):
            if folder := self._folders.get(path):
                self._walk(folder)

    def identify(self, seconds: float, quiet_seconds: float = 0) -> None:
        """Read the start of each file that changed, the likeliest profiles first, for about this long.

        A file whose name does not suggest a profile waits until it has not been written for `quiet_seconds`.
        At the start none waits, or the workspace would be said to have no profile.
        """
        deadline = time.monotonic() + seconds
        if quiet_seconds and self._has_caught_up:
            self._set_restless_files_aside(quiet_seconds)

        def unlikeliness(path: str) -> tuple[bool, float]:
            return "prof" not in path.lower(), -self._stamps[path].modified

        for path in sorted(self._unidentified, key=unlikeliness):
            if time.monotonic() > deadline:
                return
            self._identify_file(path)
        self._has_caught_up = True

    def _set_restless_files_aside(self, quiet_seconds: float) -> None:
        for path in self._restless:
            self._look_at_file(path)  # The news of its latest write may not have come yet.
        waiting = self._unidentified | self._restless
        self._restless = {path for path in waiting if self._is_restless(path, quiet_seconds)}
        self._unidentified = waiting - self._restless

    def _is_restless(self, path: str, quiet_seconds: float) -> bool:
        is_recent = abs(time.time() - self._stamps[path].modified) < quiet_seconds
        return is_recent and not path.endswith(_PROFILE_ENDINGS) and Path(path) not in self.profiles

    def _identify_file(self, path: str) -> None:
        self._unidentified.discard(path)
        file = Path(path)
        stamp = self._stamps[path]
        format = sniff(file) if stamp.size else None
        if format or file in self.profiles or path.endswith(_PROFILE_ENDINGS):
            self.profiles[file] = format or self.profiles.get(file)
        # Many profilers create their file when they start, and fill it when they end.
        may_be_filled = not stamp.size or time.time() - stamp.modified < _RECENT_SECONDS
        if may_be_filled and len(self._unsettled) < _MOST_UNSETTLED:
            self._unsettled.add(path)

    def _walk(self, top: _ScannedFolder, notes_new_files: bool = True) -> None:
        """List a folder again, and every folder below it that is new."""
        pending = [top]
        while pending:
            folder = pending.pop()
            old = self._folders.get(folder.path, folder)
            new = self._list(folder.path, folder.levels_left)
            self._folders[new.path] = new
            for path in old.folders - new.folders:
                self._forget_folder(path)
            for path in old.files - new.files:
                self._forget_file(path)
            if notes_new_files:
                self._come_or_gone |= new.files - old.files
            for path in filter(may_be_profile, new.files):
                self._look_at_file(path)
            pending += [new.child(path) for path in new.folders - old.folders]

    def _list(self, path: str, levels_left: int | None) -> _ScannedFolder:
        folder = _ScannedFolder(path, levels_left)
        stamp = stamp_of(path)
        # A second change within one tick of the file system's clock would leave the stamp as it is.
        if stamp and not 0 <= time.time() - stamp.modified < _CLOCK_TICK_SECONDS:
            folder.stamp = stamp
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            return folder
        if not entries.keys().isdisjoint(ENVIRONMENT_MARKS) and Path(path) not in self.roots:
            return folder
        for entry in entries.values():
            if entry.is_file(follow_symlinks=False) or not _is_folder(entry):
                folder.files.add(entry.path)
            elif levels_left != 0 and entry.path != self._cache and not is_skipped_folder(entry.name, entries):
                self._add_subfolder(folder, entry)
        return folder

    def _add_subfolder(self, folder: _ScannedFolder, entry: os.DirEntry[str]) -> None:
        if not files.is_link(entry):
            folder.folders.add(entry.path)
            return
        if folder.levels_left is not None:
            return  # a link below a link is not followed
        target = real_path(entry.path)
        overlaps_a_root = any(target.is_relative_to(root) or root.is_relative_to(target) for root in self.roots)
        if not overlaps_a_root:
            folder.folders.add(entry.path)
            folder.links.add(entry.path)
            self.linked.add(target)

    def _look_at_file(self, path: str) -> None:
        stamp = stamp_at_a_glance(path)
        if stamp and stamp != self._stamps.get(path) and not self._is_excluded(path):
            self._stamps[path] = stamp
            self._unidentified.add(path)

    def _is_excluded(self, path: str) -> bool:
        """A pattern may match the file or any folder above it, by name or by its path from a root."""
        if not self._patterns:
            return False
        for root in self.roots:
            relative = Path(os.path.relpath(path, root)) if Path(path).is_relative_to(root) else Path()
            for each in (relative, *relative.parents):
                if any(fnmatch(each.as_posix(), pattern) or fnmatch(each.name, pattern) for pattern in self._patterns):
                    return True
        return False

    def _forget_folder(self, top: str) -> None:
        pending = [top]
        while pending:
            if folder := self._folders.pop(pending.pop(), None):
                pending += folder.folders
                for file in folder.files:
                    self._forget_file(file)

    def _forget_file(self, path: str) -> None:
        self._come_or_gone.add(path)
        self._stamps.pop(path, None)
        self._unidentified.discard(path)
        self._restless.discard(path)
        self._unsettled.discard(path)
        self.profiles.pop(Path(path), None)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    # os.path.isdir, unlike entry.is_dir, does not raise for a link that leads to itself.
    return entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path))
