import pytest

from tests.support.editor import Editor


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    return folder


@pytest.fixture
async def start(root):
    """Starts the real server on the workspace, and waits until it has looked around."""
    editors = []

    async def start(**options):
        editors.append(Editor(root))
        await editors[-1].start(**options)
        return editors[-1]

    yield start
    for editor in editors:
        await editor.stop()
