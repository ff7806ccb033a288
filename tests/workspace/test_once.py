"""The snapshot of a single command."""

import subprocess
import sys

import pytest

from profls.errors import ProflsError
from profls.system import cache
from profls.workspace.loading.loaded import load
from profls.workspace.once import Wanted, read_once
from tests.support.programs import APP, folded, write


def test_named_profiles_are_neither_hashed_nor_looked_for_in_the_workspace(root, monkeypatch):
    write(root, {"out.folded": folded()})
    with monkeypatch.context() as patch:
        patch.delattr(cache, "file_digest")
        snapshot = read_once(Wanted(root / "missing", (root / "out.folded",)), load, pytest.fail)
    assert snapshot.recordings[0].name == "out.folded"
    with pytest.raises(ProflsError, match="missing: there is no such folder"):
        _ = snapshot.recordings[0].placer


def test_previous_finds_the_run_before_the_source_changed(root):
    wanted = Wanted(root, (root / "out.folded",), previous=True)
    write(root, {"out.folded": folded()}, age=100)
    with pytest.raises(ProflsError, match=r"will be compared with out\.folded"):
        read_once(wanted, load, pytest.fail)
    first = cache.file_digest(root / "out.folded")
    write(root, {"app.py": APP + "# changed\n"}, age=50)
    write(root, {"out.folded": folded(1)})
    snapshot = read_once(wanted, load, pytest.fail)
    assert (snapshot.compared(snapshot.recordings[0])[1], snapshot.pins.baseline) == (first, (root / "out.folded",))


def test_as_an_editor_it_finds_profiles_and_tells_of_bad_settings(root):
    write(root, {"out.folded": folded(), "bad.pprof": "damaged", "profls.toml": "threshold = 3\ncolour = 1"})
    messages = []
    snapshot = read_once(Wanted(root, as_editor=True), load, messages.append)
    assert (snapshot.recordings[0].name, len(snapshot.files), snapshot.settings.threshold) == ("out.folded", 2, 3)
    assert ["'colour' is ignored" in message for message in messages] == [True]


def test_importing_it_is_light():
    code = "import sys, profls.workspace.once; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"tomllib", "profls.system.watches", "profls.placement", "profls.workspace.discovery"}.isdisjoint(modules)
