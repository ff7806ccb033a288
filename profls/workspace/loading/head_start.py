"""A worker that starts on another core while the server is still importing its LSP library."""

from profls.workspace.loading.worker import Worker

_started_early: list[Worker] = []


def start_a_worker() -> None:
    _started_early.append(Worker())


def next_worker() -> Worker:
    return _started_early.pop() if _started_early else Worker()
