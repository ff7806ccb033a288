"""A change of one part of the selection recomputes only the stage that it belongs to."""

import contextlib

import pytest

from profls.queries.opening import Wanted, open_context
from profls.queries.selection import Filters, Work
from profls.queries.top import TopRequest, top
from profls.queries.warming import warm
from tests.support.figures import FIXTURES

NODE = FIXTURES / "node"


@pytest.fixture
def context():
    wanted = Wanted(root=NODE, profiles=(NODE / "primes.cpuprofile",))
    return open_context(wanted, Filters(hide="garbage|program"), Work(), contextlib.nullcontext, pytest.fail)


def test_another_time_range_keeps_the_stacks_and_the_groupings(context):
    view = context.active_view()
    narrowed = context.refiltered(view, Filters(time="0:0.05"))
    assert 0 < narrowed.current.whole.total < view.current.whole.total
    assert narrowed.current.aggregator.stacks is view.current.aggregator.stacks
    assert narrowed.current.aggregator.stacks is not view.recording.profile.data.stacks
    assert narrowed.tables.pairing is view.tables.pairing


def test_another_metric_keeps_the_aggregator(context):
    view = context.active_view()
    counted = context.refiltered(view, Filters(metric="samples"))
    assert (view.current.metric.name, counted.current.metric.name) == ("traced", "samples")
    assert counted.current.aggregator is view.current.aggregator


def test_warming_changes_no_answer(context):
    cold = top(context.showing(context.snapshot, context.selection, context.work), TopRequest(by="line"))
    warmed = context.showing(context.snapshot, context.selection, context.work)
    warm(warmed)
    assert top(warmed, TopRequest(by="line")) == cold
