"""The quick way through samples without call chains reads what the pattern for headers reads."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from profls.formats import read_profile
from profls.formats.common import stream
from profls.formats.perf import flat, headers
from profls.workspace.loading.flat_profile import flatten

USUAL = "   python3.11  71/72 [001]  12.000500:     250000 cpu-clock:u:            4011d6 work+0x6 (/srv/app)\n"
HEADERS = st.builds(
    "{} {}: {} {}\n".format,
    st.sampled_from(["app 7", "  kworker/0:1  9 [002]", "Web Content 8/9", "", "# app 7", "a: b 3", "v1.5: 2 x 4"]),
    st.sampled_from(["12.5", " 12.000000001", "9100000000.25", "1.0123456789", "x12.5", "12"]),
    st.sampled_from(["1", "    250000", "9" * 19, "", " " * 30 + "7"]),
    st.sampled_from(
        [
            "cycles:P:  ffffffff81000010 schedule+0x10 ([kernel.kallsyms])",
            "cpu-clock:u:            4011d6 work+0x6 (/srv/app)\n  app.c:12",
            "          4011e0 rest (/srv/app)",
            "PERF_RECORD_EXIT(7:7):(1:1)",
            "sched:sched_switch: prev_comm=app 3.5: 1 ffffffff81000010 schedule ([kernel.kallsyms])",
        ]
    ),
)


@given(st.lists(st.just(USUAL) | HEADERS, max_size=12), st.sampled_from([150, 400, 1 << 20]))
def test_both_ways_agree(tmp_path, lines, block_size):
    path = tmp_path / "perf.txt"
    path.write_text("".join([USUAL] * 20 + lines + [USUAL] * 2), newline="\n")
    with mock.patch.object(stream, "_BLOCK_SIZE", block_size):
        quick = read_profile(path)
        with mock.patch.object(flat, "find_headers", return_value=None):
            by_pattern = read_profile(path)
    assert b"".join(flatten(quick)) == b"".join(flatten(by_pattern))


def test_usual_headers_take_the_quick_way():
    text = b"\n" + (USUAL * 2 + USUAL.replace("work", "rest") + "  app.c:12\n").encode()
    found = flat.find_headers(text)
    samples = flat.FlatParts(headers.pattern_for(text), found).samples(found)
    assert (samples.tasks.tolist(), samples.rests.tolist()) == ([0, 0, 0], [0, 0, 1])
    assert (found.seconds[0], found.nanoseconds[0], found.periods[0]) == (12, 500_000, 250_000)
