"""A profile, and the file that it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Profile, Samples

_BYTES_PER_FUNCTION = 1000
_BYTES_PER_FRAME = 300
_BYTES_PER_SAMPLE_OR_STACK = 50


@dataclass(frozen=True, eq=False)
class Loaded:
    path: Path
    modified: float
    profile: Profile
    known_digest: str | None = None
    """Given where `path` may hold another run by the time that the digest is needed."""

    @cached_property
    def digest(self) -> str:
        """The name that the cache gives a copy of the file. A plain table never needs it, so it is found late."""
        if self.known_digest:
            return self.known_digest
        from profls.system import cache  # slow to import

        try:
            return cache.file_digest(self.path)
        except OSError as error:
            raise ProflsError(f"{self.path}: {error.strerror}") from None

    @property
    def memory(self) -> int:
        """A rough size in bytes, with what is built to place the profile on the source."""
        profile = self.profile
        size = _BYTES_PER_FUNCTION * len(profile.functions) + _BYTES_PER_FRAME * len(profile.frames)
        if isinstance(profile.data, Samples):
            size += profile.data.stacks.frames.nbytes
            size += _BYTES_PER_SAMPLE_OR_STACK * (len(profile.data.stack) + len(profile.data.stacks))
        return size


Load: TypeAlias = Callable[[Path], Loaded]


def load(path: Path, roots: Sequence[Path]) -> Loaded:
    """`roots` are where to look for the binaries of frames that have no symbols."""
    try:
        modified = path.stat().st_mtime
    except OSError as error:
        raise ProflsError(f"{path}: {error.strerror}") from None
    profile = read_profile(path)
    if any(function.address is not None for function in profile.functions):
        from profls.symbolication.symbolicate import symbolise

        profile = symbolise(profile, path, roots)
    return Loaded(path, modified, profile)


def profiles_in(path: Path) -> list[Path]:
    """A file itself, or the profiles in a folder and below it."""
    if not path.is_dir():
        return [path]
    found = [file for file in sorted(path.rglob("*")) if sniff(file)]
    if not found:
        raise ProflsError(f"{path}: there is no profile in this folder")
    return found
