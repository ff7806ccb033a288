"""The cache of decoded profiles gives what the reader would give, or nothing."""

import errno
import os
import re
import subprocess
import time
from pathlib import Path

import msgspec
import numpy as np
import pytest

import profls
from profls.errors import ProflsError
from profls.formats import read_profile, self_contained_format
from profls.system import cache as store
from profls.system import chores
from profls.workspace.loading import decoded, loaded
from profls.workspace.loading.flat_profile import flatten, unflatten
from profls.workspace.loading.worker import LoadOrder, Worker
from tests.fuzzing import seeds
from tests.support.capturing import PROFLS
from tests.support.capturing import profls as run_profls

SEEDS = seeds()
FOLDED = "main;work 7\nmain 3\n"


@pytest.fixture
def readings(monkeypatch):
    """The files that a reader was run on. Even a small file goes through the cache."""
    read = []

    def counting(path):
        read.append(path)
        return read_profile(path)

    monkeypatch.setattr(loaded, "_LEAST_BYTES_TO_CACHE", 0)
    monkeypatch.setattr(decoded, "read_profile", counting)
    return read


@pytest.fixture
def path(tmp_path):
    (tmp_path / "p.folded").write_text(FOLDED)
    return tmp_path / "p.folded"


def load(path):
    profile = loaded.load(path, []).profile
    chores.wait()
    return profile


def total(path):
    return load(path).data.weights["samples"].sum()


def entries():
    return sorted(store.folder().glob("decoded/*"))


def contents(value):
    """For comparing, with the type of each part."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.tobytes()
    if isinstance(value, msgspec.Struct):
        return type(value), contents(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return [(key, contents(each)) for key, each in value.items()]
    if isinstance(value, tuple):
        return type(value), [contents(each) for each in value]
    return value


@pytest.mark.parametrize("name", [name for name in SEEDS if not name.startswith("memray/")])
def test_every_fixture_comes_back_as_it_was(tmp_path, name):
    file = tmp_path / Path(name).name
    file.write_bytes(SEEDS[name])
    profile = read_profile(file)
    assert contents(unflatten(memoryview(b"".join(flatten(profile))))) == contents(profile)


def test_the_same_bytes_are_decoded_once_whatever_their_name(path, readings):
    copy = path.with_name("copy.folded")
    copy.write_text(FOLDED)
    assert [total(path), total(path), total(copy)] == [10, 10, 10]
    assert readings == [path]


def test_a_small_file_is_not_kept(path):
    assert total(path) == 10
    assert not entries()


def test_other_content_of_the_same_size_and_time_is_read_anew(path, readings):
    status = path.stat()
    assert total(path) == 10
    path.write_text(FOLDED.replace("7", "8"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert total(path) == 11


@pytest.mark.parametrize("stamps_tell", [True, False])
def test_a_file_that_changes_while_it_is_read_is_not_kept(path, readings, monkeypatch, stamps_tell):
    def overtaken(path):
        path.write_text(FOLDED.replace("7", "70"))
        return read_profile(path)

    if not stamps_tell:
        stamp = decoded.stamp_of(path)._replace(modified=time.time() + 1)
        monkeypatch.setattr(decoded, "stamp_of", lambda _path: stamp)
    monkeypatch.setattr(decoded, "read_profile", overtaken)
    assert total(path) == 73
    assert not entries()


def test_a_lower_limit_applies_to_a_file_that_was_kept(path, readings, monkeypatch):
    load(path)
    monkeypatch.setenv("PROFLS_MAX_DEPTH", "1")
    with pytest.raises(ProflsError, match="PROFLS_MAX_DEPTH"):
        load(path)


def test_changed_code_has_entries_of_its_own_and_code_that_changed_since_the_start_has_none(
    path, readings, monkeypatch
):
    source = path.with_name("reader.py")
    monkeypatch.setattr(decoded, "_sources", lambda: [source])
    for number, started in enumerate([2000, 2001, 500]):
        source.write_text(f"VERSION = {number}")
        os.utime(source, (1000, 1000))
        monkeypatch.setattr(loaded, "_STARTED", started)
        load(path)
    assert (len(readings), len(entries())) == (3, 2)


def test_any_damage_is_noticed_and_mended(path, readings):
    load(path)
    [entry] = entries()
    whole = entry.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 23)]
    damaged = [b"", whole[:3], whole[:-1], whole[: len(whole) // 2], bytes(len(whole)), *flipped]
    for content in damaged:
        entry.write_bytes(content)
        assert total(path) == 10
        assert entry.read_bytes() == whole
    assert len(readings) == 1 + len(damaged)


def test_an_entry_with_a_right_checksum_but_no_profile_is_mended(path, readings):
    load(path)
    [entry] = entries()
    whole = entry.read_bytes()
    for content in (b"", b"nothing like a profile", whole[:-100], whole.replace(b"<f8", b"|O8")):
        store.put_decoded(entry, [content])
        assert total(path) == 10
        assert entry.read_bytes() == whole


def test_the_entry_of_one_file_does_not_pass_for_that_of_another(path, readings):
    load(path)
    [first] = entries()
    path.write_text("main 5\n")
    load(path)
    [second] = set(entries()) - {first}
    second.write_bytes(first.read_bytes())
    assert total(path) == 5


def test_a_full_disk_costs_only_speed(path, readings, monkeypatch):
    def full(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(store.os, "replace", full)
    assert [total(path), total(path)] == [10, 10]
    assert not entries()


def test_the_bound_holds_and_other_entries_stay(path, readings, monkeypatch):
    monkeypatch.setattr(store, "MAX_DECODED_BYTES", 20_000)
    kept = store.put_blob(b"a source file")
    for count in range(1, 20):
        path.write_text(f"main {count}\n")
        load(path)
        assert 0 < sum(entry.stat().st_size for entry in entries()) <= 20_000
    assert len(entries()) < 5
    assert store.get_blob(kept)


def test_a_profile_with_symbols_beside_it_is_always_read(path, readings):
    load(path)
    path.with_suffix(".syms.json").write_text("{}")
    load(path)
    assert len(readings) == 2


def test_no_other_reader_looks_beyond_the_file(tmp_path):
    """A new reader that does must be known to `self_contained_format`."""
    formats = Path(profls.__file__).parent / "formats"
    beyond = re.compile(r"programs\.run|(source|stream)\.path\b|os\.environ")
    found = {file.parent.name for file in formats.glob("*/*.py") if beyond.search(file.read_text(encoding="utf-8"))}
    assert found == {"perf", "jfr", "memray", "firefox"}
    memray = next(content for name, content in SEEDS.items() if name.startswith("memray/"))
    for content in (b"PERFILE2" + bytes(200), b"FLR\0\0\2\0\1" + bytes(200), memray):
        (tmp_path / "recording").write_bytes(content)
        assert profls.formats.sniff(tmp_path / "recording")
        assert self_contained_format(tmp_path / "recording") is None


def test_the_servers_worker_has_kept_the_profile_when_it_answers(tmp_path):
    (tmp_path / "p.folded").write_text(FOLDED * 30_000)
    worker = Worker()
    try:
        worker.wait_until_started()
        assert worker.send(LoadOrder(tmp_path / "p.folded", []))
        assert worker.result().profile.data.weights["samples"].sum() == 300_000
    finally:
        worker.close()
    [entry] = entries()
    assert store.get_decoded(entry)


def test_processes_share_one_entry(tmp_path):
    (tmp_path / "p.folded").write_text(FOLDED * 30_000)
    command = [*PROFLS, "top", "p.folded", "--json"]
    both = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    outputs = [process.communicate()[0] for process in both]
    [entry] = entries()
    written = entry.stat().st_ino
    assert outputs == [run_profls(tmp_path, "top", "p.folded", "--json").stdout] * 2
    assert entry.stat().st_ino == written
