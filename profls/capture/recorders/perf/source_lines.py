"""Converts perf's raw recordings to one gzipped text, which loads quickly and stays true after a rebuild."""

import gzip
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from profls.capture.job import Job
from profls.capture.recorders.perf.go_lines import lines_with_go_lines
from profls.errors import ProflsError
from profls.system import programs

_SOURCE_LINE_FLAGS = ("--ns", "--fields", "+pid,+srcline", "--full-source-path")
_SECONDS_TO_CONVERT = 600
_HEADER = re.compile(r"(?P<name>\S.*?) +(?P<pid>\d+)/\d+ +\d+\.\d+:")
_NAME_OF_TIMER = "profls-timer"


def with_source_lines(job: Job, recordings: list[Path], timers: Collection[int]) -> Path:
    """`timers` are the pids of hooks/time_program.py, whose samples are left out."""
    job.tell("looking up source lines")
    try:
        texts = [_run_perf_script(job, raw) for raw in recordings]
    except ProflsError as error:
        job.tell(f"keeping the raw recording, which can be read only while the program is unchanged: {error}")
        if len(recordings) > 1:
            job.notes.append(f"This is only the busiest of the {len(recordings)} binaries that ran.")
            job.ended_early = True
        return max(recordings, key=lambda raw: raw.stat().st_size)
    packed = job.stage / "profile.perf.gz"
    length = 0
    with gzip.open(packed, "wt", compresslevel=1, encoding="utf-8", errors="surrogateescape", newline="\n") as copy:
        for text in texts:
            length += sum(map(copy.write, _without_timers(lines_with_go_lines(text), timers)))
    if length == 0:
        raise ProflsError("perf took no samples: the program ended too soon, or only waited")
    return packed


def _run_perf_script(job: Job, raw: Path) -> Path:
    earlier_interruptions = job.interruptions
    text = raw.with_suffix(".txt")
    with text.open("wb") as file:
        script = ["perf", "script", f"--input={raw}", *_SOURCE_LINE_FLAGS]
        programs.run(script, _SECONDS_TO_CONVERT, stdout=file, environment={"PERF_CONFIG": os.devnull})
    # On an interruption perf stops halfway, and reports success.
    if job.interruptions > earlier_interruptions:
        raise ProflsError("the look-up was interrupted")
    return text


def _without_timers(lines: Iterable[str], timers: Collection[int]) -> Iterator[str]:
    is_kept = True
    for line in lines:
        if header := _HEADER.match(line):
            is_kept = header["name"] != _NAME_OF_TIMER and int(header["pid"]) not in timers
        if is_kept:
            yield line
