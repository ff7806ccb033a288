"""Where a profile goes. It appears there whole or not at all."""

import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from profls.errors import ProflsError
from profls.formats import read_profile

_DEFAULT_FOLDER = Path(".profiles")
_MAX_SUBJECT_CHARACTERS = 40


class Destination:
    """The file that `--output` names, or else a new file in .profiles/ that is named after `subject` and the time."""

    def __init__(self, output: Path | None, subject: str) -> None:
        if output and os.path.exists(output) and not os.path.isfile(output):
            raise ProflsError(f"{output}: --output must name a regular file")
        if output and os.path.islink(output):
            output = Path(os.path.realpath(output))
        self._output = output
        self._folder = output.parent if output else _DEFAULT_FOLDER
        name = re.sub(r"[^\w-]+", "-", subject).strip("-_")[:_MAX_SUBJECT_CHARACTERS] or "profile"
        self._stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"

    @contextmanager
    def stage(self) -> Iterator[Path]:
        """A folder for unfinished work: on the same file system, and under a name that the server does not watch."""
        unwatched = self._folder.absolute() / ".cache"
        try:
            unwatched.mkdir(parents=True, exist_ok=True)
            if not self._output:
                self._hide_folder_from_git()
            with tempfile.TemporaryDirectory(prefix="profls-", dir=unwatched, ignore_cleanup_errors=True) as folder:
                yield Path(folder)
        except OSError as error:
            raise ProflsError(f"{error.filename or self._folder}: {error.strerror or error}") from None
        finally:
            with suppress(OSError):
                unwatched.rmdir()

    def publish(self, staged: Path, *, failed: bool = False) -> Path:
        """Moves a finished profile into place. The first call settles the name, and later ones replace that file."""
        if not self._output:
            ending = "".join(staged.suffixes)
            if failed:
                ending = f".failed{ending}"
            self._output = self._unused_name(ending)
            return staged.replace(self._output)
        # In this order, a failed run's profile is never there without its mark.
        mark = self._output.with_name(f"{self._output.name}.failed")
        if failed:
            mark.touch()
        staged.replace(self._output)
        if not failed and mark.is_file() and mark.stat().st_size == 0:
            mark.unlink()
        return self._output

    def _hide_folder_from_git(self) -> None:
        ignore_file = self._folder / ".gitignore"
        if not ignore_file.exists():
            ignore_file.write_text("*\n")

    def _unused_name(self, ending: str) -> Path:
        path = self._folder / f"{self._stem}{ending}"
        number = 1
        while os.path.lexists(path):
            number += 1
            path = self._folder / f"{self._stem}-{number}{ending}"
        return path


def has_samples(staged: Path) -> bool:
    """Whether any sample has a weight. Raises `ProflsError` if the file is not a whole profile."""
    try:
        profile = read_profile(staged)
    except ProflsError as error:
        raise ProflsError(str(error).removeprefix(f"{staged}: ")) from None
    if profile.cut_short:
        raise ProflsError("it is cut short")
    return any(weights.any() for weights in profile.data.weights.values())
