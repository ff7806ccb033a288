import functools
import os

import pytest

from tests.support.editor import Editor


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    return folder


@pytest.fixture
async def start(root):
    """Starts the server on the workspace, and waits until it has looked around."""
    editors = []

    async def start(**options):
        editors.append(Editor(root))
        await editors[-1].start(**options)
        return editors[-1]

    yield start
    for editor in editors:
        await editor.stop()


@pytest.fixture
def start_here(start, monkeypatch):
    """As `start`, but the server runs in this process, where a test can block parts of it."""
    monkeypatch.setenv("PATH", os.environ["PATH"])  # the server takes the workspace off it
    return functools.partial(start, command=None)
