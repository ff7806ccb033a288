"""`time_program.py COMMAND...` stands between perf and a program, and measures the program without perf.

It leaves its figures in PID.timed, where PID is perf's, and ends as the program did.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

STAGE = os.environ["PROFLS_STAGE"]
PROCESS_NAME = "profls-timer"
"""The child bears this name too until it becomes the program, so the samples from before then can be left out."""
CANNOT_EXECUTE_STATUS = 126


def main() -> None:
    assert sys.platform == "linux"
    command = sys.argv[1:]
    result_path = os.path.join(STAGE, f"{os.getppid()}.timed")
    with suppress(OSError), open("/proc/self/comm", "w") as file:
        file.write(PROCESS_NAME)
    # Ctrl-C reaches the whole process group by itself.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)

    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    try:
        program = subprocess.Popen(command, close_fds=False)
    except OSError as error:
        print(f"profls: {command[0]} could not be run: {error.strerror}", file=sys.stderr)
        return_code = CANNOT_EXECUTE_STATUS
    else:
        signal.signal(signal.SIGTERM, lambda number, _: program.send_signal(number))
        return_code = program.wait()
    elapsed = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    with suppress(OSError), open(result_path, "w") as file:
        json.dump({"elapsed_seconds": elapsed, "cpu_seconds": cpu, "timer": os.getpid()}, file)

    if return_code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Only the program's core is of use.
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-return_code, signal.SIG_DFL)
        os.kill(os.getpid(), -return_code)
    sys.exit(return_code)


main()
