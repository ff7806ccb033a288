import pytest

from tests.support.programs import APP, write


@pytest.fixture
def root(tmp_path):
    """A workspace with `APP` in it."""
    folder = tmp_path.resolve() / "my project"
    write(folder, {"app.py": APP}, age=1000)
    return folder
