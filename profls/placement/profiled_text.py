"""The source as it was when a recording was made."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from profls.documents.text import normalise, read_text
from profls.system import cache, git


class Seen(NamedTuple):
    """A file as it was when the recording was first loaded."""

    digest: str
    predates: bool
    """It had not been written since the recording, so it is what ran, unless that was another machine's."""
    postdates: bool
    """It had been written well after the profile's own file."""


class ProfiledText:
    def __init__(
        self, key: str, time: float, written: float, revision: str | None = None, committed: Path | None = None
    ) -> None:
        """`key` identifies the recording's content; `committed` is its file, if that comes from git."""
        self._written = written
        self._record, self._time, self._revision, self._committed = f"texts {key}", time, revision, committed
        self._seen = cache.get_record(self._record, dict[bytes, Seen]) or {}
        self._texts: dict[Path, str] = {}

    def keep(self, paths: Iterable[Path]) -> None:
        """Hold on to these files as they are now, before they are edited."""
        changed = False
        for path in paths:
            text = self._kept(path)
            if text is None and (text := read_text(path)) is not None:
                # In a clone, modification times only tell in which order git wrote the files.
                predates = self._committed is None and _modified(path) <= self._time
                postdates = self._committed is None and _modified(path) > self._written + 2
                self._seen[bytes(path)] = Seen(cache.put_blob(text.encode(errors="replace")), predates, postdates)
                self._texts[path], changed = text, True
        if changed:
            cache.put_record(self._record, self._seen)

    def seen(self, path: Path) -> Seen | None:
        return self._seen.get(bytes(path))

    def text(self, path: Path) -> str | None:
        """As it was first seen, else as it is."""
        kept = self._kept(path)
        return read_text(path) if kept is None else kept

    def texts(self, path: Path) -> Iterator[str]:
        """What there is reason to think was profiled, the likeliest first. Git is asked only as far as this is read."""
        self.keep([path])
        return map(normalise, filter(None, self._texts_in_order(path)))

    def _texts_in_order(self, path: Path) -> Iterator[str | None]:
        seen = self.seen(path)
        if seen and seen.predates:
            yield (self.text(path) if self._revision is None else git.text_at(path, self._revision) or self.text(path))
        elif self._revision:
            yield git.text_at(path, self._revision)
        if self._committed and (commit := git.last_change(self._committed)):
            yield git.text_at(path, commit)
        for commit in git.commits_around(path, self._time):
            yield git.text_at(path, commit)

    def _kept(self, path: Path) -> str | None:
        seen = self.seen(path)
        if path not in self._texts and seen and (content := cache.get_blob(seen.digest)) is not None:
            self._texts[path] = content.decode(errors="replace")
        return self._texts.get(path)


def _modified(path: Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return float("inf")
