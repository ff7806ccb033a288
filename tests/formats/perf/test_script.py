import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.formats.common import stream
from profls.model import Metric
from tests.support.figures import FIXTURES, callers, figures, read, total


def sample(header, *symbols):
    return header + " \n" + "".join(f"\t{0x1100:16x} {symbol}+0x1f (/srv/app)\n" for symbol in symbols) + "\n"


def test_recording_with_inlined_frames():
    profile = read_profile(FIXTURES / "perf/orbit.txt")
    assert figures(profile, "samples")["drift"] == (5, 40)
    assert figures(profile, "samples", by="line")["/srv/orbit/orbit.c", 7] == (35, 35)
    assert (total(profile), profile.interval, profile.warnings) == (40 * 5025125, 5025125, ())
    assert profile.sampled == {"samples", "cpu-clock"}
    functions = {function.name: function for function in profile.functions}
    assert (functions["step"].binary, functions["step"].file) == ("/srv/orbit/orbit", None)
    # It has no host at its address, and its caller is in another binary.
    assert functions["__libc_start_main_impl"].binary is None


def test_off_cpu_recording_ranks_by_time():
    profile = read_profile(FIXTURES / "perf/off-cpu.txt.gz")
    assert profile.default_metric == "traced"
    assert figures(profile)["clock_nanosleep@GLIBC_2.2.5"][1] == pytest.approx(0.3e9, rel=0.1)


@pytest.mark.parametrize(("stamp", "seconds"), [("7.5", 7.5), ("7.000050", 7.00005), ("7.000000001", 7.000000001)])
def test_a_time_keeps_the_zeros_of_its_fraction_and_the_end_of_time_is_none(tmp_path, stamp, seconds):
    text = "".join(sample(f"app 1 {time}: 1 cycles:", "f") for time in ("1.0", stamp, "18446744069.414584320"))
    assert read(tmp_path, text).span == (1, seconds, "uptime")


def test_events_are_apart_and_weigh_their_periods(tmp_path):
    profile = read(
        tmp_path,
        sample("app 1 1.0: 1 cycles:u:", "f", "main")
        + sample("app 1 2.0: 99 cycles:u:", "g", "main")
        + sample("app 1 3.0: 7 cache-misses:", "f", "main"),
    )
    assert figures(profile) == {"main": (0, 100), "f": (1, 1), "g": (99, 99)}
    assert (total(profile, "cache-misses"), total(profile, "samples")) == (7, 3)
    assert (profile.sampled, profile.span) == ({"samples"}, (1, 3, "uptime"))


@pytest.mark.parametrize(
    ("event", "metric"),
    [
        ("cycles:uppp", ("cycles", "count")),
        ("cpu-clock/freq=500/", ("cpu-clock", "nanoseconds")),
        ("cpu_core/cycles/u", ("cycles", "count")),
        ("cpu/mem-loads,ldlat=30/P", ("mem-loads", "count")),
        ("cpu/event=0x3c/", ("cpu/event=0x3c/", "count")),
        ("block:block_rq_issue", ("block:block_rq_issue", "count")),
    ],
)
def test_event_names(tmp_path, event, metric):
    assert read(tmp_path, sample(f"app 1 1.0: 5 {event}:", "f")).metric() == Metric(*metric)


@pytest.mark.parametrize(
    ("header", "threads", "weight"),
    [
        ("pool worker 1 41/42 [002]  1426.005734865:  5 cycles:", [("pool worker 1", "42")], 5),
        ("tmux: server 42 K  1.5:  5 cycles:", [("tmux: server", "42")], 5),
        ("python3.11\t42 [007] 1.5:\t\t5 cycles:u:", [("python3.11", "42")], 5),
        ("dd 42 1.5: cpu-clock:", [("dd", "42")], 1),
        ("cc1 42 1.5: irq:entry: comm=x 7 2.5: 9 cycles:", [("cc1", "42")], 1),
        ("java 42 cycles:", [("java", "42")], 1),
        ("java 42 5 cycles:", [("java", "42")], 5),
        ("java", [("java", "")], 1),
        ("", [], 1),
    ],
)
def test_headers(tmp_path, header, threads, weight):
    profile = read(tmp_path, sample(header, "f", "main").replace(" \n", "\n") * 2)
    assert (list(profile.threads), profile.warnings) == (threads, ())
    assert callers(profile, "f") == {"main": 2 * weight}


def test_traced_follows_each_thread_and_each_idle_processor(tmp_path):
    rows = [
        ("sh 5 [000] 9000000.000000001", "a"),
        ("swapper 0 [000] 9000000.000000002", "idle"),
        ("swapper 0 [001] 9000000.000000050", "idle"),
        ("app 5 [000] 9000000.000000031", "c"),
        ("app 5 [001] 9000000.000000011", "b"),
        ("swapper 0 [000] 9000000.000000102", "idle"),
    ]
    text = "".join(sample(f"{header}: 1 cycles:", symbol) for header, symbol in rows)
    text += sample("app 5 [000] 18446744069.414584: 700 offcpu-time:", "c")
    assert figures(read(tmp_path, text), "traced") == {"a": (10, 10), "b": (20, 20), "idle": (100, 100)}


def test_side_band_records_are_not_samples(tmp_path):
    switch = "app 1 1.5: PERF_RECORD_SWITCH OUT preempt\nPERF_RECORD_FINISHED_ROUND\n"
    profile = read(
        tmp_path, switch + sample("app 1 1.0: 1 cycles:", "f") + switch + sample("app 1 2.0: 1 cycles:", "f")
    )
    assert (total(profile, "samples"), total(profile, "traced"), profile.warnings) == (2, 1e9, ())
    assert "cycles" in profile.sampled


def test_without_call_chains(tmp_path):
    profile = read(
        tmp_path,
        "            demo 1  1.0:   2 cycles:      55ce0be101fc add+0x0 (/srv/demo)\n  demo.c:25\n|25   }\n"
        "  fourteen chars 2  2.0:   3 cycles:      7f0000001000     55ce0be101fc add (/srv/demo)\n  ??:0\n"
        "            demo 1  3.0: irq:entry: dead beef\n",
    )
    assert (figures(profile), profile.warnings) == ({"add": (5, 5)}, ())
    assert figures(profile, by="line")["demo.c", 25] == (2, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10 f(int)", {"name": "f(int)", "binary": None}),
        ("10 f<int (*)()>+0x1 (/x.so (deleted))", {"name": "f<int (*)()>", "binary": "/x.so (deleted)"}),
        ("10 _ZN4farm5grindEv (/x)", {"name": "farm::grind()"}),
        ("1a2b [unknown] (/x.so)", {"name": "[unknown]", "address": 0x1A2B}),
        ("7f0000001a2b [unknown] (/x.so)", {"address": None}),
        ("10 [unknown] ([unknown])", {"address": None, "binary": None}),
        ("7f0000001a2b x.so[+1a2b] (/x.so)", {"name": "x.so[+1a2b]", "address": 0x1A2B}),
        ("10 JS:~get n /my app/a.js:3:14 (/perf-1.map)", {"file": "/my app/a.js", "line": 3, "column": 14}),
        ("10 LazyCompile:*f a.js:39 (/perf-1.map)", {"name": "LazyCompile:*f a.js:39", "file": "a.js"}),
        ("10 py::f:/srv/a.py (/perf-1.map)", {"name": "py::f:/srv/a.py", "file": "/srv/a.py", "line": 0}),
    ],
)
@pytest.mark.parametrize("indent", ["\t", "        ", "  ", ""])
def test_frames(tmp_path, text, expected, indent):
    profile = read(tmp_path, f"app 1 1.0: 1 cycles:\n{indent}{text}\n\n")
    (function,) = profile.functions
    assert {key: getattr(function, key) for key in expected} == expected
    assert profile.frames.line.tolist() == [0]


def test_function_is_symbol_and_binary(tmp_path):
    profile = read(
        tmp_path,
        "app 1 1.0: 1 cycles:\n\tffffffff81000010 f ([kernel.kallsyms])\n"
        "  [kernel.kallsyms][ffffffff81000010]\n"
        "\t10 g (inlined)\n\t10 f (/x)\n  vector.h:3\n\t20 f (/x)\n  a.cc:9 (discriminator 2)\n\n",
    )
    assert [(f.name, f.binary) for f in profile.functions] == [
        ("f", "/x"),
        ("g", "/x"),
        ("f", "[kernel.kallsyms]"),
    ]
    assert figures(profile, by="type") == {"native": (0, 1), "kernel": (1, 1)}
    assert profile.frames.files == ("a.cc", "vector.h")


def test_frames_under_a_damaged_header_join_no_other_sample(tmp_path):
    good = sample("app 1 1.0: 1 cycles:", "f")
    profile = read(tmp_path, good + sample("app 1 1.", "g") + good.replace("\n\n", "\n\twhat?\n\n"))
    assert (figures(profile), profile.warnings) == (
        {"f": (2, 2)},
        ("skipped 3 lines that could not be read",),
    )


@pytest.mark.parametrize(("lost", "count", "cut"), [(1, 2, False), (2, 2, False), (9, 1, True), (75, 1, True)])
def test_cut_short(tmp_path, lost, count, cut):
    text = sample("app 1 1.0: 1 cycles:", "f") + sample("app 1 2.0: 1 cycles:", "g", "main")
    profile = read(tmp_path, text[:-lost])
    assert (total(profile), profile.cut_short) == (count, cut)


@pytest.mark.parametrize("size", [7, 1000])
def test_samples_span_blocks(monkeypatch, size):
    whole = figures(read_profile(FIXTURES / "perf/orbit.txt"), "traced", by="line")
    monkeypatch.setattr(stream, "_BLOCK_SIZE", size)
    assert figures(read_profile(FIXTURES / "perf/orbit.txt"), "traced", by="line") == whole


def test_deep_stack(tmp_path):
    profile = read(tmp_path, sample("app 1 1.0: 1 cycles:", *(f"f{n}" for n in range(10_000))))
    assert callers(profile, "f9998") == {"f9999": 1}


def test_refuses_samples_without_stacks(tmp_path):
    with pytest.raises(ProflsError, match="perf record -g"):
        read(tmp_path, "app 1 [000] 1.0: sched:sched_switch: prev_comm=app\n")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("# comment\n" + sample("app 1 1.0: 1 cycles:", "f"), "perf-script"),
        ("# ========\n# captured on : today\n" + "# cpu\n" * 20_000, "perf-script"),
        ("Here is what perf said:\n\n" + sample("app 1 1.0: 1 cycles:", "f"), None),
        ("worker 12 1.5: 200 done: 1234 items (ok)\n", None),
        ("target 1 all:\n\tcc main.c\n", None),
    ],
    ids=range(5),
)
def test_unasked(tmp_path, text, found):
    (tmp_path / "a.txt").write_text(text)
    assert sniff(tmp_path / "a.txt") == found
