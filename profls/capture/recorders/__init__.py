"""The registry of profilers that `record` can drive.

To add one, write a module here that defines `RECORDER`, and add its name to `NAMES`. The module is named after the
recorder, with `_` for `-`. Every start of profls reads `NAMES`, so this file imports none of the modules.
"""

NAMES = (
    "tachyon",
    "py-spy",
    "cprofile",
    "inside",
    "memray",
    "tracemalloc",
    "node",
    "go",
    "java",
    "perf",
)
"""Where several recorders suit a command, they are tried in this order."""

DEFAULT = "perf"
"""Records a command that no recorder declares as its own."""
