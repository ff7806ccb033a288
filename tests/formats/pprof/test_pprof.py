import gzip

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.common import messages, stream, wire
from profls.model import Metric, Span, Thread
from tests.support.figures import FIXTURES, callers, figures, read, total
from tests.support.proto import message

MS = 1_000_000
REVISION = "0123456789abcdef0123456789abcdef01234567"


class Writer:
    """Fields are written in the order of the calls, and the strings last, as Go does."""

    def __init__(self, types=(("samples", "count"),)):
        self.strings, self.fields, self.functions, self.locations = {"": 0}, [], {}, 0
        for type, unit in types:
            self.add(1, message((1, self.string(type)), (2, self.string(unit))))

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def add(self, number, value):
        self.fields.append((number, value))
        return self

    def function(self, name, file):
        if (name, file) not in self.functions:
            id = self.functions[name, file] = len(self.functions) + 1
            self.add(5, message((1, id), (2, self.string(name)), (4, self.string(file))))
        return self.functions[name, file]

    def location(self, *lines, file="app.c", id=None, mapping=0, address=0):
        """Lines are (name, line), innermost first."""
        self.locations += 1
        rows = tuple(message((1, self.function(name, file)), (2, line)) for name, line in lines)
        self.add(4, message((1, id or self.locations), (2, mapping), (3, address), (4, rows)))
        return id or self.locations

    def sample(self, locations, values=1, **labels):
        rows = tuple(
            message((1, self.string(key)), (3, value) if isinstance(value, int) else (2, self.string(value)))
            for key, value in labels.items()
        )
        return self.add(2, message((1, locations), (2, values), (3, rows)))

    def calls(self, *names, values=1, **labels):
        """A sample of these functions, root first."""
        return self.sample([self.location((name, 1)) for name in reversed(names)], values, **labels)

    def write(self):
        return message(*self.fields, (6, tuple(self.strings)))


@pytest.mark.parametrize("block", [50, 333, 1 << 20])
@pytest.mark.parametrize("guess", [wire.likely_end, lambda data, _: len(data) - 1, lambda data, _: len(data) // 3])
def test_streaming_gives_the_same_figures_wherever_a_piece_is_guessed_to_end(tmp_path, monkeypatch, block, guess):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", block)
    monkeypatch.setattr(messages, "likely_end", guess)
    writer = Writer()
    main, leaves = writer.location(("main", 1)), [writer.location((name, 1)) for name in "ab"]
    for number in range(200):
        writer.sample([leaves[number % 2]] * (number % 20 + 1) + [main], 18, odd=str(number % 2))
        if number % 50 == 0:  # Go writes its tables among the samples
            writer.calls("main", "c")
    profile = read(tmp_path, writer.write())
    assert figures(profile) == {"main": (0, 3604), "a": (1800, 1800), "b": (1800, 1800), "c": (4, 4)}
    assert figures(profile, label="odd=1") == {"main": (0, 1800), "b": (1800, 1800)}


def test_a_piece_is_guessed_to_end_with_a_sample_and_not_with_its_values():
    sample = message((2, message((1, [1, 2, 3]), (2, [18, 2]))))
    data = sample * 20
    assert {wire.likely_end(data[:end], 2) % len(sample) for end in range(100, len(data))} == {0}
    assert wire.likely_end(data, 2) > len(data) / 2


def test_go_cpu_profile_agrees_with_go_tool_pprof():
    profile = read_profile(FIXTURES / "go/cpu.pprof")
    assert total(profile) == 480 * MS
    assert figures(profile)["main.length"] == (330 * MS, 480 * MS)
    assert figures(profile)["main.step"] == (100 * MS, 130 * MS)
    assert figures(profile, by="line")["example.com/orbits/main.go", 26] == (140 * MS, 480 * MS)
    assert total(profile, "samples", thread="near") == 11
    assert (profile.interval, profile.sampled) == (10 * MS, {"samples", "cpu"})
    assert profile.span.end - profile.span.start == pytest.approx(0.602, abs=0.001)
    assert [(f.line, f.binary) for f in profile.functions if f.name == "main.length"] == [(22, "/srv/orbits/orbits")]


def test_go_heap_profile_is_a_snapshot_of_what_is_in_use():
    profile = read_profile(FIXTURES / "go/heap.pprof")
    assert profile.metric() == Metric("inuse_space", "bytes", "held")
    assert figures(profile)["main.hoard"] == (16_777_600, 16_777_600)
    assert profile.span.start == profile.span.end
    assert (profile.interval, profile.sampled) == (None, set())


def test_inlined_lines_are_frames_and_lists_come_in_any_packing(tmp_path):
    writer = Writer()
    leaf = writer.location(("inner", 3), ("outer", 9), id=2**64 - 1)
    root = writer.location(("main", 20), id=2**40)
    writer.sample([leaf, root], 1).sample((leaf, root), [2]).sample(([leaf], root), 4).sample(root, 8)
    profile = read(tmp_path, writer.sample([], 16).add(99, "unknown").write())
    assert figures(profile) == {"inner": (7, 7), "outer": (0, 7), "main": (8, 15)}
    assert callers(profile, "inner") == {"outer": 7}


def test_each_of_many_samples_keeps_its_own_stack_weight_and_labels(tmp_path):
    writer = Writer()
    even, odd = writer.location(("even", 1)), writer.location(("odd", 1), ("inliner", 2))
    for n in range(5000):
        writer.sample([odd if n % 2 else even] * (n % 3 + 1), n, **({"tenth": "yes"} if n % 10 == 0 else {}))
    profile = read(tmp_path, writer.write())
    assert figures(profile)["odd"] == (2500**2, 2500**2)
    assert figures(profile, label="tenth=yes") == {"even": (sum(range(0, 5000, 10)),) * 2}


def test_a_deep_stack(tmp_path):
    writer = Writer()
    writer.sample([writer.location(("f", 1))] * 10_000, 3)
    assert figures(read(tmp_path, writer.write())) == {"f": (3, 3)}


def test_units_are_normalised_and_metrics_named_apart(tmp_path):
    writer = Writer([("wall", "microseconds"), ("wall", "count"), ("", "kB"), ("locks", "whatever")])
    profile = read(tmp_path, writer.calls("f", values=[2, 3, 4, -5]).write())
    totals = {metric: total(profile, metric.name) for metric in profile.metrics}
    assert totals == {
        Metric("wall", "nanoseconds"): 2000,
        Metric("wall-2", "count"): 3,
        Metric("bytes", "bytes"): 4096,
        Metric("locks", "count"): -5,
    }
    assert profile.default_metric == "locks"
    assert read(tmp_path, writer.add(14, writer.string("wall")).write()).default_metric == "wall"


def test_a_difference_has_no_sample_counts(tmp_path):
    assert not read(tmp_path, Writer().calls("f", values=-2).write()).sampled


@pytest.mark.parametrize(("period", "interval"), [(10, 10 * MS), (0, None), (1, None), (10**9, None)])
def test_only_a_plausible_period_is_an_interval(tmp_path, period, interval):
    writer = Writer().calls("f")
    writer.add(11, message((2, writer.string("milliseconds")))).add(12, period)
    assert read(tmp_path, writer.write()).interval == interval


def test_an_address_without_a_symbol_keeps_its_weight(tmp_path):
    writer = Writer()
    library, build = writer.string("/lib/libm.so.6"), writer.string("abc")
    writer.add(3, message((1, 7), (2, 0x5000), (3, 0x6000), (4, 0x200), (5, library), (6, build)))
    main = writer.location(("main", 1))
    writer.sample([writer.location(mapping=7, address=0x5010), main], 2)
    writer.sample([writer.location(address=2**64 - 16), main], 3)
    profile = read(tmp_path, writer.write())
    assert figures(profile) == {"libm.so.6+0x210": (2, 2), "0xfffffffffffffff0": (3, 3), "main": (0, 5)}
    assert [(f.binary, f.address, f.build_id) for f in profile.functions if f.binary] == [
        ("/lib/libm.so.6", 0x210, "abc")
    ]
    assert figures(profile, by="type")["native"] == (2, 2)


def test_functions_without_ids_are_found_by_position_and_by_system_name(tmp_path):
    writer = Writer()
    writer.add(5, message((2, writer.string("first")))).add(5, message((3, writer.string("_Z6secondv"))))
    writer.add(4, message((1, 1), (4, message((1, 2))))).sample(1)
    assert figures(read(tmp_path, writer.write())) == {"second()": (1, 1)}


@pytest.mark.parametrize(
    ("name", "file", "place"),
    [
        ("a.rs:66 - a::f", "", ("a.rs", 0, 66, None)),
        ("LazyCompile:*fib /app/main.js:4", "", ("/app/main.js", 4, 0, None)),
        ("Shop.Api!Cart.Add", "Shop", (None, 0, 0, "Shop")),
        ("memcpy", "/lib/libc.so.6", (None, 0, 0, "/lib/libc.so.6")),
        ("memcpy", "?", (None, 0, 0, None)),
    ],
)
def test_places_in_names_and_binaries_in_files(tmp_path, name, file, place):
    writer = Writer()
    profile = read(tmp_path, writer.sample(writer.location((name, 0), file=file)).write())
    [function] = profile.functions
    assert (function.name, function.file, function.line, profile.frames.line[0], function.binary) == (
        name,
        *place,
    )


def test_node_writes_definition_lines_unless_a_function_has_several(tmp_path):
    writer = Writer([("wall", "nanoseconds")])
    for name, line in [("f", 3), ("(anonymous)", 8), ("(anonymous)", 12)]:
        writer.sample(writer.location((name, line), file="/app/a.js"))
    profile = read(tmp_path, writer.write())
    assert (sorted(f.line for f in profile.functions), figures(profile, by="line")) == ([3, 8, 12], {})
    profile = read(tmp_path, writer.sample(writer.location(("f", 5), file="/app/a.js")).write())
    assert sorted(line for _, line in figures(profile, by="line")) == [3, 5, 8, 12]


def test_labels_give_threads_and_timestamps(tmp_path):
    writer = Writer().add(9, 1_700_000_000 * 10**9).add(10, 2 * 10**9)
    writer.calls("f", values=1, thread_name="io", thread_id=7, end_timestamp_ns=10**18)
    writer.calls("f", values=2, end_timestamp_ns=10**18 + 10**9, **{"thread id": "8"})
    profile = read(tmp_path, writer.calls("f", values=4, route="/pay").write())
    assert profile.threads == (Thread("io", "7"), Thread("8", "8"))
    assert (total(profile, thread="8"), total(profile, label="route=/pay")) == (2, 4)
    assert total(profile, time="0.5:2") == 2
    assert profile.span == Span(1_700_000_000, 1_700_000_002)


def test_a_revision_is_taken_where_there_is_exactly_one(tmp_path):
    writer = Writer().calls("f", service_git_ref="main", span_id="0123456789abcdef")
    assert read(tmp_path, writer.write()).revision is None
    assert read(tmp_path, writer.add(13, writer.string(f"vcs.revision={REVISION}")).write()).revision == REVISION
    assert read(tmp_path, writer.calls("f", **{"git.commit.sha": "fedcba9"}).write()).revision is None


def test_drop_frames_ends_a_stack_except_at_its_root(tmp_path):
    writer = Writer().calls("alloc_start", "main", "alloc_a(int)", "mmap").calls("main", "alloc_kept", values=2)
    writer.calls("alloc_start", values=4).add(7, writer.string("alloc_.*|new")).add(8, writer.string(".*kept"))
    assert figures(read(tmp_path, writer.write())) == {
        "alloc_start": (4, 5),
        "main": (1, 3),
        "alloc_kept": (2, 2),
    }


@pytest.mark.parametrize("pattern", ["(a+)+b", "a?" * 40 + "a" * 40, "(a|a)" * 40, ".*" * 20 + "b", "(", r"\pL"])
def test_a_pattern_that_could_run_for_ever_is_not_applied(tmp_path, pattern):
    writer = Writer().calls("main", "a" * 40)
    profile = read(tmp_path, writer.add(7, writer.string(pattern)).write())
    assert "a" * 40 in figures(profile)
    assert "drop_frames" in profile.warnings[0]


def test_strings_need_not_be_utf8(tmp_path):
    assert figures(read(tmp_path, Writer().calls(b"caf\xe9").write())) == {"caf\ufffd": (1, 1)}


def test_a_profile_without_samples(tmp_path):
    assert total(read(tmp_path, Writer().write())) == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (Writer().calls("f").sample([2]).write(), "location that it does not define"),
        (Writer().calls("f").sample([-1]).write(), "location that it does not define"),
        (Writer().add(4, message((1, 1), (4, message((1, 5))))).write(), "function that it does not define"),
        (Writer().add(5, message((1, 1), (2, -1))).write(), "string that it does not define"),
        (Writer().calls("f", values=[1, 2]).calls("f", values=[]).write(), "one value for each sample type"),
        (Writer().calls("f").write() * 2, "joined end to end"),
        (Writer().calls(*"abcdefg").write()[:-1], "cut short"),
        (message(*Writer().calls("f").fields), "cut short"),
        (
            message(
                *Writer().calls("f").fields,
                *[(2, b"\x08\1\x10\1")] * 9,
                (2, b"\x0a\x05\1"),
                (6, ("", "a", "b", "f", "c")),
            ),
            "damaged",
        ),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)


def test_inlining_cannot_unfold_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("PROFLS_MAX_BYTES", "100000")
    writer = Writer()
    writer.sample([writer.location(*[("f", 1)] * 200)] * 200)
    with pytest.raises(ProflsError, match="PROFLS_MAX_BYTES"):
        read(tmp_path, writer.write())


@pytest.mark.parametrize(
    ("content", "format"),
    [
        (gzip.compress(Writer().calls("f").write()), "pprof"),
        (message(*Writer().fields, *[(2, message((1, [1, 2]), (2, 1)))] * 9000), "pprof"),
        (message((2, (message((1, [1, 2]), (2, [1])),) * 9000)), "pprof"),
        (message((2, (message((1, 3), (2, 4)),) * 12000)), None),
        (message((1, message((1, 3), (2, 4))), (6, "name")), None),
        (b"\nHello\n", None),
    ],
    ids=["gzip", "strings out of sight", "samples first", "points", "another message", "text"],
)
def test_detection(tmp_path, content, format):
    (tmp_path / "file").write_bytes(content)
    assert sniff(tmp_path / "file") == format
