"""Turns the sums that the hooks of memray and tracemalloc have written, a file for each process, into a profile."""

import json
from pathlib import Path

import msgspec

from profls.capture.job import Job
from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.capture.python.own_frames import StackCleaner
from profls.formats.common.metrics import PEAK_BYTES, named_metric

_LEAST_PART_OF_PEAK = 0.8


class _StackSum(msgspec.Struct):
    stack: list[int]
    sizes: dict[str, int]


class _ProcessHeap(msgspec.Struct):
    """What hooks/python/heap_sums.py writes."""

    metrics: list[str]
    frames: list[tuple[str, str, int | None]]
    sums: list[_StackSum]
    true_peak: int


def memory_profile(job: Job) -> Path | None:
    """None if no process has left its sums."""
    heaps = [msgspec.convert(json.loads(path.read_bytes()), _ProcessHeap) for path in sorted(job.stage.glob("*.heap"))]
    if not heaps:
        return None
    metrics = {name: named_metric(name, "bytes") for name in heaps[0].metrics}
    writer = PprofWriter(list(metrics.values()))
    cleaner = StackCleaner(job, {file for heap in heaps for _name, file, _line in heap.frames})
    for heap in heaps:
        frames = [SourceFrame(name, file, line or 0) for name, file, line in heap.frames]
        for each in heap.sums:
            if stack := cleaner.clean(tuple([frames[index] for index in each.stack])):
                writer.add(stack, {metrics[name]: size for name, size in each.sizes.items()})

    if len(heaps) > 1:
        job.notes.append(
            f"{PEAK_BYTES.name} adds up the peaks of {len(heaps)} processes, which may not have coincided."
        )
    true_peak = sum(heap.true_peak for heap in heaps)
    seen_peak = sum(each.sizes[PEAK_BYTES.name] for heap in heaps for each in heap.sums)
    if 0 < seen_peak < true_peak * _LEAST_PART_OF_PEAK:
        job.notes.append(
            f"The highest peak was too brief for tracemalloc's snapshots: it was {true_peak / seen_peak:.1f} times "
            f"as high as the one that {PEAK_BYTES.name} shows."
        )
    return writer.write(job.stage / "profile.pprof")
