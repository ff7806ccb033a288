"""Tells from a goroutine's stack whether it is at work, is waiting for something, or has nothing to do."""

from collections.abc import Collection
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from profls.capture.pprof_writer import SourceFrame, Stack

_PARKS = ("runtime.gopark", "runtime.goparkunlock", "runtime.notetsleepg")
_SYSTEM_CALLS = ("syscall.", "internal/runtime/syscall")
_RECEIVES = {"runtime.chanrecv1", "runtime.chanrecv2", "runtime.selectgo", "sync.(*Cond).Wait"}
_NEVER_HAS_WORK = {"runtime.block", "internal/poll.(*FD).Accept"}
"""The first is `select {}`."""
_JOIN = "sync.(*WaitGroup).Wait"
_STARTS_A_TASK = {"runtime.main", "testing.tRunner", "testing.(*B).runN", "net/http.serverHandler.ServeHTTP"}
"""Someone is waiting for the result of a goroutine that has one of these frames."""
_ADDED_BY_PREEMPTION = ("runtime.asyncPreempt", "runtime.asyncPreempt2")
_TEST_MAIN = "_testmain.go"


class GoroutineState(Enum):
    COUNTED = auto()
    """It runs, or waits for something that its work needs."""
    JOINING = auto()
    """It waits for other goroutines to end."""
    IDLE = auto()


class JudgedStack(NamedTuple):
    stack: Stack
    """A wait ends at the program's own line, so that it is that line's self time."""
    state: GoroutineState


class WaitJudge:
    def __init__(self, go_root: Path, own_packages: Collection[str]) -> None:
        """`own_packages` count as the program even if they are part of Go."""
        self._library_source = go_root / "src"
        self._is_library = dict.fromkeys(own_packages, False)

    def of_sample(self, stack: Stack) -> JudgedStack:
        leaf = stack[-1].name
        if leaf in _PARKS or leaf.startswith(_SYSTEM_CALLS):
            return self.of_wait(stack)
        running = tuple(frame for frame in stack if frame.name not in _ADDED_BY_PREEMPTION)
        return JudgedStack(running, GoroutineState.COUNTED)

    def of_wait(self, stack: Stack) -> JudgedStack:
        own = self.own_part(stack)
        if not own:
            return JudgedStack(stack, GoroutineState.IDLE)
        calls = [frame.name for frame in stack[len(own) :]]
        has_a_task = any(frame.name in _STARTS_A_TASK for frame in stack)
        return JudgedStack(own, _state_of_wait(calls, has_a_task))

    def own_part(self, stack: Stack) -> Stack:
        """Up to the last frame that is not in Go's own library. It is empty if there is none."""
        end = len(stack)
        while end and self._is_in_library(stack[end - 1]):
            end -= 1
        return stack[:end]

    def _is_in_library(self, frame: SourceFrame) -> bool:
        if frame.file.endswith(_TEST_MAIN):
            return True
        # The name decides, because -trimpath takes the folder out of the file's path.
        folder, slash, last = frame.name.partition("[")[0].rpartition("/")
        package = folder + slash + last.partition(".")[0]
        if package not in self._is_library:
            self._is_library[package] = (self._library_source / package).is_dir()
        return self._is_library[package]


def _state_of_wait(calls: list[str], has_a_task: bool) -> GoroutineState:
    """`calls` lead from the program's own line to the wait."""
    if not _NEVER_HAS_WORK.isdisjoint(calls):
        return GoroutineState.IDLE
    if _JOIN in calls:
        return GoroutineState.JOINING
    if not _RECEIVES.isdisjoint(calls):
        waits_for_another_test = calls[0].startswith("testing.")
        waits_for_work = calls[0] in _RECEIVES and not has_a_task
        if waits_for_another_test or waits_for_work:
            return GoroutineState.IDLE
    return GoroutineState.COUNTED
