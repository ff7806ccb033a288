"""For Go's -exec: `run_go_binary.py PROFILER BINARY ARGUMENTS...` runs a program or a package's tests, and measures it.

PROFILER is `testing` for the test harness's CPU profile, or else the mode in which profile.go is to work.
The files of one binary share a random name. NAME.started is empty, NAME.run says how long the binary ran, and NAME.out
is a copy of the output if benchmarks were asked for. The profiles lie beside them.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

STAGE = os.environ["PROFLS_STAGE"]
STDOUT = 1
BYTES_BETWEEN_MEMORY_SAMPLES = 4096
"""Go's own 512 KiB would leave a short program with a handful of samples."""
HOOK_MARK = ".profls"
"""`go run FILES` names the binary after its first file, which is the hook, with this mark in its name."""
CHUNK_BYTES = 1 << 16
SECONDS_FOR_LATE_OUTPUT = 1
SECONDS_BETWEEN_WRITES = 0.01
SECONDS_BETWEEN_READINGS = 0.02
CPU_TIME_FIELDS = slice(11, 15)
"""In /proc/PID/stat, after the name: the user and system time of the process, and those of its children."""
PASSED_ON = ("SIGTERM", "SIGHUP", "SIGQUIT")
"""Go sends SIGQUIT to a test that has run out of time. Ctrl-C reaches the whole process group by itself."""


class OutputCopier(threading.Thread):
    """Passes the binary's output on as it comes, and keeps a copy."""

    def __init__(self, pipe: int, copy_path: str) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._copy_path = copy_path
        self._is_waiting = False
        self.lines = 0

    def run(self) -> None:
        with open(self._copy_path, "wb", buffering=0) as copy:
            while chunk := self._read():
                self.lines += chunk.count(b"\n")
                with suppress(OSError):  # On a full disk, the user must still see the output.
                    copy.write(chunk)
                try:
                    write_whole(chunk)
                except OSError:
                    break  # Nobody reads any more, which the binary learns when its pipe is closed.
        os.close(self._pipe)

    def finish(self) -> None:
        """Waits for the rest of the output, but not for a daemon that a test has left holding the pipe."""
        self.join(SECONDS_FOR_LATE_OUTPUT)
        while self.is_alive() and not self._is_waiting:
            self.join(SECONDS_FOR_LATE_OUTPUT)

    def _read(self) -> bytes:
        self._is_waiting = True
        chunk = os.read(self._pipe, CHUNK_BYTES)
        self._is_waiting = False
        return chunk


def take_readings(pid: int, copier: OutputCopier, readings: "list[dict[str, float]]") -> None:
    """Notes the binary's CPU time until it ends, so that a benchmark's own can be told from that of the tests."""
    with suppress(OSError):  # It has ended, or this is not Linux.
        while True:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
            cpu_seconds = sum(map(int, fields[CPU_TIME_FIELDS])) / os.sysconf("SC_CLK_TCK")
            readings.append({"seconds": time.perf_counter(), "cpu_seconds": cpu_seconds, "lines": copier.lines})
            time.sleep(SECONDS_BETWEEN_READINGS)


def write_whole(chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(STDOUT, chunk) :]
        except BlockingIOError:  # Whoever shares the stream has made it non-blocking.
            time.sleep(SECONDS_BETWEEN_WRITES)


def flag_value(arguments: "list[str]", name: str) -> str:
    """Go hands each of its flags to the binary as one word. The last one counts."""
    values = [word.partition("=")[2] for word in arguments if word.startswith(f"-test.{name}=")]
    return values[-1] if values else ""


def cpu_seconds_of_children() -> "float | None":
    if sys.platform == "win32":
        return None
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def pass_signals_on(binary: "subprocess.Popen[bytes]") -> None:
    if sys.platform != "win32":
        for name in PASSED_ON:
            signal.signal(getattr(signal, name), lambda number, _: binary.send_signal(number))


def end_like(return_code: int) -> None:
    """Dies of the signal that ended the binary, so that Go reports it."""
    if return_code < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-return_code, signal.SIG_DFL)
        os.kill(os.getpid(), -return_code)
    sys.exit(return_code)


def switch_profiler_on(profiler: str, name: str) -> "list[str]":
    """Returns the flags that the binary needs for that."""
    if profiler == "testing":
        os.environ["PROFLS_STOP_FILE"] = os.path.join(STAGE, "stop")
        return [f"-test.cpuprofile={name}.cpu"]
    os.environ.update(PROFLS_GO_MODE=profiler, PROFLS_GO_FILES=name)
    if profiler == "memory":
        # Unlike the hook, this takes effect before any package is initialised. The user's own setting wins.
        settings = [f"memprofilerate={BYTES_BETWEEN_MEMORY_SAMPLES}", os.environ.get("GODEBUG")]
        os.environ["GODEBUG"] = ",".join(filter(None, settings))
    return []


def without_hook_mark(path: str) -> str:
    folder, file = os.path.split(path)
    return os.path.join(folder, file.replace(HOOK_MARK, ""))


def main() -> None:
    profiler, path, *arguments = sys.argv[1:]
    name = os.path.join(STAGE, os.urandom(8).hex())
    open(f"{name}.started", "w").close()
    command = [without_hook_mark(path), *switch_profiler_on(profiler, name), *arguments]
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)

    copier = None
    output = None
    if flag_value(arguments, "bench"):
        reading_end, output = os.pipe()
        copier = OutputCopier(reading_end, f"{name}.out")
        copier.start()

    start = time.perf_counter()
    # Go gives a test binary one stream for both outputs, so one pipe keeps their order.
    binary = subprocess.Popen(command, executable=path, stdout=output, stderr=output, close_fds=False)
    pass_signals_on(binary)
    if output is not None:
        os.close(output)
    readings: list[dict[str, float]] = []
    if copier:
        threading.Thread(target=take_readings, args=(binary.pid, copier, readings), daemon=True).start()
    return_code = binary.wait()
    run = {
        "elapsed_seconds": time.perf_counter() - start,
        "cpu_seconds": cpu_seconds_of_children(),
        "folder": os.getcwd(),
        "processors": flag_value(arguments, "cpu") or os.environ.get("GOMAXPROCS", ""),
        "readings": list(readings),
    }
    if copier:
        copier.finish()
    with suppress(OSError):  # A file that is missing loses only the facts.
        with open(f"{name}.partial", "w") as file:
            json.dump(run, file)
        os.replace(f"{name}.partial", f"{name}.run")
    end_like(return_code)


main()
