"""The text of the files that a run touched."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from profls.documents.identity import DocumentId, is_notebook
from profls.documents.notebook import Cell, read_cells
from profls.documents.store import saved_text
from profls.documents.text import MAX_BYTES, normalise
from profls.facts.stored import RECORDINGS_FOLDER, RunFacts, SourceFile
from profls.system import git
from profls.system.files import read_shared
from profls.system.names import real_path

_MOST_CHARACTERS = 8 << 20
"""Of all the texts of one run. A file beyond that has only its hash."""


def describe_sources(
    paths: Iterable[Path], folder: Path, committed_hashes: set[str], started: float
) -> dict[str, SourceFile]:
    """A file that was saved after the run `started` is left out, since it may not be what ran."""
    sources = {}
    characters_left = _MOST_CHARACTERS
    for path in sorted(set(paths)):
        name = name_among_sources(path, folder)
        if is_notebook(path):  # Running it may save it. The hashes in the profile show which of its cells ran.
            if cells := read_cells(path):
                sources[name] = describe_notebook(cells)
            continue
        hash = _blob_hash(path)
        if hash is None or path.stat().st_mtime > started:
            continue
        text = None if hash in committed_hashes else saved_text(DocumentId(path))
        if text is not None and len(text) > characters_left:
            text = None
        characters_left -= len(text or "")
        sources[name] = SourceFile(hash=hash, text=text)
    return sources


def name_among_sources(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def describe_notebook(cells: tuple[Cell, ...]) -> SourceFile:
    """Outputs, prose and ids are no part of the hash, so a change to those is no edit."""
    code = "\0".join(normalise(cell.code) for cell in cells if cell.code.strip())
    is_too_long = len(code) > _MOST_CHARACTERS
    return SourceFile(hash=_hash_of(code.encode(errors="replace")), cells=() if is_too_long else cells)


def folder_of_run(profile: Path) -> Path:
    """Going by where the profile lies."""
    return profile.parent.parent if profile.parent.name == RECORDINGS_FOLDER else profile.parent


class SourcesThatRan:
    """Gives each file of a run its text as it ran."""

    def __init__(self, facts: RunFacts, profile: Path) -> None:
        # The project may have been moved or copied since, with its recordings.
        is_in_usual_folder = profile.parent.name == RECORDINGS_FOLDER
        folder = profile.parent.parent if is_in_usual_folder else Path(facts.folder)
        self._files = {real_path(folder / name): file for name, file in facts.sources.items()}
        self.notebooks = {path: file.cells for path, file in self._files.items() if file.cells}

    def text(self, document: DocumentId) -> str | None:
        """None if the facts do not have it. It may run git."""
        file = self._files.get(document.path)
        if file is None:
            return None
        if file.text is not None:
            return normalise(file.text)
        if _blob_hash(document.path) == file.hash:
            return saved_text(document)
        in_git = git.blob_text(document.path, file.hash)
        return None if in_git is None else normalise(in_git)


def _blob_hash(path: Path) -> str | None:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        content = read_shared(path)
    except OSError:
        return None
    return _hash_of(content)


def _hash_of(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
