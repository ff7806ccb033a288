"""Turns tracks into the profile of a job's mode."""

from collections.abc import Sequence
from pathlib import Path

from profls.capture.job import Job
from profls.capture.python import garbage
from profls.capture.python.own_frames import cleaned_tracks
from profls.capture.python.track_writer import TrackWriter
from profls.capture.python.tracks import SampledTrack
from profls.capture.python.waits import wall_profile
from profls.model import CPU, SAMPLES

NO_AWAITS = "A suspended asyncio task cannot be seen in a process that is already running, so `await` gets no time."


def profile_of(job: Job, tracks: Sequence[SampledTrack], launcher_pid: int | None = None) -> Path:
    tracks = cleaned_tracks(job, tracks, launcher_pid)
    garbage.add_to_tracks(tracks, garbage.take_collections(job))
    if job.mode == "wall":
        return wall_profile(job, tracks)
    writer = TrackWriter([CPU, SAMPLES], tracks)
    for track in tracks:
        for stay in track.stays:
            writer.add(track, stay, stay.stack, CPU)
    job.sampled_cpu_seconds = sum(stay.seconds for track in tracks for stay in track.stays)
    return writer.write(job.stage / "profile.pprof")
