"""Focus leaves the weight of the frame that was chosen, on both sides of a comparison."""

import contextlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profls.analysis.frame_paths import FramePath
from profls.queries.flame import FlameRequest, flame_graph
from profls.queries.opening import Wanted, open_context
from profls.queries.selecting import SelectRequest, with_selection
from profls.queries.selection import Filters, Work
from tests.support.programs import write

SOURCE = "def run():\n    step()\n\n\ndef step():\n    run()\n"
FRAMES = ["run (/ci/orders.py:2)", "step (/ci/orders.py:6)", "run (/ci/reports.py:2)", "dump (/usr/lib/json.py:9)"]
recordings = st.lists(
    st.tuples(st.lists(st.sampled_from(FRAMES), min_size=1, max_size=5), st.integers(1, 20)), min_size=1, max_size=8
)
transforms = st.builds(Filters, hide=st.sampled_from([None, "step"]), only_my_code=st.booleans())


def folded(rows):
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in [*rows, (FRAMES, 1)])


def selecting(context, filters):
    return with_selection(context, context.snapshot, SelectRequest(filters=filters), binds_filters=True)


def draw_frame(context, data):
    """Any frame of any view, as a client would send it, and its figures."""
    view = data.draw(st.sampled_from(["top-down", "bottom-up", "sandwich"]))
    functions = [each.identity for each in flame_graph(context, FlameRequest()).functions]
    subject = (data.draw(st.sampled_from(functions)),) if view == "sandwich" else ()
    graph = flame_graph(context, FlameRequest(view=view, subject=subject))
    part = data.draw(st.sampled_from(graph.parts))
    chosen = frame = data.draw(st.sampled_from(part.flame.frames[0 if subject else 1 :]))
    path = []
    while frame.parent >= 0:
        path.insert(0, context.active_view().tables.pairing.identities.of(frame.function))
        frame = part.flame.frames[frame.parent]
    return FramePath(view=part.course, subject=subject, functions=tuple(path)), chosen.figures


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("focus").resolve()
    write(folder, {"orders.py": SOURCE, "reports.py": SOURCE})
    return folder


@settings(max_examples=60)
@given(recordings, recordings, transforms, st.data())
def test_focus_leaves_the_weight_of_the_frame(root, current, baseline, transform, data):
    write(root, {"new.folded": folded(current), "old.folded": folded(baseline)})
    wanted = Wanted(root=root, profiles=(root / "new.folded",), baseline=(root / "old.folded",))
    unfocused = open_context(wanted, transform, Work(), contextlib.nullcontext, pytest.fail)

    context = unfocused
    for _ in range(2):  # the second frame is one of the focused graph
        path, figures = draw_frame(context, data)
        context = selecting(context, Filters(focus_path=path))
        stored = msgspec.json.decode(msgspec.json.encode(context.selection.filters), type=Filters)
        without_transform = Filters(hide=None, only_my_code=None)
        for each in (context, selecting(unfocused, stored), selecting(context, without_transform)):
            sides = each.active_view().sides
            assert (sides.current.whole.total, sides.baseline.whole.total) == (
                figures.total,
                figures.total_change.baseline,
            )
