"""`time_attachment.py SECONDS PIPE PID...` is the command that perf runs while it samples those running processes.

perf stops when this ends, and signals nothing but this. It ends after SECONDS, on a signal, or when profls closes the
descriptor PIPE by dying. It leaves its figures as time_program.py does.
"""

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

STAGE = os.environ["PROFLS_STAGE"]
SECONDS_BETWEEN_READINGS = 0.05
CPU_TIME_FIELDS = slice(11, 13)
"""In /proc/PID/stat, after the name: the user and system time of the process."""


def cpu_seconds_of(pids: "list[str]") -> "dict[str, float]":
    """Those that have ended are left out."""
    assert sys.platform == "linux"
    seconds = {}
    for pid in pids:
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
            seconds[pid] = sum(map(int, fields[CPU_TIME_FIELDS])) / os.sysconf("SC_CLK_TCK")
    return seconds


def main() -> None:
    seconds, pipe, *pids = sys.argv[1:]
    result_path = os.path.join(STAGE, f"{os.getppid()}.timed")
    signals = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    start = time.perf_counter()
    first = cpu_seconds_of(pids)
    last = dict(first)
    while not signals and (remaining := start + float(seconds) - time.perf_counter()) > 0:
        closed, _, _ = select.select([int(pipe)], [], [], min(remaining, SECONDS_BETWEEN_READINGS))
        if closed:
            break
        last.update(cpu_seconds_of(list(first)))
    cpu = sum(last.values()) - sum(first.values())
    with suppress(OSError), open(result_path, "w") as file:
        json.dump({"elapsed_seconds": time.perf_counter() - start, "cpu_seconds": cpu, "timer": os.getpid()}, file)


main()
