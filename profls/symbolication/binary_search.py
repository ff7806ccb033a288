"""Finds the very binary that was profiled. Any other would give plausible names to the wrong code."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from profls.errors import ProflsError
from profls.placement.files.paths import RecordedPath, parse_path
from profls.symbolication.binaries import Binary
from profls.symbolication.mach_o import read_mach_o
from profls.system.files import open_shared

_ELF_MAGIC = b"\x7fELF"
_MACH_O_MAGIC = b"\xcf\xfa\xed\xfe"
_LONGEST_ENDING = 20
"""At most this many trailing parts of a recorded path are tried below each folder."""
_BUILD_FOLDERS = (
    *("bin", "lib", "out", "builddir", "bazel-bin", "zig-out/bin", ".build/debug", ".build/release"),
    *("build", "build/bin", "build/lib", "build/src", "build/Debug", "build/Release", "build/RelWithDebInfo"),
    *("cmake-build-debug", "cmake-build-release", "cmake-build-relwithdebinfo"),
    *(f"target/{kind}/{below}" for kind in ("debug", "release", "profiling") for below in ("", "deps", "examples")),
)


@dataclass(frozen=True)
class BinarySearch:
    folders: Sequence[Path]
    recorded: float | None
    """The latest that the profile can have been taken, in seconds since 1970, if that is known."""

    def find(self, name: str, build_id: str | None) -> Binary:
        """Raises ProflsError with the reason that there is none."""
        recorded = parse_path(name)
        if recorded is None:
            raise ProflsError("it was not found")
        return self._by_build(recorded, build_id) if build_id else self._by_age(recorded.local())

    def _by_build(self, recorded: RecordedPath, build_id: str) -> Binary:
        """Of the files of this build, one with lines is best, and then one with symbols."""
        matches = []
        problem = "it was not found"
        for path in filter(os.path.isfile, dict.fromkeys(self._candidates(recorded))):
            try:
                binary = _read_binary(path)
            except ProflsError as error:
                problem = str(error)
                continue
            if not binary.is_build(build_id):
                problem = f"the build id of {path} differs from the recorded one"
            elif binary.has_lines:
                return binary
            else:
                matches.append(binary)
        if not matches:
            raise ProflsError(problem)
        return min(matches, key=lambda binary: binary.is_stripped)

    def _by_age(self, path: Path | None) -> Binary:
        if path is None or not os.path.isfile(path):
            raise ProflsError("it was not found at its recorded path, and the profile has no build id to know it by")
        # Moving an older build into place, or pointing a link at one, leaves the time of modification as it was.
        # It changes only the time of the last change of status.
        changed = max(max(status.st_mtime, status.st_ctime) for status in (path.stat(), path.lstat()))
        if self.recorded is None or changed > self.recorded:
            raise ProflsError("it may have changed since, and the profile has no build id to know it by")
        return _read_binary(path)

    def _candidates(self, recorded: RecordedPath) -> Iterator[Path]:
        if path := recorded.local():
            yield path
        # Joined to a folder, a drive would replace it.
        parts = [part for part in recorded.parts if ":" not in part]
        parts = parts[-_LONGEST_ENDING:]
        if not parts:
            return
        for folder in self.folders:
            for start in range(len(parts)):
                yield folder.joinpath(*parts[start:])
            for build_folder in _BUILD_FOLDERS:
                yield folder / build_folder / parts[-1]


def _read_binary(path: Path) -> Binary:
    try:
        with open_shared(path) as file:
            magic = file.read(len(_ELF_MAGIC))
            file.seek(0)
            if magic == _ELF_MAGIC:
                from profls.symbolication.elf import read_elf  # pyelftools takes 30 ms to import

                return read_elf(path, file)
            if magic == _MACH_O_MAGIC:
                return read_mach_o(path, file)
    except Exception as error:  # pyelftools fails in many ways on a damaged file
        raise ProflsError(f"{path} could not be read") from error
    raise ProflsError(f"{path} is neither ELF nor 64-bit Mach-O")
