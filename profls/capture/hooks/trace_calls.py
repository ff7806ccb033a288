"""As `sitecustomize`, runs cProfile in every Python process of a recording. The user's Python may be an old one."""

import _thread
import atexit
import cProfile
import importlib
import os
import signal
import sys
from contextlib import suppress

STAGE = os.path.dirname(os.path.dirname(__file__))
# These helper processes of multiprocessing only wait, so they are not profiled.
HOUSEKEEPERS = ("multiprocessing.resource_tracker import main", "multiprocessing.forkserver import main")
SUBJECTS = ("asked", "saved")
EVENT_ALL_ACCESS = 0x1F0003
MILLISECONDS_TO_SAVE = 5000

profiler = None
saving = _thread.RLock()
real_exit = os._exit
real_kill = os.kill
real_enable = cProfile.Profile.enable
# The signals that each forking thread had blocked before its fork.
masks = {}  # type: dict[int, set[int | signal.Signals]]


def start() -> None:
    global profiler, saving
    saving = _thread.RLock()  # After a fork, the thread that held the old lock is gone.
    if profiler:
        profiler.disable()  # A fork starts afresh, or it would report its parent's work again.
    profiler = cProfile.Profile()
    real_enable(profiler)


def save(is_leaving: bool = True) -> None:
    """If another thread is saving, it returns when that has finished."""
    with saving:
        write_profile(is_leaving)


def write_profile(is_leaving: bool) -> None:
    global profiler
    if not profiler:
        return
    profiler.disable()
    if is_leaving and sys.platform != "win32":
        # A pool terminates its workers even while they are leaving.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGINT])
    finished = profiler
    profiler = None
    path = os.path.join(STAGE, os.urandom(8).hex())
    try:
        finished.dump_stats(path)
        os.replace(path, path + ".pstats")
    except OSError:
        pass  # This process has outlived the recording.


def leave_mark(name: str) -> None:
    """An empty file for the recorder."""
    with suppress(OSError):
        os.close(os.open(os.path.join(STAGE, name), os.O_CREAT | os.O_WRONLY))


def give_way_and_enable(self: cProfile.Profile, *arguments: bool, **options: bool) -> None:
    """Replaces `Profile.enable`. Two profilers cannot run at once, and from Python 3.12 the second raises an error."""
    if profiler:
        leave_mark("gave-way")
        save(is_leaving=False)
    real_enable(self, *arguments, **options)


def save_and_exit(status: int) -> None:
    save()
    real_exit(status)


def save_and_die(number: int, _: object) -> None:
    if not profiler and sys.platform != "win32" and number in signal.pthread_sigmask(signal.SIG_BLOCK, []):
        return  # The signal arrived just as `save` began, and the process is about to end anyway.
    save()
    signal.signal(number, signal.SIG_DFL)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    real_kill(os.getpid(), number)


def kill_and_tell(pid: int, number: int) -> None:
    """Replaces `os.kill`, and asks the recorder to wake a process that is sent SIGTERM.

    The waking is not done here, because from Python 3.12 a thread's calls would be mixed with the program's.
    """
    real_kill(pid, number)
    if number == signal.SIGTERM and pid > 0:
        leave_mark(f"{pid}.terminated")


def save_before_being_terminated() -> None:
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


def before_fork() -> None:
    """Holds SIGTERM back during a fork.

    Python forgets a signal that reaches a new process early, and a pool would wait for that worker for ever.
    """
    masks[_thread.get_ident()] = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, masks.pop(_thread.get_ident(), ()))


def is_housekeeper() -> bool:
    command = getattr(sys, "orig_argv", ())
    return any(name in word for name in HOUSEKEEPERS for word in command)


def run_hidden_sitecustomize() -> None:
    """Runs the user's own `sitecustomize`, which this file hides by coming first on the path."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


run_hidden_sitecustomize()
atexit.register(save)
# The workers of multiprocessing end through `os._exit`, which skips `atexit`.
os._exit = save_and_exit  # type: ignore[assignment]
cProfile.Profile.enable = give_way_and_enable  # type: ignore[method-assign, assignment]
if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
    signal.signal(signal.SIGTERM, save_and_die)
save_before_being_terminated()
if sys.platform != "win32":
    os.kill = kill_and_tell
    signal.signal(signal.SIGURG, lambda *_: None)
    os.register_at_fork(after_in_child=start)
    os.register_at_fork(before=before_fork, after_in_parent=after_fork, after_in_child=after_fork)
if not is_housekeeper():
    start()
