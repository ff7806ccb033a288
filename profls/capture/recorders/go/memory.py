"""Makes one profile of the heap profiles that Go's binaries wrote."""

from pathlib import Path

from profls.capture.job import Job
from profls.capture.pprof_writer import PprofWriter
from profls.capture.recorders.go.stacks import samples_in
from profls.formats.common.metrics import RETAINED_BYTES, named_metric
from profls.model import BYTES

_GO_NAMES = {
    BYTES: "alloc_space",
    RETAINED_BYTES: "inuse_space",
    named_metric("alloc_objects", "count"): "alloc_objects",
}
_NOTE = (
    "The bytes are Go's estimates from a sample of its heap allocations; "
    "retained_bytes is what was still reachable when the program ended."
)


def memory_profile(job: Job, parts: list[Path]) -> Path:
    writer = PprofWriter(list(_GO_NAMES))
    for part in parts:
        for sample in samples_in(part):
            writer.add(sample.stack, {metric: sample.weights[name] for metric, name in _GO_NAMES.items()})
    job.notes.append(_NOTE)
    return writer.write(job.stage / "profile.pprof")
