"""What a reader may do with any bytes. `python -m tests.fuzzing CORPUS` runs it under atheris."""

import sys
import tempfile
from pathlib import Path

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.common.stream import ProfileStream
from profls.present import json_replies, terminal
from profls.queries.context import Context
from profls.queries.overview import info
from profls.queries.top import TopRequest, top
from profls.workspace.loading.loaded import Loaded
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Snapshot
from tests.support.figures import FIXTURES


def seeds():
    """Every fixture that is a profile, unpacked, so that a mutation reaches the reader."""
    found = {path: ProfileStream(path).read() for path in sorted(FIXTURES.rglob("*")) if sniff(path)}
    return {path.relative_to(FIXTURES).as_posix(): data for path, data in found.items()}


def check(path, content):
    """The only outcomes are our one error, and a profile that can be shown."""
    path.write_bytes(content)
    sniff(path)
    try:
        profile = read_profile(path)
    except ProflsError as error:
        assert str(path) in str(error)
        return
    recording = Recording([[Loaded(path=path, modified=0, profile=profile)]], None)
    context = Context(Snapshot(recordings=(recording,)))
    for by in ("function", "line", "module"):
        table = top(context, TopRequest(by=by, limit=5, detail="recorded"))
        assert "\n".join(terminal.table_lines(table.heading, table.rows, table.lead, with_self=True)).encode()
        assert json_replies.table_json(table).total is not None
    assert json_replies.info_json(info(context)).metrics


if __name__ == "__main__":
    import atheris

    for number, seed in enumerate(seeds().values()):
        Path(sys.argv[1], str(number)).write_bytes(seed)
    atheris.instrument_all()
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, lambda content: check(Path(scratch, "profile"), content))
        atheris.Fuzz()
