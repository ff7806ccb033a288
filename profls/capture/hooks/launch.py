"""Stands between a sampler and the program: `launch.py STDOUT STDERR PROCESS_GROUP USER COMMAND...`.

The sampler must be an ancestor of what it samples, but it hides its child's exit status and writes on its output.
Under sudo it starts as root, and USER is the id to go on with; otherwise that is -1.
This runs in the user's Python, which may be an old one.
"""

import functools
import json
import os
import signal
import subprocess
import sys
import time

STAGE = os.environ["PROFLS_STAGE"]
SECONDS_BETWEEN_LOOKS = 0.01
MAX_LOOKS = 3000
CANNOT_EXECUTE_STATUS = 126
ROOT = 0
NO_USER = -1


def note(name: str, value: object) -> None:
    """Leaves a value for the recorder, as JSON, in a file that appears whole."""
    path = os.path.join(STAGE, name)
    with open(path + ".partial", "w") as file:
        json.dump(value, file)
    os.replace(path + ".partial", path)


def wait_for_sampler(sampler: int) -> None:
    """Exits unless the sampler starts. The program must not run then, because another recorder is about to run it."""
    for _ in range(MAX_LOOKS):
        sampler_has_ended = os.getppid() != sampler
        if sampler_has_ended or os.path.exists(os.path.join(STAGE, "stop")):
            break
        with open(os.path.join(STAGE, "sampler.log"), "rb") as log:
            if b"Sampling process" in log.read():
                return
        time.sleep(SECONDS_BETWEEN_LOOKS)
    sys.exit(1)


def cpu_seconds_of_children() -> "float | None":
    if sys.platform == "win32":
        return None
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    sampler = os.getppid()
    stdout = int(sys.argv[1])
    stderr = int(sys.argv[2])
    group = int(sys.argv[3])
    user = int(sys.argv[4])
    command = sys.argv[5:]
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        stdout = msvcrt.open_osfhandle(stdout, 0)
        stderr = msvcrt.open_osfhandle(stderr, 0)
        signal.signal(signal.SIGINT, lambda *_: None)
        # Ctrl-C is switched off for the sampler, and the program would inherit that.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        join_group = None
    else:
        if user != NO_USER:
            # Root stays as the saved id, for signalling the sampler. The program does not inherit that.
            os.setreuid(user, ROOT)
            os.seteuid(user)
        join_group = functools.partial(os.setpgid, 0, group)
    os.set_inheritable(stdout, False)
    os.set_inheritable(stderr, False)
    wait_for_sampler(sampler)
    note("launcher", os.getpid())
    cpu_before = cpu_seconds_of_children()  # A wrapper that became this Python may have had children.
    start = time.perf_counter()
    try:
        program = subprocess.Popen(command, stdout=stdout, stderr=stderr, close_fds=False, preexec_fn=join_group)
    except OSError as error:
        os.write(stderr, os.fsencode(f"profls: {command[0]} could not be run: {error.strerror}\n"))
        note("status", CANNOT_EXECUTE_STATUS)
    else:
        note("program", program.pid)
        status = program.wait()
        elapsed = time.perf_counter() - start
        cpu_after = cpu_seconds_of_children()
        cpu = None if cpu_before is None or cpu_after is None else cpu_after - cpu_before
        note("times", {"elapsed_seconds": elapsed, "cpu_seconds": cpu})
        note("status", status)
    # Left alone, the sampler would wait for any daemon that the program has left behind.
    if sys.platform != "win32" and os.getppid() == sampler:
        if user != NO_USER:
            os.seteuid(ROOT)
        os.kill(sampler, signal.SIGINT)


main()
