"""The registry of servers that `pull` can ask.

To add one, write a module here whose `SERVER` is a subclass of `ProfileServer`, and add the module's name to `NAMES`.
Every start of profls reads `NAMES`, so this file imports none of the modules.
"""

NAMES = (
    "go",
    "pyroscope",
    "parca",
)
"""The values of `--server`."""
