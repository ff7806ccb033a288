"""Keeps a list of a workspace's files, and tells the profiles among them by their content."""

import os
import re
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from profls.formats import sniff
from profls.system import cache
from profls.workspace.discovery.skipping import ENVIRONMENT_MARKS, NEVER_PROFILES, SKIPPED_BESIDE, SKIPPED_FOLDERS

# Named like this, a file that cannot be read is worth a message.
_PROFILE_NAME = re.compile(
    r"\.(cpuprofile|heapprofile|pprof|prof|pstats|lprof|folded|collapsed|jfr|speedscope\.json)(\.gz|\.zst)?$"
)
_LINK_DEPTH = 4
"""How far below a linked folder to look: it may lead anywhere."""


class Stamp(NamedTuple):
    """Changes whenever a file's content may have."""

    modified: float
    size: int
    changed: int
    inode: int


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_mtime, status.st_size, status.st_ctime_ns, status.st_ino)


def may_be_profile(name: str) -> bool:
    return os.path.splitext(name)[1].lower() not in NEVER_PROFILES


@dataclass
class _Folder:
    stamp: Stamp | None
    files: set[str]
    folders: set[str]
    levels_left: int | None


class Scanner:
    def __init__(self, roots: Sequence[Path], exclude: Sequence[str]) -> None:
        self.roots = roots
        self.profiles: dict[Path, str | None] = {}
        """The format of each; None for one that only has a profile's name."""
        self.linked: set[Path] = set()
        self._patterns = [pattern.removeprefix("./").rstrip("/") for pattern in exclude]
        self._cache = os.path.realpath(cache.folder())
        self._folders: dict[str, _Folder] = {}
        self._stamps: dict[str, Stamp] = {}
        self._unsniffed: set[str] = set()
        self._unsettled: set[str] = set()
        self._come_or_gone: set[str] = set()
        for root in roots:
            self._walk(str(root), None)

    @property
    def files(self) -> Iterable[str]:
        return (path for folder in self._folders.values() for path in folder.files)

    @property
    def folders(self) -> Collection[str]:
        return self._folders.keys()

    @property
    def is_behind(self) -> bool:
        return bool(self._unsniffed)

    def take_changes(self) -> set[str]:
        """The files that have come or gone since the last call."""
        changes, self._come_or_gone = self._come_or_gone, set()
        return changes

    def look_at(self, paths: Iterable[str]) -> None:
        """Something happened to these files or folders."""
        folders = set()
        for path in paths:
            if path in self._stamps and os.path.isfile(path):
                self._look_at_file(path)
            else:
                folders |= {path, os.path.dirname(path)}
        for path in sorted(folders):
            if folder := self._folders.get(path):
                self._walk(path, folder.levels_left)

    def poll(self, thorough: bool) -> None:
        """Look for changes without being told. A folder's own time shows all but the writes to its files."""
        for path, folder in list(self._folders.items()):
            if path in self._folders and stamp_of(path) != folder.stamp:
                self._walk(path, folder.levels_left)
        for path in list(self._stamps if thorough else self._unsettled | set(map(str, self.profiles))):
            self._look_at_file(path)

    def identify(self, seconds: float) -> None:
        """Read the start of the files that changed, the likeliest first, for about this long."""
        deadline = time.monotonic() + seconds
        for path in sorted(self._unsniffed, key=lambda p: ("prof" not in p.lower(), -self._stamps[p].modified)):
            if time.monotonic() > deadline:
                return
            self._unsniffed.discard(path)
            file, stamp = Path(path), self._stamps[path]
            format = sniff(file) if stamp.size else None
            if format or file in self.profiles or _PROFILE_NAME.search(path):
                self.profiles[file] = format or self.profiles.get(file)
            # Many profilers create their file when they start, and fill it when they end.
            if len(self._unsettled) < 200 and (not stamp.size or time.time() - stamp.modified < 60):
                self._unsettled.add(path)

    def _walk(self, top: str, levels_left: int | None) -> None:
        pending = [(top, levels_left)]
        while pending:
            path, levels_left = pending.pop()
            old = self._folders.get(path) or _Folder(None, set(), set(), levels_left)
            new, links = self._list(path, levels_left)
            self._folders[path] = new
            for folder in old.folders - new.folders:
                self._forget(folder)
            for file in old.files - new.files:
                self._forget_file(file)
            self._come_or_gone |= new.files - old.files
            for file in filter(may_be_profile, new.files):
                self._look_at_file(file)
            for folder in new.folders - old.folders:
                below = None if levels_left is None else levels_left - 1
                pending.append((folder, _LINK_DEPTH if folder in links else below))

    def _list(self, path: str, levels_left: int | None) -> tuple[_Folder, set[str]]:
        stamp = stamp_of(path)
        # A second change within one tick of the file system's clock would leave the stamp as it is.
        folder = _Folder(None if stamp and 0 <= time.time() - stamp.modified < 2 else stamp, set(), set(), levels_left)
        links: set[str] = set()
        try:
            with os.scandir(path) as listing:
                entries = list(listing)
        except OSError:
            return folder, links
        if Path(path) not in self.roots and any(entry.name in ENVIRONMENT_MARKS for entry in entries):
            return folder, links
        for entry in entries:
            if not (entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path))):
                folder.files.add(entry.path)
            elif (
                entry.name in SKIPPED_FOLDERS
                or entry.path == self._cache
                or levels_left == 0
                or (entry.name in SKIPPED_BESIDE and any(each.name == SKIPPED_BESIDE[entry.name] for each in entries))
            ):
                continue
            elif not entry.is_symlink():
                folder.folders.add(entry.path)
            elif levels_left is None and self._leads_elsewhere(target := Path(os.path.realpath(entry.path))):
                folder.folders.add(entry.path)
                links.add(entry.path)
                self.linked.add(target)
        return folder, links

    def _leads_elsewhere(self, target: Path) -> bool:
        return not any(target.is_relative_to(root) or root.is_relative_to(target) for root in self.roots)

    def _look_at_file(self, path: str) -> None:
        stamp = stamp_of(path)
        if stamp and stamp != self._stamps.get(path) and not self._is_excluded(path):
            self._stamps[path] = stamp
            self._unsniffed.add(path)

    def _is_excluded(self, path: str) -> bool:
        for root in self.roots if self._patterns else ():
            relative = Path(os.path.relpath(path, root)) if Path(path).is_relative_to(root) else Path()
            names = [text for each in (relative, *relative.parents) for text in (each.as_posix(), each.name)]
            if any(fnmatch(name, pattern.removeprefix("**/")) for name in names for pattern in self._patterns):
                return True
        return False

    def _forget(self, top: str) -> None:
        pending = [top]
        while pending:
            if folder := self._folders.pop(pending.pop(), None):
                pending += folder.folders
                for file in folder.files:
                    self._forget_file(file)

    def _forget_file(self, path: str) -> None:
        self._come_or_gone.add(path)
        self._stamps.pop(path, None)
        self._unsniffed.discard(path)
        self._unsettled.discard(path)
        self.profiles.pop(Path(path), None)
