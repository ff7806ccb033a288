"""The program that opens a Node process's inspector, takes its profiles, and closes the inspector again.

Its arguments are PID MODE SECONDS STAGE PARENT. Whatever it prints is shown to the user.
"""

import json
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from profls.capture.recorders.node import inspector_port
from profls.capture.recorders.node.attaching import RESULT_FILE, STARTED_FILE, STOP_FILE
from profls.capture.recorders.node.inspector import Command, Inspector, connect_to_inspector
from profls.capture.recorders.node.threads import HEAP_SAMPLING, MAIN_THREAD
from profls.errors import ProflsError
from profls.system import processes
from profls.system.running import running_process

_START_TIME = [Command("Profiler.enable"), Command("Profiler.start")]
_STOP_TIME = Command("Profiler.stop")
_START_MEMORY = [Command("HeapProfiler.startSampling", HEAP_SAMPLING)]
_STOP_MEMORY = Command("HeapProfiler.stopSampling")
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_FOR_A_WORKER = 5


def main(pid: str, mode: str, seconds: str, stage_name: str, parent_pid: str) -> None:
    for number in processes.STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # They are meant for profls, which then writes the stop file.
    stage = Path(stage_name)
    process = running_process(int(pid))
    parent = running_process(int(parent_pid))

    def is_unwanted() -> bool:
        return (stage / STOP_FILE).exists() or not stage.exists() or not parent.is_alive()

    found = inspector_port.find_open(process)
    address = found or inspector_port.open_by_signal(process)
    with connect_to_inspector(address) as inspector:
        try:
            if not is_unwanted():
                profiles = _profile(inspector, mode, float(seconds), stage, is_unwanted)
                (stage / RESULT_FILE).write_text(json.dumps(profiles))
        finally:
            if not found:
                inspector.close_port()


def _profile(
    inspector: Inspector, mode: str, seconds: float, stage: Path, is_unwanted: Callable[[], bool]
) -> dict[int, Any]:
    """By thread. A worker that has ended has None."""
    start = _START_MEMORY if mode == "memory" else _START_TIME
    stop = _STOP_MEMORY if mode == "memory" else _STOP_TIME
    inspector.call(Command("NodeRuntime.notifyWhenWaitingForDisconnect", {"enabled": True}))
    inspector.send_to_every_worker(start)
    for command in start:
        inspector.call(command)
    (stage / STARTED_FILE).touch()
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not inspector.is_exiting and not is_unwanted():
        inspector.listen(_SECONDS_BETWEEN_LOOKS)

    profiles = {MAIN_THREAD: inspector.call(stop)["profile"]}
    for thread, result in inspector.call_workers(stop, _SECONDS_FOR_A_WORKER).items():
        profiles[thread] = result.get("profile")
    return profiles


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except ProflsError as error:
        sys.exit(str(error))
