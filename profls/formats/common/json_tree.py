"""JSON nested as deeply as the stacks in it. Decoders recurse, so they are given one level at a time."""

import re
from collections.abc import Callable
from typing import Generic, NamedTuple, Protocol, TypeVar

import msgspec
import numpy as np

from profls.errors import ProflsError
from profls.model import NONE, Bools, Ints
from profls.system import limits


class Nested(Protocol):
    @property
    def children(self) -> int | None:
        """In place of the list of children, the number that `flatten` knows it by."""


_Document = TypeVar("_Document")
_Node = TypeVar("_Node", bound=Nested)


class FlatTree(NamedTuple, Generic[_Document, _Node]):
    document: _Document
    nodes: list[_Node]
    parents: list[int]
    """For each node, the index of its parent, or NONE."""


class _CutDocument(NamedTuple):
    """In all of these texts, a number stands for each list of children: its offset in the file."""

    top: bytes
    lists: dict[int, bytes]


def flatten(
    data: bytes, shape: type[_Document], root_of: Callable[[_Document], _Node | None]
) -> FlatTree[_Document, _Node]:
    """Decode a document that has a tree of `children`."""
    cut = _cut_out_children(data)
    document = msgspec.json.decode(cut.top, type=shape)
    root = root_of(document)
    if root is None:
        return FlatTree(document, [], [])
    decode = msgspec.json.Decoder(list[type(root)]).decode  # type: ignore[misc]
    nodes = [root]
    parents = [NONE]
    for row, node in enumerate(nodes):  # the list grows while the loop goes through it
        if node.children is not None:
            if node.children not in cut.lists:
                raise ProflsError("the children of one of its nodes are not a list")
            children = decode(cut.lists.pop(node.children))
            nodes += children
            parents += [row] * len(children)
    return FlatTree(document, nodes, parents)


def _cut_out_children(data: bytes) -> _CutDocument:
    starts_of_children = {match.end() - 1 for match in re.finditer(rb'"children"\s*:\s*\[', data)}
    lists: dict[int, bytes] = {}
    pieces: list[list[bytes]] = [[]]  # the text so far of the document, and of each open list of children
    copied = 0  # the text before this offset is in `pieces` or `lists`
    opened: list[int] = []  # the offsets of all open lists
    deepest = limits.DEPTH.value
    for offset in find_outside_strings(data, b"[]").tolist():
        if data[offset] == ord("["):
            opened.append(offset)
            if len(opened) - 1 > deepest:  # the root is often no frame
                limits.DEPTH.check(len(opened))
            if offset in starts_of_children:
                pieces[-1].append(b"%b%d" % (data[copied:offset], offset))
                pieces.append([])
                copied = offset
        elif opened:
            start = opened.pop()
            if start in starts_of_children:
                lists[start] = b"".join([*pieces.pop(), data[copied : offset + 1]])
                copied = offset + 1
    if opened:
        raise ProflsError("the file is cut short or damaged: its call tree does not end")
    return _CutDocument(top=b"".join([*pieces[0], data[copied:]]), lists=lists)


def find_outside_strings(data: bytes, characters: bytes) -> Ints:
    """The offsets at which these characters are part of the JSON's structure."""
    if b"\\" in data:
        # Without the escaped backslashes and quotes, every quote starts or ends a string.
        data = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    # `translate` turns each byte into a boolean, in one pass for all the characters.
    is_wanted = bytes(code in b'"' + characters for code in range(256))
    found: Ints = np.flatnonzero(np.frombuffer(data.translate(is_wanted), np.bool_))
    is_quote = np.frombuffer(data, np.uint8)[found] == ord('"')
    follows_odd_quotes = np.logical_xor.accumulate(is_quote)
    in_string: Bools = is_quote | follows_odd_quotes
    return found[~in_string]
