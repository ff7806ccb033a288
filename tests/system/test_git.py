"""Which files git has as they are."""

import pytest

from profls.system.git import is_committed
from tests.support.programs import commit, git, write


def test_only_tracked_and_unchanged_files_are_committed(tmp_path):
    write(tmp_path, {"same": "a 1\n", "sub/same": "a 1\n", "changed": "a 1\n"})
    commit(tmp_path)
    write(tmp_path, {"changed": "a 2\n", "untracked": "a 1\n"})
    paths = [tmp_path / name for name in ("same", "sub/same", "changed", "untracked")]
    assert is_committed(paths) == {tmp_path / "same", tmp_path / "sub/same"}


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_file_that_git_checked_out_with_crlf_is_committed(tmp_path, object_format):
    origin = tmp_path / "origin"
    write(origin, {"same": "a 1\nb 2\n", "changed": "a 1\n", ".gitattributes": "* filter=x"})
    git(origin, "init", f"--object-format={object_format}")
    commit(origin)
    git(tmp_path, "clone", "--config", "core.autocrlf=true", "origin", "clone")
    clone = tmp_path / "clone"
    assert (clone / "same").read_bytes() == b"a 1\r\nb 2\r\n"
    write(clone, {"changed": "a 2\r\n"})
    git(clone, "config", "filter.x.clean", "echo > ran; cat")

    assert is_committed([clone / "same", clone / "changed"]) == {clone / "same"}
    assert not (clone / "ran").exists()
