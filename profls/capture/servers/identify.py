"""Finds out which kind of server a URL leads to."""

from importlib import import_module

from profls.capture import servers
from profls.capture.servers import go
from profls.capture.servers.base import ProfileServer
from profls.capture.servers.client import HttpClient, UnexpectedReply
from profls.capture.servers.question import PullQuestion
from profls.errors import ProflsError


def identify(client: HttpClient, name: str | None) -> ProfileServer:
    """The server that the user or the URL names, or else the first that answers with a list of profile types."""
    if name:
        return _server_named(name, client)
    if go.is_pprof_url(client.url):
        return _server_named("go", client)
    # Go is asked last, because the other servers are Go programs and may offer profiles of themselves.
    others = [other for other in servers.NAMES if other != "go"]
    answers = []
    for candidate in [*others, "go"]:
        server = _server_named(candidate, client)
        try:
            server.types(PullQuestion())
        except UnexpectedReply as error:
            answers.append(f"as {server.title}, {error}")
        else:
            return server
    raise ProflsError(f"no profiling server was recognised, and --server can name it. Asked {'; '.join(answers)}")


def _server_named(name: str, client: HttpClient) -> ProfileServer:
    server_class: type[ProfileServer] = import_module(f"{servers.__name__}.{name}").SERVER
    return server_class(client)
