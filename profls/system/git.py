"""The few questions that profls asks git, through commands that run no filter, hook or helper of the repository."""

import hashlib
import io
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from profls.errors import ProflsError
from profls.system import programs
from profls.system.decoding import decode
from profls.system.files import open_shared
from profls.system.names import real_path

_TIMEOUT_SECONDS = 10
_SAFE_OPTIONS = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false")
_SHA1_DIGITS = 40
_OBJECT_NAME = re.compile(r"[0-9a-f]{7,64}")
"""A name may come from a profile, and must not pass as an option."""
_CHUNK_BYTES = 1 << 20


def is_committed(paths: Sequence[Path]) -> set[Path]:
    """The paths that git tracks and whose content is as git has it, apart from line endings."""
    committed = set()
    for folder in {path.parent for path in paths}:
        in_index = _hashes_in_index(folder, [path.name for path in paths if path.parent == folder])
        if not in_index:
            continue
        on_disk = _git(folder, "hash-object", "--no-filters", "--", *in_index).decode().split()
        for name, hash_on_disk in zip(in_index, on_disk, strict=False):  # `on_disk` is empty if git failed.
            if hash_on_disk == in_index[name] or _has_hash_with_lf(folder / name, in_index[name]):
                committed.add(folder / name)
    return committed


def last_change(path: Path) -> str | None:
    """The last commit that changed the file."""
    commits = _commits(path.parent, "-1", "HEAD", "--", path.name)
    return commits[0] if commits else None


def commit_before(folder: Path, time: float) -> str | None:
    commits = _commits(folder, "-1", "--first-parent", f"--min-age={int(time)}", "HEAD")
    return commits[0] if commits else None


def deleted_since(folder: Path, time: float) -> list[Path]:
    """The files below the folder that the last commit before that time has, and the working tree has not."""
    commit = commit_before(folder, time)
    if commit is None:
        return []
    names = _git(folder, "diff-index", "--diff-filter=D", "--name-only", "--relative", "-z", commit, "--")
    return [folder / os.fsdecode(name) for name in names.split(b"\0")[:-1]]


def commits_around(path: Path, time: float) -> Iterator[str]:
    """The last commit before that time, and then the first after it that changed the file.

    The second takes longer to find, so git is asked for it only if it is read.
    """
    place = _seen_from_a_folder(path)
    if before := commit_before(place.folder, time):
        yield before
    newest_first = _commits(place.folder, f"--max-age={int(time) + 1}", "HEAD", "--", place.below)
    if newest_first:
        yield newest_first[-1]


def text_at(path: Path, commit: str) -> str | None:
    if not _OBJECT_NAME.fullmatch(commit):
        return None
    place = _seen_from_a_folder(path)
    return decode(_git(place.folder, "cat-file", "blob", f"{commit}:./{place.below}")) or None


def last_commit_with(path: Path) -> str | None:
    """For a file that may since have been deleted or renamed."""
    place = _seen_from_a_folder(path)
    if _git(place.folder, "rev-parse", "--verify", "--quiet", f"HEAD:./{place.below}"):
        return commit_named(place.folder, "HEAD")
    removals = _commits(place.folder, "-1", "HEAD", "--", place.below)
    return commit_named(place.folder, f"{removals[0]}^") if removals else None


def blob_text(path: Path, object_hash: str) -> str | None:
    """From the repository that has the path, or had it."""
    if not _OBJECT_NAME.fullmatch(object_hash):
        return None
    return decode(_git(_seen_from_a_folder(path).folder, "cat-file", "blob", object_hash)) or None


def top_folder(folder: Path) -> Path | None:
    """Of the working tree that the folder is in."""
    top = os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).removesuffix("\n")
    return real_path(top) if top else None


def commit_named(folder: Path, revision: str) -> str | None:
    found = _git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return found.decode().strip() or None


def hashes_at(folder: Path, commit: str) -> set[str]:
    """Of all the files of a commit."""
    entries = _git(folder, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]
    return {entry.split(maxsplit=3)[2].decode() for entry in entries}  # each is MODE TYPE HASH PATH


def digest_of_tracked_files(top: Path, suffixes: Collection[str]) -> str:
    """Of the working tree's files with these suffixes. Staging or committing a change leaves it as it is.

    This runs the repository's filters, so it is only for a folder in which the user has asked to run a command.
    """
    hashes = {name: each for name, each in _hashes_in_index(top, []).items() if Path(name).suffix in suffixes}
    modified = {os.fsdecode(name) for name in _git(top, "ls-files", "--modified", "-z").split(b"\0")} & hashes.keys()
    for name in modified:
        del hashes[name]
    present = [name for name in modified if os.path.isfile(top / name)]
    listing = b"".join(os.fsencode(name) + b"\n" for name in present)
    on_disk = _git(top, "hash-object", "--stdin-paths", stdin=listing).decode().split()
    hashes.update(zip(present, on_disk, strict=False))  # `on_disk` is empty if git failed.
    return hashlib.sha1(repr(sorted(hashes.items())).encode(), usedforsecurity=False).hexdigest()


def _hashes_in_index(folder: Path, names: list[str]) -> dict[str, str]:
    """By name, for those of the names that git tracks. Without names, for every file."""
    hashes = {}
    for entry in _git(folder, "ls-files", "--stage", "-z", "--", *names).split(b"\0")[:-1]:
        details, name = entry.split(b"\t", 1)
        _mode, object_hash, _stage = details.decode().split()
        hashes[os.fsdecode(name)] = object_hash
    return hashes


def _has_hash_with_lf(path: Path, object_hash: str) -> bool:
    """Whether git would give the file this hash if its lines ended in LF.

    With `core.autocrlf`, git stores LF and checks out CRLF. Git could convert the file back, but it would run the
    repository's filters too.
    """
    try:
        size = sum(len(chunk) for chunk in _chunks_with_lf(path))
        if size == path.stat().st_size:
            return False
        digest = hashlib.new("sha1" if len(object_hash) == _SHA1_DIGITS else "sha256", b"blob %d\0" % size)
        for chunk in _chunks_with_lf(path):
            digest.update(chunk)
    except OSError:
        return False
    return digest.hexdigest() == object_hash


def _chunks_with_lf(path: Path) -> Iterator[bytes]:
    # Text mode converts the line endings, and Latin-1 leaves every other byte as it is.
    with io.TextIOWrapper(open_shared(path), encoding="latin-1") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk.encode("latin-1")


class _PathInFolder(NamedTuple):
    folder: Path
    below: str


def _seen_from_a_folder(path: Path) -> _PathInFolder:
    """Git has to run in a folder that exists, and the file's own may be gone."""
    folder = next((each for each in path.parents if os.path.isdir(each)), path.parent)
    return _PathInFolder(folder, path.relative_to(folder).as_posix())


def _commits(folder: Path, *words: str) -> list[str]:
    return _git(folder, "rev-list", *words).decode().split()


def _git(folder: Path, *words: str, stdin: bytes = b"") -> bytes:
    """The output of a git command. It is empty where git has no answer."""
    if not any(os.path.exists(each / ".git") for each in (folder, *folder.parents)):
        return b""
    try:
        return programs.run(["git", *_SAFE_OPTIONS, "-C", str(folder), *words], _TIMEOUT_SECONDS, stdin)
    except ProflsError:
        return b""
