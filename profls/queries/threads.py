"""The threads to choose from, each with the weight that it would show."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from profls.analysis.stages import SampleAggregator
from profls.analysis.thread_names import thread_names
from profls.analysis.timeline import ShownSamples
from profls.model.arrays import sum_by
from profls.queries.context import Context
from profls.queries.replies import Heading
from profls.queries.selection import Filters


class ThreadWeight(NamedTuple):
    name: str
    weight: float
    """Without V8's `(idle)`."""


class Threads(Struct, frozen=True):
    heading: Heading | None
    """Of all threads together."""
    threads: list[ThreadWeight]


def threads(context: Context) -> Threads:
    """The heaviest first, under all the filters but that of the thread."""
    view = context.active_view()
    if view is None:
        return Threads(None, [])
    view = context.refiltered(view, Filters(thread=None))
    profile = view.recording.profile
    aggregator = view.current.aggregator
    if not isinstance(aggregator, SampleAggregator):
        return Threads(view.heading, [])
    shown = ShownSamples(profile, aggregator.filtered, aggregator.transformed)
    samples = shown.samples
    weights = np.where(shown.is_busy(np.arange(len(samples.stack))), samples.weights[view.current.metric.name], 0)

    # Threads that nothing tells apart are chosen together.
    by_name: dict[str, float] = {}
    by_thread = sum_by(samples.thread, weights, len(samples.threads))
    for name, weight in zip(thread_names(profile), by_thread.tolist(), strict=True):
        by_name[name] = by_name.get(name, 0) + weight
    found = [ThreadWeight(name, weight) for name, weight in by_name.items()]
    return Threads(view.heading, sorted(found, key=lambda thread: -abs(thread.weight)))
