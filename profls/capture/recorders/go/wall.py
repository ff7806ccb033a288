"""Makes one profile of each binary's samples of all its goroutines, its block profile and its mutex profile.

Each of the three has a metric of its own, since one wait may be in all of them.

hooks/profile.go writes the samples as three kinds of line, with tabs between the fields:

    start NANOSECONDS
        When sampling began, since 1970.
    stack FUNCTION FILE LINE ...
        The innermost frame comes first. Stacks are numbered from 0.
    sample LENGTH GOMAXPROCS CORES STACK COUNT ...
        LENGTH is the nanoseconds since the last sample, and COUNT is how many goroutines had that stack.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from profls.capture.job import Job
from profls.capture.pprof_writer import PprofWriter, SourceFrame, Stack
from profls.capture.recorders.go.stacks import is_of_hook, samples_in
from profls.capture.recorders.go.waits import GoroutineState, JudgedStack, WaitJudge
from profls.formats.common.metrics import DELAY, MUTEX_DELAY, PARKED, WALL
from profls.model import SAMPLES

_ROOT_OF_EVERY_STACK = "runtime.goexit"
_TYPE_ARGUMENTS = re.compile(r"\[.*\]")
_LEAST_SPARE_PROCESSORS = 0.85
"""On average. With less, there was none for the sampler for a notable part of the run."""
_NOTE = (
    "Each goroutine's time counts, so waits that overlap add up to more than the run took. "
    "Outside main, tests and HTTP handlers, a wait to receive from a channel counts as parked."
)
_NOTE_ON_BUSY_PROCESSORS = (
    "At times the program kept all its processors busy. A sample then comes just as a goroutine begins to wait, "
    "so short waits may look longer than they were."
)


class _WallWriter:
    def __init__(self, judge: WaitJudge) -> None:
        self.pprof = PprofWriter([WALL, SAMPLES, PARKED, DELAY, MUTEX_DELAY])
        self.processors: set[int] = set()
        """How many goroutines could run at once, at various times."""
        self._judge = judge

    def add_samples(self, path: Path) -> None:
        stacks: dict[int, JudgedStack] = {}
        stack_count = 0
        start = 0
        for kind, *fields in _whole_lines(path):
            if kind == "start":
                start = int(fields[0])
            elif kind == "stack":
                stack = _parse_stack(fields)
                if stack and not is_of_hook(stack):
                    stacks[stack_count] = self._judge.of_sample(stack)
                stack_count += 1
            else:
                length, processors, cores, *pairs = map(int, fields)
                self.processors.add(min(processors, cores))
                self._add_sample(stacks, dict(zip(pairs[::2], pairs[1::2], strict=True)), start, length)
                start += length

    def _add_sample(self, stacks: dict[int, JudgedStack], goroutines: dict[int, int], start: int, length: int) -> None:
        """A wait for other goroutines counts only while none of them does, so it neither repeats nor hides theirs."""
        states = {number: stacks[number].state for number in sorted(goroutines) if number in stacks}
        counted_state = GoroutineState.COUNTED if GoroutineState.COUNTED in states.values() else GoroutineState.JOINING
        for number, state in states.items():
            count = goroutines[number]
            if state == counted_state:
                self.pprof.add(stacks[number].stack, {WALL: count * length, SAMPLES: count}, start=start)
            else:  # A server has hundreds of such stacks, so with times they would be most of the file.
                self.pprof.add(stacks[number].stack, {PARKED: count * length})

    def add_blocks(self, path: Path) -> None:
        for sample in samples_in(path):
            judged = self._judge.of_wait(_spelled_as_in_samples(sample.stack))
            if judged.state != GoroutineState.IDLE:
                self.pprof.add(judged.stack, {DELAY: sample.weights[DELAY.name]})

    def add_held_locks(self, path: Path) -> None:
        for sample in samples_in(path):
            if own := self._judge.own_part(_spelled_as_in_samples(sample.stack)):
                self.pprof.add(own, {MUTEX_DELAY: sample.weights[DELAY.name]})


def wall_profile(job: Job, parts: list[Path], judge: WaitJudge) -> Path:
    writer = _WallWriter(judge)
    for part in parts:
        writer.add_samples(part)
        if part.with_suffix(".saved").exists():
            writer.add_blocks(part.with_suffix(".block"))
            writer.add_held_locks(part.with_suffix(".mutex"))
    job.notes.append(_NOTE)
    if job.times and job.times.cpu_seconds and writer.processors:
        busy_processors = job.times.cpu_seconds / job.times.elapsed_seconds
        if min(writer.processors) - busy_processors < _LEAST_SPARE_PROCESSORS:
            job.notes.append(_NOTE_ON_BUSY_PROCESSORS)
    if not all(part.with_suffix(".saved").exists() for part in parts):
        job.notes.append(f"A process crashed, so its waits are missing from {DELAY.name} and {MUTEX_DELAY.name}.")
    return writer.pprof.write(job.stage / "profile.pprof")


def _whole_lines(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", errors="replace", newline="\n") as file:
        for line in file:
            if line.endswith("\n"):
                yield line.removesuffix("\n").split("\t")


def _parse_stack(fields: list[str]) -> Stack:
    places = zip(fields[0::3], fields[1::3], fields[2::3], strict=True)
    frames = [SourceFrame(name, file, int(line)) for name, file, line in places if name != _ROOT_OF_EVERY_STACK]
    return tuple(reversed(frames))


def _spelled_as_in_samples(stack: Stack) -> Stack:
    """Samples have neither a function's first line nor its type arguments. With them, it would be another function."""
    return tuple(SourceFrame(_TYPE_ARGUMENTS.sub("[...]", frame.name), frame.file, frame.line) for frame in stack)
