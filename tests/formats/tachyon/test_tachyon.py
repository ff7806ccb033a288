"""The fixtures are one capture in each of its forms. Python's own collapsed stacks are the reference."""

import json
import marshal
import struct
from collections import Counter

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.common.cost_builder import CostBuilder
from profls.formats.common.stated_totals import add_places_without_calls
from profls.formats.tachyon.frames import TachyonFrame
from profls.model import SAMPLES
from tests.support.commands import annotate, ask, run
from tests.support.figures import FIXTURES, callers, figures, read, total

FOLDER = FIXTURES / "tachyon"
WITH_STACKS = ["app.bin", "app.gecko.json", "app.folded"]
FORMS = [*WITH_STACKS, "app.pstats", "app.jsonl"]


def reference(key):
    """(self, total) by `key(name, line)` for the frames of app.py, each counted once a sample."""
    own, totals = Counter(), Counter()
    for row in (FOLDER / "app.folded").read_text().splitlines():
        stack, count = row.rsplit(" ", 1)
        frames = [frame.split(":") for frame in stack.split(";")[1:]]
        keys = [key(frame[1], int(frame[2])) if frame[0] == "app.py" else None for frame in frames]
        own[keys[-1]] += int(count)
        totals.update(dict.fromkeys(keys, int(count)))
    return {each: (own[each], totals[each]) for each in totals if each}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_figures_of_the_lines(name):
    lines = annotate(FOLDER, "app.py", name)["lines"]
    expected = reference(lambda _name, line: line)
    if name == "app.jsonl":  # line 7 recurs, so its total is left out
        expected[7] = (expected[7][0],) * 2
    assert {row["line"]: (row["self"], row["total"]) for row in lines} == expected
    assert not any(row["stale"] for row in lines)


@pytest.mark.parametrize("name", FORMS)
def test_recursion_is_counted_once_or_left_out(name):
    found = figures(read_profile(FOLDER / name))
    expected = reference(lambda name, _line: name)
    assert found["squares"] == expected["squares"]
    assert found["fib"] in (expected["fib"], (expected["fib"][0], None))
    assert found["main"] == expected["main"]


@pytest.mark.parametrize("name", WITH_STACKS)
def test_threads_are_threads_and_the_launcher_is_left_out(name):
    profile = read_profile(FOLDER / name)
    assert len(profile.threads) == 2
    assert not [each for each in figures(profile) if "tid" in each or "_execute_script" in each]


def test_the_binary_form_has_times():
    profile = read_profile(FOLDER / "app.bin")
    assert profile.interval == 2e6
    assert 0 < total(profile, time="0:0.1") < total(profile)
    assert "squares" not in figures(profile, time="0:0.02")


def test_a_call_that_may_repeat_has_no_weight():
    assert callers(read_profile(FOLDER / "app.pstats"), "fib") == {
        "main": reference(lambda n, _: n)["fib"][1],
        "fib": None,
    }


def test_functions_that_call_each_other_get_no_total_from_pstats(tmp_path):
    main, a, a_leaf, b = ("m.py", 9, "main"), ("m.py", 2, "a"), ("m.py", 1, "a"), ("m.py", 5, "b")
    stats = {
        main: (10, 30, 0.01, 0.03, {}),
        a: (0, 10, 0, 0.01, {main: 10}),
        b: (0, 10, 0, 0.01, {a: 10}),
        a_leaf: (20, 20, 0.02, 0.02, {main: 10, b: 10}),
    }
    profile = read(tmp_path, marshal.dumps({**stats, ("__sampled__",): True}, 2))
    assert figures(profile) == {"main": (10, 30), "a": (20, None), "b": (0, 10)}
    assert "recursive" in profile.caveat


def test_json_lines_do_not_claim_that_nothing_calls_a_function():
    result = run("callers", "fib", FOLDER / "app.jsonl")
    assert (result.status, "does not record who calls whom" in result.err) == (2, True)


def test_counts_without_stacks_can_be_compared(tmp_path):
    records = [json.loads(line) for line in (FOLDER / "app.jsonl").read_text().splitlines()]
    for entry in [entry for record in records for entry in record.get("entries", [])]:
        entry.update(self=5 * entry["self"], cumulative=5 * entry["cumulative"])
    (tmp_path / "slow.jsonl").write_text("\n".join(map(json.dumps, records)))
    rows = ask("top", tmp_path / "slow.jsonl", "--baseline", FOLDER / "app.jsonl")["rows"]
    assert (rows[0]["self"], rows[0]["verdict"]) == (5 * rows[0]["baseline_self"], "more")


@pytest.mark.parametrize("name", ["app.bin", "app.jsonl", "app.pstats"])
def test_a_cut_file_is_refused(tmp_path, name):
    data = (FOLDER / name).read_bytes()
    for size in (len(data) // 2, len(data) - 10):
        with pytest.raises(ProflsError, match=r"cut short|truncated"):
            read(tmp_path, data[:size])


def test_a_capture_of_a_big_endian_computer_without_compression(tmp_path):
    strings = b"\x04a.py\x01f\x01g"
    frames = bytes([0, 1, 6, 0, 0, 0, 255, 0, 2, 14, 0, 0, 0, 255])
    owner = struct.pack(">QI", 7, 0)
    full, repeat, pop_push = bytes([1, 100, 0, 2, 1, 0]), bytes([0, 2, 100, 0, 100, 0]), bytes([3, 100, 0, 1, 0])
    samples = owner + full + owner + repeat + owner + pop_push
    offsets = 64 + len(samples), 64 + len(samples) + len(strings)
    body = struct.pack(">4sI4BQQQIQQII", b"TACH", 1, 3, 15, 0, 0, 5000, 100, 4, 1, *offsets, 0, 0)
    body += samples + strings + frames
    profile = read(tmp_path, body + struct.pack(">IIQ16x", 3, 2, len(body) + 32))
    assert figures(profile, by="line") == {("a.py", 3): (1, 4), ("a.py", 7): (3, 3)}


@pytest.mark.parametrize(("calls", "expected"), [(110, 110), (100, None)])
def test_places_add_up_if_their_function_was_called_just_that_often(calls, expected):
    builder = CostBuilder("test")
    counts = [("main", 1, 0, calls), ("work", 3, 10, 10), ("work", 3, 0, 100), ("leaf", 5, 200, 200)]
    places = [TachyonFrame("a.py", line, name).counted(builder, own, total) for name, line, own, total in counts]
    add_places_without_calls(builder, places, "")
    profile = builder.finish(SAMPLES)
    assert figures(profile)["work"] == (10, expected)
    assert figures(profile, by="line")["a.py", 3] == (10, expected or 10)
