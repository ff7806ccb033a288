"""Stands between py-spy and the program: `launch.py STDOUT STDERR PROCESS_GROUP COMMAND...`.

py-spy must be an ancestor of what it samples, but it hides its child's exit status and writes on its output.
This runs in the user's Python, which may be an old one.
"""

import functools
import os
import signal
import subprocess
import sys
import time

STAGE = os.environ["PROFLS_STAGE"]
SECONDS_BETWEEN_LOOKS = 0.01
MAX_LOOKS = 3000
CANNOT_EXECUTE_STATUS = 126


def note(name: str, number: int) -> None:
    """Leaves a number for the recorder, in a file that appears whole."""
    path = os.path.join(STAGE, name)
    with open(path + ".partial", "w") as file:
        file.write(str(number))
    os.replace(path + ".partial", path)


def wait_for_sampler(sampler: int) -> None:
    """Exits unless py-spy starts to sample. The program must not run then, because cProfile is about to run it."""
    for _ in range(MAX_LOOKS):
        sampler_has_ended = os.getppid() != sampler
        if sampler_has_ended or os.path.exists(os.path.join(STAGE, "stop")):
            break
        with open(os.path.join(STAGE, "py-spy.log"), "rb") as log:
            if b"Sampling process" in log.read():
                return
        time.sleep(SECONDS_BETWEEN_LOOKS)
    sys.exit(1)


def main() -> None:
    sampler = os.getppid()
    stdout = int(sys.argv[1])
    stderr = int(sys.argv[2])
    group = int(sys.argv[3])
    command = sys.argv[4:]
    if sys.platform == "win32":
        import msvcrt

        stdout = msvcrt.open_osfhandle(stdout, 0)
        stderr = msvcrt.open_osfhandle(stderr, 0)
        signal.signal(signal.SIGINT, lambda *_: None)
        join_group = None
    else:
        join_group = functools.partial(os.setpgid, 0, group)
    os.set_inheritable(stdout, False)
    os.set_inheritable(stderr, False)
    wait_for_sampler(sampler)
    note("launcher", os.getpid())
    try:
        program = subprocess.Popen(command, stdout=stdout, stderr=stderr, close_fds=False, preexec_fn=join_group)
    except OSError as error:
        os.write(stderr, os.fsencode(f"profls: {command[0]} could not be run: {error.strerror}\n"))
        note("status", CANNOT_EXECUTE_STATUS)
    else:
        note("program", program.pid)
        note("status", program.wait())
    # Left alone, py-spy would wait for any daemon that the program has left behind.
    if sys.platform != "win32" and os.getppid() == sampler:
        os.kill(sampler, signal.SIGINT)


main()
