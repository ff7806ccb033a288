"""For `go test -exec`: runs a package's test binary with a profile file of its own."""

import os
import subprocess
import sys

stage = os.environ["PROFLS_STAGE"]
test_binary, *arguments = sys.argv[1:]
profile = os.path.join(stage, f"{os.urandom(8).hex()}.cpu")
command = [test_binary, f"-test.cpuprofile={profile}", *arguments]
os.environ["PROFLS_STOP_FILE"] = os.path.join(stage, "stop")
if sys.platform == "win32":
    import signal

    # Windows cannot hand this process to the test, so it waits, and outlives a Ctrl-C.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))
os.execv(test_binary, command)
