"""Lets every query read a profile from a pipe, as in `perf script | profls top -`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from profls.errors import ProflsError
from profls.system import pipes

_copies_in_use: list[Path] = []


@contextmanager
def pipes_as_files(options: Namespace) -> Iterator[None]:
    """Replaces each pipe among the profiles and the baseline with a temporary copy."""
    named = [*options.profiles, *(options.baseline or ())]
    piped = [path for path in named if pipes.is_piped(path)]
    names = [pipes.name_of(path) for path in piped]
    if len(set(piped)) < len(piped) or names.count("stdin") > 1:
        raise ProflsError("a pipe can be read only once, and one is named twice")
    with ExitStack() as stack:
        copies: dict[Path, Path] = {path: stack.enter_context(pipes.copy_of(path)) for path in piped}
        options.profiles = [copies.get(path, path) for path in options.profiles]
        options.baseline = options.baseline and [copies.get(path, path) for path in options.baseline]
        _copies_in_use[:] = copies.values()
        try:
            yield
        except ProflsError as error:
            raise ProflsError(with_names_of_pipes(str(error))) from error


def with_names_of_pipes(message: str) -> str:
    """In place of the paths of their copies, which the user never saw."""
    for copy in _copies_in_use:
        message = message.replace(str(copy), copy.name)
    return message
