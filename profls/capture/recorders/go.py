"""`go test`, by the testing package's CPU profile.

Go refuses -cpuprofile for several packages, so the flag is given to each test binary by way of -exec.
"""

import gzip
import json
import os
import re
import shutil
import sys
import zlib
from pathlib import Path

from profls.capture import commands
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.processes import HOOKS, output_of
from profls.capture.recorder import Recorder
from profls.capture.recorders.go_results import take_results
from profls.errors import ProflsError

_WORDS_UP_TO_TEST = 3
"""The subcommand is the third argument at the latest, as in `go -C FOLDER test`."""
_FLAG = re.compile(r"--?(?:test\.)?(?P<name>\w+)(=|$)")
_CLASHING_FLAGS = {"cpuprofile", "exec", "fuzz", "c"}
_OVERLAID_FILE = "testing/internal/testdeps/profls.go"
"""Where hooks/interrupt.go appears below the source of Go's own library."""


def _suits(invocation: Invocation) -> bool:
    return invocation.name == "go" and "test" in invocation.arguments[:_WORDS_UP_TO_TEST]


def _launch(job: Job, command: list[str]) -> Path:
    go_index = commands.program_index(command)
    if commands.name_of(command[go_index]) != "go" or "test" not in command[go_index:]:
        raise ProflsError("Go's profiler needs a `go test` command; for a Go server, use `profls pull`")
    go = command[: go_index + 1]
    flags_index = command.index("test", go_index) + 1
    if command[flags_index : flags_index + 1] == ["-C"]:
        flags_index += 2  # `-C FOLDER` must stay the first flag.
    go_test = command[:flags_index]
    arguments = command[flags_index:]

    given_flags = _flag_names(arguments)
    if clashes := given_flags & _CLASHING_FLAGS:
        raise ProflsError(f"leave -{min(clashes)} out: profls cannot record `go test` with it")
    runner = [sys.executable, "-I", "-S", str(HOOKS / "run_go_test.py")]
    # Without -count=1, a cached result would run nothing.
    flags = ["-count=1", "-exec=" + " ".join(_quoted(word) for word in runner)]
    if "overlay" not in given_flags:
        flags += _overlay_flags(go, job.stage)

    profiled_command = [*go_test, *flags, *arguments]
    job.announce(profiled_command)
    job.run(profiled_command)
    take_results(job)
    return _merge_packages(job, go)


def _flag_names(arguments: list[str]) -> set[str]:
    """The flags that Go reads. Those after -args belong to the tests."""
    names = set()
    for word in arguments:
        if word == "-args":
            break
        if flag := _FLAG.match(word):
            names.add(flag["name"])
    return names


def _overlay_flags(go: list[str], stage: Path) -> list[str]:
    """Adds a file to the test harness, for this build only, that saves the profile on Ctrl-C."""
    settings = os.fsdecode(output_of([*go, "env", "GOROOT", "GOMODCACHE", "GOFLAGS"]))
    root, module_cache, default_flags = settings.splitlines()
    if module_cache and Path(root).is_relative_to(module_cache):
        return []  # Go refuses an overlay on a toolchain that it downloaded itself.
    if "-overlay" in default_flags:
        return []
    added = Path(root, "src", _OVERLAID_FILE)
    overlay = stage / "overlay.json"
    overlay.write_text(json.dumps({"Replace": {str(added): str(HOOKS / "interrupt.go")}}))
    return [f"-overlay={overlay}"]


def _merge_packages(job: Job, go: list[str]) -> Path:
    started = sorted(job.stage.glob("*.cpu"))
    finished = [str(part) for part in started if part.stat().st_size > 0]
    if not finished:
        raise ProflsError("Go wrote no profile: no test was run, or its process crashed")
    if len(finished) < len(started):
        job.tell(f"{len(started) - len(finished)} of {len(started)} packages ended without writing a profile")
    profile = job.stage / "profile.pprof"
    if len(finished) == 1 and not _names_overlaid_file(Path(finished[0])):
        shutil.move(finished[0], profile)
        return profile
    if len(finished) > 1:
        job.tell(f"merging the profiles of {len(finished)} packages")
    flags = ["-proto", "-symbolize=none"]
    if any(_names_overlaid_file(Path(part)) for part in finished):
        flags.append(f"-ignore={re.escape(_OVERLAID_FILE)}")
    # Go builds this tool on first use, which with cgo would take a C compiler.
    merged = output_of([*go, "tool", "pprof", *flags, *finished], CGO_ENABLED="0")
    profile.write_bytes(merged)
    return profile


def _names_overlaid_file(profile: Path) -> bool:
    """It rarely does, since the overlaid code works for microseconds in each 100 ms."""
    try:
        return _OVERLAID_FILE.encode() in gzip.decompress(profile.read_bytes())
    except (OSError, EOFError, zlib.error):
        return False  # The damage is reported when the profile is read.


def _quoted(word: str) -> str:
    """Quotes a word for -exec, where Go knows both kinds of quote and no escapes."""
    if '"' in word:
        return f"'{word}'"
    if re.search(r"[\s']", word):
        return f'"{word}"'
    return word


RECORDER = Recorder(name="go", language="Go", suits=_suits, launch={"cpu": _launch})
