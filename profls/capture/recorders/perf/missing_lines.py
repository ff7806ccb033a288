"""Finds the binaries of a fresh recording that lack line information, and names the setting that adds it."""

from collections import Counter
from pathlib import Path

from profls.capture.recorders.perf.binaries import NativeBuild, build_of
from profls.model import NONE, Profile

_NOT_THE_USERS = ("/lib", "/usr/lib", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/nix/store/")
_RUSTS_OWN_SOURCE = ("/rustc/", "/rust/")
"""Rust's library comes with lines, however the program was built."""
_LEAST_SHARE_WITH_LINES = 0.25
"""Of a binary's frames. The start-up code has none even in a build with lines."""
_MOST_NOTES = 2


def notes_on_missing_lines(profile: Profile, cargo_profile: str | None) -> list[str]:
    """`cargo_profile` is the profile that cargo built with, if profls ran cargo."""
    notes = []
    for binary in _binaries_without_lines(profile):
        if build := build_of(binary):
            remedy = _remedy(build, cargo_profile or _cargo_profile_of(binary))
            notes.append(f"{binary.name} gave no line information, so its lines get no figures. {remedy}")
    return notes[:_MOST_NOTES]


def _binaries_without_lines(profile: Profile) -> list[Path]:
    """The one with the most frames comes first."""
    frames = profile.frames
    counts: Counter[str] = Counter()
    with_lines: Counter[str] = Counter()
    for function, file, line in zip(frames.function.tolist(), frames.file.tolist(), frames.line.tolist(), strict=True):
        binary = profile.functions[function].binary or ""
        is_rusts_own = file != NONE and frames.files[file].startswith(_RUSTS_OWN_SOURCE)
        if binary.startswith("/") and not binary.startswith(_NOT_THE_USERS) and not is_rusts_own:
            counts[binary] += 1
            with_lines[binary] += line > 0
    return [Path(name) for name, count in counts.most_common() if with_lines[name] < _LEAST_SHARE_WITH_LINES * count]


def _remedy(build: NativeBuild, cargo_profile: str) -> str:
    if build.is_go and build.has_lines:
        return "Install llvm, because only its llvm-symbolizer can read the lines of a recent Go."
    if build.is_go:
        return "Build it with `go build`, without -s and -w in -ldflags."
    if build.is_rust:
        also = "" if build.has_symbols else ", and remove `strip`"
        return f"Set `debug = true` under `[profile.{cargo_profile}]` in Cargo.toml{also}."
    return "Compile it with -g." if build.has_symbols else "Compile it with -g, and do not strip it."


def _cargo_profile_of(binary: Path) -> str:
    """Cargo builds into target/debug or target/release."""
    return "dev" if "debug" in binary.parts[-3:] else "release"
