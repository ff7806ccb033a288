"""Java, by the JVM's Flight Recorder (JFR)."""

from profls.capture.commands import Invocation
from profls.capture.modes import MODES
from profls.capture.recorder import Recorder
from profls.capture.recorders.java.attaching import attach
from profls.capture.recorders.java.launching import BUILD_TOOLS, LAUNCHERS, launch


def _suits(invocation: Invocation) -> bool:
    """Build tools are claimed in order to be refused, because perf would show nothing of their Java code."""
    return invocation.name in LAUNCHERS or invocation.name in BUILD_TOOLS


# JFR reports a wait only if it both starts and ends during the recording, so wall mode cannot attach.
RECORDER = Recorder(
    name="java",
    language="Java",
    suits=_suits,
    launch=dict.fromkeys(MODES, launch),
    attach={"cpu": attach, "memory": attach},
    runtime_library="libjvm",
)
