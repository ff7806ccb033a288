"""A profile's figures by name, for the tests of readers."""

import math
from pathlib import Path

import numpy as np

from profls.analysis.aggregator import Measure
from profls.analysis.filters import SampleFilter, TimeRange, filter_samples
from profls.analysis.grouping import group_by
from profls.analysis.stages import aggregator_of, transform_stacks, unfiltered
from profls.formats import read_profile

FIXTURES = Path(__file__).parents[2] / "fixtures"


def read(tmp_path, content, name="profile"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_profile(path)


def select(profile, hide=None, label=None, time=None, site=None, **filters):
    """The aggregator for these filters."""
    if not (hide or label or time or filters) and site is None:
        return unfiltered(profile)
    labels = (label,) if isinstance(label, str) else tuple(label or ())
    wanted = SampleFilter(labels=labels, time=time and TimeRange.parse(time), **filters)
    stacks = transform_stacks(profile, profile.data, hide, mine=None)
    return aggregator_of(profile, stacks, filter_samples(profile, profile.data, wanted, site))


def total(profile, metric=None, **filters):
    return select(profile, **filters).whole(Measure(profile.metric(metric).name)).total


def figures(profile, metric=None, by="function", **filters):
    """{name: (self, total)}, or {(file, line): (self, total)} by line. A namesake is (name, file, line)."""
    grouping = group_by(profile, by)
    weights = select(profile, **filters).weigh(grouping.keys, Measure(profile.metric(metric).name))
    found = {}
    for key in np.flatnonzero((weights.self != 0) | (np.nan_to_num(weights.total) != 0)):
        group = grouping.group(key)
        name = (group.file, group.line) if by == "line" else group.name
        found[(name, group.file, group.line) if name in found else name] = (
            _clean(weights.self[key]),
            _clean(weights.total[key]),
        )
    return found


def callers(profile, name, metric=None):
    """{caller's name: weight through the pair}."""
    functions = profile.frames.function
    named = np.array([function.name == name for function in profile.functions])[functions]
    calls = unfiltered(profile).calls([named], "callers")
    weights = calls.weigh(functions[calls.callers], len(profile.functions), Measure(profile.metric(metric).name))
    return {profile.functions[key].name: _clean(weights[key]) for key in np.flatnonzero(weights)}


def _clean(weight):
    return None if math.isnan(weight) else round(float(weight), 6)
