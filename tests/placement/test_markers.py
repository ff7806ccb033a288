"""Runs each case in markers/."""

import logging

import pytest

from profls.placement.files.name_rules import NAME_RULES
from profls.placement.files.namesake_rules import NAMESAKE_RULES
from profls.placement.files.path_rules import PATH_RULES
from profls.placement.lines.rules import LINE_RULES
from tests.support.markers import MARKERS, check_marker, read_marker

PATHS = sorted(MARKERS.glob("*.txt"))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_marker(tmp_path, caplog, path):
    caplog.set_level(logging.DEBUG, logger="profls.placement.rules")
    folder = tmp_path.resolve()
    marker = read_marker(path, folder)
    check_marker(marker, folder)
    decided = {message.split()[0] for message in caplog.messages}
    assert set(marker.rules) <= decided


def test_every_rule_has_a_marker_in_which_it_decides():
    rules = [rule.__name__ for rule in (*PATH_RULES, *NAMESAKE_RULES, *NAME_RULES, *LINE_RULES)]
    assert len(set(rules)) == len(rules), "two rules have one name"
    assert {rule for path in PATHS for rule in read_marker(path).rules} == set(rules)
