"""The file of facts that `record` and `pull` write beside a profile. docs/facts.md describes it.

It is a stored format. A new key needs a default. Any other change needs a new VERSION, and a migration from this one.
"""

import json
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Struct

from profls.documents.notebook import Cell
from profls.errors import ProflsError
from profls.system.decoding import decode
from profls.system.files import read_shared

VERSION = 1
SUFFIX = ".facts"
MAX_BYTES = 64 << 20
RECORDINGS_FOLDER = ".profiles"

_Seconds = Annotated[float, msgspec.Meta(ge=0, lt=1e11)]
_Path = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")]


class Benchmark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One result that the program printed."""

    package: str
    name: str
    """Such as `BenchmarkSum/small`, without the number of processors that Go adds."""
    iterations: int
    nanoseconds_per_iteration: Annotated[float, msgspec.Meta(gt=0, lt=1e20)]
    cores_used: Annotated[float, msgspec.Meta(gt=0, lt=1e6)] | None = None
    """CPU time over elapsed time, while those iterations ran."""


class SourceFile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    hash: str
    """Git's SHA-1 for a blob of the file's bytes. For a notebook, of the code of its cells alone."""
    text: str | None = None
    """None if the run's revision has this very file."""
    cells: tuple[Cell, ...] = ()
    """A notebook has these in the place of a text."""


class Period(Struct, frozen=True):
    """In seconds since 1970."""

    start: _Seconds
    end: _Seconds


class RunFacts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: int
    made_by: Literal["record", "pull"]
    profile_sha1: str
    started: _Seconds
    """In seconds since 1970."""

    command: tuple[str, ...] = ()
    folder: _Path = ""
    mode: str = ""
    profiler: str = ""
    pid: int | None = None
    """Of a process that was already running. The recording is then of some seconds of it, and not of a whole run."""
    process_started: _Seconds | None = None
    """When that process began. A file that was saved later is not the one that it runs."""
    revision: str | None = None
    status: int | None = None
    interrupted: bool = False
    elapsed_seconds: _Seconds | None = None
    cpu_seconds: _Seconds | None = None
    gc_seconds: _Seconds | None = None
    notes: tuple[str, ...] = ()
    benchmarks: tuple[Benchmark, ...] = ()
    sources: dict[_Path, SourceFile] = {}
    """By path from `folder`, with forward slashes."""
    tracked_source: str | None = None
    """A digest of all the source files that git tracks, as they were on disk."""
    series: str | None = None
    """The same for all the runs of one `--repeat`, or of one side of `compare`."""
    baseline_series: str | None = None
    """The series that `compare` recorded as this one's baseline."""

    period: Period | None = None
    """The range of time that `pull` asked for."""

    @property
    def has_failed(self) -> bool:
        return self.status != 0 or self.interrupted

    def is_same_command(self, other: "RunFacts") -> bool:
        """Runs under two profilers are not alike, since each slows the program in its own way.

        Some seconds of a running process are like no other recording, since nobody knows what work they held.
        """
        if self.pid or other.pid:
            return False
        is_same_work = self.command == other.command and self.folder == other.folder
        return is_same_work and self.mode == other.mode and self.profiler == other.profiler

    def is_same_source(self, other: "RunFacts") -> bool:
        """Outside git, only the files that both runs list can be compared."""
        if self.tracked_source and other.tracked_source and self.tracked_source != other.tracked_source:
            return False
        return all(self.sources[path].hash == other.sources[path].hash for path in self.sources.keys() & other.sources)


class _Versioned(Struct):
    version: int


def path_of_facts(profile: Path) -> Path:
    return profile.with_name(profile.name + SUFFIX)


def encode_facts(facts: RunFacts) -> bytes:
    # Only `json` can write and read the lone surrogates of a path that is not UTF-8.
    return json.dumps(msgspec.to_builtins(facts), indent=1).encode() + b"\n"


def decode_facts(content: bytes) -> RunFacts:
    """Raises `ProflsError` with the cause, as a clause about the file."""
    try:
        data = json.loads(decode(content))
        version = msgspec.convert(data, _Versioned).version
        if version != VERSION:
            raise ProflsError(f"has version {version}, and this profls reads version {VERSION}")
        return msgspec.convert(data, RunFacts)
    except (ValueError, RecursionError) as error:
        raise ProflsError(f"is damaged ({error})") from None


def read_facts(profile: Path) -> RunFacts | None:
    """None if the profile has no file of facts. Raises `ProflsError` if that file cannot be used."""
    path = path_of_facts(profile)
    try:
        if not path.is_file():
            return None
        if path.stat().st_size > MAX_BYTES:
            raise ProflsError(f"is larger than {MAX_BYTES >> 20} MiB")
        return decode_facts(read_shared(path))
    except OSError as error:
        raise ProflsError(f"{path.name} cannot be read ({error.strerror})") from None
    except ProflsError as error:
        raise ProflsError(f"{path.name} {error}") from None
