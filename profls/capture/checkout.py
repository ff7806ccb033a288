"""A git revision, checked out into a folder beside the working tree. The repository's own state is not touched."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from profls.capture import Tell
from profls.errors import ProflsError
from profls.languages import SOURCE_SUFFIXES
from profls.placement.files.paths import DEPENDENCY_FOLDERS
from profls.system import files, git, programs
from profls.system.names import real_path

_SECONDS_FOR_GIT = 600
_BUILT_SUFFIXES = (".o", ".obj", ".exe", ".so", ".dll", ".dylib", ".class", ".tsbuildinfo")
_LEAVING_NO_TRACE = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false")


@dataclass(frozen=True, kw_only=True)
class Checkout:
    commit: str
    top: Path
    working_top: Path
    folder: Path
    """The counterpart of the current folder."""
    tracked: frozenset[Path]
    """The revision's files, from `top`."""
    changed: frozenset[Path]
    """The files that the working tree has otherwise, from `top`."""


@contextmanager
def checked_out(revision: str, command: Sequence[str], tell: Tell) -> Iterator[Checkout]:
    """With what the command needs of the files that git does not track. The folder is deleted afterwards."""
    here = real_path(os.curdir)
    working_top = git.top_folder(here)
    if working_top is None:
        raise ProflsError(f"{here} is in no git repository; record both sides, and use `profls top --baseline`")
    commit = git.commit_named(here, revision)
    if commit is None:
        raise ProflsError(f"git knows no revision {revision!r}")
    # Beside the working tree, a path such as ../library leads to the same place from both.
    parent = working_top.parent if os.access(working_top.parent, os.W_OK) else None
    with tempfile.TemporaryDirectory(
        prefix=f"{working_top.name}-profls-", dir=parent, ignore_cleanup_errors=True
    ) as made:
        top = real_path(made)
        checkout = Checkout(
            commit=commit,
            top=top,
            working_top=working_top,
            folder=top / here.relative_to(working_top),
            tracked=_write_files(working_top, commit, top),
            changed=_changed_since(working_top, commit),
        )
        if not checkout.folder.is_dir():
            raise ProflsError(f"{revision} has no folder {here.relative_to(working_top)}")
        _lend_untracked_files(checkout, here, command, tell)
        _copy_compiled_python(checkout)
        yield checkout


def _write_files(working_top: Path, commit: str, top: Path) -> frozenset[Path]:
    """Through an index of its own. `git worktree` would leave an entry in the repository if profls were killed."""
    with tempfile.TemporaryDirectory() as scratch:
        index = os.path.join(scratch, "index")
        _git(working_top, "read-tree", commit, index=index)
        _git(working_top, "checkout-index", "--all", f"--prefix={top.as_posix()}/", index=index)
        return _paths(_git(working_top, "ls-files", "-z", index=index))


def _changed_since(working_top: Path, commit: str) -> frozenset[Path]:
    """Through a copy of the index, because `git diff` rewrites the index when it finds a file merely touched."""
    index = working_top / os.fsdecode(_git(working_top, "rev-parse", "--git-path", "index").rstrip(b"\n"))
    with tempfile.TemporaryDirectory() as scratch:
        copy = os.path.join(scratch, "index")
        if index.is_file():
            shutil.copy2(index, copy)
        return _paths(_git(working_top, "diff", "--name-only", "--no-renames", "-z", commit, "--", index=copy))


def built_files(checkout: Checkout) -> set[Path]:
    """The programs and compiled files in the checkout that the revision does not have. Links are not followed."""
    paths: set[Path] = set()
    for folder, subfolders, names in os.walk(checkout.top):
        paths.update(Path(folder, name) for name in names)
        # `os.walk` follows no symbolic link, but would follow a junction.
        subfolders[:] = [name for name in subfolders if real_path(Path(folder, name)).is_relative_to(checkout.top)]
    untracked = {path for path in paths if path.relative_to(checkout.top) not in checkout.tracked}
    return {path for path in untracked if path.suffix in _BUILT_SUFFIXES or files.is_marked_executable(path)}


def _lend_untracked_files(checkout: Checkout, here: Path, command: Sequence[str], tell: Tell) -> None:
    untracked = _paths(_git(checkout.working_top, "ls-files", "--others", "--directory", "-z"))
    named = {Path(os.path.normpath(here / word.rpartition("=")[2])) for word in command if not os.path.isabs(word)}
    named = {path.relative_to(checkout.working_top) for path in named if path.is_relative_to(checkout.working_top)}

    for path in untracked:
        # A Python environment is linked only if the command names it. `uv run` would point it at the checkout.
        is_named_environment = (checkout.working_top / path / "pyvenv.cfg").is_file() and any(
            each.is_relative_to(path) for each in named
        )
        link = checkout.top / path
        if (path.name in DEPENDENCY_FOLDERS or is_named_environment) and link.parent.is_dir() and not link.exists():
            files.link_folder(link, checkout.working_top / path)

    for path in sorted(named):
        original = checkout.working_top / path
        copy = checkout.top / path
        if os.path.isfile(original) and not os.path.lexists(copy) and not _may_be_built(checkout, path):
            tell(f"{path} is not in that revision, so both sides use today's")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(original, copy)


def _may_be_built(checkout: Checkout, path: Path) -> bool:
    """A program that git ignores was probably built from today's source."""
    has_programs_suffix = path.suffix in SOURCE_SUFFIXES or path.suffix in _BUILT_SUFFIXES
    is_program = has_programs_suffix or files.is_marked_executable(checkout.working_top / path)
    ignored = _git(checkout.working_top, "ls-files", "--others", "--ignored", "--exclude-standard", "--", str(path))
    return is_program and bool(ignored)


def _copy_compiled_python(checkout: Checkout) -> None:
    """Otherwise the baseline alone would spend its first run on compiling the files that have not changed."""
    for path in checkout.tracked - checkout.changed:
        original = checkout.working_top / path
        if path.suffix != ".py" or not original.is_file():
            continue
        # pytest's compiled files keep the path that they were made at, so they would pass for today's source.
        for compiled in (original.parent / "__pycache__").glob(f"{path.stem}.*.pyc"):
            if "pytest" not in compiled.name.removeprefix(path.stem):
                folder = (checkout.top / path).parent / "__pycache__"
                folder.mkdir(exist_ok=True)
                shutil.copy(compiled, folder)
                shutil.copystat(original, checkout.top / path)  # Python checks the source's time


def _paths(listing: bytes) -> frozenset[Path]:
    return frozenset(Path(os.fsdecode(name)) for name in listing.split(b"\0") if name)


def _git(folder: Path, *words: str, index: str | None = None) -> bytes:
    command = ["git", *_LEAVING_NO_TRACE, "--literal-pathspecs", "-C", str(folder), *words]
    return programs.run(command, _SECONDS_FOR_GIT, environment={"GIT_INDEX_FILE": index} if index else None)
