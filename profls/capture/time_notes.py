"""Says when a run's measured times show that its CPU profile could mislead."""

from profls.capture.job import Job

_LEAST_SECONDS_TO_MENTION = 0.2
_MOST_SAMPLED_PER_CPU_SECOND = 1.5


def note_times(job: Job, has_wall_mode: bool) -> None:
    times = job.times
    if job.mode != "cpu" or times is None or (times.cpu_seconds is None and not job.sampled_cpu_seconds):
        return
    waited = times.elapsed_seconds - max(times.cpu_seconds or 0, job.sampled_cpu_seconds)
    if waited > max(times.elapsed_seconds / 2, _LEAST_SECONDS_TO_MENTION):
        remedy = " To see where, record with --mode wall." if has_wall_mode else ""
        # A sampler of CPU time has counted the wait for a core already.
        unless = "" if job.sampled_cpu_seconds else ", unless the computer was busy"
        job.notes.insert(
            0, f"The program mostly waited{unless}: it used the CPU for less than half of the time.{remedy}"
        )
    if times.cpu_seconds is None:
        return
    if job.sampled_cpu_seconds > times.cpu_seconds * _MOST_SAMPLED_PER_CPU_SECOND + _LEAST_SECONDS_TO_MENTION:
        job.notes.append(
            "The total is well above the CPU time: either the computer was busy, and samples count the wait for a "
            "core, or the CPU time lacks processes that the program did not wait for. Go by the shares, or record "
            "again on a quiet computer."
        )
