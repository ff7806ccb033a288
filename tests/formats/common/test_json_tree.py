import json

import msgspec
import pytest

from profls.errors import ProflsError
from profls.formats.common.json_tree import flatten


class Node(msgspec.Struct):
    name: str
    children: int | None = None


def edges(text):
    _, nodes, parents = flatten(text.encode(), Node, lambda root: root)
    return [(nodes[up].name if up >= 0 else None, node.name) for node, up in zip(nodes, parents, strict=True)]


def chain(depth):
    return '{"name":"f","children":[' * depth + "]}" * depth


@pytest.mark.parametrize("indent", [None, 2])
def test_keys_in_any_order_and_other_lists(indent):
    first = {"children": [{"name": "c", "other": [[1], {"children": [2]}]}], "name": "a"}
    tree = {"name": "root", "children": [first, {"name": "b", "children": None}]}
    assert edges(json.dumps(tree, indent=indent)) == [
        (None, "root"),
        ("root", "a"),
        ("root", "b"),
        ("a", "c"),
    ]


@pytest.mark.parametrize("name", ["]", "[", '"', "\\", '\\"]', '"children":[', 'x"children', "größe"])
def test_strings_are_not_structure(name):
    tree = {"name": name, "children": [{"name": name, "children": []}]}
    assert edges(json.dumps(tree, ensure_ascii=False)) == [(None, name), (name, name)]


def test_depth_is_bounded_by_the_limit_alone(monkeypatch):
    assert len(edges(chain(20_000))) == 20_000
    monkeypatch.setenv("PROFLS_MAX_DEPTH", "50")
    with pytest.raises(ProflsError, match="PROFLS_MAX_DEPTH"):
        edges(chain(60))


def test_a_number_cannot_make_a_cycle():
    start = '{"name":"a","children":'
    with pytest.raises(ProflsError, match="not a list"):
        edges(f'{start}[{{"name":"b","children":{len(start)}}}]}}')


def test_every_cut_is_refused():
    text = chain(3)
    for end in range(len(text)):
        with pytest.raises((ProflsError, msgspec.DecodeError)):
            edges(text[:end])
