"""One recording in progress. It outlives a Ctrl-C, so that the profile can be kept."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from profls.capture import Tell
from profls.capture.modes import Mode
from profls.capture.processes import ProcessTimes
from profls.errors import ProflsError
from profls.facts.stored import Benchmark
from profls.system import processes, sudo
from profls.system.running import RunningProcess

_POLITE_INTERRUPTIONS = 2
"""This many interruptions are passed on as SIGINT. The next one kills."""
_SECONDS_BETWEEN_LOOKS = 0.05


class Job(ExitStack):
    """A recorder's folder, its voice, and the state of the process that it runs. Leaving it restores the signals.

    A job does not know what is being profiled. It signals only what the recorder starts with `run`, which may be the
    program, a profiler that starts the program, or a profiler alone.
    """

    def __init__(self, stage: Path, tell: Tell, mode: Mode, *, quiet: bool = False) -> None:
        super().__init__()
        self.stage = stage
        """The folder for unfinished work. Hooks find it in PROFLS_STAGE. An interruption puts a file `stop` in it."""
        self.tell = tell
        self.mode = mode
        self._quiet = quiet
        self.started = time.time()
        self.profiler = ""
        """The name of the recorder at work."""
        self.times: ProcessTimes | None = None
        """Those of the process that `run` started. A recorder that knows the program's own puts them here."""
        self.gc_seconds: float | None = None
        """How long the program collected garbage, if a recorder has measured that."""
        self.sampled_cpu_seconds = 0.0
        """A sampler also sees the processes that `times` leaves out, because nobody waited for them."""
        self.notes: list[str] = []
        """Whole sentences that qualify this recording's figures. They are kept, and shown beside the figures."""
        self.benchmarks: list[Benchmark] = []
        self.module_folders: dict[str, Path] = {}
        """For profiles whose paths start with a module's name, the folder of each module."""
        self.source_files: set[Path] = set()
        """The real paths of files that ran, for profiles that name no files, as Java's do not."""
        self.status = 0
        """The exit status to pass on, as a shell reports it."""
        self.interruptions = 0
        """The stop signals received so far, including those that came while the profile was being saved."""
        self.ended_early = False
        """A recorder sets this if the profile stops before the program did."""
        self.was_interrupted = False
        """Whether a stop signal came while the process ran."""
        # A terminal sends Ctrl-C to its whole foreground group, and only that group may read from it.
        # Without a terminal, the process gets a group of its own, so that we can reach all of its children.
        self.shares_group = processes.has_terminal()
        self._process: subprocess.Popen[bytes] | None = None

    def announce(self, command: Sequence[str], environment: Mapping[str, str] | None = None, under: str = "") -> None:
        """Shows the user a command in a form that a shell would accept."""
        if self._quiet:
            return
        settings = [f"{name}={shlex.quote(value)}" for name, value in (environment or {}).items()]
        words = " ".join([*settings, shlex.join(command)])
        self.tell(f"running, under {under}, {words}" if under else f"running {words}")

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        *,
        log: IO[bytes] | None = None,
        own_group: bool = False,
        privileged: bool = False,
    ) -> None:
        """Runs a process as a shell would, waits for it, and sets `status` and `times`.

        With `log`, its output goes there. With `own_group`, a Ctrl-C at the terminal does not reach it.
        `privileged` is for a profiler that needs root under `sudo`. It must start the program as the user.
        """
        self._process = None
        earlier_interruptions = self.interruptions
        self._catch_stop_signals()
        cpu_before = processes.cpu_seconds_of_children()
        start = time.perf_counter()
        try:
            self._process = processes.start(
                command,
                {**os.environ, "PROFLS_STAGE": str(self.stage), **(environment or {})},
                output=log,
                own_group=own_group or not self.shares_group,
                privileged=privileged,
            )
        except OSError as error:
            raise ProflsError(f"{command[0]} could not be run: {error.strerror}") from None
        was_missed_while_starting = self.interruptions > earlier_interruptions and not self.was_interrupted
        if was_missed_while_starting:
            self._on_stop_signal(signal.SIGINT, None)
        self.status = processes.wait_for(self._process)
        elapsed = time.perf_counter() - start
        cpu_after = processes.cpu_seconds_of_children()
        cpu = None if cpu_before is None or cpu_after is None else cpu_after - cpu_before
        self.times = ProcessTimes(elapsed_seconds=elapsed, cpu_seconds=cpu)

    def wait(self, seconds: float, has_ended: Callable[[], bool]) -> None:
        """For a profiler that works inside another process. It returns early on an interruption."""
        self._process = None
        self._catch_stop_signals()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.interruptions and not has_ended():
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    @contextmanager
    def timing(self, process: RunningProcess) -> Iterator[None]:
        """Sets `times` to those of a running process during the block, in which its profiler should be at work."""
        cpu_before = process.cpu_seconds()
        start = time.perf_counter()
        yield
        elapsed = time.perf_counter() - start
        cpu_after = process.cpu_seconds()
        cpu = None if cpu_before is None or cpu_after is None else max(cpu_after - cpu_before, 0)
        self.times = ProcessTimes(elapsed_seconds=elapsed, cpu_seconds=cpu)

    def _catch_stop_signals(self) -> None:
        for number in processes.STOP_SIGNALS:
            if signal.getsignal(number) == signal.SIG_IGN:
                continue  # What `nohup` has switched off stays off.
            previous_handler = signal.signal(number, self._on_stop_signal)
            self.callback(signal.signal, number, previous_handler)

    def _on_stop_signal(self, number: int, _frame: object) -> None:
        self.interruptions += 1
        if self._process is None:
            if self._is_out_of_patience():
                raise KeyboardInterrupt
            return  # Either `wait` will notice, or `run` is starting the process and will pass the interruption on.
        if self._process.returncode is not None:
            # The profile is being saved, which only the last interruption may cut short.
            if self._is_out_of_patience():
                raise KeyboardInterrupt
            return
        self.was_interrupted = True
        with suppress(OSError):
            (self.stage / "stop").touch()
            self._pass_on(self._process, number)

    def _is_out_of_patience(self) -> bool:
        return self.interruptions > _POLITE_INTERRUPTIONS

    def _pass_on(self, process: "subprocess.Popen[bytes]", received: int) -> None:
        # Under py-spy the program is not our child, and its launcher writes down which process it is.
        pid_file = self.stage / "program"
        if pid_file.exists():
            self._stop(int(pid_file.read_text()), received)
        else:
            with sudo.as_root():
                self._stop(process.pid, received)

    def _stop(self, pid: int, received: int) -> None:
        terminal_has_sent_it = self.shares_group and received == signal.SIGINT
        if self._is_out_of_patience():
            processes.kill(pid, whole_group=not self.shares_group)
        elif not terminal_has_sent_it:
            # Every profiler here saves its work on SIGINT, and not all do on the other signals.
            processes.interrupt(pid, whole_group=not self.shares_group)
