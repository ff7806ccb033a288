"""The source as it was when a recording was made."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from profls.documents.identity import DocumentId
from profls.documents.notebook import Cell, script_text
from profls.documents.store import saved_text
from profls.documents.text import normalise
from profls.system import cache, git

# A file that was written within this many seconds of the profile may have been copied along with it.
_COPYING_SECONDS = 2
_CLOCK_STEP_SECONDS = 0.02


class Seen(NamedTuple):
    """A file as it was when the recording was first loaded."""

    digest: str
    predates: bool
    """It had not been written since the recording, so it is what ran, unless that was another machine's."""
    postdates: bool
    """It had been written well after the profile's own file."""
    time: float = 0
    """When it was read from disk. It is 0 for a text that came with the recording."""


class _NewText(NamedTuple):
    document: DocumentId
    text: str
    seen: Seen


class ProfiledText:
    """Any thread may use it. No lock is held while git runs."""

    def __init__(
        self,
        key: str,
        started: float,
        written: float,
        revision: str | None = None,
        committed: Path | None = None,
        text_that_ran: Callable[[DocumentId], str | None] | None = None,
        notebooks_that_ran: Mapping[Path, tuple[Cell, ...]] | None = None,
        folder: Path | None = None,
    ) -> None:
        """`key` identifies the recording's content.

        `started` is when it was recorded, and `written` is when its file was written. `revision` is the commit that it
        names. `committed` is its file, if git tracks that. `text_that_ran` gives a document as it was stored
        beside the recording, and `notebooks_that_ran` were stored there too. `folder` is where it was likely made.
        """
        self._record = f"texts {key}"
        self._record_of_notebooks = f"notebooks {key}"
        self.notebooks_that_ran = notebooks_that_ran or {}
        self.folder = folder
        self.recorded_at = started
        self._written = written
        self._revision = revision
        self._committed = committed
        self._text_that_ran = text_that_ran
        self._lock = threading.Lock()
        self._seen = cache.get_record(self._record, dict[bytes, Seen]) or {}
        self._texts: dict[DocumentId, str] = {}

    def keep(self, documents: Iterable[DocumentId]) -> None:
        """Store these documents as they are now, before they are edited. One that is stored already is left alone."""
        new = []
        for document in documents:
            if self._kept(document) is not None:
                continue
            that_ran = self._text_that_ran(document) if self._text_that_ran else None
            text = saved_text(document) if that_ran is None else that_ran
            if text is not None:
                new.append(_NewText(document, text, self._as_seen(document, text, is_what_ran=that_ran is not None)))
        if not new:
            return
        cache.put_blobs(_encoded(each.text) for each in new)
        with self._lock:
            for document, text, seen in new:
                if document not in self._texts:
                    self._texts[document] = text
                    self._seen[bytes(document.path)] = seen
            cache.put_record(self._record, self._seen)

    def kept_notebooks(self) -> Mapping[Path, tuple[Cell, ...]]:
        """Those that were found for the recording before."""
        kept = cache.get_record(self._record_of_notebooks, dict[bytes, tuple[Cell, ...]]) or {}
        return {Path(os.fsdecode(path)): cells for path, cells in kept.items()}

    def keep_notebooks(self, notebooks: Mapping[Path, tuple[Cell, ...]]) -> None:
        """Store these as what ran. Their scripts become their texts."""
        with self._lock:
            for path, cells in notebooks.items():
                document = DocumentId(path)
                self._texts[document] = script_text(cells)
                self._seen[bytes(path)] = self._as_seen(document, self._texts[document], is_what_ran=True)
                cache.put_blob(_encoded(self._texts[document]))
            if notebooks:
                cache.put_record(self._record_of_notebooks, {bytes(path): cells for path, cells in notebooks.items()})

    def seen(self, document: DocumentId) -> Seen | None:
        return self._seen.get(bytes(document.path))

    def seen_paths(self) -> list[Path]:
        with self._lock:
            return [Path(os.fsdecode(path)) for path in self._seen]

    def text(self, document: DocumentId) -> str | None:
        """The document as it was first seen. If it was not kept, as it is on disk."""
        kept = self._kept(document)
        return saved_text(document) if kept is None else kept

    def texts(self, document: DocumentId) -> Iterator[str]:
        """The texts that may have been profiled, the likeliest first. Git runs only when its text is asked for."""
        self.keep([document])
        return (normalise(text) for text in self._texts_in_order(document) if text)

    def texts_of_gone_file(self, document: DocumentId) -> list[str]:
        """As `texts`, and then the file as it was first seen, and as git last had it."""
        self.keep([document])  # The facts of the run may have it.
        commit = git.last_commit_with(document.path)
        last = [text for text in (self._kept(document), commit and git.text_at(document.path, commit)) if text]
        return list(dict.fromkeys([*self.texts(document), *map(normalise, last)])) if last else []

    def last_known_at(self, document: DocumentId) -> float:
        """A time at which the file was still in its place, less the step of a file system's clock."""
        seen = self.seen(document)
        return max(seen.time if seen else 0, self._written) - _CLOCK_STEP_SECONDS

    def _texts_in_order(self, document: DocumentId) -> Iterator[str | None]:
        seen = self.seen(document)
        at_revision = git.text_at(document.path, self._revision) if self._revision else None
        if at_revision:
            yield at_revision
        elif seen and seen.predates:
            yield self.text(document)
        if self._committed and (commit := git.last_change(self._committed)):
            yield git.text_at(document.path, commit)
        for commit in git.commits_around(document.path, self.recorded_at):
            yield git.text_at(document.path, commit)

    def _as_seen(self, document: DocumentId, text: str, is_what_ran: bool) -> Seen:
        digest = cache.digest(_encoded(text))
        if is_what_ran:
            return Seen(digest, predates=True, postdates=False)
        if self._committed:
            # In a clone, modification times only tell in which order git wrote the files.
            return Seen(digest, predates=False, postdates=False, time=time.time())
        modified = _modified(document.path)
        postdates = modified > self._written + _COPYING_SECONDS
        return Seen(digest, predates=modified <= self.recorded_at, postdates=postdates, time=time.time())

    def _kept(self, document: DocumentId) -> str | None:
        if document in self._texts:
            return self._texts[document]
        seen = self.seen(document)
        content = cache.get_blob(seen.digest) if seen else None
        if content is None:
            return None
        with self._lock:
            return self._texts.setdefault(document, content.decode(errors="replace"))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _modified(path: Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return float("inf")
