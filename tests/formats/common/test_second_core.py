import threading
from functools import partial
from itertools import count

import pytest

from profls.formats.common.second_core import results_of


@pytest.mark.parametrize("jobs", [0, 1, 2, 3, 20])
def test_results_come_in_order(jobs):
    assert list(results_of((partial(int, number) for number in range(jobs)), backlog=2)) == list(range(jobs))


def test_an_error_comes_in_its_turn_and_leaves_no_thread():
    threads = threading.active_count()
    seen = []
    with pytest.raises(ValueError, match="x"):
        seen.extend(results_of((partial(int, text) for text in "12345x789"), backlog=2))
    assert seen == [1, 2, 3, 4, 5]
    assert threading.active_count() <= threads


def test_endless_jobs_run_only_a_little_ahead():
    numbers = count()
    results = results_of((partial(next, numbers) for _ in count()), backlog=2)
    assert [next(results) for _ in range(10)] == list(range(10))
    results.close()
    assert next(numbers) <= 13
