"""What the cache keeps, and its bound."""

import os
import tracemalloc

import pytest

from profls.system import cache as store
from tests.support.commands import annotate
from tests.support.programs import APP, folded, write

BOUND = 100_000


@pytest.fixture
def small_cache(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", BOUND)
    monkeypatch.setattr(store, "MAX_ENTRY_BYTES", BOUND // 4)


def stored_bytes():
    return sum(path.stat().st_size for path in store.folder().rglob("*") if path.is_file())


def test_a_large_text_profile_does_not_empty_the_cache(tmp_path, small_cache):
    kept = store.put_blob(b"the source of another workspace")
    write(tmp_path, {"app.py": APP, "out.folded": folded() * 1000})
    assert annotate(tmp_path, "app.py")["total"] == 100_000
    assert store.get_blob(kept) == b"the source of another workspace"
    assert stored_bytes() < BOUND


def test_an_entry_that_does_not_fit_takes_no_older_one_with_it(small_cache):
    kept = store.put_blob(b"older")
    os.utime(store.blob_path(kept), (1, 1))
    store.blob_path("huge").write_bytes(bytes(2 * BOUND))
    store.trim()
    assert [path.name for path in store.blob_path(kept).parent.iterdir()] == [kept]


def test_a_file_is_copied_in_pieces(tmp_path):
    write(tmp_path, {"large": bytes(8 << 20)})
    key = store.file_digest(tmp_path / "large")
    tracemalloc.start()
    try:
        assert store.put_file(tmp_path / "large", key)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 << 20
    assert store.get_blob(key) == bytes(8 << 20)


def test_a_file_that_was_rewritten_is_not_stored_under_its_old_digest(tmp_path):
    write(tmp_path, {"out": "second"})
    assert not store.put_file(tmp_path / "out", store.digest(b"first"))
    assert stored_bytes() == 0


def test_a_text_has_the_name_that_was_asked_for_and_counts_towards_the_bound(monkeypatch):
    first = store.put_text("report.txt", "é")
    second = store.put_text("report.txt", "another editor's")
    assert (first.name, first.read_text("utf-8"), second.read_text()) == ("report.txt", "é", "another editor's")
    monkeypatch.setattr(store, "MAX_BYTES", 0)
    store.trim()
    assert list((store.folder() / "texts").iterdir()) == []


def test_a_text_that_cannot_be_written_has_no_path(cache):
    write(cache, {store.VERSION: "a file where the folder should be"})
    assert store.put_text("report.txt", "text") is None


def test_the_cache_is_bounded_without_comparisons(tmp_path, small_cache):
    write(store.folder(), {"blobs/huge": bytes(2 * BOUND)}, age=100)
    write(tmp_path, {"app.py": APP, "out.folded": folded(), "profls.toml": "compare = false"})
    assert annotate(tmp_path, "app.py")["total"] == 100
    assert 0 < stored_bytes() < BOUND


def test_the_bound_holds_after_every_write(small_cache):
    for number in range(40):
        key = store.put_blob(bytes([number]) * 10_000)
        assert stored_bytes() <= BOUND
    assert store.get_blob(key)


def test_a_user_without_a_home_gets_figures_and_no_stray_folder(tmp_path, monkeypatch):
    def unknown(uid):
        raise KeyError(uid)

    monkeypatch.setattr(pytest.importorskip("pwd"), "getpwuid", unknown)
    for name in ("HOME", "XDG_CACHE_HOME", "PROFLS_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"app.py": APP, "out.folded": folded()})
    assert annotate(tmp_path, "app.py")["total"] == 100
    assert sorted(os.listdir(tmp_path)) == ["app.py", "out.folded"]
