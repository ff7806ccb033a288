"""The few questions we ask git, through commands that run no filter, hook or helper of the repository."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from profls.errors import ProflsError
from profls.system import programs
from profls.system.decoding import decode


def is_committed(paths: Sequence[Path]) -> set[Path]:
    """Those that git tracks, and that are as it has them."""
    found = set()
    for folder in {path.parent for path in paths}:
        names = [path.name for path in paths if path.parent == folder]
        entries = [entry.split(b"\t", 1) for entry in _git(folder, "ls-files", "-sz", "--", *names).split(b"\0")[:-1]]
        tracked = {os.fsdecode(name): details.split()[1] for details, name in entries}
        hashes = _git(folder, "hash-object", "--no-filters", "--", *tracked).split() if tracked else []
        found |= {folder / name for name, now in zip(tracked, hashes, strict=False) if tracked[name] == now}
    return found


def last_change(path: Path) -> str | None:
    return _git(path.parent, "rev-list", "-1", "HEAD", "--", path.name).decode().strip() or None


def commits_around(path: Path, time: float) -> Iterator[str]:
    """The last commit before that time; then, which takes longer to find, the first after it that changed the file."""
    yield from _git(path.parent, "rev-list", "-1", "--first-parent", f"--min-age={int(time)}", "HEAD").decode().split()
    yield from (
        _git(path.parent, "rev-list", f"--max-age={int(time) + 1}", "HEAD", "--", path.name).decode().split()[-1:]
    )


def text_at(path: Path, commit: str) -> str | None:
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit):  # it may come from a profile
        return None
    return decode(_git(path.parent, "cat-file", "blob", f"{commit}:./{path.name}")) or None


def _git(folder: Path, *words: str) -> bytes:
    """Empty where git has no answer."""
    if not any(os.path.exists(each / ".git") for each in (folder, *folder.parents)):
        return b""
    safe = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false")
    try:
        return programs.run(["git", *safe, "-C", str(folder), *words], timeout=10)
    except ProflsError:
        return b""
