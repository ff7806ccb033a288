"""What a reader may do with any bytes. `python -m tests.fuzzing CORPUS` runs it under atheris."""

import gzip
import sys
import tempfile
from pathlib import Path

from profls.analysis.selection import Selection
from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.present import replies, terminal
from profls.queries.view import View, Work
from profls.workspace.loading.loaded import Loaded
from profls.workspace.recording import Recording
from tests.support.figures import FIXTURES


def seeds():
    """Every fixture that is a profile, unpacked, so that a mutation reaches the reader."""
    found = {path: path.read_bytes() for path in sorted(FIXTURES.rglob("*")) if sniff(path)}
    unpacked = {path: gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for path, data in found.items()}
    return {path.relative_to(FIXTURES).as_posix(): data for path, data in unpacked.items()}


def check(path, content):
    """The only outcomes are our one error, and a profile that can be shown."""
    path.write_bytes(content)
    sniff(path)
    try:
        profile = read_profile(path)
    except ProflsError as error:
        assert str(path) in str(error)
        return
    view = View(Recording([[Loaded(path, 0, profile)]], None), None, Selection(), Work())
    for by in ("function", "line", "module"):
        rows = view.tables.top(by, limit=5)
        assert "\n".join(terminal.table(view, rows, False)).encode()
        assert replies.table(view, rows)["total"] is not None
    assert replies.info(view)["metrics"]


if __name__ == "__main__":
    import atheris

    for number, seed in enumerate(seeds().values()):
        Path(sys.argv[1], str(number)).write_bytes(seed)
    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, lambda content: check(Path(scratch, "profile"), content))
        atheris.Fuzz()
