import os
import sys
from contextlib import suppress

from profls.system import memory


def run() -> None:
    if sys.argv[1:2] not in (["serve"], ["record"], ["compare"], ["pull"]):
        memory.tune_for_one_query()
    from profls.cli import main

    status = main()
    with suppress(OSError, ValueError):
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
