"""The names of perf's events, and the metrics that they become."""

import re

import numpy as np

from profls.errors import ProflsError
from profls.formats.common.builder import StackBuilder
from profls.formats.common.metrics import named_metric
from profls.formats.perf.headers import NOT_A_SAMPLE
from profls.model import Floats, Ints, Metric
from profls.system import limits

CONTEXT_SWITCHES = ("sched:sched_switch", "context-switches", "cs")

_CLOCKS = ("cpu-clock", "task-clock", "offcpu-time")
_MODIFIERS = r":[ukhIGHpPSDWeb]+$"
_WITH_TERMS = r"(?P<source>[^/]+)/(?P<terms>.*)/:?\w*"
_SETTING = "=|inherit|overwrite|percore|^$"
_BYTES_PER_WEIGHT = 8


def event_name(event: str) -> str:
    """Without the modifiers and terms that say how it was sampled."""
    if event.startswith(NOT_A_SAMPLE):
        return NOT_A_SAMPLE
    parts = re.fullmatch(_WITH_TERMS, event)
    if not parts:
        return re.sub(_MODIFIERS, "", event)
    if re.search(r"\b(event|config)=", parts["terms"]):  # a raw event, which only its terms tell from another
        return f"{parts['source']}/{parts['terms']}/"
    names = (term for term in parts["terms"].split(",") if not re.search(_SETTING, term))
    return next(names, parts["source"])


def event_weights(builder: StackBuilder, names: list[str], events: Ints, periods: Floats) -> dict[Metric, Floats]:
    """A metric for each event, in the order of `names`. `events` has each sample's index into `names`."""
    sampled = {name: index for index, name in enumerate(names) if name != NOT_A_SAMPLE}
    if len(sampled) * len(events) * _BYTES_PER_WEIGHT > limits.SIZE.value:
        raise ProflsError(f"it mixes too many events ({len(sampled):,}); record fewer")
    weights = {}
    for name, index in sampled.items():
        is_own = events == index
        own_periods = periods[is_own]
        if name and not np.isnan(own_periods).any():
            metric = named_metric(name, "nanoseconds" if name in _CLOCKS else "count")
            weights[metric] = np.where(is_own, periods, 0)
            if name in _CLOCKS and len(sampled) == 1 and own_periods.min() == own_periods.max():
                builder.interval = float(own_periods[0])
        elif ":" in name:  # a tracepoint has a sample for each occurrence
            weights[named_metric(name, "count")] = is_own.astype(np.float64)
        elif name and len(sampled) > 1:
            weights[named_metric(name, "count")] = is_own.astype(np.float64)
            builder.caveat = "The file has no periods, so an event's figures are counts of its samples."
    return weights
