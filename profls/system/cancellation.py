"""Lets one thread stop the work of another. Long loops call `check_cancelled` for each chunk, row or file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


class Cancelled(Exception):
    """Nobody wants the result of this work any more."""


def check_cancelled() -> None:
    """Raise `Cancelled` if this thread's work was cancelled. Call it only where no state is half changed."""
    check = _check.get()
    if check is not None:
        check()


@contextmanager
def checking_with(check: Callable[[], None]) -> Iterator[None]:
    """Within the block, and on this thread alone, `check_cancelled` calls `check`."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)
