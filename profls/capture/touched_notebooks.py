"""Finds the notebooks whose cells a fresh profile names."""

import os
from collections.abc import Sequence
from pathlib import Path

from profls.documents.identity import NOTEBOOK_SUFFIX, is_notebook
from profls.model.cell_files import cell_files
from profls.model.profile import Profile
from profls.system.names import real_path


def notebooks_that_ran(profile: Profile, command: Sequence[str], folder: Path, started: float) -> frozenset[Path]:
    """Among those that the command names, and those in its folders. It began at `started`, in `folder`."""
    files = cell_files(profile.frames.files)
    if not files:
        return frozenset()
    # These load the parsers, which other recordings do not need.
    from profls.placement.notebooks.choosing import NotebookChoice
    from profls.placement.notebooks.versions import saved_versions

    words = [folder / word for word in command[1:]]
    # Jupyter adds the suffix to a name that lacks it.
    paths = [word if is_notebook(word) else Path(f"{word}{NOTEBOOK_SUFFIX}") for word in words]
    named = [real_path(path) for path in paths if os.path.isfile(path)]
    folders = [folder, *filter(os.path.isdir, words)]

    choice = NotebookChoice(files)
    # A notebook that the run wrote may be a copy with outputs, as in `papermill in.ipynb out.ipynb`.
    choice.offer(saved_versions(path for path in named if os.path.getmtime(path) <= started))
    choice.offer(saved_versions(named))
    choice.offer(saved_versions(real_path(path) for each in folders for path in each.glob(f"*{NOTEBOOK_SUFFIX}")))
    return frozenset(choice.notebooks_and_rivals)
