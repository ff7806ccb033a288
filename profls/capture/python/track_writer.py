"""Writes the stays of tracks as pprof, each sample with its time if the sampler says when it took them."""

from collections.abc import Sequence
from pathlib import Path

from profls.capture.pprof_writer import PprofWriter, RecordedThread, Stack
from profls.capture.python.tracks import SampledTrack, Stay
from profls.formats.common.timing import SECOND
from profls.model import SAMPLES, Metric


class TrackWriter:
    def __init__(self, metrics: Sequence[Metric], tracks: Sequence[SampledTrack]) -> None:
        self._pprof = PprofWriter(metrics)
        # py-spy's threads have no times. A timeline of the tasks alone would make those threads look idle.
        self._has_times = all(track.epoch is not None for track in tracks)

    def add(self, track: SampledTrack, stay: Stay, stack: Stack, metric: Metric, is_counted: bool = True) -> None:
        """The stay's time becomes `metric`. With `is_counted`, its samples are added too."""
        owner = track.owner
        if track.epoch is None or not self._has_times:
            weights = {metric: stay.seconds * SECOND, SAMPLES: stay.samples if is_counted else 0}
            self._pprof.add(stack, weights, RecordedThread(owner.thread_name))
            return
        thread = RecordedThread(owner.thread_name, str(owner.process))
        epoch = round(track.epoch * SECOND)
        for tick in stay.ticks:
            weights = {metric: tick.seconds * SECOND, SAMPLES: int(is_counted)}
            self._pprof.add(stack, weights, thread, epoch + round(tick.start * SECOND))

    def write(self, path: Path) -> Path:
        return self._pprof.write(path)
