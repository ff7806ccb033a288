"""Records the Python process that profls itself runs in, as it does in a notebook's kernel."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from profls.capture.hooks.python import allocations
from profls.capture.hooks.python.garbage import GarbageLog
from profls.capture.hooks.python.live_blocks import LiveBlocks
from profls.capture.hooks.python.sampler import CpuSampler, InsideSampler
from profls.capture.job import Job
from profls.capture.processes import ProcessTimes
from profls.capture.python import sampled
from profls.capture.python.heaps import memory_profile
from profls.capture.python.tracks import tracks_in_logs
from profls.capture.recorders import memray, tracemalloc
from profls.errors import ProflsError
from profls.formats.common.metrics import ABOUT_MEMORY_METRICS
from profls.system.libraries import HAS_MEMRAY, command_to_install_beside_profls, is_installed

_WHOSE_CPU = "The CPU time of all threads is charged to the line that the cell is on."


@dataclass
class InProcessRecording:
    job: Job

    def profile(self) -> Path:
        """Writes it in the job's stage folder, once the recording has ended."""
        job = self.job
        if job.mode != "memory":
            return sampled.profile_of(job, tracks_in_logs(job.stage))
        for capture in job.stage.glob(f"{os.getpid()}-*.memray"):
            allocations.add_up(str(capture))
        profile = memory_profile(job)
        if profile is None:
            raise ProflsError("tracemalloc left no profile, because the code stopped it")
        return profile


@contextmanager
def recording_this_process(job: Job) -> Iterator[InProcessRecording]:
    """Records the block in `job.mode`, however it ends, and sets the job's profiler, times and notes."""
    with ExitStack() as running:
        if job.mode == "memory":
            _start_tracing_memory(job, running)
        else:
            _start_sampling(job, running)
        start = time.perf_counter()
        cpu_before = time.process_time()
        try:
            yield InProcessRecording(job)
        finally:
            job.times = ProcessTimes(
                elapsed_seconds=time.perf_counter() - start, cpu_seconds=time.process_time() - cpu_before
            )


def _start_sampling(job: Job, running: ExitStack) -> None:
    job.profiler = "inside"
    stage = str(job.stage)
    if job.mode == "cpu":
        job.notes.append(_WHOSE_CPU)
    sampler = CpuSampler(stage) if job.mode == "cpu" else InsideSampler(stage, threads=True, tasks=True)
    for recorder in (GarbageLog(stage), sampler):
        recorder.start()
        running.callback(recorder.stop)


def _start_tracing_memory(job: Job, running: ExitStack) -> None:
    if is_installed("memray"):
        job.profiler = memray.RECORDER.name
        job.notes.append(ABOUT_MEMORY_METRICS)
        running.callback(allocations.start_tracking(str(job.stage)))
        return
    if HAS_MEMRAY:
        job.tell(f"memray is not installed; run `{command_to_install_beside_profls('memray')}`")
    job.profiler = tracemalloc.RECORDER.name
    job.notes.append(tracemalloc.ABOUT_THE_METRICS)
    blocks = LiveBlocks(str(job.stage))
    blocks.start()
    running.callback(blocks.write)
