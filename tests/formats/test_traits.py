import pytest

from profls.formats import read_profile, sniff
from profls.formats.common.metrics import named_metric
from profls.model import BYTES, CALLS, CPU, SAMPLES, TIME, TRACED, Traits
from tests.support.figures import FIXTURES
from tests.support.platforms import needs_memray

TRAITS = {
    "line-profiler": Traits(line_times_include_callees=True, traces_every_line=True),
    "perf-script": Traits(may_have_return_lines=True),
    "firefox": Traits(addresses_from_image_base=True),
    "gecko": Traits(addresses_from_image_base=True),
    "cpuprofile": Traits(functions_have_files=True),
    "heapprofile": Traits(functions_have_files=True),
    "pstats": Traits(functions_have_files=True),
    "tachyon": Traits(functions_have_files=True),
    "tachyon-jsonl": Traits(functions_have_files=True, lacks_calls=True),
    "tracemalloc": Traits(lacks_function_names=True),
    "importtime": Traits(lacks_function_names=True),
    "memray": Traits(functions_have_files=True),
    "stackprof": Traits(functions_have_files=True),
    "rprof": Traits(has_plain_names=True),
    "julia": Traits(functions_have_files=True, has_plain_names=True),
}
A_FIXTURE_OF = {sniff(path): path for path in sorted(FIXTURES.rglob("*")) if path.is_file()}
del A_FIXTURE_OF[None]


@pytest.mark.parametrize(
    "format", [pytest.param(name, marks=needs_memray if name == "memray" else ()) for name in A_FIXTURE_OF]
)
def test_a_reader_declares_its_traits_and_gives_each_metric_the_kind_of_its_name(format):
    profile = read_profile(A_FIXTURE_OF[format])
    assert profile.formats == (format,)
    assert profile.traits == TRAITS.get(format, Traits())
    assert all(metric == named_metric(metric.name, metric.unit) for metric in profile.metrics)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("spent", "cpu alloc_space contentions"),
        ("waited", "delay"),
        ("held", "inuse_space heap-live-size retained_bytes peak_bytes summed_max_bytes"),
    ],
)
def test_kinds(kind, names):
    assert {named_metric(name, "bytes").kind for name in names.split()} == {kind}


def test_the_constants_of_the_model_agree_with_their_names():
    assert all(each == named_metric(each.name, each.unit) for each in (BYTES, CALLS, CPU, SAMPLES, TIME, TRACED))
