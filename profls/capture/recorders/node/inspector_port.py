"""Finds the port of a Node process's inspector, or has the process open one, if that can do it no harm."""

import ipaddress
import re
import socket
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from profls.capture import commands
from profls.capture.processes import output_of
from profls.capture.recorders.node.threads import NODE_NAMES
from profls.errors import ProflsError
from profls.system import processes, signals
from profls.system.running import RunningProcess

_LOOPBACK = "127.0.0.1"
_LOOPBACK_OF_ANY_ADDRESS = {"0.0.0.0": _LOOPBACK, "::": "::1"}
_DEFAULT_PORT = 9229
_ANY_PORT = 0
_ADDRESS_OPTION = re.compile(r"--(?:(?:inspect|debug)[-_]port[= ]|inspect(?:[-_]brk|[-_]wait)?=)\"?([^\s\"]+)")
_SECONDS_TO_OPEN = 600
"""A blocked process opens the port only afterwards, and somebody must then be there to close it."""
_SECONDS_BETWEEN_LOOKS = 0.1
_START_WITH_INSPECT = "start it with `node --inspect`, and profls will use that port"


class ListeningAddress(NamedTuple):
    host: str
    port: int


def find_open(process: RunningProcess) -> ListeningAddress | None:
    """The process's other ports are the program's own, and are left alone."""
    if commands.name_of(process.executable) not in NODE_NAMES:
        raise ProflsError(f"process {process.pid} is not Node, but {process.executable}")
    if not signals.shares_our_network(process.pid):
        raise ProflsError(f"process {process.pid} has a network of its own, as in a container; run profls in there")
    port = _configured_address(process).port
    return next((address for address in _listening(process) if address.port == port), None)


def open_by_signal(process: RunningProcess) -> ListeningAddress:
    wanted = _configured_address(process)
    _check_address(process, wanted)
    before = _listening(process)
    _send_signal(process)
    deadline = time.monotonic() + _SECONDS_TO_OPEN
    while time.monotonic() < deadline and process.is_alive():
        for address in _listening(process) - before:
            if wanted.port in (address.port, _ANY_PORT):
                return address
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    raise ProflsError(f"process {process.pid} ended before it opened its inspector")


def _configured_address(process: RunningProcess) -> ListeningAddress:
    """From options such as `--inspect-port=HOST:PORT`. Each may give a host, a port or both, and the last counts."""
    options = ""
    with suppress(psutil.Error):
        options = psutil.Process(process.pid).environ().get("NODE_OPTIONS", "")
    address = ListeningAddress(_LOOPBACK, _DEFAULT_PORT)
    for value in _ADDRESS_OPTION.findall(" ".join([options, *process.command])):
        host, _, port = value.rpartition(":")
        if port.isdecimal():
            address = ListeningAddress(host.strip("[]") or address.host, int(port))
        else:
            address = ListeningAddress(value.strip("[]"), address.port)
    return address


def _listening(process: RunningProcess) -> set[ListeningAddress]:
    """The addresses on loopback at which this very process listens."""
    try:
        sockets = psutil.Process(process.pid).net_connections("tcp")
    except psutil.AccessDenied:
        raise ProflsError(f"process {process.pid} is closed to you: {processes.PERMISSION_TO_INSPECT}") from None
    except psutil.Error:
        return set()
    addresses = {
        ListeningAddress(_LOOPBACK_OF_ANY_ADDRESS.get(each.laddr.ip, each.laddr.ip), each.laddr.port)
        for each in sockets
        if each.status == psutil.CONN_LISTEN and each.laddr
    }
    return {address for address in addresses if _is_loopback(address.host)}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_address(process: RunningProcess, address: ListeningAddress) -> None:
    if not _is_loopback(address.host):
        raise ProflsError(
            f"process {process.pid} is set to open its inspector on {address.host}, where other machines could "
            "run code in it; start it without that host in --inspect-port"
        )
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        socket.create_server(address, family=family).close()
    except OSError:
        raise ProflsError(
            f"process {process.pid} cannot open its inspector, because another process has port {address.port}; "
            "free that port, or start the program with --inspect-port=0"
        ) from None


def _send_signal(process: RunningProcess) -> None:
    if signals.SIGUSR1 is None:
        # On Windows, Node has a way of its own, which no program can mistake for something else.
        output_of([process.executable, "-e", f"process._debugProcess({process.pid})"], NODE_OPTIONS="")
        return
    subject = f"process {process.pid}"
    try:
        is_caught = signals.is_caught(process.pid, signals.SIGUSR1)
        has_listener = is_caught and signals.has_libuv_listener(process.pid, signals.SIGUSR1)
    except signals.CannotTell as why:
        raise ProflsError(
            f"SIGUSR1 opens Node's inspector, but could end a program that handles that signal itself, and profls "
            f"cannot tell whether {subject} does: {why}. If it does not, run `kill -USR1 {process.pid}` and try again"
        ) from None
    if not is_caught:
        raise ProflsError(f"{subject} does not open its inspector on SIGUSR1, and may die of it; {_START_WITH_INSPECT}")
    if has_listener:
        raise ProflsError(f"{subject} handles SIGUSR1 itself, so that opens no inspector; {_START_WITH_INSPECT}")
    if process.is_alive():
        psutil.Process(process.pid).send_signal(signals.SIGUSR1)
