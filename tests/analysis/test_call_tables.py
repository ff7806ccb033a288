"""Several levels of callers and callees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profls.analysis.call_tables import call_rows
from profls.system.cancellation import Cancelled, checking_with
from tests.support.figures import read
from tests.support.stacks import build, layouts, samples, tables_of

FAN = "".join(f"top{a};mid{b};work {10 * a + b}\n" for a in (1, 2, 3) for b in (1, 2, 3))


@given(samples, layouts, st.sampled_from(["callers", "callees"]))
def test_each_level_is_what_expanding_its_row_gives(rows, layout, direction):
    tables = tables_of(build(rows, layout))

    def check(chain, found):
        expanded = call_rows(tables, chain, direction)
        assert [(row.key, row.figures, row.call_lines) for row in found] == [
            (row.key, row.figures, row.call_lines) for row in expanded
        ]
        for row in found:
            if row.children:
                check([*chain, tables.frames_of(row.key)], row.children)

    start = [tables.frames_named("a")]
    check(start, call_rows(tables, start, direction, depth=0))


def test_a_limit_holds_on_every_level(tmp_path):
    tables = tables_of(read(tmp_path, FAN))
    rows = call_rows(tables, [tables.frames_named("work")], "callers", depth=2, limit=2)
    assert {row.group.name: [(each.group.name, each.figures.total) for each in row.children] for row in rows} == {
        "mid3": [("top3", 33), ("top2", 23)],
        "mid2": [("top3", 32), ("top2", 22)],
    }


def test_it_can_be_cancelled_between_any_two_rows(tmp_path):
    tables = tables_of(read(tmp_path, FAN))
    start = [tables.frames_named("work")]
    checks = []
    with checking_with(lambda: checks.append(None)):
        rows = call_rows(tables, start, "callers", depth=0)
    assert len(checks) >= len(rows) + sum(len(row.children) for row in rows) == 12

    def cancel():
        raise Cancelled

    with checking_with(cancel), pytest.raises(Cancelled):
        call_rows(tables, start, "callers", depth=0)
