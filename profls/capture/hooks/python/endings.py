"""Gets a profiler's work saved however its process ends: by `os._exit`, or terminated as a pool's workers are."""

import _thread
import atexit
import os
import signal
import sys
from collections.abc import Callable

from .notes import leave_mark

SUBJECTS = ("asked", "saved")
EVENT_ALL_ACCESS = 0x1F0003
MILLISECONDS_TO_SAVE = 5000

real_exit = os._exit
real_kill = os.kill


class Endings:
    """Calls `write` once for each call of `start`. A forked process starts afresh."""

    def __init__(self, stage: str, start: "Callable[[], None]", write: "Callable[[], None]") -> None:
        self._stage = stage
        self._start = start
        self._write = write
        self.is_recording = False
        self._saving = _thread.RLock()
        # The signals that each forking thread had blocked before its fork.
        self._masks = {}  # type: dict[int, set[int | signal.Signals]]

    def install(self, is_housekeeper: bool) -> None:
        atexit.register(self.save)
        # The workers of multiprocessing end through `os._exit`, which skips `atexit`.
        os._exit = self.save_and_exit  # type: ignore[assignment]
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, self.save_and_die)
        if sys.platform == "win32":
            save_before_being_terminated(self.save)
        else:
            os.kill = self.kill_and_tell
            signal.signal(signal.SIGURG, lambda *_: None)
            os.register_at_fork(after_in_child=self.start)
            os.register_at_fork(
                before=self.before_fork, after_in_parent=self.after_fork, after_in_child=self.after_fork
            )
        if not is_housekeeper:
            self.start()

    def start(self) -> None:
        self._saving = _thread.RLock()  # After a fork, the thread that held the old lock is gone.
        self.is_recording = True
        self._start()

    def save(self, is_leaving: bool = True) -> None:
        """If another thread is saving, it returns when that has finished."""
        with self._saving:
            if not self.is_recording:
                return
            if is_leaving and sys.platform != "win32":
                # A pool terminates its workers even while they are leaving.
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGINT])
            self.is_recording = False
            self._write()

    def save_and_exit(self, status: int) -> None:
        self.save()
        real_exit(status)

    def save_and_die(self, number: int, _: object) -> None:
        has_masks = sys.platform != "win32"
        if has_masks and not self.is_recording and number in signal.pthread_sigmask(signal.SIG_BLOCK, []):
            return  # The signal arrived just as `save` began, and the process is about to end anyway.
        self.save()
        signal.signal(number, signal.SIG_DFL)
        if has_masks:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
        real_kill(os.getpid(), number)

    def kill_and_tell(self, pid: int, number: int) -> None:
        """Replaces `os.kill`, and asks the recorder to wake a process that is sent SIGTERM.

        The waking is not done here, because from Python 3.12 cProfile would mix a thread's calls with the program's.
        """
        real_kill(pid, number)
        if number == signal.SIGTERM and pid > 0:
            leave_mark(self._stage, f"{pid}.terminated")

    def before_fork(self) -> None:
        """Holds SIGTERM back during a fork.

        Python forgets a signal that reaches a new process early, and a pool would wait for that worker for ever.
        """
        assert sys.platform != "win32"
        self._masks[_thread.get_ident()] = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])

    def after_fork(self) -> None:
        assert sys.platform != "win32"
        signal.pthread_sigmask(signal.SIG_SETMASK, self._masks.pop(_thread.get_ident(), ()))


def save_before_being_terminated(save: "Callable[[], None]") -> None:
    """Windows ends a process without warning, as a pool does with its workers. So its parent asks it to save first."""
    if sys.platform != "win32":
        return
    import _winapi
    import ctypes

    kernel = ctypes.WinDLL("kernel32")
    real_terminate = _winapi.TerminateProcess

    def event_name(subject: str, pid: int) -> str:
        return f"profls-{subject}-{pid}"

    def save_when_asked(asked: int, saved: int) -> None:
        _winapi.WaitForSingleObject(asked, _winapi.INFINITE)
        save()
        kernel.SetEvent(saved)

    def ask_and_terminate(process: int, status: int) -> None:
        pid = kernel.GetProcessId(process)
        # There are no events for a process that is not being profiled.
        asked, saved = (kernel.OpenEventW(EVENT_ALL_ACCESS, False, event_name(subject, pid)) for subject in SUBJECTS)
        if asked and saved:
            kernel.SetEvent(asked)
            _winapi.WaitForMultipleObjects([saved, process], False, MILLISECONDS_TO_SAVE)
            _winapi.CloseHandle(asked)
            _winapi.CloseHandle(saved)
        real_terminate(process, status)

    own_events = [kernel.CreateEventW(None, True, False, event_name(subject, os.getpid())) for subject in SUBJECTS]
    _thread.start_new_thread(save_when_asked, tuple(own_events))
    _winapi.TerminateProcess = ask_and_terminate
