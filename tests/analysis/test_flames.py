"""Flame graphs, searches and focus, against a reference that handles one sample at a time."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profls.analysis.flame_search import find_matches
from profls.analysis.flames import FlameGraphs
from profls.analysis.identities import FunctionIdentities
from profls.model import Function
from tests.support.stacks import NAMES, build, frames, layouts, tables_of

positive = st.lists(st.tuples(st.lists(frames, min_size=1, max_size=6), st.integers(1, 20)), min_size=1, max_size=10)
courses = st.sampled_from(["top-down", "bottom-up", "callers", "callees"])
SUBJECT = "a"


def way(stack, course):
    """The names that a sample passes below the root, or None if it is not in the graph."""
    names = "".join(name for name, _ in stack)
    if course in ("top-down", "bottom-up"):
        return names if course == "top-down" else names[::-1]
    callers, found, callees = names.partition(SUBJECT)
    return None if not found else callers[::-1] if course == "callers" else callees


def reference(rows, course):
    totals = Counter()
    for stack, weight in rows:
        if (names := way(stack, course)) is not None:
            for length in range(len(names) + 1):
                totals[names[:length]] += weight
    return totals


def subject_for(course):
    return (NAMES.index(SUBJECT),) if course in ("callers", "callees") else ()


def by_path(flame):
    paths = [""]
    for frame in flame.frames[1:]:
        paths.append(paths[frame.parent] + NAMES[frame.function])
    return dict(zip(paths, flame.frames, strict=True))


@given(positive, layouts, courses, st.text(NAMES, max_size=2), st.sampled_from([0, 0.3]))
def test_a_graph_has_the_way_to_its_zoom_and_the_wide_frames_below(rows, layout, course, zoom, min_share):
    expected = reference(rows, course)
    graphs = FlameGraphs(tables_of(build(rows, layout)))
    flame = graphs.flame(course, subject_for(course), [NAMES.index(name) for name in zoom], min_share)
    found = by_path(flame)

    while zoom and zoom not in expected:
        zoom = zoom[:-1]
    assert list(found)[flame.zoomed] == zoom
    wide = {path for path, total in expected.items() if path.startswith(zoom) and total > min_share * expected[zoom]}
    assert set(found) == wide | {zoom[:length] for length in range(len(zoom) + 1)}
    for path, frame in found.items():
        assert frame.figures.total == expected[path]
        if path in wide:
            assert frame.omitted == sum(expected[path + name] for name in NAMES if path + name not in found)


@given(
    positive,
    layouts,
    st.sampled_from([["top-down"], ["bottom-up"], ["callers", "callees"]]),
    st.sets(st.sampled_from(NAMES)),
)
def test_a_search_finds_every_frame_and_counts_each_sample_once(rows, layout, parts, names):
    tables = tables_of(build(rows, layout))
    subject = subject_for(parts[0])
    profile = tables.sides.current.profile
    is_wanted = np.array([function.name in names for function in profile.functions])[profile.frames.function]
    found = find_matches(FlameGraphs(tables), tables, parts, subject, is_wanted, at=0)

    expected = {
        (part, path): total for part in parts for path, total in reference(rows, part).items() if path[-1:] in names
    }
    in_graph = [(stack, weight) for stack, weight in rows if way(stack, parts[0]) is not None]
    if subject and SUBJECT in names and in_graph:
        expected["callees", ""] = sum(weight for _, weight in in_graph)
    matches = [(match.course, "".join(NAMES[key] for key in match.path)) for match in found.batch]
    assert (found.frame_count, sorted(matches)) == (len(expected), sorted(expected))
    assert [expected[match] for match in matches] == sorted(expected.values(), reverse=True)
    assert found.weight == sum(weight for stack, weight in in_graph if names & {name for name, _ in stack})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param([5], [9], [9], id="the only one moved"),
        pytest.param([5, 20], [23, 8], [8, 23], id="both moved"),
        pytest.param([5, 20], [20], [None, 20], id="one was not sampled"),
        pytest.param([5, 20], [23], [None, None], id="one is gone, and the other moved"),
        pytest.param([5], [8, 23], [None], id="it moved, and another came"),
    ],
)
def test_a_function_is_found_in_the_next_recording_only_if_it_is_clear_which_it_is(before, after, expected):
    old = FunctionIdentities([Function("run", "a.py", line) for line in before])
    functions = [Function("run", "b.py", 5), *(Function("run", "a.py", line) for line in after)]
    found = [FunctionIdentities(functions).find(old.of(index)) for index in range(len(before))]
    assert [index and functions[index].line for index in found] == expected
