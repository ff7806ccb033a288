"""Turns JFR's events into one pprof file, and notes what its figures cannot show.

A raw recording is not kept. It opens only where a JDK is, and may hold the process's environment and properties.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from profls.capture.job import Job
from profls.capture.modes import Mode
from profls.capture.pprof_writer import PprofWriter, RecordedThread
from profls.capture.recorders.java import events, own_stacks
from profls.capture.recorders.java.events import FlightRecording, ListedEvent
from profls.formats.common.metrics import PARKED, WALL
from profls.formats.common.timing import MILLISECOND, SECOND
from profls.model import BYTES, SAMPLES, Metric

_METRICS: dict[Mode, list[Metric]] = {"cpu": [SAMPLES], "wall": [WALL, PARKED], "memory": [BYTES]}
_NOTES: dict[Mode, str] = {
    "cpu": "JFR samples only running Java code, so native code, the JIT compiler and garbage collection have no share.",
    "wall": (
        "The times of all threads are added up, so they may exceed the run's length. "
        "JFR does not see a wait that never ended, nor one in accept, a selector or other native code. "
        "Waits are measured, but running time is counted in samples, and is too low if the machine was busy."
    ),
    "memory": "Sizes are estimates of all that was allocated in the Java heap, collected objects included.",
}
_SAMPLE_PERIOD = events.SAMPLE_PERIOD_MILLISECONDS * MILLISECOND
_MOST_PIECES_OF_A_WAIT = 2000
_MOST_PIECES = 200_000
_NOTABLE_SHARE_OF_STACKS = 0.01


class _WeighedEvent(NamedTuple):
    event: ListedEvent
    metric: Metric
    weight: int


def save(job: Job, recordings: Sequence[FlightRecording]) -> Path:
    """There is one recording for each JVM."""
    writer = PprofWriter(_METRICS[job.mode])
    counted = 0
    truncated = 0
    paused = 0
    for number, recording in enumerate(recordings, 1):
        program_start = end_of_compiling(recording)
        longest_piece = _longest_piece(recording)
        stacks = [own_stacks.stack_of_program(listed) for listed in recording.stacks]
        for event, metric, weight in _weighed(recording, job.mode):
            stack = stacks[event.stack]
            if metric == WALL and event.name in events.WAITS:
                stack = own_stacks.up_to_own_code(stack)  # So the wait is the self time of the line that asked for it.
            if stack and event.start > program_start:
                thread = RecordedThread(event.thread, f"{number}.{event.thread_id}")
                if event.name in events.WAITS:
                    for done in range(0, weight, longest_piece):
                        writer.add(stack, {metric: min(weight - done, longest_piece)}, thread, event.start + done)
                else:
                    writer.add(stack, {metric: weight}, thread, event.start)
                counted += 1
                truncated += recording.stacks[event.stack].is_truncated
        paused += sum(
            event.amount
            for event in recording.events
            if event.name == events.COLLECTION and event.start > program_start
        )
    job.gc_seconds = paused / SECOND
    job.notes.append(_NOTES[job.mode])
    if truncated > _NOTABLE_SHARE_OF_STACKS * counted:
        job.notes.append(f"The JVM cut the outer frames from {truncated:,} of {counted:,} stacks, so totals are low.")
    return writer.write(job.stage / "profile.pprof")


def _longest_piece(recording: FlightRecording) -> int:
    """A time range counts a sample whole or not at all, so a long wait is written as many short ones."""
    waits = [event for event in recording.events if event.name in events.WAITS]
    length = max((wait.start + wait.amount - recording.events[0].start for wait in waits), default=0)
    waited = sum(wait.amount for wait in waits)
    return max(_SAMPLE_PERIOD, length // _MOST_PIECES_OF_A_WAIT, waited // _MOST_PIECES)


def _weighed(recording: FlightRecording, mode: Mode) -> Iterator[_WeighedEvent]:
    """Another recording in the same JVM adds its events to ours, so each mode picks its own."""
    if mode == "memory":
        yield from _allocations(recording)
        return
    for event in recording.events:
        if event.name == events.EXECUTION:
            yield _WeighedEvent(event, WALL, _SAMPLE_PERIOD) if mode == "wall" else _WeighedEvent(event, SAMPLES, 1)
        elif mode == "wall" and event.name in events.WAITS:
            yield _WeighedEvent(event, PARKED if _is_parked(event, recording) else WALL, event.amount)


def _is_parked(wait: ListedEvent, recording: FlightRecording) -> bool:
    if wait.name not in events.WAITS_FOR_WORK:
        return False
    stack = recording.stacks[wait.stack]
    is_idle_worker = wait.thread != events.MAIN_THREAD and own_stacks.is_workers_loop(stack)
    return is_idle_worker or own_stacks.has_nothing_to_do(stack)


def _allocations(recording: FlightRecording) -> Iterator[_WeighedEvent]:
    """A sample weighs all that its thread has allocated since its last one.

    So the first sample of a thread that is older than the recording is left out: it may stand for hours of other work.
    """
    # The JVM reports the start of `main` late, when that thread has already set JFR up.
    counting = {
        event.thread_id
        for event in recording.events
        if event.name == events.THREAD_START and event.thread != events.MAIN_THREAD
    }
    for event in recording.events:
        if event.name == events.ALLOCATION:
            if event.thread_id in counting:
                yield _WeighedEvent(event, BYTES, event.amount)
            counting.add(event.thread_id)


def end_of_compiling(recording: FlightRecording) -> int:
    """When `java Main.java` was last seen compiling before the program ran, or else 0."""
    is_compiling = [own_stacks.is_compiling(listed) for listed in recording.stacks]
    is_program = [own_stacks.has_own_code(listed) for listed in recording.stacks]
    end = 0
    for event in recording.events:
        if is_program[event.stack]:
            break
        if is_compiling[event.stack]:
            end = event.start
    return end
