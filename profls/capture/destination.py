"""Where a profile goes. It appears there whole or not at all."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from profls.capture import Tell
from profls.errors import ProflsError
from profls.facts.stored import RECORDINGS_FOLDER, RunFacts, encode_facts, path_of_facts
from profls.formats import read_profile
from profls.model import Profile
from profls.system import files
from profls.system.names import real_path

NOT_WHERE_ASKED_STATUS = 2
"""A script must not go on to read the old file."""
_DEFAULT_FOLDER = Path(RECORDINGS_FOLDER)
_MAX_SUBJECT_CHARACTERS = 40


class Destination:
    """The file that `--output` names, or else a new file in .profiles/ that is named after `subject` and the time."""

    def __init__(self, output: Path | None, subject: str, folder: Path = _DEFAULT_FOLDER) -> None:
        if output and os.path.exists(output) and not os.path.isfile(output):
            raise ProflsError(f"{output}: --output must name a regular file")
        if output and os.path.islink(output):
            output = real_path(output)
        self._output = output
        self.is_named_by_user = output is not None
        self.was_diverted = False
        """Whether a profile got another name, because the file could not be replaced."""
        self.folder = output.parent if output else folder
        name = re.sub(r"[^\w-]+", "-", subject).strip("-_")[:_MAX_SUBJECT_CHARACTERS] or "profile"
        self._stem = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"

    @contextmanager
    def stage(self) -> Iterator[Path]:
        """A folder for unfinished work: on the same file system, and under a name that the server does not watch."""
        unwatched = self.folder.absolute() / ".cache"
        try:
            unwatched.mkdir(parents=True, exist_ok=True)
            if not self._output:
                self._hide_folder_from_git()
            with tempfile.TemporaryDirectory(prefix="profls-", dir=unwatched, ignore_cleanup_errors=True) as folder:
                yield Path(folder)
        except OSError as error:
            raise ProflsError(f"{error.filename or self.folder}: {error.strerror or error}") from None
        finally:
            with suppress(OSError):
                unwatched.rmdir()

    def publish(self, staged: Path, tell: Tell, *, failed: bool = False, facts: RunFacts | None = None) -> Path:
        """Moves a finished profile into place. The first call settles the name, and later ones replace that file.

        The facts go first, so that whoever sees the profile finds them. If they cannot be written, they are left out.
        """
        if not self._output:
            self._output = self._publish_as_new(staged, failed, facts)
            return self._output
        try:
            _overwrite(self._output, staged, failed, facts)
        except OSError as error:
            self.was_diverted = True
            tell(f"{self._output} could not be replaced ({error.strerror}), so this profile gets another name")
            return self._publish_as_new(staged, failed, facts)
        return self._output

    def _publish_as_new(self, staged: Path, failed: bool, facts: RunFacts | None) -> Path:
        ending = "".join(staged.suffixes)
        if failed:
            ending = f".failed{ending}"
        path = self._unused_name(ending)
        _publish_facts(facts, staged, path)
        files.replace_patiently(staged, path)
        return path

    def _hide_folder_from_git(self) -> None:
        ignore_file = self.folder / ".gitignore"
        if not ignore_file.exists():
            ignore_file.write_text("*\n")

    def _unused_name(self, ending: str) -> Path:
        path = self.folder / f"{self._stem}{ending}"
        number = 1
        while os.path.lexists(path):
            number += 1
            path = self.folder / f"{self._stem}-{number}{ending}"
        return path


def _overwrite(output: Path, staged: Path, failed: bool, facts: RunFacts | None) -> None:
    """If it raises OSError, the old profile still has its facts and its mark as they were."""
    mark = output.with_name(f"{output.name}.failed")
    had_mark = os.path.lexists(mark)
    old_facts = staged.with_name("old-facts")
    with suppress(OSError):
        shutil.copy2(path_of_facts(output), old_facts)
    try:
        # In this order, a failed run's profile is never there without its mark.
        if failed:
            mark.touch()
        _publish_facts(facts, staged, output)
        files.replace_patiently(staged, output)
    except OSError:
        with suppress(OSError):
            if not had_mark:
                mark.unlink(missing_ok=True)
            path_of_facts(output).unlink(missing_ok=True)
            old_facts.replace(path_of_facts(output))
        raise
    with suppress(OSError):
        if not failed and mark.is_file() and mark.stat().st_size == 0:
            mark.unlink()


def _publish_facts(facts: RunFacts | None, staged: Path, profile: Path) -> None:
    if facts:
        with suppress(OSError):
            path_of_facts(staged).write_bytes(encode_facts(facts))
            files.replace_patiently(path_of_facts(staged), path_of_facts(profile))
            return
    # The facts of the run that is being overwritten must not pass for this run's.
    with suppress(OSError):
        path_of_facts(profile).unlink()


def read_whole_profile(staged: Path) -> Profile:
    """Raises `ProflsError` if the file is not a whole profile."""
    try:
        profile = read_profile(staged)
    except ProflsError as error:
        raise ProflsError(str(error).removeprefix(f"{staged}: ")) from None
    if profile.cut_short:
        raise ProflsError("it is cut short")
    return profile


def has_weight(profile: Profile) -> bool:
    return any(weights.any() for weights in profile.data.weights.values())
