import pytest

from profls.capture.recorders.go.results import CpuReading, benchmarks_in
from profls.facts.stored import Benchmark


def test_a_result_is_read_around_what_the_benchmark_prints():
    output = (
        "goos: linux\npkg: shop/cart\nBenchmarkSum\n"
        "BenchmarkSum-8   \ttalking\n    1000\t         0.2500 ns/op\t      16 B/op\n"
        "BenchmarkFails-8 \t--- FAIL: BenchmarkFails-8\nPASS\n"
    )
    expected = Benchmark(package="shop/cart", name="BenchmarkSum", iterations=1000, nanoseconds_per_iteration=0.25)
    assert benchmarks_in(output) == [expected]


def test_a_benchmarks_cores_are_those_of_the_time_just_before_its_result():
    """A test sleeps for 3 s, and then the benchmark gets half a core for 2 s."""
    moments = [(0, 0, 0), (3, 0, 0), (5, 1, 1), (6, 1, 2)]
    readings = [CpuReading(seconds=seconds, cpu_seconds=cpu, lines=lines) for seconds, cpu, lines in moments]
    [result] = benchmarks_in("pkg: shop\nBenchmarkSum\t 1000\t 1000000 ns/op\n", readings=readings)
    assert result.cores_used == 0.5


@pytest.mark.parametrize(
    ("printed", "processors", "names"),
    [
        (["A/n-10-8", "B-8"], "", ["A/n-10", "B"]),
        (["A/n-10", "A/n-20"], "", ["A/n-10", "A/n-20"]),
        (["A/n-10"], "1", ["A/n-10"]),
        (["A/n-10", "A/n-10-4"], "1,4", ["A/n-10", "A/n-10"]),
    ],
)
def test_only_the_number_of_processors_is_cut_from_a_name(printed, processors, names):
    output = "".join(f"Benchmark{name}\t 5\t 7 ns/op\n" for name in printed)
    assert [result.name.removeprefix("Benchmark") for result in benchmarks_in(output, processors)] == names
