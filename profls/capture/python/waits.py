"""Turns tracks into a profile of time on the clock, with the time of parked threads and tasks kept apart."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import dropwhile, pairwise
from pathlib import Path

from profls.capture.job import Job
from profls.capture.pprof_writer import SourceFrame, Stack
from profls.capture.python.libraries import is_users, library_module, package_of
from profls.capture.python.track_writer import TrackWriter
from profls.capture.python.tracks import SampledTrack
from profls.formats.common.metrics import PARKED, WALL
from profls.model import SAMPLES
from profls.model.cell_files import cell_file

_HOW_WAITS_ADD_UP = (
    "Each thread and each asyncio task counts its own time, so waits that overlap add up, "
    "and the total can exceed the elapsed time."
)
_WAITING_PACKAGES = {
    *("asyncio", "uvloop", "concurrent", "multiprocessing", "threading", "queue"),
    *("selectors", "socket", "socketserver", "ssl", "subprocess"),
}
"""At the inner end of a stack, their frames only say how it waits. The line that called them says why."""
_EVENT_LOOPS = {"asyncio", "uvloop"}

# The functions below are named as MODULE:FUNCTION.
_IDLE_AS_INNERMOST = {
    "concurrent.futures.thread:_worker",
    "asyncio.runners:run",
    "uvloop:run",
    "multiprocessing.resource_tracker:main",
    "socket:accept",
}
_IDLE_WITH_CALLEES = {
    "socketserver:serve_forever > selectors:select",
    "asyncio.base_events:_run_once > selectors:select",
    "asyncio.base_events:_run_once > asyncio.windows_events:select",
    "multiprocessing.pool:worker > multiprocessing.queues:get",
    "concurrent.futures.process:_process_worker > multiprocessing.queues:get",
    "multiprocessing.forkserver:main > selectors:select",
}
_IDLE_ANYWHERE = {
    "asyncio.base_events:serve_forever",
    "multiprocessing.pool:_handle_workers",
    "multiprocessing.pool:_handle_tasks",
    "multiprocessing.pool:_handle_results",
    "multiprocessing.queues:_feed",
    "concurrent.futures.process:wait_result_broken_or_wakeup",
}
_JOINS = {
    "threading:join",
    "threading:_shutdown",
    "queue:join",
    "asyncio.queues:join",
    "concurrent.futures._base:result",
    "concurrent.futures._base:wait",
    "concurrent.futures._base:as_completed",
    "multiprocessing.pool:wait",
    "multiprocessing.pool:next",
    "multiprocessing.process:join",
}
_WAITS_FOR_A_JOB = {"queue:get", "asyncio.queues:get", "multiprocessing.queues:get"}
_WAITS_FOR_A_SIGNAL = {"threading:wait", "asyncio.locks:wait", "multiprocessing.synchronize:wait", *_WAITS_FOR_A_JOB}
_SLEEP_OF_A_TASK = "asyncio.tasks:sleep"
_RUNS_A_POOLS_JOB = "concurrent.futures.thread:run"
_LEAST_PART_OF_JOINS_EXPLAINED = 0.5
_NEARLY_ALL = 0.9


class _State(Enum):
    BUSY = "it works, or waits for something that its work needs"
    PARKED = "it has nothing to do"
    JOINING = "it waits for other threads or processes of the program"


def wall_profile(job: Job, tracks: Sequence[SampledTrack]) -> Path:
    daemons = _daemon_threads(job.stage)
    states = [list(_states(track, daemons)) for track in tracks]
    joins_are_parked = _are_joins_explained(tracks, states)
    writer = TrackWriter([WALL, PARKED, SAMPLES], tracks)
    for track, states_of_track in zip(tracks, states, strict=True):
        for stay, state in zip(track.stays, states_of_track, strict=True):
            is_parked = state is _State.PARKED or (state is _State.JOINING and joins_are_parked)
            stack = _charged_to_callers(stay.stack)
            writer.add(track, stay, stack, PARKED if is_parked else WALL, is_counted=not is_parked)
    job.notes.append(_HOW_WAITS_ADD_UP)
    return writer.write(job.stage / "profile.pprof")


def _states(track: SampledTrack, daemons: set[str]) -> Iterator[_State]:
    """For each stay."""
    owner = track.owner
    is_daemon = not owner.is_task and not daemons.isdisjoint(
        {f"{owner.process} {owner.id}", f"{owner.process} {owner.thread_name}"}
    )
    housekeeping = _housekeeping_stack(track)
    for stay in track.stays:
        waiting_end = [_label(frame) for frame in _waiting_end(stay.stack)]
        # The outermost call says what it waits for. Further in, a semaphore too uses `threading:wait`.
        call = waiting_end[0] if waiting_end else None
        if _is_idle(waiting_end):
            yield _State.PARKED
        elif not _JOINS.isdisjoint(waiting_end):
            yield _State.JOINING
        elif call in _WAITS_FOR_A_JOB and _is_a_librarys_own(track, stay.stack):
            # A tool's main thread, such as that of pytest-xdist, waits there for the results of its workers.
            yield _State.JOINING if owner.is_main else _State.PARKED
        elif owner.is_main:
            # The program waits for this one, unless it is the loop with which a library keeps its server alive.
            yield _State.PARKED if stay.stack == housekeeping and call == _SLEEP_OF_A_TASK else _State.BUSY
        elif stay.stack == housekeeping:
            yield _State.PARKED
        elif stay is track.stays[-1]:
            # Nothing came of this wait.
            yield _State.PARKED if is_daemon or call in _WAITS_FOR_A_SIGNAL else _State.BUSY
        else:
            yield _State.BUSY


def _is_idle(waiting_end: Sequence[str]) -> bool:
    pairs = {f"{caller} > {callee}" for caller, callee in pairwise(waiting_end)}
    if pairs & _IDLE_WITH_CALLEES or not _IDLE_ANYWHERE.isdisjoint(waiting_end):
        return True
    return bool(waiting_end) and waiting_end[-1] in _IDLE_AS_INNERMOST


def _housekeeping_stack(track: SampledTrack) -> Stack | None:
    """Where a library's own thread or task, such as a heartbeat, stays for nearly all of its life."""
    seconds: dict[Stack, float] = defaultdict(float)
    for stay in track.stays:
        seconds[stay.stack] += stay.seconds
    usual = max(seconds, key=seconds.__getitem__)
    if seconds[usual] < sum(seconds.values()) * _NEARLY_ALL:
        return None
    return usual if _is_a_librarys_own(track, usual) else None


def _is_a_librarys_own(track: SampledTrack, stack: Stack) -> bool:
    # What started the event loop says nothing of the task. In a notebook, that part is gone already.
    if track.owner.is_task and not cell_file(stack[0].file):
        stack = tuple(dropwhile(lambda frame: package_of(frame) not in _EVENT_LOOPS, stack))
    return not any(is_users(frame) or _label(frame) == _RUNS_A_POOLS_JOB for frame in stack)


def _are_joins_explained(tracks: Sequence[SampledTrack], states: Sequence[Sequence[_State]]) -> bool:
    """Whether what was waited for shows on the user's lines itself. It does not in `pool.map(urlopen, urls)`."""
    joined = 0.0
    shown = 0.0
    for track, states_of_track in zip(tracks, states, strict=True):
        for stay, state in zip(track.stays, states_of_track, strict=True):
            if state is _State.JOINING:
                joined += stay.seconds
            elif state is _State.BUSY and any(map(is_users, stay.stack)):
                shown += stay.seconds
    return shown >= joined * _LEAST_PART_OF_JOINS_EXPLAINED


def _waiting_end(stack: Stack) -> Stack:
    """The innermost frames, as far as they are of `_WAITING_PACKAGES`."""
    start = len(stack)
    while start > 0 and package_of(stack[start - 1]) in _WAITING_PACKAGES:
        start -= 1
    return stack[start:]


def _charged_to_callers(stack: Stack) -> Stack:
    """Without the event loop's frames too, so that a task has the same callers whether it runs or is suspended."""
    callers = stack[: len(stack) - len(_waiting_end(stack))]
    return tuple(frame for frame in callers if package_of(frame) not in _EVENT_LOOPS) or stack


def _label(frame: SourceFrame) -> str:
    """Python 3.15 gives a method's class too."""
    return f"{library_module(frame.file)}:{frame.name.rpartition('.')[2]}"


def _daemon_threads(stage: Path) -> set[str]:
    """Each as `PID NAME`, for every name and id that hooks/python/sampler.py has listed."""
    return {
        f"{path.name.partition('-')[0]} {name}"
        for path in stage.glob("*.daemons")
        for name in json.loads(path.read_bytes())
    }
