"""A profile, and the file that it came from."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from profls.errors import ProflsError
from profls.facts.stored import RECORDINGS_FOLDER, SUFFIX, RunFacts, path_of_facts, read_facts
from profls.formats import read_profile, sniff
from profls.formats.python import IMPORTTIME
from profls.model import Profile, Samples, Span

_NAME_WITH_TIME = re.compile(r"-\d{8}-\d{6}(-\d+)?\.")
_SECONDS_OF_CLOCK_SKEW = 86400
_STARTED = time.time()
_LEAST_BYTES_TO_CACHE = 512 << 10
"""A smaller file is read about as quickly as its entry would be."""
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
    facts: RunFacts | None = None

    @property
    def is_named_by_profls(self) -> bool:
        """Whether it has the folder and the name that `record` and `pull` give a profile."""
        return self.path.parent.name == RECORDINGS_FOLDER and _NAME_WITH_TIME.search(self.path.name) is not None

    @property
    def is_a_whole_run(self) -> bool:
        """`record` and `pull` write one file a run, so no other file is part of the same one."""
        return self.facts is not None or self.is_named_by_profls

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
    """`roots` are where to look for the binaries of frames that have no symbols, and for import statements."""
    try:
        status = path.stat()
    except OSError as error:
        raise ProflsError(f"{path}: {error.strerror}") from None
    if status.st_size < _LEAST_BYTES_TO_CACHE:
        profile, digest = read_profile(path), None
    else:
        from profls.workspace.loading.decoded import read_with_cache  # slow to import

        profile, digest = read_with_cache(path, _STARTED)
    if any(function.address is not None for function in profile.functions):
        from profls.symbolication.symbolicate import symbolise

        profile = symbolise(profile, path, roots)
    if profile.formats == (IMPORTTIME.name,):
        from profls.workspace.loading.import_lines import with_import_lines

        profile = with_import_lines(profile, path, roots)
    return _with_its_facts(Loaded(path, status.st_mtime, profile, digest))


def _with_its_facts(loaded: Loaded) -> Loaded:
    profile = loaded.profile
    try:
        facts = read_facts(loaded.path)
        if facts and facts.profile_sha1 != loaded.digest:
            raise ProflsError(f"{path_of_facts(loaded.path).name} is of another profile that had this name")
    except ProflsError as error:
        facts = None
        warning = f"{error}, so what ran and for how long is not known"
        profile = replace(profile, warnings=(*profile.warnings, warning))
    if facts and facts.period:
        # Pyroscope gives the range's end as its start, and Parca's number for the start overflows.
        profile = replace(profile, span=Span(facts.period.start, facts.period.end))
    elif profile.span and profile.span.clock == "epoch" and profile.span.start > time.time() + _SECONDS_OF_CLOCK_SKEW:
        profile = replace(profile, span=None)
    return Loaded(loaded.path, loaded.modified, profile, facts.profile_sha1 if facts else loaded.known_digest, facts)


def profiles_in(path: Path) -> list[Path]:
    """A file itself, or the profiles in a folder and below it."""
    if not path.is_dir():
        return [path]
    found = [file for file in sorted(path.rglob("*")) if file.suffix != SUFFIX and sniff(file)]
    if not found:
        raise ProflsError(f"{path}: there is no profile in this folder")
    return found
