"""For Windows: `press_ctrl_c.py COMMAND...` presses Ctrl-C in its console each time that the command prints `ready`."""

import ctypes
import signal
import subprocess
import sys

CTRL_C = 0
WHOLE_CONSOLE = 0

kernel = ctypes.windll.kernel32
kernel.SetConsoleCtrlHandler(None, False)  # Whoever started the tests may have switched Ctrl-C off.
signal.signal(signal.SIGINT, lambda *_: None)
pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
with subprocess.Popen(sys.argv[1:], **pipes) as process:
    for line in process.stdout:
        sys.stdout.buffer.write(line)
        if line.strip() == b"ready":
            kernel.GenerateConsoleCtrlEvent(CTRL_C, WHOLE_CONSOLE)
print(f"\n{process.returncode}")
