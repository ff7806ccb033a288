"""The command of `perf record`, and what the hooks that it runs leave behind."""

import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from profls.capture.processes import HOOKS, ProcessTimes
from profls.errors import ProflsError
from profls.system import programs, sudo

STACK_COPIES = "dwarf,16384"
FRAME_POINTERS = "fp"
"""These skip the caller of a leaf and give return addresses for lines. Copies of the stack do neither."""
_SAMPLING_FLAGS = ("--event", "cpu-clock", "--freq", "199")
_FLAGS_FOR_A_QUICK_END = ("--no-buildid", "--no-bpf-event")
_LEVEL_THAT_HIDES_THE_KERNEL = 2


class Timing(msgspec.Struct, frozen=True):
    elapsed_seconds: float
    cpu_seconds: float
    timer: int
    """The pid of the hook that measured these."""


def words_before_output(perf: str, call_graph: str, *, is_root: bool) -> list[str]:
    flags = [*_SAMPLING_FLAGS, "--call-graph", call_graph, *_FLAGS_FOR_A_QUICK_END]
    level = paranoid_level()
    if not is_root and level is not None and level >= _LEVEL_THAT_HIDES_THE_KERNEL:
        # perf then leaves the kernel's samples out by itself, but still asks for its frames, which Linux may refuse.
        flags.append("--user-callchains")
    return [perf, "record", *flags, "--output"]


def paranoid_level() -> int | None:
    try:
        return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    except OSError:
        return None


def hook(name: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(HOOKS / name)]


def as_the_user(command: list[str]) -> list[str]:
    """Under sudo, perf runs as root and would start the program so."""
    user = sudo.user_behind_sudo()
    if user is None:
        return command
    setpriv = programs.find("setpriv")
    if not setpriv:
        raise ProflsError("under sudo, perf needs setpriv to run the program as you: install util-linux")
    return [setpriv, f"--reuid={user}", "--", *command]


def timings_in(stage: Path) -> list[Timing]:
    timings = []
    for path in stage.glob("*.timed"):
        with suppress(msgspec.DecodeError):  # The hook was killed, or the disk is full.
            timings.append(msgspec.json.decode(path.read_bytes(), type=Timing))
    return timings


def total_times(timings: list[Timing]) -> ProcessTimes | None:
    if not timings:
        return None
    return ProcessTimes(
        elapsed_seconds=sum(each.elapsed_seconds for each in timings),
        cpu_seconds=sum(each.cpu_seconds for each in timings),
    )
