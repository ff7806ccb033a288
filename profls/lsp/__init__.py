"""The language server: a thin adapter over the queries that the command line answers too."""

import logging
import platform
import sys

from profls import __version__
from profls.lsp import actions, features, hierarchy, lifecycle, requests
from profls.lsp.server import Server
from profls.system import memory

_SECONDS_A_THREAD_KEEPS_THE_GIL = 0.0005
"""A hint passes between threads a dozen times, and would wait Python's usual 5 ms each time beside a table."""
_STATUS_WITHOUT_SHUTDOWN = 1


def create_server() -> Server:
    server = Server()
    for module in (lifecycle, features, hierarchy, requests, actions):
        module.register(server)
    return server


def serve() -> int:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", stream=sys.stderr)
    log = logging.getLogger("profls")
    log.setLevel(logging.INFO)
    log.info("profls %s, Python %s, %s", __version__, platform.python_version(), platform.platform())
    server = create_server()
    memory.tune_for_a_server()
    sys.setswitchinterval(_SECONDS_A_THREAD_KEEPS_THE_GIL)
    try:
        server.start_io()
    finally:
        server.live.close()
    return 0 if server.was_shut_down else _STATUS_WITHOUT_SHUTDOWN
