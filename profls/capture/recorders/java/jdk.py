"""Checks a JDK, and runs its tools."""

import re
from collections.abc import Sequence

from profls.capture.processes import output_of
from profls.capture.recorder import RecorderUnavailable
from profls.errors import ProflsError

OLDEST_VERSION = 17
HOW_TO_INSTALL = "install one, as with `sudo apt install default-jdk-headless` or `brew install openjdk`"
_MODULE = re.compile(r"^([\w.]+)@(\d+)", re.MULTILINE)
_OPTION_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS")


def check(java: str) -> None:
    """The compiler is needed to run hooks/ListEvents.java."""
    try:
        versions = dict(_MODULE.findall(run_tool([java, "--list-modules"]).decode(errors="replace")))
    except ProflsError:
        versions = {}  # Java 8 has no modules.
    if int(versions.get("jdk.jfr", 0)) < OLDEST_VERSION or "jdk.compiler" not in versions:
        raise RecorderUnavailable(
            f"recording Java takes a whole JDK of version {OLDEST_VERSION} or later with Flight Recorder, "
            f"and {java} is not part of one; {HOW_TO_INSTALL}"
        )


def run_tool(command: Sequence[str]) -> bytes:
    """Without the options that the user has set for the program, such as an agent or a debugger's port."""
    return output_of(command, **dict.fromkeys(_OPTION_VARIABLES, ""))
