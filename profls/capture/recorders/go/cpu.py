"""Makes one profile of the CPU profiles that Go's binaries wrote. Go's own tool does that, so their labels stay."""

import gzip
import re
import shutil
import zlib
from pathlib import Path

from profls.capture.job import Job
from profls.capture.processes import output_of
from profls.capture.recorders.go.overlays import HOOK_FILE_ENDINGS

_NOTE_ON_STOPPING = (
    "The program called pprof.StopCPUProfile, so what it did afterwards is missing. "
    "Go takes one CPU profile at a time, so the program's own may be empty."
)


def cpu_profile(job: Job, parts: list[Path], go: list[str]) -> Path:
    if any(part.with_suffix(".stopped").exists() for part in parts):
        job.notes.append(_NOTE_ON_STOPPING)
    profile = job.stage / "profile.pprof"
    shows_a_hook = any(_names_a_hook(part) for part in parts)
    if len(parts) == 1 and not shows_a_hook:
        shutil.move(parts[0], profile)
        return profile
    if len(parts) > 1:
        job.tell(f"merging the profiles of {len(parts)} packages")
    else:
        job.tell("removing profls's own samples with `go tool pprof`")
    flags = ["-proto", "-symbolize=none"]
    if shows_a_hook:
        flags.append("-ignore=" + "|".join(map(re.escape, HOOK_FILE_ENDINGS)))
    # Go builds this tool on first use, which with cgo would take a C compiler.
    profile.write_bytes(output_of([*go, "tool", "pprof", *flags, *map(str, parts)], CGO_ENABLED="0"))
    return profile


def _names_a_hook(profile: Path) -> bool:
    """It rarely does, since a hook works for microseconds at a time."""
    try:
        content = gzip.decompress(profile.read_bytes())
    except (OSError, EOFError, zlib.error):
        return False  # The damage is reported when the profile is read.
    return any(ending.encode() in content for ending in HOOK_FILE_ENDINGS)
