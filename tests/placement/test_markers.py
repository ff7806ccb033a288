"""Runs each case in markers/."""

import pytest

from tests.support.markers import MARKERS, check_marker, read_marker

PATHS = sorted(MARKERS.glob("*.txt"))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_marker(tmp_path, path):
    folder = tmp_path.resolve()
    check_marker(read_marker(path, folder), folder)
