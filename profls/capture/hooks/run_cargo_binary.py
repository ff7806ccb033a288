"""Cargo's runner: `run_cargo_binary.py BINARY ARGUMENTS...` becomes perf, which records the binary in PID.data.

The file perf.json has the words of perf's command that go before and after the name of that file.
"""

import json
import os
import signal
import sys

STAGE = os.environ["PROFLS_STAGE"]


def main() -> None:
    assert sys.platform == "linux"
    command = sys.argv[1:]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    # rustdoc deletes a doctest's binary before perf could look up its lines.
    is_doctest = os.path.basename(command[0]) == "rust_out"
    if not is_doctest:
        with open(os.path.join(STAGE, "perf.json")) as file:
            words = json.load(file)
        output = os.path.join(STAGE, f"{os.getpid()}.data")
        open(output, "w").close()
        command = [*words["before"], output, *words["after"], *command]
    os.execv(command[0], command)


main()
