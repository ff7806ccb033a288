"""Runs `profls record` and `profls pull` as a user would, and reads what they leave."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from profls.facts.stored import SUFFIX
from tests.support.platforms import IS_WINDOWS, needs_signals

PROFLS = [sys.executable, "-m", "profls"]

WORK = """
import time

def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(2000))

def in_worker(seconds):
    spin(seconds)
"""
POOL = """
import multiprocessing, sys, work

def before_pool():
    work.spin(0.1)

if __name__ == "__main__":
    before_pool()
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        pool.map(work.in_worker, [0.6, 0.6])
"""
ENDLESS = """
import sys, work

def clean_up():
    work.spin(0.3)
    print("cleaned up")

try:
    work.spin(0.5)
    print("ready", flush=True)
    work.spin(60)
except KeyboardInterrupt:
    clean_up()
    sys.exit(7)
"""


def profls(folder, *arguments, stdin="", **environment):
    return subprocess.run(
        [*PROFLS, *map(str, arguments)],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        env={**os.environ, **environment},
    )


def interrupted(folder, *arguments, by=signal.SIGINT):
    """Signals profls alone, with no terminal, once the program has printed `ready`."""
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROFLS, *arguments], cwd=folder, text=True, start_new_session=True, **pipes) as process:
        assert any("ready" in line for line in process.stdout), process.stderr.read()
        process.send_signal(by)
        stdout, stderr = process.communicate(timeout=120)
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def at_terminal(folder, *arguments):
    """Types Ctrl-C at a terminal once the program has printed `ready`."""
    if IS_WINDOWS:
        return _at_windows_console(folder, arguments)
    import pty

    keyboard, terminal = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", login, *PROFLS, *arguments], cwd=folder, stdin=terminal) as process:
        os.close(terminal)
        screen, typed = b"", False
        try:
            while chunk := os.read(keyboard, 4096):
                screen += chunk
                if b"ready" in screen and not typed:
                    typed = os.write(keyboard, b"\x03")
        except OSError:
            pass  # how Linux says that the terminal was closed
    os.close(keyboard)
    return subprocess.CompletedProcess(arguments, process.returncode, screen.decode(), screen.decode())


def _at_windows_console(folder, arguments):
    pressing = [sys.executable, Path(__file__).with_name("press_ctrl_c.py"), *PROFLS, *arguments]
    # The flag gives it a console of its own, so that Ctrl-C does not reach the tests.
    flags = subprocess.CREATE_NO_WINDOW
    done = subprocess.run(pressing, cwd=folder, input=b"", capture_output=True, creationflags=flags, check=True)
    screen, _, status = done.stdout.decode().rstrip().rpartition("\n")
    return subprocess.CompletedProcess(arguments, int(status), screen, screen)


WAYS_TO_STOP = [
    at_terminal,
    pytest.param(interrupted, marks=needs_signals),
    pytest.param(lambda *arguments: interrupted(*arguments, by=signal.SIGTERM), marks=needs_signals),
]


def profiles(folder):
    return sorted(
        path for path in (folder / ".profiles").glob("*") if path.name != ".gitignore" and path.suffix != SUFFIX
    )


def rows(profile: Path, *query):
    done = profls(profile.parent, *(query or ["top"]), profile, "--json", *([] if query else ["--limit", "0"]))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["rows"]


def names(profile, *query):
    return [row["name"] for row in rows(profile, *query)]
