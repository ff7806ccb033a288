"""A second process that fills the cache on another core. Nothing waits for it, and nothing fails without it."""

import logging
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from profls.system import programs

_log = logging.getLogger(__name__)


@contextmanager
def helped_by(function: Callable[[], None], order: bytes) -> Iterator[None]:
    """Runs the function with `order` as its standard input, until the block ends."""
    with ExitStack() as cleanup:
        try:
            # Writing to a pipe would wait until the process has started.
            file = cleanup.enter_context(TemporaryFile())
            file.write(order)
            file.seek(0)
            command = programs.command_for(function)
            nowhere = subprocess.DEVNULL
            process = subprocess.Popen(command, stdin=file, stdout=nowhere, stderr=nowhere, cwd=Path(__file__).parent)
        except OSError as error:
            _log.info("cannot start a helper: %s", error)
        else:
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
        yield
