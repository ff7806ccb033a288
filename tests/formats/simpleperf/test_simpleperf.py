import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Metric, Thread
from tests.support.figures import FIXTURES, callers, figures, read, total
from tests.support.proto import message

MS = 1_000_000
FILE = (3, message((1, 4), (2, "/lib/libapp.so"), (3, "work")))
EVENTS = (5, message((1, "cpu-cycles:u")))


def trace(*records):
    framed = b"".join(len(record).to_bytes(4, "little") + record for record in map(message, records))
    return b"SIMPLEPERF\1\0" + framed + bytes(4)


def sample(time=0, file=4, symbol=0, event=0):
    return 1, message((1, time), (2, 1), (3, message((2, file), (3, symbol))), (4, 100), (5, event))


def test_a_trace_with_context_switches_ranks_by_time():
    profile = read_profile(FIXTURES / "simpleperf/sketch.trace")
    assert profile.default_metric == "traced"
    assert figures(profile)["sketch.App.wait"] == (0, 50 * MS)
    assert figures(profile, by="type") == {
        "jvm": (2 * MS, 52 * MS),
        "native": (0, 50 * MS),
        "kernel": (50 * MS,) * 2,
    }
    assert callers(profile, "[kernel.kallsyms]+0xfffffffffffff000") == {"poll": 50 * MS}
    assert [total(profile, name) for name in ("cpu-clock", "sched:sched_switch", "samples")] == [4 * MS, 1, 5]
    assert profile.threads == (Thread("main", "7"), Thread("8", "8"))
    assert (profile.span.start, profile.span.clock, profile.warnings) == (1000, "uptime", ())


def test_one_event_is_the_default_and_samples_may_be_out_of_order(tmp_path):
    profile = read(tmp_path, trace(EVENTS, sample(30), sample(10, symbol=-1), (2, message((2, 7))), FILE))
    assert (profile.metric(), total(profile)) == (Metric("cpu-cycles", "count"), 200)
    assert figures(profile, "traced") == {"libapp.so+0x0": (20, 20)}
    assert profile.sampled == {"samples", "cpu-cycles"}
    assert profile.warnings == ("simpleperf lost 7 samples while recording",)


def test_a_trace_without_samples_or_events(tmp_path):
    assert total(read(tmp_path, trace(EVENTS))) == 0
    assert figures(read(tmp_path, trace(sample(), FILE))) == {"work": (1, 1)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"SIMPLEPERF\2\0" + bytes(4), "version 2"),
        (trace(EVENTS, sample(), FILE)[:-9], "cut short"),
        (trace(EVENTS, sample(file=0), FILE), "does not define"),
        (trace(EVENTS, sample(symbol=-2), FILE), "does not define"),
        (trace(EVENTS, sample(event=1), FILE), "event that it does not define"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)


def test_text_that_starts_with_the_word_is_no_trace(tmp_path):
    (tmp_path / "notes").write_text("SIMPLEPERF notes\n")
    assert sniff(tmp_path / "notes") is None
