import os
import sys

_INTERRUPTED = 130


def run() -> None:
    try:
        _run()
    except KeyboardInterrupt:  # it came during the imports
        os._exit(_INTERRUPTED)


def _run() -> None:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # Python could not even spell the name of a file such as `é.py`, and only a new start changes that.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    from profls.system import console, memory

    if sys.argv[1:2] not in (["serve"], ["mcp"], ["record"], ["compare"], ["pull"]):
        memory.tune_for_one_query()
    from profls.cli import main

    console.exit_at_once(main())


if __name__ == "__main__":
    run()
