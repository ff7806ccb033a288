"""The file of facts as a stored format."""

import json

import pytest

from profls.facts.stored import Benchmark, SourceFile, decode_facts, encode_facts, path_of_facts
from tests.support.commands import ask, run
from tests.support.recorded import EDITED, Runs, stacks

VERSION_1 = {
    "version": 1,
    "made_by": "record",
    "profile_sha1": "451f1f1bca260918b8555d11a6a48320a182aa69",
    "started": 1767348000.25,
    "command": ["go", "test", "-bench", "."],
    "folder": "/home/me/shop",
    "mode": "cpu",
    "profiler": "go",
    "revision": "9fceb02d0ae598e95dc970b74767f19372d61af8",
    "status": 0,
    "interrupted": True,
    "elapsed_seconds": 1.62,
    "cpu_seconds": 1.41,
    "benchmarks": [
        {
            "package": "shop",
            "name": "BenchmarkSum",
            "iterations": 21622,
            "nanoseconds_per_iteration": 5.5,
            "cores_used": 0.9,
        }
    ],
    "sources": {"sum.go": {"hash": "825c6cb465a5f5a9b4f0587d8323eec320f6519f", "text": "package shop\n"}},
    "tracked_source": "c",
    "series": "a",
    "baseline_series": "b",
    "period": {"start": 1.0, "end": 2.0},
}


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Runs(tmp_path.resolve())


def test_version_1_opens_whole_even_with_keys_from_a_later_release():
    facts = decode_facts(json.dumps(VERSION_1 | {"added_later": 1}).encode())
    assert json.loads(encode_facts(facts)) == VERSION_1
    assert isinstance(facts.benchmarks[0], Benchmark) and isinstance(facts.sources["sum.go"], SourceFile)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is damaged"),
        ('{"version": 1, "made_by": "rec', "is damaged"),
        ("[" * 100_000, "is damaged"),
        (json.dumps(VERSION_1 | {"cpu_seconds": -1}), "is damaged"),
        (json.dumps(VERSION_1 | {"folder": "a\0"}), "is damaged"),
        (json.dumps(VERSION_1 | {"sources": {"\0": {"hash": ""}}}), "is damaged"),
        (json.dumps(VERSION_1 | {"version": 2}), "has version 2"),
        (json.dumps(VERSION_1), "is of another profile"),
    ],
    ids=["empty", "cut", "nested", "negative", "folder", "source", "newer", "foreign"],
)
def test_facts_that_cannot_be_used_lose_only_the_facts(runs, content, cause):
    profile = runs.add(stacks(1000))
    path_of_facts(profile).write_text(content)
    result = run("top")
    assert (result.status, "1,500 samples" in result.out) == (0, True)
    assert f"{profile.name}.facts {cause}" in result.err
    assert path_of_facts(profile).read_text() == content


def test_recordings_without_facts_are_still_compared_with_a_note(runs):
    path_of_facts(runs.add(stacks(1000))).unlink()
    ask("annotate", "app.py")
    runs.edit(EDITED)
    runs.add(stacks(100))
    table = ask("top", "--previous")
    assert table["whole"]["verdict"] == "less"
    assert any("has no facts beside it" in note for note in table["notes"])
