"""Which source a recording speaks for. That decides whether two recordings are shown side by side."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from profls.documents.identity import DocumentId
from profls.languages import family_of
from profls.workspace.recording import Recording


class CodeInFolder(NamedTuple):
    family: str
    """Of languages."""
    folder: Path


@dataclass(frozen=True)
class Territory:
    roots: tuple[Path, ...]
    documents: frozenset[DocumentId]
    """All that have frames, libraries too."""
    own_documents: frozenset[DocumentId]
    folders: frozenset[CodeInFolder]
    """The folders in which its own documents lie."""
    languages: frozenset[CodeInFolder]
    """The same, by the workspace folder above them."""

    def has_language_of(self, document: DocumentId) -> bool:
        """Whether it has code of the document's language in the document's workspace folder."""
        return _in_its_root(_in_its_folder(document), self.roots) in self.languages

    def has_neighbour_of(self, document: DocumentId) -> bool:
        return _in_its_folder(document) in self.folders

    def is_apart_from(self, other: "Territory") -> bool:
        """Whether the two are of different programs, as far as their folders tell."""
        return self.folders.isdisjoint(other.folders)


_known: WeakKeyDictionary[Recording, Territory] = WeakKeyDictionary()


def territory_of(recording: Recording) -> Territory:
    if recording not in _known:
        placers = [part.placer for part in recording.parts]
        roots = placers[0].files.roots
        own = frozenset(document for placer in placers for document in placer.my_documents)
        folders = frozenset(_in_its_folder(document) for document in own)
        _known[recording] = Territory(
            roots=roots,
            documents=frozenset(document for placer in placers for document in placer.documents),
            own_documents=own,
            folders=folders,
            languages=frozenset(_in_its_root(code, roots) for code in folders),
        )
    return _known[recording]


def _in_its_folder(document: DocumentId) -> CodeInFolder:
    return CodeInFolder(family_of(document.path), document.path.parent)


def _in_its_root(code: CodeInFolder, roots: tuple[Path, ...]) -> CodeInFolder:
    """What is below no workspace folder, such as a linked folder or a library, counts as of the first."""
    above = [root for root in roots if code.folder.is_relative_to(root)] or [*roots, code.folder]
    return CodeInFolder(code.family, above[0])
