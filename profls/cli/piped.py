"""Lets every query read a profile from a pipe, as in `perf script | profls top -`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from profls.errors import ProflsError
from profls.system import pipes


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
        try:
            yield
        except ProflsError as error:
            message = str(error)
            for copy in copies.values():
                message = message.replace(str(copy), copy.name)  # the user never saw that folder
            raise ProflsError(message) from error
