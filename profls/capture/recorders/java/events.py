"""Which of JFR's events each mode asks for, and how they are read from a raw recording."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from profls.capture.modes import Mode
from profls.capture.processes import HOOKS
from profls.capture.recorders.java import jdk

EXECUTION = "jdk.ExecutionSample"
ALLOCATION = "jdk.ObjectAllocationSample"
COLLECTION = "jdk.GarbageCollection"
THREAD_START = "jdk.ThreadStart"
MAIN_THREAD = "main"
WAITS_FOR_WORK = ("jdk.ThreadPark", "jdk.JavaMonitorWait", "jdk.ThreadSleep")
"""The ways in which a thread may pass the time until it has work."""
WAITS = (
    *WAITS_FOR_WORK,
    "jdk.JavaMonitorEnter",
    "jdk.SocketRead",
    "jdk.SocketWrite",
    "jdk.FileRead",
    "jdk.FileWrite",
    "jdk.FileForce",
)
SAMPLE_PERIOD_MILLISECONDS = 10

_SAMPLING = {EXECUTION: {"period": f"{SAMPLE_PERIOD_MILLISECONDS}ms"}}
_SETTINGS: dict[Mode, dict[str, dict[str, str]]] = {
    "cpu": _SAMPLING,
    "wall": _SAMPLING | {name: {"stackTrace": "true", "threshold": "20us"} for name in WAITS},
    # What the throttle skips is charged to the thread's next sample, wherever that is. So the limit is generous.
    "memory": {ALLOCATION: {"stackTrace": "true", "throttle": "5000/s"}, THREAD_START: {}},
}


class JavaCall(NamedTuple):
    method: str
    owner: str
    """The class, as in `shop/Cart$Item`."""
    line: int


class ListedStack(msgspec.Struct, array_like=True, tag="stack", frozen=True):
    is_truncated: bool = False
    calls: tuple[JavaCall, ...] = ()
    """The innermost first."""


class ListedEvent(msgspec.Struct, array_like=True, tag="event", frozen=True, gc=False):
    name: str
    start: int
    """In nanoseconds since 1970."""
    amount: int
    """The bytes that an allocation stands for, the nanoseconds that a collection paused, or those of a wait."""
    thread_id: int
    thread: str
    stack: int
    """An index into `FlightRecording.stacks`."""


@dataclass(frozen=True, kw_only=True)
class FlightRecording:
    events: list[ListedEvent]
    """In order of their start."""
    stacks: list[ListedStack]
    """The first is empty, for the events that have none."""


def settings_of(mode: Mode) -> list[str]:
    """Options for `-XX:StartFlightRecording` and `JFR.start`. JFR's own settings would record the environment too."""
    options = ["settings=none"]
    for event, settings in _SETTINGS[mode].items():
        options.append(f"+{event}#enabled=true")
        options += [f"+{event}#{name}={value}" for name, value in settings.items()]
    return [*options, f"+{COLLECTION}#enabled=true"]


def read_recording(java: str, file: Path) -> FlightRecording:
    listed = jdk.run_tool([java, "-Xlog:disable", str(HOOKS / "ListEvents.java"), str(file)])
    lines: list[ListedEvent | ListedStack] = msgspec.json.Decoder(ListedEvent | ListedStack).decode_lines(listed)
    events = [line for line in lines if isinstance(line, ListedEvent)]
    stacks = [line for line in lines if isinstance(line, ListedStack)]
    return FlightRecording(events=sorted(events, key=lambda event: event.start), stacks=[ListedStack(), *stacks])
